"""Honest and causal forests, on simulations whose truth is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import bagwood
from bagwood import CausalForest, HonestForestRegressor


def confounded(rows, seed, effect=lambda X: 1 + X[:, 0], *, is_dose=False):
    """The second column raises both the treatment and the outcome."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 3))
    chance = 0.2 + 0.6 * X[:, 1]
    treatment = 2 * chance + rng.normal(0, 0.5, rows) if is_dose else rng.random(rows) < chance
    return X, 3 * X[:, 1] + effect(X) * treatment + rng.normal(size=rows), treatment


def fitted(kind, rows=400, trees=40, **settings):
    X, y, treatment = confounded(rows, 0)
    extra = {"treatment": treatment} if kind is CausalForest else {}
    return kind(trees, random_state=0, **settings).fit(X, y, **extra), X


both_kinds = pytest.mark.parametrize("kind", [HonestForestRegressor, CausalForest])
INSIDE = np.random.default_rng(9).uniform(0.15, 0.85, (40, 3))


@both_kinds
def test_standard_errors_match_the_spread_over_training_sets(kind):
    predictions, errors = [], []
    for seed in range(12):
        X, y, treatment = confounded(1000, seed)
        if kind is CausalForest:
            model = kind(600, random_state=seed).fit(X, y, treatment=treatment)
        else:
            model = kind(600, random_state=seed).fit(X, y - (1 + X[:, 0]) * treatment)
        predictions.append(model.predict(INSIDE))
        errors.append(model.predict_std(INSIDE))
    truth = 1 + INSIDE[:, 0] if kind is CausalForest else 3 * INSIDE[:, 1]
    assert 0.85 < np.mean(errors) / np.std(predictions, axis=0, ddof=1).mean() < 1.5
    assert (np.abs(predictions - truth) < 1.96 * np.array(errors)).mean() > 0.9


def test_a_forest_of_single_leaves_gives_the_standard_error_of_a_mean():
    y = np.random.default_rng(0).normal(5, 2, 400)
    model = HonestForestRegressor(6000, random_state=0).fit(np.zeros((400, 1)), y)
    assert model.predict([[0]]) == pytest.approx(y.mean(), abs=0.01)
    assert model.predict_std([[0]]) == pytest.approx(y.std() / 20, rel=0.08)


def test_with_no_features_the_effect_is_a_difference_of_means():
    _, y, treated = confounded(400, 0)
    model = CausalForest(4000, random_state=0).fit(np.zeros((400, 1)), y, treatment=treated)
    difference = y[treated].mean() - y[~treated].mean()
    error = np.sqrt(sum(arm.var() / len(arm) for arm in (y[treated], y[~treated])))
    assert [*model.predict([[0]]), model.average_effect_] == pytest.approx([difference] * 2, 0.02)
    assert [*model.predict_std([[0]]), model.average_effect_std_] == pytest.approx([error] * 2, 0.1)


def test_honest_leaves_do_not_echo_their_own_targets():
    rng = np.random.default_rng(0)
    X, y = rng.random((1000, 5)), rng.normal(size=1000)
    X[:, 0] = np.arange(1000)
    model = HonestForestRegressor(1, min_samples_leaf=1, random_state=0).fit(X, y)
    assert (
        0.05 < np.isclose(model.predict(X), y).mean() < 0.15
    )  # Only filling rows alone in a leaf.


@pytest.mark.parametrize("is_dose", [False, True])
def test_the_average_effect_is_free_of_confounding(is_dose):
    X, y, treatment = confounded(4000, 1, is_dose=is_dose)
    model = CausalForest(100, random_state=0).fit(X, y, treatment=treatment)
    assert np.polyfit(treatment * 1.0, y, 1)[0] > 1.95
    assert abs(model.average_effect_ - 1.5) < 2.5 * model.average_effect_std_ < 0.11
    assert np.corrcoef(model.oob_prediction_, X[:, 0])[0, 1] > 0.7
    assert np.corrcoef(model.expected_treatment_, X[:, 1])[0, 1] > 0.85


