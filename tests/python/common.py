"""Data and comparisons that many tests use."""

import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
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


def table_for(estimator, rows=400, seed=0, classes=3):
    """A frame with every kind of column, each with gaps and a say in the target."""
    rng = np.random.default_rng(seed)
    colours = np.array(["red", "green", "blue", "$cyan_1$", "é"])
    colour, town, size = (rng.integers(count, size=rows) for count in (5, 40, 3))
    seconds, amount = rng.integers(10**7, size=rows), rng.normal(size=rows)
    X = pd.DataFrame(
        {
            "amount": amount,
            "colour": colours[colour],
            "town": pd.Categorical([f"town {number}" for number in town]),
            "size": pd.Categorical.from_codes(size, ["small", "medium", "large"], ordered=True),
            "when": pd.to_datetime(1_700_000_000 + seconds, unit="s"),
            "wait": pd.to_timedelta(rng.integers(1000, size=rows), unit="s"),
            "count": pd.array(rng.integers(9, size=rows), "Int64"),
            "flag": pd.array(rng.random(rows) < 0.5, "boolean"),
        }
    )
    y = amount + colour % 2 + town % 3 + size + seconds / 5e6 + 0.3 * rng.normal(size=rows)
    if is_classifier(estimator):
        y = np.array(list("uvwxyz"))[
            np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1]))
        ]
    return X.mask(rng.random(X.shape) < 0.05), y


def output_of(program, *arguments):
    """Of Python code in a process of its own."""
    prelude = "import os, sys, numpy as np, bagwood\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(program), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout
