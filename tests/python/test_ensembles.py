"""Members, votes, out-of-bag results, warm starts and merging."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import balanced_accuracy_score, r2_score

import bagwood
from bagwood import (
    BaggingClassifier,
    DecisionTreeClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from common import BAGS, ENSEMBLES, FORESTS, assert_same_trees, data_for, make, scores_of

NO_VOTE = "do not have OOB scores"


def out_of_bag(model):
    return model.oob_decision_function_ if is_classifier(model) else model.oob_prediction_


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_an_ensemble_is_the_mean_of_its_members(kind):
    X, y = data_for(kind())
    model = make(kind).fit(X, y)
    members = np.stack([scores_of(member, X) for member in model], axis=1)
    np.testing.assert_array_equal(model.predict_members(X), members)
    np.testing.assert_allclose(scores_of(model, X), members.mean(axis=1))


@pytest.mark.parametrize("kind", FORESTS)
def test_a_forest_is_made_of_its_trees(kind):
    X, y = data_for(kind())
    forest = make(kind).fit(X, y)
    np.testing.assert_array_equal(forest.apply(X).T, [tree.apply(X) for tree in forest])
    importances = np.mean([tree.feature_importances_ for tree in forest], axis=0)
    np.testing.assert_allclose(forest.feature_importances_, importances)
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[3] : starts[4]] != forest[3].decision_path(X)).nnz == 0


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_a_member_can_be_grown_again_from_its_sample(kind):
    X, y = data_for(kind())
    forest = make(kind, max_features="third", max_samples=0.5).fit(X, y)
    for tree, sample in zip(forest, forest.estimators_samples_, strict=True):
        assert (len(sample), tree.max_features_) == (100, 1)
        assert_same_trees(tree, clone(tree).fit(X, y, np.bincount(sample, minlength=200)))


@pytest.mark.parametrize("kind", [RandomForestClassifier, BaggingClassifier])
@pytest.mark.parametrize("classes", [2, 7])
def test_hard_voting_counts_votes(kind, classes):
    shallow = (
        {"max_depth": 2} if kind in FORESTS else {"estimator": DecisionTreeClassifier(max_depth=2)}
    )
    X, y = data_for(kind(), classes=classes)
    model = make(kind, voting="hard", **shallow).fit(X, y)
    votes = np.eye(classes)[[member.predict(X) for member in model]].sum(axis=0)
    np.testing.assert_array_equal(model.predict_proba(X), votes / 12)
    np.testing.assert_array_equal(model.predict(X), votes.argmax(axis=1))


@pytest.mark.parametrize("kind", FORESTS)
def test_several_outputs(kind):
    X, y = data_for(kind(), classes=6)
    Y = np.column_stack([y, np.floor(y) % 2])
    forest = make(kind, bootstrap=False, **({"voting": "hard"} if is_classifier(kind()) else {}))
    np.testing.assert_allclose(forest.fit(X, Y).predict(X), Y)
    members = forest.predict_members(X)
    shapes = [m.shape for m in members] if is_classifier(forest) else members.shape
    assert shapes in ([(200, 12, 6), (200, 12, 2)], (200, 12, 2))


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_out_of_bag_by_hand(kind):
    X, y = data_for(kind())
    with pytest.warns(UserWarning, match=NO_VOTE):
        model = make(kind, n_estimators=4, bootstrap=True, oob_score=True).fit(X, y)
    left_out = np.array(
        [np.bincount(rows, minlength=200) == 0 for rows in model.estimators_samples_]
    ).T
    voted = left_out.any(axis=1)
    members = model.predict_members(X)
    expected = np.array([members[row, left_out[row]].mean(axis=0) for row in np.flatnonzero(voted)])
    np.testing.assert_allclose(out_of_bag(model)[voted], expected)
    assert np.isnan(out_of_bag(model)[~voted]).all()
    score = (
        np.mean(expected.argmax(axis=1) == y[voted])
        if is_classifier(model)
        else r2_score(y[voted], expected)
    )
    assert model.oob_score_ == pytest.approx(score)


def test_rows_without_a_vote_do_not_count_as_zero():
    X = np.linspace(0, 6, 500)[:, None]
    with pytest.warns(UserWarning, match=NO_VOTE):
        forest = make(RandomForestRegressor, n_estimators=5, oob_score=True).fit(
            X, 1000 + np.sin(X[:, 0])
        )
    assert forest.oob_score_ > 0.99


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_balanced_classes_never_give_a_misleading_score(share):
    rng = np.random.default_rng(0)
    y = rng.random(12_000) < share
    X = rng.normal(size=(12_000, 3)) + 2 * y[:, None]
    forest = make(RandomForestClassifier, n_estimators=60, oob_score=balanced_accuracy_score)
    with pytest.warns(UserWarning, match="of class True without a vote.*balanced_subsample"):
        forest.set_params(class_weight="balanced").fit(X[:6000], y[:6000])
    assert np.isnan(forest.oob_score_)
    forest.set_params(class_weight="balanced_subsample").fit(X[:6000], y[:6000])
    held_out = balanced_accuracy_score(y[6000:], forest.predict(X[6000:]))
    assert forest.oob_score_ == pytest.approx(held_out, abs=0.08)


def test_balanced_subsample_evens_out_each_root():
    X, _ = data_for(RandomForestClassifier())
    forest = make(RandomForestClassifier, class_weight="balanced_subsample").fit(X, X[:, 0] > 1)
    np.testing.assert_allclose([tree.tree_.value[0, 0] for tree in forest], 0.5)


@pytest.mark.parametrize("kind", [RandomForestRegressor, bagwood.BaggingRegressor])
def test_groups_keep_the_out_of_bag_score_honest(kind):
    rng = np.random.default_rng(0)
    customers = np.repeat(np.arange(100), 20)
    X = rng.normal(size=(100, 4))[customers] + rng.normal(size=(2000, 4)) / 1000
    y = rng.normal(size=100)[customers]
    model = make(kind, n_estimators=50, oob_score=True)
    assert model.fit(X, y).oob_score_ > 0.9
    assert model.fit(X, y, groups=[f"c{number}" for number in customers]).oob_score_ < 0.1


@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.RandomState(3)])
def test_a_warm_start_gives_the_same_bits(kind, seed):
    X, y = data_for(kind())
    scored = {"bootstrap": True, "oob_score": True} if kind in FORESTS else {}
    whole = kind(n_estimators=60, random_state=seed(), **scored).fit(X, y)
    grown = kind(n_estimators=30, random_state=seed(), warm_start=True, **scored).fit(X, y)
    grown.set_params(n_estimators=45).fit(X, y)
    first = grown.estimators_[0]
    assert grown.set_params(n_estimators=60).fit(X, y).estimators_[0] is first
    assert_same_trees(grown, whole)
    if scored:
        np.testing.assert_array_equal(out_of_bag(grown), out_of_bag(whole))


@pytest.mark.parametrize("kind", [RandomForestClassifier, BaggingClassifier])
def test_a_warm_start_refuses_other_classes_or_columns(kind):
    X, y = data_for(kind())
    X = pd.DataFrame(X, columns=list("abcde"))
    model = make(kind, warm_start=True).fit(X, y).set_params(n_estimators=20)
    before = model.predict_proba(X)
    others = [
        (X, y + 1),
        (X.iloc[:, 1:], y),
        (X.assign(f=0), y),
        (X.rename(columns={"a": "z"}), y),
    ]
    for other in others:
        with pytest.raises(ValueError, match=r"classes|features|columns"):
            model.fit(*other)
        np.testing.assert_array_equal(model.predict_proba(X), before)


def test_a_warm_start_on_other_rows_has_no_out_of_bag_score():
    X, y = data_for(RandomForestRegressor())
    forest = make(RandomForestRegressor, warm_start=True).fit(X, y)
    with pytest.raises(ValueError, match="same rows"):
        forest.set_params(n_estimators=40, oob_score=True).fit(X[::-1], y[::-1])
    assert len(forest) == 12


def test_size_follows_the_classes_in_each_leaf():
    rng = np.random.default_rng(0)
    X = rng.integers(30, size=(5000, 3))
    forest = make(RandomForestClassifier, n_estimators=4).fit(X, rng.integers(500, size=5000))
    size = len(pickle.dumps(forest))
    assert size < 14 * sum(tree.tree_.node_count for tree in forest)


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_no_edit_of_the_members_is_ignored(kind):
    X, y = data_for(kind())
    subsets = {"max_features": 3} if kind in BAGS else {}
    model, other = (make(kind, random_state=seed, **subsets).fit(X, y) for seed in (0, 1))
    own, theirs = model.predict_members(X), other.predict_members(X)

    def check(expected):
        for version in (model, pickle.loads(pickle.dumps(model))):
            np.testing.assert_array_equal(version.predict_members(X), expected)
            np.testing.assert_allclose(scores_of(version, X), expected.mean(axis=1))

    shallow = copy.copy(model)
    model.estimators_ = model.estimators_[2:5]
    check(own[:, 2:5])
    assert len(shallow) == 12
    model.estimators_ += other.estimators_
    check(np.hstack([own[:, 2:5], theirs]))
    del model.estimators_[:3]
    model.estimators_.reverse()
    check(theirs[:, ::-1])
    np.testing.assert_array_equal(model.estimators_samples_[0], other.estimators_samples_[-1])

    columns = model.estimators_features_[0] if kind in BAGS else slice(None)
    refitted = model.estimators_[0].set_params(max_depth=1).fit(X[:, columns], y)
    np.testing.assert_array_equal(
        model.predict_members(X)[:, 0], scores_of(refitted, X[:, columns])
    )
    with pytest.raises(ValueError, match="read-only"):
        refitted.tree_.value[0] = 0


def test_members_must_fit_in():
    X, y = data_for(RandomForestClassifier())
    forest = make(RandomForestClassifier).fit(X, y)
    for stranger in (
        DecisionTreeClassifier().fit(X, y + 1),
        DecisionTreeClassifier().fit(X[:, 1:], y),
        "tree",
    ):
        with pytest.raises((ValueError, TypeError), match=r"estimators_\[1\]"):
            forest.estimators_ = [forest[0], stranger]
    assert len(forest) == 12
    forest.estimators_.clear()
    with pytest.raises(ValueError, match="empty"):
        forest.predict(X)


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_merge(kind):
    X, y = data_for(kind())
    parts = [make(kind, n_estimators=size, random_state=size).fit(X, y) for size in (3, 5)]
    merged = bagwood.merge(parts)
    assert (type(merged), merged.n_estimators, len(merged.estimators_samples_)) == (kind, 8, 8)
    np.testing.assert_array_equal(
        merged.predict_members(X), np.hstack([p.predict_members(X) for p in parts])
    )
    merged.estimators_.pop()
    assert [len(part) for part in parts] == [3, 5]
    with pytest.raises(ValueError, match=r"models\[1\] has other columns"):
        bagwood.merge([parts[0], make(kind).fit(X[:, 1:], y)])


@pytest.mark.parametrize("kind", [RandomForestRegressor, bagwood.ExtraTreesRegressor])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("max_leaf_nodes", [None, 20])
def test_monotonic_constraints_hold(kind, criterion, max_leaf_nodes):
    X, y = data_for(kind())
    X[::9, :2] = np.nan
    forest = make(
        kind, criterion=criterion, max_leaf_nodes=max_leaf_nodes, monotonic_cst=[1, -1, 0, 0, 0]
    ).fit(X, y)
    assert forest.score(X, y) > 0.3
    known = np.nan_to_num(X)
    for step in ([0.3, 0, 0, 0, 0], [0, -0.3, 0, 0, 0]):
        assert (forest.predict(known + step) >= forest.predict(known)).all()


def test_members_that_were_fitted_on_other_features_are_noticed_wherever_they_stand():
    X, y = data_for(RandomForestRegressor())
    parts = [make(RandomForestRegressor).fit(own, y) for own in (X, X[:, ::-1])]
    with pytest.raises(ValueError, match="not the training data"):
        bagwood.oob_curve(bagwood.merge(parts), X, y)