def test_effects_are_found_in_a_raw_frame():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": [f"c{row}" for row in range(3000)],
            "town": rng.choice([f"t{number}" for number in range(40)], 3000),
            "age": np.where(rng.random(3000) < 0.2, np.nan, rng.random(3000)),
        }
    )
    effect, treated = 2.0 * (X["town"].str[1:].astype(int) % 2), rng.random(3000) < 0.5
    y = effect * treated + rng.normal(size=3000)
    model = CausalForest(100, random_state=0).fit(X, y, treatment=pd.Series(treated))
    assert np.abs(model.oob_prediction_ - effect).mean() < 0.35
    assert model.feature_importances_.argmax() == 1


def test_errors_are_clustered_by_groups():
    rng = np.random.default_rng(0)
    village = np.repeat(np.arange(100), 20)
    X, treated = rng.random((2000, 2)), (rng.random(100) < 0.5)[village]
    y = rng.normal(size=100)[village] + rng.normal(size=2000)
    alone, clustered = (
        CausalForest(400, random_state=0).fit(X, y, treatment=treated, groups=groups)
        for groups in (None, village)
    )
    assert clustered.average_effect_std_ == pytest.approx(2 * np.sqrt(1.05 / 100), rel=0.2)
    assert alone.average_effect_std_ < 0.4 * clustered.average_effect_std_
    assert clustered.predict_std(X[:200]).mean() > 0.18


def test_copies_of_a_row_are_no_more_evidence():
    X, y, treatment = confounded(500, 0)
    once, often = (
        CausalForest(100, random_state=0).fit(X[rows], y[rows], treatment=treatment[rows])
        for rows in (np.arange(500), np.repeat(np.arange(500), 8))
    )
    assert often.average_effect_std_ == pytest.approx(once.average_effect_std_, rel=0.25)
    assert often.average_effect_ == pytest.approx(once.average_effect_, abs=0.12)


def test_weights_choose_the_population():
    X, y, treatment = confounded(3000, 0, effect=lambda X: 4.0 * (X[:, 0] > 0.5))
    weights = np.where(X[:, 0] > 0.5, 0.3, 0.1)
    weights[:500], y[:500] = 0, 1e6
    model = CausalForest(100, random_state=0).fit(X, y, weights, treatment=treatment)
    assert model.average_effect_ == pytest.approx(3, abs=0.2)
    assert np.isnan(model.oob_prediction_).tolist() == (weights == 0).tolist()


def test_the_effect_is_for_one_unit_of_treatment():
    X, y, treatment = confounded(500, 0)
    first, second = (
        CausalForest(40, random_state=0).fit(X, y, treatment=coded)
        for coded in (treatment, 3 + 4 * treatment)
    )
    assert second.average_effect_ == pytest.approx(first.average_effect_ / 4, rel=0.02)


def test_out_of_bag_results_are_those_of_new_rows():
    X, y, _ = confounded(3000, 0)
    model = HonestForestRegressor(200, oob_score=True, random_state=0).fit(X[:1500], y[:1500])
    assert model.oob_score_ == pytest.approx(model.score(X[1500:], y[1500:]), abs=0.05)
    assert model.oob_std_.mean() == pytest.approx(model.predict_std(X[1500:]).mean(), rel=0.25)


@both_kinds
def test_threads_batches_files_and_pickles_change_nothing(kind, tmp_path):
    model, X = fitted(kind, n_jobs=1)
    model.save(tmp_path / "model")
    loaded = bagwood.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params()) == (kind, model.get_params())
    assert getattr(loaded, "average_effect_", 0) == getattr(model, "average_effect_", 0)
    others = fitted(kind, n_jobs=3)[0], loaded, pickle.loads(pickle.dumps(model))
    for other in (*others, bagwood.Scorer(model), bagwood.Scorer(tmp_path / "model")):
        for rows in (X, X[:1], csr_array(X[:30])):
            count = rows.shape[0]
            np.testing.assert_array_equal(other.predict(rows), model.predict(X)[:count])
            np.testing.assert_array_equal(other.predict_std(rows), model.predict_std(X)[:count])
    assert bagwood.Scorer(model).predict_row(X[3]) == model.predict(X)[3]


def test_shap_values_add_up_to_an_honest_prediction():
    model, X = fitted(HonestForestRegressor)
    found = model.shap_values(X[:20]).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(found, model.predict(X[:20]))


