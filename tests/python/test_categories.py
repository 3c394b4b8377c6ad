"""Categories are split as subsets, and many of them do not overfit."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.ensemble
from hypothesis import given, settings
from hypothesis import strategies as st

import bagwood
from bagwood import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from common import ENSEMBLES, ESTIMATORS, assert_same_trees, make, scores_of, table_for


def named(codes, prefix="level "):
    return np.char.add(prefix, np.asarray(codes).astype(str))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**31), st.integers(2, 7), st.booleans(), st.booleans())
def test_a_stump_has_the_best_subset(seed, count, classifies, weighted):
    rng = np.random.default_rng(seed)
    codes = rng.integers(count + 1, size=80)  # The last is missing.
    y = rng.normal(size=count + 1)[codes] + rng.normal(size=80)
    y = (y > np.median(y)).astype(float) if classifies else y
    weights = rng.random(80) + 0.1 if weighted else np.ones(80)

    def loss(goes_left):
        sides = [side for side in (goes_left, ~goes_left) if side.any()]
        return sum(
            weights[side] @ (y[side] - np.average(y[side], weights=weights[side])) ** 2
            for side in sides
        )

    X = pd.DataFrame({"c": np.where(codes == count, None, named(codes))})
    stump = (DecisionTreeClassifier if classifies else DecisionTreeRegressor)(max_depth=1).fit(
        X, y, weights
    )
    best = min(loss(np.array(subset)[codes]) for subset in product([False, True], repeat=count + 1))
    assert loss(stump.apply(X) == 1) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("count", [12, 30, 31, 500, 30_000])
@pytest.mark.parametrize("classes", [2, 7])
def test_a_tree_needs_one_leaf_for_each_class(count, classes):
    rng = np.random.default_rng(count)
    codes = rng.permutation(np.arange(max(4 * count, 3000)) % count)
    y = rng.permutation(np.arange(count) % classes)[codes]
    X = pd.DataFrame({"c": named(codes)})
    for tree, target in (
        (DecisionTreeClassifier(), y),
        (DecisionTreeRegressor(), np.c_[y % 2, y // 2]),
    ):
        assert tree.set_params(random_state=0).fit(X, target).get_n_leaves() == classes
        assert (tree.predict(X) == target).all()
    left = set(tree.tree_.left_categories(0))
    assert (X["c"].isin(left) == (tree.apply(X) < tree.tree_.children_right[0])).all()


def test_each_large_node_has_its_own_subset():
    rng = np.random.default_rng(0)
    codes, side = rng.integers(20, size=2000), rng.integers(2, size=2000)
    y = 10 * side + rng.integers(2, size=(2, 20))[side, codes]
    X = pd.DataFrame({"c": named(codes), "side": side})
    assert DecisionTreeRegressor(max_depth=2).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_estimator_learns_from_a_table(kind):
    X, y = table_for(kind(), rows=3000)
    model = make(kind).fit(X[:2500], y[:2500])
    assert model.is_categorical_.tolist() == [name in ("colour", "town") for name in X]
    assert model.score(X[2500:], y[2500:]) > (0.7 if kind in ENSEMBLES else 0.45)
    np.testing.assert_array_equal(
        scores_of(pickle.loads(pickle.dumps(model)), X), scores_of(model, X)
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"criterion": "absolute_error"},
        {"max_leaf_nodes": 40},
        {"ccp_alpha": 0.002},
        {"splitter": "random"},
        {"min_samples_leaf": 9},
        {"monotonic_cst": [1, 0, 0, 1, 1, 0, 0, 0]},
    ],
    ids=str,
)
def test_training_rows_reach_the_leaves_that_counted_them(settings):
    X, y = table_for(DecisionTreeRegressor(), rows=1500)
    tree = DecisionTreeRegressor(random_state=0, **settings).fit(X, y).tree_
    reached = np.bincount(tree.apply(X), minlength=tree.node_count)
    np.testing.assert_array_equal(reached, np.where(tree.children_left < 0, tree.n_node_samples, 0))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_unseen_category_is_missing(kind):
    X, y = table_for(kind())
    model = make(kind).fit(X, y)
    for name in ("colour", "town", "size"):
        np.testing.assert_array_equal(
            scores_of(model, X.assign(**{name: "new"})), scores_of(model, X.assign(**{name: None}))
        )


def test_codes_are_named_by_index_name_or_mask():
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=300)
    X = pd.DataFrame(
        {"x": rng.random(300), "c": np.array([-5, 0, 3, 7.5, 10, 11, 1e9, 2**40])[codes]}
    )
    y = codes % 2
    for columns in ([1], ["c"], [False, True], np.array([1]), pd.Index(["c"])):
        tree = DecisionTreeClassifier(categorical_features=columns).fit(X, y)
        assert (tree.get_n_leaves(), tree.is_categorical_.tolist()) == (2, [False, True])
        assert tree.predict(X.assign(c=4)).tolist() == tree.predict(X.assign(c=np.nan)).tolist()
        assert tree.predict(X.assign(c=X["c"].astype(str))).tolist() == y.tolist()
    assert DecisionTreeClassifier(categorical_features=[1]).fit(X.to_numpy(), y).get_n_leaves() == 2
    huge = (2**60 + codes)[:, None]
    assert (
        DecisionTreeClassifier(categorical_features=[0], max_depth=1).fit(huge, y).score(huge, y)
        == 1
    )


def test_ordered_categories_keep_their_order():
    sizes = ["small", "medium", "large", "huge"]
    X = pd.DataFrame({"size": pd.Categorical(sizes * 5, sizes, ordered=True)})
    assert DecisionTreeClassifier().fit(X, [0, 1, 0, 1] * 5).get_n_leaves() == 4
    tree = DecisionTreeClassifier().fit(X, [0, 0, 1, 1] * 5)
    assert tree.predict(pd.DataFrame({"size": sizes[::-1]})).tolist() == [1, 1, 0, 0]


def test_none_turns_categories_off():
    X = pd.DataFrame({"c": pd.Categorical([1, 2, 3] * 4)})
    assert (
        DecisionTreeClassifier(categorical_features=None).fit(X, [0, 1, 0] * 4).get_n_leaves() == 3
    )
    with pytest.raises(ValueError, match=r"'c'.*not numeric"):
        DecisionTreeClassifier(categorical_features=None).fit(X.assign(c="text"), [0, 1, 0] * 4)


def test_what_categories_cannot_do_is_refused():
    X, y = table_for(DecisionTreeRegressor())
    with pytest.raises(ValueError, match=r"monotonic.*'colour'"):
        DecisionTreeRegressor(monotonic_cst=[0, 1, 0, 0, 0, 0, 0, 0]).fit(X, y)
    with pytest.raises(ValueError, match="sparse"):
        DecisionTreeRegressor(categorical_features=[0]).fit(sp.csr_array(np.eye(3)), [1, 2, 3])


@pytest.mark.parametrize("count", [50, 1000, 10**9])
def test_an_id_column_costs_no_more_than_its_codes_cost_scikit_learn(count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=6000)
    ids = rng.integers(count, size=6000)

    def fitted(kind, ids=None, **settings):
        frame = (
            pd.DataFrame(X) if ids is None else pd.DataFrame(X).rename(columns=str).assign(id=ids)
        )
        model = kind(60, max_features=0.5, random_state=0, n_jobs=2, **settings).fit(
            frame[:3000], y[:3000]
        )
        return model, model.score(frame[3000:], y[3000:])

    ours, score = fitted(RandomForestRegressor, named(ids), oob_score=True)
    their_cost = (
        fitted(sklearn.ensemble.RandomForestRegressor)[1]
        - fitted(sklearn.ensemble.RandomForestRegressor, ids)[1]
    )
    assert fitted(RandomForestRegressor)[1] - score < their_cost + 0.01
    assert ours.oob_score_ == pytest.approx(score, abs=0.04)


def test_no_out_of_bag_target_orders_categories():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"c": named(rng.integers(200, size=1000))}), rng.integers(3, size=1000)
    forest = make(RandomForestClassifier, n_estimators=1).fit(X, y)
    is_drawn = np.isin(np.arange(1000), forest.estimators_samples_[0])
    assert_same_trees(
        forest,
        other := make(RandomForestClassifier, n_estimators=1).fit(X, np.where(is_drawn, y, 0)),
    )
    np.testing.assert_array_equal(forest.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.parametrize("listed", [False, True])
def test_models_with_other_categories_merge(kind, listed):
    X, y = table_for(kind(), rows=900)
    X["code"] = pd.Categorical(np.arange(900) // 20)
    halves = [
        make(kind, max_features=0.7).fit(X[rows], y[rows])
        for rows in (np.arange(900) < 40, (X["colour"] != "blue").to_numpy())
    ]
    if listed:
        assert len(halves[0].estimators_) == 12
    expected = (scores_of(halves[0], X) + scores_of(halves[1], X)) / 2
    np.testing.assert_allclose(scores_of(bagwood.merge(halves), X), expected, atol=1e-12)
    halves[0].estimators_ += halves[1].estimators_
    np.testing.assert_allclose(scores_of(halves[0], X), expected, atol=1e-12)


@pytest.mark.parametrize("kind", [RandomForestClassifier, bagwood.BaggingRegressor])
def test_a_warm_start_gains_categories(kind):
    X, y = table_for(kind())
    rows = (X["colour"] != "blue").to_numpy()
    model = make(kind, warm_start=True).fit(X[rows], y[rows])
    before = model.predict_members(X)
    after = model.set_params(n_estimators=20).fit(X, y).predict_members(X)
    np.testing.assert_array_equal(after[:, :12], before)
    np.testing.assert_array_equal(
        after[:, 12:], make(kind, n_estimators=20).fit(X, y).predict_members(X)[:, 12:]
    )


def test_a_row_of_weight_0_brings_no_category():
    X, y = table_for(RandomForestRegressor())
    is_kept = (X["colour"] != "blue").to_numpy()
    weighted = make(RandomForestRegressor).fit(X, y, is_kept)
    np.testing.assert_array_equal(
        weighted.predict(X), make(RandomForestRegressor).fit(X[is_kept], y[is_kept]).predict(X)
    )


@pytest.mark.parametrize("levels", [12, 60])
def test_a_merge_of_disjoint_categories_is_about_as_large_as_its_parts(levels, tmp_path):
    rng = np.random.default_rng(0)
    names = named(rng.permutation(100 * levels)).reshape(100, levels)  # They interleave.
    codes = rng.integers(levels, size=300)
    y = rng.normal(size=levels)[codes]
    parts = [RandomForestRegressor(5, random_state=0).fit({"c": own[codes]}, y) for own in names]
    parts[0].save(tmp_path / "part")
    bagwood.merge(parts).save(tmp_path / "whole", compress=True)
    merged = bagwood.load(tmp_path / "whole")
    merged.save(tmp_path / "whole")
    assert (tmp_path / "whole").stat().st_size < 200 * (tmp_path / "part").stat().st_size

    X = {"c": [*rng.choice(names.ravel(), 200), None, "new"]}
    expected = np.mean([part.predict(X) for part in parts], axis=0)
    np.testing.assert_allclose(merged.predict(X), expected, atol=1e-12)
    rows = [bagwood.Scorer(merged).predict_row([name]) for name in X["c"][:5]]
    np.testing.assert_allclose(rows, expected[:5], atol=1e-12)
    np.testing.assert_array_equal(merged.estimators_[7].predict(X), parts[1][2].predict(X))
