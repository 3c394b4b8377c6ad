"""scikit-learn's base classes, which have no annotations. The stub beside this gives them some."""

from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    OutlierMixin,
    RegressorMixin,
)

__all__ = [
    "BaseEstimator",
    "ClassifierMixin",
    "MetaEstimatorMixin",
    "OutlierMixin",
    "RegressorMixin",
]
