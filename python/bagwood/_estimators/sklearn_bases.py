"""scikit-learn's base classes, which have no annotations. The stub beside this gives them some."""

from sklearn.base import (  # noqa: F401
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    OutlierMixin,
    RegressorMixin,
)
