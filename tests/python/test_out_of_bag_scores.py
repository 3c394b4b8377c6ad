"""One scorer and one guard serve oob_score_, the curve and the importances."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bagwood import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    oob_curve,
    oob_permutation_importance,
)
from common import data_for, make, table_for

CLASSIFIERS = [
    partial(make, RandomForestClassifier, n_estimators=25),
    partial(make, BaggingClassifier, estimator=LogisticRegression(), n_estimators=25),
]


def _auc(y, shares):
    return metrics.roc_auc_score(y, shares[:, 1])


def _recall_of_one(y, shares):
    return np.mean(shares[y == 1].argmax(axis=1) == 0)


@pytest.mark.parametrize("kind", CLASSIFIERS, ids=["trees", "generic"])
@pytest.mark.parametrize(
    ("scoring", "by_hand"),
    [
        ("roc_auc", _auc),
        (metrics.roc_auc_score, _auc),
        (partial(metrics.roc_auc_score, average="macro"), _auc),
        (metrics.get_scorer("roc_auc"), _auc),
        (metrics.log_loss, metrics.log_loss),
        (metrics.recall_score, _recall_of_one),
        (lambda y, predicted: np.mean(predicted[y == 1] == 1), _recall_of_one),
    ],
    ids=range(7),
)
def test_a_metric_gets_the_real_labels_and_what_it_asks_for(kind, scoring, by_hand):
    X, y = data_for(RandomForestClassifier(), classes=2)
    model = kind(oob_score=scoring).fit(X, y + 1)
    assert model.oob_score_ == pytest.approx(by_hand(y + 1, model.oob_decision_function_))


@pytest.mark.parametrize("kind", CLASSIFIERS, ids=["trees", "generic"])
def test_the_curve_follows_the_metric_of_the_score_unless_told_otherwise(kind):
    X, y = data_for(RandomForestClassifier())
    y = np.array(["a", "b", "c"])[y]
    model = kind(oob_score="neg_log_loss").fit(X, y)
    shares = model.oob_decision_function_
    assert oob_curve(model, X, y)[-1] == pytest.approx(-metrics.log_loss(y, shares))
    right = np.mean(model.classes_[shares.argmax(axis=1)] == y)
    assert oob_curve(model, X, y, scoring="accuracy")[-1] == right


def test_a_regressor_takes_names_and_refuses_others_before_fitting():
    X, y = data_for(RandomForestRegressor())
    model = RandomForestRegressor(30, oob_score="neg_mean_absolute_error", random_state=0).fit(X, y)
    assert model.oob_score_ == pytest.approx(-np.abs(model.oob_prediction_ - y).mean())
    with pytest.raises(ValueError, match=r"'oob_score'.*get_scorer_names"):
        model.set_params(oob_score="auc").fit(X, None)
    with pytest.raises(ValueError, match="'scoring'"):
        oob_permutation_importance(model, X, y, scoring="auc")
    with pytest.raises(ValueError, match="needs probabilities"):
        oob_curve(model, X, y, scoring="roc_auc")


def test_tiny_targets_score_and_rank_as_ordinary_ones():
    X, y = data_for(RandomForestRegressor())
    plain, tiny = (
        RandomForestRegressor(30, oob_score=True, random_state=0).fit(X, y * scale)
        for scale in (1, 2.0**-660)
    )
    assert tiny.oob_score_ == pytest.approx(plain.oob_score_)
    np.testing.assert_allclose(tiny.feature_importances_, plain.feature_importances_)


@pytest.mark.parametrize("kind", CLASSIFIERS, ids=["trees", "generic"])
@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_a_class_that_is_never_left_out_gives_nan_everywhere(kind, scoring):
    X, _ = data_for(RandomForestClassifier(), rows=600)
    y = X[:, 0] > 2
    with pytest.warns(UserWarning, match="oob_score_ is NaN"):
        model = kind(oob_score=scoring or True).fit(X, y, np.where(y, 60.0, 1))
    assert np.isnan(model.oob_score_)
    with pytest.warns(UserWarning, match="of class True without a vote"):
        assert np.isnan(oob_curve(model, X, y)).all()
    with pytest.warns(UserWarning, match="of class True without a vote"):
        found = oob_permutation_importance(model, X, y, scoring=scoring)
    assert np.isnan([found.importances_mean, found.importances_std]).all()


def test_the_curve_starts_where_a_smaller_forest_would_have_a_score():
    X, y = data_for(RandomForestRegressor())
    weights = 1 + np.arange(200) % 3
    model = make(RandomForestRegressor, n_estimators=20).fit(X, y, weights)
    curve = oob_curve(model, X, y)
    np.testing.assert_allclose(curve, oob_curve(model, X, y, scoring=metrics.r2_score))
    first = np.isnan(curve).sum()
    assert first > 1
    with pytest.warns(UserWarning, match="do not have OOB"):
        scores = [
            model.set_params(n_estimators=count, oob_score=True).fit(X, y, weights).oob_score_
            for count in (first, first + 1)
        ]
    np.testing.assert_allclose(scores, curve[first - 1 : first + 1])


def test_a_pipeline_is_scored_on_what_reaches_its_ensemble():
    X, y = table_for(RandomForestRegressor())
    prepare = make_column_transformer(
        (OneHotEncoder(), ["colour"]), (StandardScaler(), ["amount"]), sparse_threshold=0
    )
    pipeline = make_pipeline(prepare, make_pipeline(make(RandomForestRegressor))).fit(X, y)
    forest, rows = pipeline[-1][-1], prepare.transform(X)
    np.testing.assert_array_equal(oob_curve(pipeline, X, y), oob_curve(forest, rows, y))
    found = oob_permutation_importance(pipeline, X, y, random_state=0)
    direct = oob_permutation_importance(forest, rows, y, random_state=0)
    np.testing.assert_array_equal(found.importances_mean, direct.importances_mean)
    assert found.feature_names[found.importances_mean.argmax()] == "standardscaler__amount"


@pytest.mark.parametrize("times", [2, 3])
@pytest.mark.parametrize("member", [None, KNeighborsRegressor(1)])
def test_copies_of_a_row_do_not_flatter_the_score(member, times):
    rng = np.random.default_rng(0)
    X, y = (np.tile(rng.normal(size=(150, width)), (times, 1)) for width in (4, 1))
    y = y.ravel()
    model = BaggingRegressor(member, 120, oob_score=True, random_state=0).fit(X, y)
    assert model.oob_score_ < 0.05
    assert oob_curve(model, X, y)[-1] == pytest.approx(model.oob_score_)
    left_out = np.array([~np.isin(range(150), own % 150) for own in model.estimators_samples_]).T
    rows = np.flatnonzero(left_out.any(axis=1))
    expected = np.average(model.predict_members(X[rows]), axis=1, weights=left_out[rows])
    np.testing.assert_allclose(model.oob_prediction_[rows], expected)
    assert np.isfinite(model.oob_prediction_).all()


def test_rows_that_are_equal_by_chance_vouch_for_each_other():
    X = np.random.default_rng(0).integers(2, size=(300, 7))
    model = RandomForestClassifier(50, oob_score=True, random_state=0)
    model.fit(X, X[:, 0] ^ X[:, 1])
    left_out = np.array([~np.isin(range(300), own) for own in model.estimators_samples_]).T
    expected = np.average(model.predict_members(X)[:, :, 1], axis=1, weights=left_out)
    np.testing.assert_allclose(model.oob_decision_function_[:, 1], expected)
