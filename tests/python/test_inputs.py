"""Frames, sparse matrices and labels, as people hold them."""

import enum
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp

from bagwood import DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor
from common import ESTIMATORS, assert_same_trees, data_for, make, scores_of

FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_columns_are_matched_by_name(kind, frame):
    X, y = data_for(kind(), columns=3)
    columns = dict(zip("abc", X.T, strict=True))
    model = make(kind).fit(frame(columns), y)
    assert model.feature_names_in_.tolist() == list("abc")
    expected = scores_of(make(kind).fit(X, y), X)
    shuffled = {"c": columns["c"], "note": ["text"] * len(y), "a": columns["a"], "b": columns["b"]}
    for other in FRAMES:
        np.testing.assert_array_equal(scores_of(model, other(shuffled)), expected)
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        model.predict(frame({"a": columns["a"], "c": columns["c"], "B": columns["b"]}))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        np.testing.assert_array_equal(scores_of(model, X), expected)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("labels", [[2, 0, 1], [("x", 1), ("x", 2), ("y", 1)], ["a", 1, 2.5]])
def test_labels_that_are_not_strings_are_matched_too(labels):
    X, y = data_for(RandomForestRegressor(), columns=3)
    frame = pd.DataFrame(X, columns=labels)
    forest = make(RandomForestRegressor).fit(frame, y)
    np.testing.assert_array_equal(forest.predict(frame.iloc[:, ::-1]), forest.predict(X))


GAPPY = [3, None, 1, 4, 1, 5, None, 2]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.array(GAPPY, "Int64")}),
        pd.DataFrame({"x": pd.array(GAPPY, "Float32")}),
        pd.DataFrame({"x": pd.array(GAPPY, "int16[pyarrow]")}),
        pd.DataFrame({"x": [pd.NA if x is None else Decimal(x) for x in GAPPY]}),
        pl.DataFrame({"x": GAPPY}),
        pa.table({"x": GAPPY}),
        np.ma.masked_equal([[x or -999] for x in GAPPY], -999),
        [[x] for x in GAPPY],
    ],
    ids=range(8),
)
def test_every_kind_of_gap_is_missing(X):
    y = np.arange(8.0) ** 2
    plain = make(DecisionTreeRegressor).fit(np.array(GAPPY, float)[:, None], y)
    assert_same_trees(make(DecisionTreeRegressor).fit(X, y), plain)


class Size(enum.IntEnum):
    SMALL = 1
    LARGE = 2


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["no", "yes"]),
        np.array([b"no", b"yes"]),
        np.array(["$a_b$", "é"], object),
        np.array([False, True]),
        np.array([-7, 2**62]),
        np.array([3, 200], np.uint8),
        np.array([-1.0, 2.0]),
        np.array(["2024-01-01", "2025-01-01"], "datetime64[D]"),
        np.array(list(Size), object),
    ],
    ids=str,
)
def test_labels_of_any_type(classes):
    X, codes = data_for(RandomForestClassifier(), classes=2)
    forest = make(RandomForestClassifier, bootstrap=False).fit(X, classes[codes])
    for model in (forest, forest.estimators_[0]):
        assert model.classes_.dtype == model.predict(X).dtype == classes.dtype
        np.testing.assert_array_equal(model.predict(X), classes[codes])


@pytest.mark.parametrize("series", [pd.Series, pd.Categorical, pl.Series, pa.array, list])
def test_labels_in_any_holder(series):
    X, codes = data_for(RandomForestClassifier())
    labels = np.array(["c", "a", "b"])[codes].tolist()
    assert (
        make(RandomForestClassifier, bootstrap=False).fit(X, series(labels)).predict(X).tolist()
        == labels
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_sparse_is_the_same_as_dense(kind, form):
    X, y = data_for(kind(), columns=12)
    X[abs(X) < 1] = 0
    sparse = sp.csr_array(X).asformat(form)
    dense_model, sparse_model = make(kind).fit(X, y), make(kind).fit(sparse, y)
    assert_same_trees(dense_model, sparse_model)
    np.testing.assert_array_equal(scores_of(sparse_model, sparse), scores_of(dense_model, X))


@pytest.mark.parametrize("compressed", [sp.csr_matrix, sp.csc_matrix])
def test_repeated_and_unsorted_entries_add_up_and_stay(compressed):
    X = compressed(([1.0, 2, 3, 4, 5], [2, 0, 2, 1, 1], [0, 3, 5, 5]), shape=(3, 3))
    tree = DecisionTreeRegressor().fit(X, [1, 2, 3])
    assert tree.predict(X).tolist() == tree.predict(X.toarray()).tolist() == [1, 2, 3]
    assert X.indices.tolist() == [2, 0, 2, 1, 1]


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_a_sparse_matrix_too_large_to_be_dense(splitter):
    rng = np.random.default_rng(0)
    rows, columns = 30_000, 200_000
    cells = rng.integers(rows, size=60_000), rng.integers(columns, size=60_000)
    X = sp.coo_array((np.ones(60_000), cells), (rows, columns)).tolil()
    y = (np.arange(rows) % 50 == 0).astype(float)
    X[np.flatnonzero(y), columns - 1] = 2
    tree = DecisionTreeRegressor(splitter=splitter, random_state=0).fit(X, y)
    assert tree.tree_.feature.tolist() == [columns - 1, -2, -2]
    np.testing.assert_array_equal(tree.predict(X), y)


def test_columns_kept_only_as_lists_give_the_same_forest():
    rng = np.random.default_rng(0)
    X = sp.csr_array(sp.random(3000, 12_000, 0.004, dtype=np.float32, random_state=rng))
    y = X[:, :300].sum(axis=1) + rng.normal(size=3000) / 10
    forests = [
        make(RandomForestRegressor, n_estimators=2, max_features="sqrt").fit(data, y)
        for data in (X, X.toarray())
    ]
    assert_same_trees(*forests)


@pytest.mark.parametrize("rows", [4, 60, 400, 5000])
def test_a_frame_of_any_length_keeps_large_integers_beside_floats(rows):
    X = pd.DataFrame({"id": 2**60 + np.arange(rows) % 2, "half": np.float32(0.5), "extra": 1})
    y = np.arange(rows) % 2
    tree = DecisionTreeRegressor().fit(X[["half", "id"]], y)
    assert (tree.predict(X) == y).all()
    assert (tree.predict(X.assign(extra="text")) == y).all()
