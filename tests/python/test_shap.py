"""Shapley values, against their definition and against the shap package."""

import threading
from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import shap
import sklearn.ensemble
from sklearn.base import is_classifier

import bagwood
from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier
from common import ESTIMATORS, data_for, make, scores_of, table_for


def by_definition(tree, row):
    """The mean, over all orders, of what each feature adds to the expected prediction."""
    arrays, count = tree.tree_, len(row)

    def expected(known, node=0):
        left, right, feature = (
            arrays.children_left[node],
            arrays.children_right[node],
            arrays.feature[node],
        )
        if left < 0:
            return arrays.value[node].ravel()
        if feature not in known:
            weights = arrays.weighted_n_node_samples
            return (
                weights[left] * expected(known, left) + weights[right] * expected(known, right)
            ) / weights[node]
        if np.isnan(row[feature]):
            goes_left = arrays.missing_go_to_left[node]
        elif np.isnan(arrays.threshold[node]):
            goes_left = row[feature] in arrays.left_categories(node)
        else:
            goes_left = row[feature] <= arrays.threshold[node]
        return expected(known, left if goes_left else right)

    worth = {
        known: expected(known)
        for size in range(count + 1)
        for known in combinations(range(count), size)
    }
    return [
        sum(
            factorial(len(known))
            * factorial(count - 1 - len(known))
            / factorial(count)
            * (worth[tuple(sorted((*known, feature)))] - value)
            for known, value in worth.items()
            if feature not in known
        )
        for feature in range(count)
    ]


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("seed", range(6))
def test_the_definition(kind, seed):
    X, y = data_for(kind(), rows=150, columns=4, classes=2 + seed, seed=seed)
    rng = np.random.default_rng(seed)
    X[:, 0] = np.floor(X[:, 0] * (2 + 3 * seed))
    X[rng.random(X.shape) < 0.1] = np.nan
    y = np.c_[y, X[:, 3] > 0] if seed % 2 and kind is DecisionTreeRegressor else y
    tree = kind(max_leaf_nodes=30, categorical_features=[0], random_state=0).fit(
        X, y, rng.random(150)
    )
    expected = np.array([by_definition(tree, row) for row in X[:6]])
    np.testing.assert_allclose(
        tree.shap_values(X[:6]).reshape(expected.shape), expected, atol=1e-13
    )


@pytest.mark.parametrize(
    "kind", [sklearn.ensemble.RandomForestClassifier, sklearn.ensemble.ExtraTreesRegressor]
)
@pytest.mark.parametrize("classes", [2, 4])
def test_the_shap_package(kind, classes):
    X, y = data_for(kind(), columns=7, classes=classes)
    X[::9, 1] = np.nan
    original = kind(5, random_state=0).fit(X, y)
    model = bagwood.from_sklearn(original)
    for explainer in map(shap.TreeExplainer, (original, model.to_sklearn())):
        np.testing.assert_allclose(
            model.shap_values(X), explainer.shap_values(X), atol=1e-10, strict=True
        )
        np.testing.assert_allclose(model.expected_value_, explainer.expected_value, strict=True)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_values_add_up_in_any_batch(kind, monkeypatch):
    X, y = table_for(kind())
    model = make(kind, max_features=0.7).fit(X, y)
    values = model.shap_values(X)
    np.testing.assert_allclose(
        values.sum(axis=1) + model.expected_value_, scores_of(model, X), atol=1e-12
    )
    monkeypatch.setenv("BAGWOOD_ISA", "baseline")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for rows in (slice(0), slice(3, 4), slice(5, 47)):
        np.testing.assert_array_equal(model.shap_values(X[rows]), values[rows])
    assert values.ndim == 2 + is_classifier(model)


def test_hard_votes_and_several_outputs_add_up():
    X, y = data_for(RandomForestClassifier())
    model = make(RandomForestClassifier, voting="hard", min_samples_leaf=5).fit(X, np.c_[y, y > 0])
    for values, expected, shares in zip(
        model.shap_values(sp.csr_array(X)),
        model.expected_value_,
        model.predict_proba(X),
        strict=True,
    ):
        np.testing.assert_allclose(values.sum(axis=1) + expected, shares, atol=1e-12)


@pytest.mark.parametrize(
    "X", [np.eye(300), np.arange(3000.0)[:, None]], ids=["many features", "one"]
)
def test_a_very_deep_tree_on_a_small_stack(X):
    y = np.arange(len(X)) % 2
    tree, found = DecisionTreeRegressor().fit(X, y), []
    assert tree.get_depth() >= 150
    usual = threading.stack_size(256 << 10)
    thread = threading.Thread(target=lambda: found.append(tree.shap_values(X)))
    thread.start()
    threading.stack_size(usual)
    thread.join()
    np.testing.assert_allclose(found[0].sum(axis=1) + tree.expected_value_, y, atol=1e-11)


@pytest.mark.filterwarnings("ignore")
def test_shaps_plots_take_them():
    X, y = data_for(DecisionTreeRegressor())
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = make(bagwood.RandomForestRegressor).fit(frame, y)
    base = np.repeat(model.expected_value_, len(y))
    ax = shap.plots.beeswarm(
        shap.Explanation(model.shap_values(frame), base, X, feature_names=list(frame)), show=False
    )
    assert ax.get_yticklabels()[-1].get_text() == "a"
