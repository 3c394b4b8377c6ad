"""What a bag's members are given: just their drawn rows, and parameters in their own terms."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
import sklearn.ensemble
import sklearn.tree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC

import bagwood
from bagwood import BaggingClassifier, BaggingRegressor, RandomForestClassifier
from common import data_for, make


class Recorder(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.rows_, self.weights_, self.classes_ = X[:, 0], sample_weight, np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X))


def noise(rows=400, labels=(1, 2)):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 2)), rng.permutation(np.resize(labels, rows))


def test_a_member_gets_each_drawn_row_once_with_its_count():
    bag = make(BaggingClassifier, estimator=Recorder()).fit(np.arange(50)[:, None], noise(50)[1])
    for member, sample in zip(bag, bag.estimators_samples_, strict=True):
        np.testing.assert_array_equal(np.repeat(member.rows_, member.weights_), np.sort(sample))
        assert member.weights_.min() >= 1


def test_a_class_with_one_row_does_not_confuse_support_vector_machines():
    X, y = load_iris(return_X_y=True)
    y = np.concatenate([[0], y[1:] + 1])
    bag = make(BaggingClassifier, estimator=SVC(), max_samples=0.3).fit(X, y)
    assert bag.score(X, y) > 0.9
    assert np.mean(bag.decision_function(X)[:, 1:].argmax(axis=1) + 1 == y) > 0.9


@pytest.mark.filterwarnings("ignore:Since KNeighborsClassifier does not appear")
def test_out_of_bag_rows_are_unknown_to_a_member_that_ignores_weights():
    X, y = noise()
    member = CalibratedClassifierCV(KNeighborsClassifier(1), cv=2)
    y = np.where(X[:, 0] + np.random.default_rng(1).normal(size=400) > 0, 1, 2)
    bag = make(BaggingClassifier, estimator=member, n_estimators=20, oob_score=True)
    assert bag.fit(X[:200], y[:200]).oob_score_ == pytest.approx(
        bag.score(X[200:], y[200:]), abs=0.1
    )


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_a_sample_of_one_class_gives_a_constant_member(voting):
    X, y = np.arange(40.0)[:, None], np.where(np.arange(40) < 38, "usual", "rare")
    bag = make(BaggingClassifier, estimator=LogisticRegression(), max_samples=15, voting=voting)
    is_constant = np.array([(rows < 38).all() for rows in bag.fit(X, y).estimators_samples_])
    assert 0 < is_constant.sum() < 12
    assert (bag.predict_members(X)[:, is_constant] == [0, 1]).all()
    assert bag.decision_function(X).shape == (40,)
    bag.estimators_ = [member for member, is_one in zip(bag, is_constant, strict=True) if is_one]
    assert set(bag.predict(X)) == {"usual"}
    assert (bag.decision_function(X) > 0).all()


@pytest.mark.parametrize("labels", [(1, 2), ("a", "b"), (True, False)])
@pytest.mark.parametrize(
    "member",
    [
        lambda first: LogisticRegression(class_weight={first: 50}),
        lambda first: make_pipeline(StandardScaler(), SVC(class_weight={first: 50})),
        lambda first: BaggingClassifier(LogisticRegression(class_weight={first: 50}), 2),
        lambda first: sklearn.tree.DecisionTreeClassifier(max_depth=1, class_weight={first: 50}),
        lambda first: RandomForestClassifier(3, max_depth=1, class_weight={first: 50}),
        lambda first: GridSearchCV(LogisticRegression(), {"class_weight": [{first: 50}]}, cv=2),
        lambda first: DummyClassifier(strategy="constant", constant=first),
        lambda first: FixedThresholdClassifier(GaussianNB(), threshold=0.1, pos_label=first),
    ],
)
def test_a_members_parameters_name_the_users_labels(member, labels):
    X, y = noise(100, labels)
    bag = BaggingClassifier(member(labels[0]), 3, voting="hard", random_state=0).fit(X, y)
    assert np.mean(bag.predict(X) == labels[0]) > 0.9


@pytest.mark.parametrize(
    "member",
    [LogisticRegression(class_weight={"a": 2, "c": 3}), GaussianNB(priors=[0.2, 0.2, 0.6])],
)
def test_a_members_parameters_may_name_a_class_that_it_did_not_draw(member):
    X, y = noise(60, ["b", "c"])
    y[0] = "a"
    bag = make(BaggingClassifier, estimator=member, max_samples=0.5).fit(X, y)
    assert {len(member.classes_) for member in bag} == {2, 3}
    assert np.mean(bag.predict(X) == "c") > 0.8


@pytest.mark.parametrize("module", [bagwood, sklearn.tree])
def test_balanced_members_count_only_the_rows_that_they_drew(module):
    y = np.arange(400) < 300
    weights = (np.arange(400) >= 200).astype(float)
    member = module.DecisionTreeClassifier(class_weight="balanced")
    bag = make(BaggingClassifier, estimator=member).fit(np.zeros((400, 1)), y, weights)
    np.testing.assert_allclose(bag.predict_proba([[0]]), 0.5)


def test_members_with_a_precomputed_kernel_get_its_matching_columns():
    X, y = data_for(BaggingClassifier())
    linear = make(BaggingClassifier, estimator=SVC(kernel="linear")).fit(X[:150], y[:150])
    given = make(BaggingClassifier, estimator=SVC(kernel="precomputed"))
    given.fit(X[:150] @ X[:150].T, y[:150])
    np.testing.assert_allclose(
        given.decision_function(X @ X[:150].T), linear.decision_function(X), atol=0.02
    )


def test_every_step_of_every_member_has_its_own_seed():
    member = make_pipeline(GaussianRandomProjection(2), SGDRegressor(tol=1))
    bag = make(BaggingRegressor, estimator=member).fit(*data_for(BaggingRegressor()))
    assert len({step.random_state for member in bag for step in member}) == 24


def test_forests_in_a_bag_share_no_trees_seed():
    bag = make(BaggingRegressor, estimator=bagwood.RandomForestRegressor(12))
    bag.fit(*data_for(bag, rows=20))
    assert len({tree.random_state for forest in bag for tree in forest}) == 144


def test_generic_members_keep_their_columns_and_samples_when_moved():
    X, y = data_for(BaggingRegressor())
    bag, other = (
        make(BaggingRegressor, estimator=Ridge(), max_features=2, random_state=seed).fit(X, y)
        for seed in (0, 1)
    )
    bag.estimators_ = deepcopy(pickle.loads(pickle.dumps(other.estimators_)))
    np.testing.assert_array_equal(bag.predict(X), other.predict(X))
    np.testing.assert_array_equal(bag.estimators_samples_, other.estimators_samples_)


@pytest.mark.parametrize(
    "model",
    [
        make(RandomForestClassifier, class_weight="balanced"),
        make(BaggingClassifier),
        make(BaggingClassifier, estimator=GaussianNB()),
    ],
)
def test_a_warm_starts_batch_may_lack_a_class_but_not_add_one(model):
    X, y = data_for(model)
    y = np.array(["a", "b", "c"])[y]
    model.set_params(warm_start=True).fit(X, y)
    model.set_params(n_estimators=20).fit(X[y != "a"], y[y != "a"])
    added = model.predict_members(X[y != "a"])[:, 12:].mean(axis=1)
    assert not added[:, 0].any()
    assert np.mean(model.classes_[added.argmax(axis=1)] == y[y != "a"]) > 0.7
    with pytest.raises(ValueError, match="warm start has 'd'"):
        model.set_params(n_estimators=30).fit(X, np.where(y == "a", "d", y))


def test_a_warm_start_can_change_the_kind_of_member():
    X, y = data_for(BaggingRegressor())
    bag = make(BaggingRegressor, max_features=3, warm_start=True).fit(X, y)
    trees = bag.predict_members(X)
    bag.set_params(estimator=Ridge(), n_estimators=15).fit(X, y)
    bag.set_params(estimator=None, n_estimators=18).fit(X, y)
    assert [isinstance(member, Ridge) for member in bag] == [False] * 12 + [True] * 3 + [False] * 3
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(bag)).predict_members(X)[:, :12], trees)


def test_a_warm_start_after_an_import_takes_a_new_seed():
    X, y = data_for(BaggingRegressor())
    original = sklearn.ensemble.RandomForestRegressor(2).fit(X, y)
    grown = [
        bagwood.from_sklearn(original).set_params(warm_start=True, n_estimators=3).fit(X, y)
        for _ in range(2)
    ]
    assert grown[0][2].random_state != grown[1][2].random_state


def test_a_member_that_keeps_its_own_labels_is_refused():
    X, y = noise()
    with pytest.raises(ValueError, match="frozen or prefitted"):
        BaggingClassifier(FrozenEstimator(GaussianNB().fit(X, y))).fit(X, y)


def test_a_member_that_is_refitted_on_all_the_columns_takes_them_all():
    X, y = data_for(BaggingRegressor())
    bag = make(BaggingRegressor, max_features=2).fit(X, y)
    bag[0].fit(X, y)
    np.testing.assert_array_equal(bag.predict_members(X)[:, 0], y)
    with pytest.raises(TypeError, match="DecisionTreeRegressor, which does not suit"):
        RandomForestClassifier().estimators_ = bag[:1]
