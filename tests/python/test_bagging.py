"""Bags of other estimators, and bootstrap_sample."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
import sklearn
import sklearn.tree
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge, RidgeClassifier, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bagwood
from bagwood import BaggingClassifier, BaggingRegressor, bootstrap_sample
from common import assert_same_trees, data_for, make


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, tag=None):
        self.X_, self.y_, self.tag_ = X, y, tag
        return self

    def predict(self, X, offset=0):
        return np.full(X.shape[0], self.y_.mean() + offset)


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "ExtraTreeRegressor"])
def test_scikit_learns_trees_grow_in_the_core(name):
    kind = BaggingClassifier if "Classifier" in name else BaggingRegressor
    X, y = data_for(kind())
    bags = [
        make(kind, estimator=getattr(module, name)(max_depth=3), max_features=4).fit(X, y)
        for module in (sklearn.tree, bagwood)
    ]
    assert {type(member) for member in bags[0]} == {getattr(bagwood, name)}
    assert_same_trees(*bags)


@pytest.mark.parametrize("member", [None, Ridge(), KNeighborsRegressor()])
@pytest.mark.parametrize("bootstrap_features", [False, True])
def test_a_member_sees_its_own_rows_and_columns(member, bootstrap_features):
    X, y = data_for(BaggingRegressor())
    bag = make(
        BaggingRegressor,
        estimator=member,
        max_features=3,
        max_samples=60,
        bootstrap_features=bootstrap_features,
    )
    members = bag.fit(X, y).predict_members(X)
    for i, (rows, columns) in enumerate(
        zip(bag.estimators_samples_, bag.estimators_features_, strict=True)
    ):
        assert (len(rows), len(columns)) == (60, 3)
        np.testing.assert_allclose(bag[i].predict(X[:, columns]), members[:, i])
        again = sklearn.clone(bag[i]).fit(X[rows][:, columns], y[rows])
        np.testing.assert_allclose(again.predict(X[rows][:, columns]), members[rows, i])


def test_one_sampler_serves_all():
    X, y = data_for(BaggingRegressor())
    first = bootstrap_sample(np.arange(200), random_state=0)
    for model in (
        make(BaggingRegressor),
        make(BaggingRegressor, estimator=Ridge()),
        make(bagwood.RandomForestRegressor),
    ):
        np.testing.assert_array_equal(model.fit(X, y).estimators_samples_[0], first)


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_a_class_that_some_samples_miss_keeps_its_column(voting):
    X = np.concatenate([[0, 0.1], 10 + np.arange(30) / 30, 20 + np.arange(30) / 30])[:, None]
    y = np.array(["a"] * 2 + ["b"] * 30 + ["c"] * 30)
    bag = make(
        BaggingClassifier,
        estimator=KNeighborsClassifier(1),
        n_estimators=60,
        oob_score=True,
        voting=voting,
    )
    bag.fit(X, y)
    saw_rare = np.array([(rows < 2).any() for rows in bag.estimators_samples_])
    assert not saw_rare.all()
    expected = [[saw_rare.mean(), 1 - saw_rare.mean(), 0], [0, 1, 0], [0, 0, 1]]
    np.testing.assert_allclose(bag.predict_proba([[0], [10], [20]]), expected)
    np.testing.assert_array_equal(
        bag.oob_decision_function_[2:], np.repeat(np.eye(3)[1:], 30, axis=0)
    )


def test_a_hard_vote_is_what_a_member_predicts():
    X, y = data_for(BaggingClassifier(), classes=2)
    cautious = FixedThresholdClassifier(KNeighborsClassifier(), threshold=0.9)
    bag = make(BaggingClassifier, estimator=cautious, voting="hard").fit(X, y)
    np.testing.assert_allclose(
        bag.predict_proba(X)[:, 1], np.mean([m.predict(X) for m in bag], axis=0)
    )


def test_members_without_probabilities_vote():
    X, y = data_for(BaggingClassifier())
    y[0] = 3  # Most samples of the pipeline, which takes no weights, miss this class.
    member = make_pipeline(StandardScaler(), RidgeClassifier())
    bag = make(BaggingClassifier, estimator=member, max_samples=80).fit(X, y + 10)
    assert {len(member.classes_) for member in bag} == {3, 4}
    np.testing.assert_allclose(
        bag.predict_proba(X), np.eye(4)[[m.predict(X) for m in bag]].mean(axis=0)
    )
    assert bag.decision_function(X).shape == (200, 4)
    assert np.mean(bag.classes_[bag.decision_function(X).argmax(axis=1)] == bag.predict(X)) > 0.9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_reaches_members_as_a_frame(frame):
    rng = np.random.default_rng(0)
    columns = {"town": rng.choice(["Oslo", "Lima", "Pune"], 200).tolist(), "size": rng.random(200)}
    y = columns["size"] + 5 * (np.array(columns["town"]) == "Lima")
    by_name = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["size"]))
    bag = make(
        BaggingRegressor,
        estimator=make_pipeline(by_name, Ridge(1e-6)),
        n_estimators=30,
        oob_score=True,
    )
    assert bag.fit(frame(columns), y).oob_score_ > 0.999
    assert bag.score(frame(dict(reversed(columns.items()))), y) > 0.999
    assert bag.predict(frame(columns)[:0]).shape == (0,)

    repeats = make(BaggingRegressor, estimator=Recorder(), bootstrap_features=True).fit(
        frame(columns), y
    )
    assert ["size", "size#2"] in [list(member.X_.columns) for member in repeats]


def test_jobs_and_warm_starts_change_no_bit():
    X, y = data_for(BaggingRegressor())
    member = make_pipeline(StandardScaler(), SGDRegressor())
    whole = make(BaggingRegressor, estimator=member).fit(X, y)
    assert len({m[-1].random_state for m in whole}) == 12
    grown = make(BaggingRegressor, estimator=member, n_estimators=5, n_jobs=2, warm_start=True).fit(
        X, y
    )
    np.testing.assert_array_equal(
        grown.set_params(n_estimators=12).fit(X, y).predict(X), whole.predict(X)
    )


def test_metadata_is_routed_and_sampled():
    X, y = data_for(BaggingRegressor())
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        BaggingRegressor(Recorder()).fit(X, y, tag=y)
    with sklearn.config_context(enable_metadata_routing=True):
        member = Recorder().set_fit_request(tag=True).set_predict_request(offset=True)
        bag = BaggingRegressor(member).fit(X, y, tag=2 * y)
        np.testing.assert_allclose(bag.predict(X, offset=3), bag.predict(X) + 3)
    np.testing.assert_array_equal(bag[0].tag_, 2 * bag[0].y_)


def test_bags_of_different_members_merge():
    X, y = data_for(BaggingClassifier())
    labels = np.array(["x", "y", "z"])[y]
    parts = [
        make(BaggingClassifier, estimator=member, max_features=3).fit(X, labels)
        for member in (KNeighborsClassifier(), None)
    ]
    np.testing.assert_allclose(
        bagwood.merge(parts).predict_proba(X), np.mean([p.predict_proba(X) for p in parts], axis=0)
    )


def test_a_members_own_class_weight_is_used():
    X, y = data_for(BaggingClassifier(), classes=2)
    for class_weight in ({"no": 1, "yes": 99}, {0: 1, 1: 99}):
        member = bagwood.DecisionTreeClassifier(class_weight=class_weight)
        bag = make(BaggingClassifier, estimator=member).fit(X, np.array(["no", "yes"])[y])
        assert bag[0].tree_.value[0, 0, 1] > 0.98


def test_a_class_of_weight_zero_is_in_no_members_sample():
    X, y = data_for(BaggingClassifier())
    member = bagwood.DecisionTreeClassifier(class_weight={0: 0})
    bag = make(BaggingClassifier, estimator=member).fit(X, y)
    for tree, rows in zip(bag, bag.estimators_samples_, strict=True):
        assert tree.tree_.n_node_samples[0] == len(set(rows))
        assert tree.score(X[rows], y[rows]) == 1


def test_bootstrap_sample_keeps_types_and_rows_together():
    numbers = np.arange(50)
    held = [
        numbers.tolist(),
        pd.Series(numbers, index=numbers[::-1]),
        pd.DataFrame({"n": numbers}),
        pl.Series(numbers),
        pl.DataFrame({"n": numbers}),
        pa.table({"n": numbers}),
        sp.coo_array(numbers[:, None]),
        sp.csc_matrix(numbers[:, None]),
    ]
    drawn, *samples = bootstrap_sample(numbers, *held, n_samples=80, random_state=1)
    assert len(drawn) == 80
    for sample, original in zip(samples, held, strict=True):
        assert type(sample) is type(original)
        np.testing.assert_array_equal(
            np.ravel(sample.toarray() if sp.issparse(sample) else np.asarray(sample)), drawn
        )
    with pytest.raises(ValueError, match="inconsistent"):
        bootstrap_sample(numbers, numbers[1:])


def test_a_stratified_sample_is_not_sorted_by_class():
    labels = np.arange(400) < 200
    sample = bootstrap_sample(labels, stratify=labels, random_state=0)
    assert sample.sum() == 200
    assert 70 < sample[:200].sum() < 130


def test_bootstrap_sample_by_group_and_class():
    rows = np.arange(60)
    counts = np.bincount(
        bootstrap_sample(rows, groups=rows // 3, stratify=rows < 6, random_state=0), minlength=60
    )
    assert (counts.reshape(20, 3) == counts[::3, None]).all()
    assert (counts[:6].sum(), counts.sum(), counts.min()) == (6, 60, 0)
