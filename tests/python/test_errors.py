"""Bad input gets an error that names the cause, and loses nothing."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError

from bagwood import DecisionTreeClassifier, InvalidParameterError, RandomForestClassifier
from common import ENSEMBLES, ESTIMATORS, FORESTS, TREES, data_for, make, scores_of


def with_cell(array, where, value):
    changed = np.array(array, dtype=float)
    changed[where] = value
    return changed


BAD_DATA = {
    r"0 sample\(s\)": lambda X, y: (X[:0], y[:0]),
    r"0 feature\(s\)": lambda X, y: (X[:, :0], y),
    "Expected 2D array": lambda X, y: (X[:, 0], y),
    "y has 199 rows": lambda X, y: (X, y[1:]),
    "y is None": lambda X, y: (X, None),
    "y contains NaN at row 7": lambda X, y: (X, with_cell(y, 7, np.nan)),
    "y contains infinity at row 8": lambda X, y: (X, with_cell(y, 8, np.inf)),
    "infinity at row 3, column 2": lambda X, y: (with_cell(X, (3, 2), -np.inf), y),
    "infinity at row 4, column 1": lambda X, y: (sp.coo_array(with_cell(X, (4, 1), np.inf)), y),
    r"row 3, column 2 \('c'\)": lambda X, y: (
        pd.DataFrame(with_cell(X, (3, 2), np.inf), columns=list("abcde")),
        y,
    ),
    "Column 'tags' of X does not hold": lambda X, y: (pd.DataFrame(X).assign(tags=X.tolist()), y),
    "more than one column named 'a'": lambda X, y: (pd.DataFrame(X, columns=list("abcda")), y),
    "Complex data": lambda X, y: (X + 1j, y),
    "sample_weight: -1 at row 5": lambda X, y: (X, y, with_cell(np.ones(200), 5, -1)),
    "sample_weight contains NaN at row 6": lambda X, y: (X, y, with_cell(np.ones(200), 6, np.nan)),
    "sample_weight is all zero": lambda X, y: (X, y, np.zeros(200)),
    "sample_weight has 3 rows": lambda X, y: (X, y, np.ones(3)),
}


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("message", BAD_DATA)
def test_bad_data_leaves_the_earlier_model(kind, message):
    X, y = data_for(kind())
    model = make(kind).fit(X[:, :3], y)
    before = scores_of(model, X[:, :3])
    with pytest.raises(ValueError, match=message):
        model.fit(*BAD_DATA[message](X, y))
    np.testing.assert_array_equal(scores_of(model, X[:, :3]), before)


BAD_PARAMETERS = {
    "n_estimators": [0, 1.5, "10", None, 10**12],
    "criterion": ["best", None],
    "splitter": ["worst"],
    "max_depth": [0, -1, 2.5],
    "min_samples_split": [1, 0.0, 1.5, None],
    "min_samples_leaf": [0, 1.0, "one"],
    "min_weight_fraction_leaf": [-0.1, 0.6, np.nan],
    "max_features": [0, 0.0, 1.5, "auto", np.nan],
    "max_leaf_nodes": [1],
    "min_impurity_decrease": [-1, np.inf],
    "ccp_alpha": [-1, None],
    "monotonic_cst": [[1], [2, 0, 0, 0, 0], "up"],
    "class_weight": ["heavy", {0: -1}, {0: 0, 1: 0, 2: 0}],
    "bootstrap": ["yes"],
    "oob_score": ["yes"],
    "warm_start": [None],
    "n_jobs": [0, 1.5],
    "random_state": [-1, 0.5, "seed"],
    "verbose": [-1],
    "voting": ["loud"],
    "estimator": ["tree", DecisionTreeClassifier],
    "categorical_features": [[5], [-1], ["age"], [True], "all", 0],
}


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_bad_parameter_is_named(kind):
    X, y = data_for(kind())
    for name in BAD_PARAMETERS.keys() & kind().get_params().keys():
        for value in BAD_PARAMETERS[name]:
            model = make(kind, **{name: value})
            with pytest.raises(InvalidParameterError, match=name):
                model.fit(X, y)
            assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.parametrize("max_samples", [0, 0.0, -1, np.nan, "all", 10**10])
def test_a_bad_max_samples_is_named(kind, max_samples):
    with pytest.raises(InvalidParameterError, match="max_samples"):
        make(kind, bootstrap=True, max_samples=max_samples).fit(*data_for(kind()))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_bad_rows_to_score(kind):
    X, y = data_for(kind())
    with pytest.raises(NotFittedError):
        kind().predict(X)
    model = make(kind).fit(X, y)
    with pytest.raises(ValueError, match=f"X has 4 features, but {kind.__name__} is expecting 5"):
        model.predict(X[:, 1:])
    with pytest.raises(ValueError, match="infinity at row 150, column 4"):
        model.predict(with_cell(X, (150, 4), np.inf))
    assert len(model.predict(X[:0])) == len(model.predict([])) == 0


@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_attributes_before_fitting(kind):
    for name in ("feature_importances_", "estimators_", "tree_", "classes_"):
        assert not hasattr(kind(), name)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", None, "a"], "NaN at row 2"),
        (["a", "b", "a", np.nan], "NaN at row 3"),
        (pd.Series(["a", None, "a", "b"], dtype="string"), "NaN at row 1"),
        (pd.Series([1, 2, None, 1], dtype="Int64"), "NaN at row 2"),
        (["a", 1, "a", 1], "cannot be sorted"),
        ([0.5, 1, 0.5, 1], "continuous"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        RandomForestClassifier().fit(np.eye(4), y)
