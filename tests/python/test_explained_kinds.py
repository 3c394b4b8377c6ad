"""Explanations of the forests that are not a plain mean of bootstrapped trees."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bagwood
from common import data_for, scores_of


def assert_dependence_is_brute_force(model, X):
    found = bagwood.partial_dependence(model, X, 0, grid_resolution=3)
    rows = [np.c_[np.full(len(X), value), X[:, 1:]] for value in found.grid_values[0]]
    expected = [scores_of(model, own).reshape(len(X), -1)[:, -1].mean() for own in rows]
    np.testing.assert_allclose(found.average[0], expected, atol=1e-12)


def test_a_self_tuned_classifier_is_explained_in_log_odds():
    X, _ = data_for(bagwood.RandomForestRegressor(), rows=300, columns=3)
    model = bagwood.AutoForestClassifier(20, random_state=0).fit(X, X[:, 0] + X[:, 1] > 0)
    assert model.link_ == "softmax"
    for background in (None, X[:9]):
        found = model.explain(X, background)
        odds = found.values.sum(axis=1) + found.base_values
        np.testing.assert_allclose(expit(odds), model.predict_proba(X)[:, 1], atol=1e-12)
    pairs = model.shap_interaction_values(X[:5])
    np.testing.assert_allclose(pairs.sum(axis=1), model.shap_values(X[:5]), atol=1e-12)
    assert_dependence_is_brute_force(model, X)


def test_an_honest_forest_is_judged_by_further_fits():
    X, y = data_for(bagwood.RandomForestRegressor(), rows=400, columns=3)
    model = bagwood.HonestForestRegressor(20, random_state=0).fit(X, y)
    assert bagwood.oob_permutation_importance(model, X, y).importances_mean.argmax() == 0
    assert "cross-validated scores" in bagwood.report(model, X, y).html
    with pytest.raises(ValueError, match="not the training data"):
        bagwood.report(model, X, y[::-1])
    found = model.explain(X, X[:9])
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base_values, model.predict(X))


def test_a_causal_forest_has_dependence_but_no_shap_values_or_report():
    X, noise = data_for(bagwood.RandomForestRegressor(), rows=400, columns=3)
    treated = np.arange(400) % 2
    y = noise + treated * X[:, 0]
    model = bagwood.CausalForest(20, random_state=0).fit(X, y, treatment=treated)
    assert_dependence_is_brute_force(model, X)
    with pytest.raises(ValueError, match="causal"):
        model.explain(X)
    with pytest.raises(TypeError, match="CausalForest"):
        bagwood.report(model, X, y)


def test_a_survival_forest_is_reported_by_its_own_metric():
    X, risk = data_for(bagwood.RandomForestRegressor(), columns=3)
    y = pd.DataFrame({"event": np.arange(200) % 4 > 0, "time": np.exp(-risk)})
    model = bagwood.RandomSurvivalForest(30, oob_score=True, random_state=0).fit(X, y)
    page = bagwood.report(model, X, y).html
    assert f"<b>{model.oob_score_:.4f}</b>" in page
    assert "Residuals" not in page
    assert_dependence_is_brute_force(model, X)
    with pytest.raises(ValueError, match="RandomSurvivalForest"):
        bagwood.plot.members(model, X, y)


def test_an_isolation_forest_has_the_dependence_of_its_score():
    X, _ = data_for(bagwood.RandomForestRegressor(), columns=3)
    model = bagwood.IsolationForest(n_estimators=10, random_state=0).fit(X)
    found = bagwood.partial_dependence(model, X, 0, grid_resolution=2, kind="individual")
    rows = np.c_[np.full(200, found.grid_values[0][1]), X[:, 1:]]
    np.testing.assert_allclose(found.individual[0, :, 1], model.score_samples(rows))