@pytest.mark.parametrize(
    ("treatment_of", "message"),
    [
        (lambda X, treated: np.ones(len(X)), "1 in every row"),
        (lambda X, treated: np.arange(len(X)) == 7, "Only one row"),
        (lambda X, treated: X[:, 0] > 0.5, "do not overlap"),
        (lambda X, treated: X[:, 0] + X[:, 1] > 1, "do not overlap"),
        (lambda X, treated: treated & (X[:, 0] > 0.5), "do not overlap"),
        (lambda X, treated: 3 * X[:, 0], "doses do not overlap"),
        (lambda X, treated: np.r_[treated[1:], np.nan], "treatment contains NaN at row 799"),
        (lambda X, treated: np.where(treated, "drug", "placebo"), "treatment"),
        (lambda X, treated: treated[1:], "treatment has 799 rows"),
        (lambda X, treated: np.c_[treated, treated], "one column"),
        (lambda X, treated: treated * 1e60, "limit"),
        (lambda X, treated: None, "treatment"),
    ],
)
def test_a_bad_treatment_is_refused(treatment_of, message):
    X, y, treated = confounded(800, 0)
    with pytest.raises(ValueError, match=message):
        CausalForest(10, random_state=0).fit(X, y, treatment=treatment_of(X, treated))


def test_the_column_that_gives_the_treatment_away_is_named():
    X, y, treated = confounded(400, 0)
    frame = pd.DataFrame(X, columns=list("abc")).assign(number=np.arange(400))
    with pytest.raises(ValueError, match="chiefly its column 'number'"):
        CausalForest(10).fit(frame, y, treatment=np.sort(treated))


def test_a_rare_treatment_is_not_a_lack_of_overlap():
    rng = np.random.default_rng(0)
    X, treated = rng.random((5000, 3)), rng.random(5000) < 0.02
    model = CausalForest(50, random_state=0).fit(
        X, treated + rng.normal(size=5000), treatment=treated
    )
    assert abs(model.average_effect_ - 1) < 2.5 * model.average_effect_std_ < 0.35


def test_what_a_kind_lacks_is_refused_by_name():
    (causal, X), (honest, _) = fitted(CausalForest), fitted(HonestForestRegressor)
    y = confounded(400, 0)[1]
    for call, message in (
        (lambda: causal.shap_values(X), "[Cc]ausal"),
        (causal.to_onnx, "CausalForest"),
        (causal.to_sklearn, "CausalForest"),
        (lambda: bagwood.merge([causal, causal]), "CausalForest"),
        (lambda: bagwood.merge([honest, honest]), "HonestForestRegressor"),
        (lambda: bagwood.oob_curve(causal, X, y), "CausalForest"),
        (lambda: bagwood.oob_curve(honest, X, y), "HonestForestRegressor"),
        (lambda: bagwood.Scorer(causal).predict_interval(X), "predict_interval.*causal"),
        (lambda: bagwood.plot.bootstrap(honest), "HonestForestRegressor"),
        (lambda: bagwood.plot.effects(honest, X), "CausalForest"),
        (lambda: fitted(HonestForestRegressor, trees=3)[0].predict_std(X), "n_estimators"),
        (lambda: honest.fit(X[:3], y[:3]), "at least 4"),
        (lambda: honest.fit(X, y, groups=np.arange(400) % 3), "at least 4 groups"),
        (lambda: fitted(CausalForest, min_samples_leaf=0), "min_samples_leaf"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_a_tree_can_be_drawn():
    model = fitted(HonestForestRegressor, max_depth=1)[0]
    assert bagwood.plot.tree(model, member=3).texts[0].get_text().startswith("x1")


def test_the_plot_shows_effects_with_their_intervals():
    model, X = fitted(CausalForest)
    ax = bagwood.plot.effects(model, X[:50], feature=0, coverage=0.9)
    order = X[:50, 0].argsort()
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(ends.mean(axis=1), model.predict(X[order]))
    np.testing.assert_allclose(np.ptp(ends, axis=1), 3.2897 * model.predict_std(X[order]), 1e-4)


def test_rows_without_an_out_of_bag_vote_are_warned_of():
    with pytest.warns(UserWarning, match="Some inputs do not have OOB scores"):
        fitted(HonestForestRegressor, trees=4, oob_score=True)
