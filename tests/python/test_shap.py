"""Shapley values, against their definition and against the shap package."""

import threading
from itertools import combinations
from math import factorial

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.sparse as sp
import shap
import sklearn.ensemble
from sklearn.base import is_classifier

import bagwood
from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier
from common import ESTIMATORS, data_for, make, scores_of, table_for


def assert_close_and_of_one_shape(found, expected, **tolerances):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, **tolerances)


def subsets(count):
    return [known for size in range(count + 1) for known in combinations(range(count), size)]


def path_dependent_game(tree, row):
    """The expected prediction for each set of known features."""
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

    return {known: expected(known) for known in subsets(count)}


def interaction(worth, first, second):
    """Half of the Shapley interaction index."""
    count = max(map(len, worth))
    return sum(
        factorial(len(known))
        * factorial(count - 2 - len(known))
        / (2 * factorial(count - 1))
        * sum(
            (-1) ** len(more) * worth[tuple(sorted((*known, *more)))]
            for more in ((), (first,), (second,), (first, second))
        )
        for known in worth
        if first not in known and second not in known
    )


def by_definition(worth):
    """The mean, over all orders, of what each feature adds to the worth of those before it."""
    count = max(map(len, worth))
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
    games = [path_dependent_game(tree, row) for row in X[:6]]
    expected = np.array([by_definition(worth) for worth in games])
    np.testing.assert_allclose(
        tree.shap_values(X[:6]).reshape(expected.shape), expected, atol=1e-13
    )
    pairs = tree.shap_interaction_values(X[:40]).reshape(40, 4, 4, -1)[:6]
    np.testing.assert_allclose(pairs.sum(axis=2), expected, atol=1e-13)
    for i, j in combinations(range(4), 2):
        halves = [interaction(worth, i, j) for worth in games]
        np.testing.assert_allclose([pairs[:, i, j], pairs[:, j, i]], [halves] * 2, atol=1e-13)


@pytest.mark.parametrize("kind", [RandomForestClassifier, bagwood.ExtraTreesRegressor])
@pytest.mark.parametrize("unused", [0, 20])
def test_a_background_by_predicting_every_mix(kind, unused):
    X, y = table_for(kind())
    names = ["amount", "colour", "town", "when", "size"]
    X = X[names].assign(amount=X["amount"] + 1e9, **{f"zero {n}": 0.0 for n in range(unused)})
    model, background = make(kind, n_estimators=3).fit(X, y), X[200:340]
    values = model.shap_values(X[:70], background)
    for index in (0, 69):
        row = X.iloc[[index] * len(background)]
        mixes = {
            known: background.assign(**{names[i]: row[names[i]].array for i in known})
            for known in subsets(5)
        }
        worth = {known: scores_of(model, rows).mean(axis=0) for known, rows in mixes.items()}
        np.testing.assert_allclose(values[index, :5], by_definition(worth), atol=1e-13)
        np.testing.assert_array_equal(model.shap_values(row[:1], background)[0], values[index])
    assert not values[:, 5:].any()
    with pytest.raises(ValueError, match="background needs at least one row"):
        model.shap_values(X, X[:0])


def test_values_follow_the_columns_of_the_frame():
    X, y = table_for(RandomForestClassifier())
    model = make(RandomForestClassifier, n_estimators=2).fit(X, y)
    given = X.assign(id=range(len(X)))[sorted([*X, "id"])][:9]
    order = given.columns.get_indexer(X.columns)
    for find in (model.shap_values, lambda rows: model.shap_values(rows, given)):
        np.testing.assert_array_equal(find(given)[:, order], find(X[:9]))
        assert not find(given)[:, given.columns.get_loc("id")].any()
    pairs = model.shap_interaction_values(given)
    np.testing.assert_allclose(pairs.sum(axis=1), model.shap_values(given), atol=1e-14)
    found = model.explain(given, label="v")
    assert found.feature_names == list(given)
    np.testing.assert_array_equal(found.values, model.shap_values(given)[..., 1])
    assert list(map(str, found[:, "colour"].data[:3])) == list(map(str, given["colour"].iloc[:3]))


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
        assert_close_and_of_one_shape(model.shap_values(X), explainer.shap_values(X), atol=1e-10)
        assert_close_and_of_one_shape(model.expected_value_, explainer.expected_value)
    assert_close_and_of_one_shape(
        model.shap_interaction_values(X[:5]), explainer.shap_interaction_values(X[:5]), atol=1e-10
    )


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
    background = np.ones((2, X.shape[1])) * [[0], [1]]
    sums = tree.shap_values(X[:20], background).sum(axis=1)
    np.testing.assert_allclose(sums + tree.predict(background).mean(), y[:20], atol=1e-12)


@pytest.mark.filterwarnings("ignore:::shap", "ignore::FutureWarning")
@pytest.mark.parametrize("kind", [RandomForestClassifier, bagwood.RandomForestRegressor])
def test_an_explanation_goes_straight_into_shaps_plots(kind):
    X, y = table_for(kind(), classes=2)
    X["colour"] = X["colour"].fillna("red")
    model = make(kind, n_estimators=4).fit(X, y)
    predicted = scores_of(model, X[:50]).reshape(50, -1)[:, -1]
    for background in (None, X[-30:]):
        found = model.explain(X[:50], background)
        np.testing.assert_allclose(
            found.values.sum(axis=1) + found.base_values, predicted, atol=1e-13
        )
    strongest = X.columns[abs(found.values).mean(axis=0).argmax()]
    assert shap.plots.beeswarm(found, show=False).get_yticklabels()[-1].get_text() == strongest
    plt.figure()
    shap.plots.waterfall(found[X["colour"].tolist().index("blue")], show=False)
    assert "blue = colour" in [text.get_text() for text in plt.gcf().axes[0].get_yticklabels()]


def test_a_scorer_explains_as_the_model_does(tmp_path):
    X, y = table_for(RandomForestClassifier())
    model = make(RandomForestClassifier, n_estimators=3).fit(X, y)
    model.save(tmp_path / "model")
    scorer, rows = bagwood.Scorer(tmp_path / "model"), X[sorted(X)].dropna()[:3]
    np.testing.assert_array_equal(scorer.expected_value_, model.expected_value_)
    for background in (None, X[:20]):
        np.testing.assert_array_equal(
            scorer.shap_values(rows.to_dict("records")[:1], background),
            model.shap_values(rows, background)[:1],
        )


def test_an_explanation_of_three_classes_names_them():
    X, y = table_for(RandomForestClassifier())
    model = make(RandomForestClassifier, n_estimators=2).fit(X, y)
    np.testing.assert_array_equal(
        model.explain(X[:5])[:, :, "w"].values, model.explain(X[:5], label="w").values
    )
    with pytest.raises(ValueError, match="'label'"):
        model.explain(X, label="z")
