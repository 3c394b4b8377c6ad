"""Data and comparisons that many tests use."""

import numpy as np
from sklearn.base import is_classifier

import bagwood

TREES = [
    bagwood.DecisionTreeClassifier,
    bagwood.DecisionTreeRegressor,
    bagwood.ExtraTreeClassifier,
    bagwood.ExtraTreeRegressor,
]
FORESTS = [
    bagwood.RandomForestClassifier,
    bagwood.RandomForestRegressor,
    bagwood.ExtraTreesClassifier,
    bagwood.ExtraTreesRegressor,
]
BAGS = [bagwood.BaggingClassifier, bagwood.BaggingRegressor]
ENSEMBLES = FORESTS + BAGS
ESTIMATORS = TREES + ENSEMBLES


def make(kind, **parameters):
    """A small, seeded estimator."""
    defaults = {"random_state": 0} | ({"n_estimators": 12} if kind in ENSEMBLES else {})
    return kind(**(defaults | parameters))


def data_for(estimator, rows=200, columns=5, classes=3, seed=0):
    """Features that float32 holds exactly, and a noisy target that follows the first three."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)).astype(np.float32).astype(np.float64)
    y = X[:, 0] + np.sin(2 * X[:, 1]) * X[:, 2] + 0.3 * rng.normal(size=rows)
    if is_classifier(estimator):
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1]))
    return X, y


def scores_of(model, X):
    """All that a model says of X: probabilities or values."""
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def trees_of(model):
    return [member.tree_ for member in getattr(model, "estimators_", [model])]


def assert_same_trees(first, second):
    for a, b in zip(trees_of(first), trees_of(second), strict=True):
        for name in ("children_left", "feature", "threshold", "missing_go_to_left", "value"):
            np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)
