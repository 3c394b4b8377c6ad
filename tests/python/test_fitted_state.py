"""A fitted model is one state: whole under threads, and plain data in a pickle."""

import copy
import io
import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import Ridge

import bagwood
from bagwood import _core
from common import ESTIMATORS, data_for, make, scores_of, table_for

KINDS = [*ESTIMATORS, bagwood.QuantileForestRegressor]


def fitted(kind):
    model = make(kind) if kind in ESTIMATORS else kind(30, random_state=0)
    X, y = table_for(model, rows=120)
    return model.fit(X, y, 1 + np.arange(120) % 3), X


def through_skops(model):
    return skops.io.loads(skops.io.dumps(model), trusted=[f"bagwood.{type(model).__name__}"])


def names_in(pickled):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickled)).load()
    return {name for name in names if not name.startswith("numpy")}


COPIES = [copy.copy, copy.deepcopy, through_skops] + [
    lambda model, protocol=protocol: pickle.loads(pickle.dumps(model, protocol))
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1)
]


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_of_copying_keeps_the_model(kind):
    model, X = fitted(kind)
    model.note = "the user's own"
    expected = scores_of(model, X)
    for copier in COPIES:
        twin = copier(model)
        assert (repr(twin), vars(twin).keys()) == (repr(model), vars(model).keys())
        np.testing.assert_array_equal(scores_of(twin, X), expected)
        for name in ("estimators_samples_", "feature_importances_", "feature_names_in_"):
            np.testing.assert_array_equal(getattr(twin, name, 0), getattr(model, name, 0))
        if hasattr(model, "predict_quantiles"):
            np.testing.assert_array_equal(twin.predict_quantiles(X), model.predict_quantiles(X))


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickle_names_only_public_classes(kind):
    model = fitted(kind)[0]
    member = getattr(model, "estimators_", [model])[0]
    for stored in (model, member, member.tree_, bagwood.Scorer(model)):
        assert names_in(pickle.dumps(stored)) == {f"bagwood.{type(stored).__name__}"}


def test_a_pickle_of_generic_members_names_only_public_classes():
    bag = make(bagwood.BaggingRegressor, estimator=Ridge(), max_features=2)
    names = names_in(pickle.dumps(bag.fit(*data_for(bag))))
    assert names == {"bagwood.BaggingRegressor", f"{Ridge.__module__}.Ridge"}


@pytest.mark.parametrize("protocol", [0, 1, 2, 5])
def test_the_cores_objects_pickle_or_say_that_they_cannot(protocol):
    assert pickle.loads(pickle.dumps(_core.Criterion.poisson, protocol)) == _core.Criterion.poisson
    for value in (_core.ForestOptions(), _core.Amount.sqrt(), _core.Table.of_matrix(np.eye(2))):
        with pytest.raises(TypeError, match="cannot pickle"):
            pickle.dumps(value, protocol)


@pytest.mark.parametrize(
    "model",
    [
        make(bagwood.RandomForestClassifier, n_estimators=3),
        make(bagwood.DecisionTreeClassifier),
        make(bagwood.BaggingClassifier, n_estimators=3, max_features=2),
    ],
)
def test_a_thread_that_predicts_during_a_refit_gets_one_whole_model(model):
    X, y = data_for(model, rows=40)
    versions = [(X, y), (X[::-1], np.array(list("abcde"))[np.arange(40) % 5])]
    answers = [model.fit(*data).predict(X).tolist() for data in versions]
    stop, switch_interval = threading.Event(), sys.getswitchinterval()

    def refit():
        while not stop.is_set():
            for data in versions:
                model.fit(*data)
                getattr(model, "estimators_", None)

    thread = threading.Thread(target=refit)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        seen = [model.predict(X).tolist() for _ in range(300)]
        seen += [copy.deepcopy(model).predict(X).tolist() for _ in range(30)]
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(switch_interval)
    assert all(answer in answers for answer in seen)


