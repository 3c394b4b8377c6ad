"""Permutation importances, against shuffling by hand and against known effects."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from bagwood import (
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    oob_permutation_importance,
)
from common import ENSEMBLES, data_for, make, table_for


def loss(tree, rows, truth, classes):
    if classes is None:
        return np.mean((tree.predict(rows) - truth) ** 2)
    return np.sum((tree.predict_proba(rows) - (truth[:, None] == classes)) ** 2, axis=1).mean()


@pytest.mark.parametrize("kind", ENSEMBLES[:2] + ENSEMBLES[-2:])
def test_they_match_shuffling_each_trees_rows_by_hand(kind):
    X, y = table_for(kind(), rows=500)
    leaves = {"min_samples_leaf": 4} if kind is RandomForestClassifier else {}
    model = make(kind, n_estimators=4, **leaves).fit(X, y)
    sets = {name: [name] for name in X} | {"pair": ["colour", "town"], "again": ["town", "when"]}
    found = oob_permutation_importance(model, X, y, features=sets, n_repeats=200, random_state=0)
    classes, rng = model.classes_ if is_classifier(model) else None, np.random.default_rng(0)
    rises = []
    for tree, sample in zip(model, model.estimators_samples_, strict=True):
        left_out = np.tile(np.setdiff1d(np.arange(len(y)), sample), 50)
        rows, truth = X.iloc[left_out], y[left_out]
        donors = X.iloc[rng.permutation(left_out)]
        mixes = [rows.assign(**{one: donors[one].array for one in own}) for own in sets.values()]
        before = loss(tree, rows, truth, classes)
        rises.append([loss(tree, mixed, truth, classes) - before for mixed in mixes])
    expected = np.mean(rises, axis=0) / (y.var() if classes is None else 1)
    assert found.feature_names.tolist() == list(sets)
    np.testing.assert_allclose(found.importances_mean, expected, atol=0.025)
    singly = oob_permutation_importance(model, X, y, n_repeats=200, random_state=0)
    np.testing.assert_allclose(singly.importances_mean, found.importances_mean[: X.shape[1]])


@pytest.mark.parametrize("holder", [np.asarray, sp.csr_array, pd.DataFrame, pl.DataFrame])
def test_a_named_score_is_of_the_whole_forest(holder):
    X, y = data_for(RandomForestRegressor(), rows=600)
    model = RandomForestRegressor(20, random_state=0).fit(holder(X), y)
    found = oob_permutation_importance(
        model,
        holder(X),
        y,
        scoring="r2",
        features={"a": 0, "b": [2, 1]},
        n_repeats=4,
        random_state=0,
    )
    left_out = np.array([~np.isin(np.arange(600), own) for own in model.estimators_samples_]).T

    def score(columns, seed):
        rows = X.copy()
        rows[:, columns] = X[np.random.default_rng(seed).permutation(600)][:, columns]
        return r2_score(
            y, (model.predict_members(holder(rows)) * left_out).sum(1) / left_out.sum(1)
        )

    expected = [score([], 0) - np.mean([score(own, n) for n in range(6)]) for own in ([0], [1, 2])]
    np.testing.assert_allclose(found.importances_mean, expected, rtol=0.05, atol=0.03)


def test_generic_members_give_a_linear_models_known_importances():
    X = np.random.default_rng(0).normal(size=(6000, 3))
    y = 2 * X[:, 0] + X[:, 1]
    model = make(BaggingRegressor, estimator=LinearRegression()).fit(X, y)
    found = oob_permutation_importance(model, X, y, random_state=0)
    np.testing.assert_allclose(found.importances_mean, [8 / 5, 2 / 5, 0], atol=0.06)
    assert 0.01 < found.importances_std[0] < 0.06


def test_the_best_predictor_of_a_rare_class_comes_first():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    y = rng.random(3000) < 1 / (1 + np.exp(3.4 - X[:, 5]))
    model = RandomForestClassifier(30, min_samples_leaf=20, random_state=0).fit(X, y)
    assert not model.predict(X).any()
    for scoring in (None, "roc_auc"):
        found = oob_permutation_importance(
            model, X, y, scoring=scoring, features=[4, 5, 6], random_state=0
        )
        assert found.feature_names[found.importances_mean.argmax()] == "x5"


def test_a_boolean_signal_outranks_continuous_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(size=2000), "signal": rng.random(2000) < 0.5})
    y = X["signal"] ^ (rng.random(2000) < 0.3)
    model = RandomForestClassifier(30, random_state=0).fit(X, y)
    noise, signal = oob_permutation_importance(model, X, y, random_state=0).importances_mean
    assert model.feature_importances_.argmax() == 0
    assert abs(noise) < 0.02 < 0.05 < signal


@pytest.mark.parametrize(
    ("trees", "copies", "has_groups"),
    [(5, 1, False), (300, 1, False), (60, 2, False), (60, 4, True)],
)
def test_the_standard_error_is_the_spread_on_noise(trees, copies, has_groups):
    scores = []
    for seed in range(16):
        rng = np.random.default_rng(seed)
        X, y = (np.repeat(rng.normal(size=size), copies, axis=0) for size in ((100, 12), 100))
        X += has_groups * 0.01 * rng.normal(size=X.shape)
        groups = np.arange(len(y)) // copies if has_groups else None
        model = RandomForestRegressor(trees, max_features=3, random_state=seed, n_jobs=1)
        found = oob_permutation_importance(model.fit(X, y, groups=groups), X, y, random_state=seed)
        scores.append(found.importances_mean / found.importances_std)
    assert 0.75 < np.sqrt(np.mean(np.square(scores))) < 1.2


def test_rows_that_are_equal_by_chance_all_count():
    X = np.random.default_rng(0).integers(2, size=(300, 6))
    y = X[:, 0] ^ X[:, 1]
    model = RandomForestClassifier(20, max_features=None, random_state=0).fit(X, y)
    means = oob_permutation_importance(model, X, y, random_state=0).importances_mean
    assert means[:2].min() > 0.35 > 0.1 > abs(means[2:]).max()


def test_many_copies_get_a_warning_and_unknown_columns_an_error():
    X, y = (np.repeat(part, 10, axis=0) for part in data_for(RandomForestRegressor(), rows=40))
    model = make(RandomForestRegressor).fit(X, y)
    with pytest.warns(UserWarning, match="400 rows stand more than six times"):
        oob_permutation_importance(model, X, y)
    for features in ({"a": ["x0", "age"]}, {"a": []}, [5], []):
        with pytest.raises(ValueError, match="'features'"):
            oob_permutation_importance(model, X, y, features=features)
