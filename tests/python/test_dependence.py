"""Partial dependence and similar rows, against brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.inspection
from sklearn.linear_model import Ridge

import bagwood
from bagwood import RandomForestClassifier, RandomForestRegressor, partial_dependence, similar_rows
from common import data_for, make, scores_of, table_for


@pytest.mark.parametrize("features", [[0], [3], [2, 0]])
@pytest.mark.parametrize(
    ("model", "classes", "dtype"),
    [
        (make(RandomForestClassifier), 2, np.float32),
        (make(RandomForestClassifier, voting="hard", min_samples_leaf=4), 3, np.float64),
        (make(RandomForestRegressor), 0, np.float64),
        (make(bagwood.BaggingRegressor, estimator=Ridge(), n_estimators=2), 0, np.float64),
    ],
    ids=range(4),
)
def test_scikit_learns_brute_force(model, classes, dtype, features):
    X, y = data_for(model, classes=classes)
    X[:, 3] = X[:, 3].round()
    X = X.astype(dtype)
    options = {"grid_resolution": 9 if len(features) == 1 else 4, "kind": "both"}
    model.fit(X, y)
    expected = sklearn.inspection.partial_dependence(model, X, features, method="brute", **options)
    for kind in ("both", "average", "individual"):
        found = partial_dependence(model, X, features, **options | {"kind": kind})
        assert set(found) == {
            "grid_values",
            *(["average", "individual"] if kind == "both" else [kind]),
        }
        for field in set(found) - {"grid_values"}:
            assert found[field].shape == expected[field].shape
            np.testing.assert_allclose(found[field], expected[field], atol=1e-12)
        for own, theirs in zip(found.grid_values, expected.grid_values, strict=True):
            np.testing.assert_allclose(own, theirs, rtol=1e-6)


@pytest.mark.parametrize(
    "features",
    [
        ["colour"],
        ["town"],
        ["size"],
        ["when"],
        ["wait"],
        ["flag"],
        ["count", "colour"],
        ["when", "amount"],
    ],
    ids=str,
)
def test_every_kind_of_column(features):
    X, y = table_for(RandomForestClassifier())
    model = make(RandomForestClassifier, n_estimators=4).fit(X, y)
    found = partial_dependence(model, X[X.columns[::-1]], features, grid_resolution=5, kind="both")
    expected = np.array(
        [
            scores_of(model, X.assign(**dict(zip(features, point, strict=True)))).T
            for point in product(*found.grid_values)
        ]
    )
    expected = np.moveaxis(expected, 0, -1).reshape(found.individual.shape)
    np.testing.assert_array_equal(found.individual, expected)
    average = partial_dependence(model, X, features, grid_resolution=5).average
    np.testing.assert_allclose([found.average, average], [expected.mean(axis=1)] * 2, atol=1e-14)
    if features == ["size"]:
        assert found.grid_values[0].tolist() == ["small", "medium", "large"]


def test_sparse_rows_and_a_column_that_is_nearly_all_zero():
    X, y = data_for(RandomForestRegressor(), rows=1500)
    X[50:, 0] = 0
    model = make(RandomForestRegressor, n_estimators=2).fit(X, np.c_[y, -y])
    dense, sparse = (
        partial_dependence(model, rows, 0, grid_resolution=10) for rows in (X, sp.csc_array(X))
    )
    np.testing.assert_array_equal(dense.average, sparse.average)
    assert dense.average[0, 0] < dense.average[0, -1] == pytest.approx(-dense.average[1, -1])


def test_bad_requests_name_their_cause():
    X, y = table_for(RandomForestRegressor())
    model = make(RandomForestRegressor, n_estimators=2).fit(X, y)
    for features in ("age", [], ["size", "size"], [0, 1, 2], 8):
        with pytest.raises(ValueError, match="'features'"):
            partial_dependence(model, X, features)
    for name, value in {"kind": "all", "grid_resolution": 1, "percentiles": (1, 0)}.items():
        with pytest.raises(ValueError, match=name):
            partial_dependence(model, X, 0, **{name: value})
    with pytest.raises(ValueError, match="no known value in the column 'amount'"):
        partial_dependence(model, X.assign(amount=np.nan), 0)
    for k in (0, 401):
        with pytest.raises(ValueError, match="'k'"):
            similar_rows(model, X, X, k)


@pytest.mark.parametrize("depth", [1, 3, None])
@pytest.mark.parametrize("k", [1, 7, 300])
def test_similar_rows_are_those_with_most_leaves_in_common(depth, k):
    X, y = table_for(RandomForestRegressor())
    model = make(RandomForestRegressor, max_depth=depth, max_features=2).fit(X, y)
    rows, reference = X[:150], pd.concat([X[100:], X[100:120]])
    shared = (model.apply(rows)[:, None] == model.apply(reference)).mean(axis=2)
    positions, shares = similar_rows(model, rows, reference, k)
    np.testing.assert_array_equal(positions, np.argsort(-shared, axis=1, kind="stable")[:, :k])
    np.testing.assert_array_equal(shares, np.take_along_axis(shared, positions, 1))


def test_large_leaves_of_equal_rows_take_no_time_for_each_pair():
    X = np.random.default_rng(0).integers(2, size=(100_000, 3))
    model = make(RandomForestRegressor, n_estimators=3).fit(X[:200], X[:200] @ [1, 2, 4])
    positions, shares = similar_rows(model, X, X, k=2)
    assert (X[positions] == X[:, None]).all()
    assert (shares == 1).all()


def test_an_oblique_forest_has_exact_dependence_and_importances_but_no_shap_values():
    X, y = data_for(RandomForestRegressor())
    model = bagwood.ObliqueForestRegressor(15, random_state=0).fit(X, y)
    options = {"grid_resolution": 3, "kind": "both"}
    expected = sklearn.inspection.partial_dependence(model, X, [1, 0], **options)
    found = partial_dependence(model, X, [1, 0], **options)
    for field in ("average", "individual"):
        np.testing.assert_allclose(found[field], expected[field], atol=1e-12)
    assert bagwood.oob_permutation_importance(model, X, y).importances_mean.argmax() == 0
    for call in (model.shap_interaction_values, lambda rows: model.shap_values(rows, rows)):
        with pytest.raises(ValueError, match="oblique"):
            call(X)