def test_the_earlier_model_answers_until_the_new_one_is_whole():
    X, y = data_for(bagwood.RandomForestClassifier())
    forest = make(bagwood.RandomForestClassifier, n_estimators=40).fit(X, y)
    before, during = forest.predict(X), []

    def metric(truth, prediction):
        during.append((forest.predict(X), forest.classes_))
        return 0.0

    forest.set_params(oob_score=metric).fit(X, y + 10)
    np.testing.assert_array_equal(during[0][0], before)
    assert (during[0][1].tolist(), forest.classes_.tolist()) == ([0, 1, 2], [10, 11, 12])


def test_a_refit_leaves_no_attribute_of_the_earlier_fit():
    X, y = data_for(bagwood.RandomForestRegressor())
    forest = make(bagwood.RandomForestRegressor, n_estimators=40, oob_score=True)
    forest.fit(pd.DataFrame(X, columns=list("abcde")), y).set_params(oob_score=False).fit(X, y)
    assert vars(forest).keys() == vars(make(bagwood.RandomForestRegressor).fit(X, y)).keys()


def test_assigning_classes_renames_them():
    X, y = data_for(bagwood.RandomForestClassifier())
    forest = make(bagwood.RandomForestClassifier).fit(X, y)
    expected = np.array(["c", "b", "a"])[forest.predict(X)]
    forest.classes_ = np.array(["c", "b", "a"])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(forest)).predict(X), expected)


def test_weights_are_pickled_once_and_never_with_a_lone_member():
    X, y = data_for(bagwood.RandomForestClassifier(), rows=4000, columns=3)
    forest = make(bagwood.RandomForestClassifier, max_depth=1, class_weight={0: 2}, warm_start=True)
    for count in range(1, 13):
        forest.set_params(n_estimators=count).fit(X, y, groups=np.arange(4000) // 2)
    assert len(pickle.dumps(forest)) < 1.5 * (8 + 4) * 4000
    assert len(pickle.dumps(forest[0])) < 4000
    bag = make(bagwood.BaggingRegressor, estimator=Ridge()).fit(X, y, 1 + y)
    assert len(pickle.dumps(bag[0])) < 4000


def test_showing_a_model_in_a_notebook_makes_no_trees_and_draws_no_samples(monkeypatch):
    forest = fitted(bagwood.RandomForestClassifier)[0]
    size, read = len(pickle.dumps(forest)), []
    for name in ("estimators_", "estimators_samples_", "expected_value_"):
        monkeypatch.setattr(type(forest), name, property(read.append))
    assert "n_features_in_" in forest._repr_mimebundle_()["text/html"]
    assert not read
    monkeypatch.undo()
    assert len(forest.estimators_) == 12
    assert len(pickle.dumps(forest)) == size


def test_a_prediction_does_not_look_at_the_listed_trees(monkeypatch):
    X, y = data_for(bagwood.RandomForestRegressor())
    forest = make(bagwood.RandomForestRegressor).fit(X, y)
    tree = forest[0]
    expected = forest.predict(X)
    monkeypatch.setattr(type(tree), "__getattribute__", None)
    found = forest.predict(X)
    monkeypatch.undo()
    np.testing.assert_array_equal(found, expected)


def test_categorical_features_are_looked_up_by_hash():
    class Name(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Name.comparisons += 1
            return str.__eq__(self, other)

    columns = [f"c{number}" for number in range(300)]
    X = pd.DataFrame(np.eye(4, 300), columns=columns)
    tree = bagwood.DecisionTreeRegressor(categorical_features=list(map(Name, columns)))
    assert tree.fit(X, range(4)).is_categorical_.all()
    assert Name.comparisons < 10 * 300


def test_deleted_results_for_single_rows_stay_out_of_a_pickle():
    forest = make(bagwood.RandomForestRegressor, n_estimators=40, oob_score=True)
    first = forest.fit(*data_for(forest)).oob_prediction_[:2].tobytes()
    assert first in pickle.dumps(forest)
    del forest.oob_prediction_
    assert first not in pickle.dumps(forest)


def test_a_warning_points_at_the_users_line():
    X, y = data_for(bagwood.RandomForestRegressor())
    with pytest.warns(UserWarning, match="column-vector") as caught:
        make(bagwood.RandomForestRegressor).fit(X, y[:, None])
    assert caught[0].filename == __file__
