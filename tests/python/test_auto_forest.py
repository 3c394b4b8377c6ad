"""Forests that tune themselves, against held-out rows and known effects."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.datasets import make_friedman1
from sklearn.metrics import mean_absolute_error, roc_auc_score

import bagwood
from bagwood import AutoForestClassifier, AutoForestRegressor
from onnx_runs import run_onnx

KINDS = [AutoForestRegressor, AutoForestClassifier]


def noisy(kind, rows, seed=0):
    """The first two of four columns matter."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    y = 2 * X[:, 0] + X[:, 1] + random.logistic(size=rows)
    return X, y if kind is AutoForestRegressor else (y > 0).astype(int)


def numbers(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def table(rows, classes):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "colour": random.choice(["red", "green", "blue"], rows),
            "shop": [f"shop {number}" for number in random.integers(40, size=rows)],
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(400, size=rows), "D"),
        }
    )
    y = frame["size"].fillna(1) + (frame.colour == "red") + (frame.day.dt.day_of_week > 4)
    y += 0.3 * random.normal(size=rows)
    return frame, pd.qcut(y, classes, labels=False) if classes else y


def test_a_regressor_has_far_less_error_than_the_default_forest():
    X, y = make_friedman1(3000, noise=0.5, random_state=0)
    errors = [
        1 - kind(random_state=0).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for kind in (AutoForestRegressor, bagwood.RandomForestRegressor)
    ]
    assert errors[0] < 0.6 * errors[1]


def test_probabilities_are_near_the_true_ones():
    X, y = noisy(AutoForestClassifier, 6000)
    truth = expit(2 * X[1500:, 0] + X[1500:, 1])
    errors = [
        np.square(
            kind(random_state=0).fit(X[:1500], y[:1500]).predict_proba(X[1500:])[:, 1] - truth
        )
        for kind in (AutoForestClassifier, bagwood.RandomForestClassifier)
    ]
    assert errors[0].mean() < 0.4 * errors[1].mean()


@pytest.mark.parametrize("copies", [1, 2, 10])
def test_noise_is_not_learned_however_often_rows_repeat(copies):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(150, 5)), random.normal(size=150)
    model = AutoForestRegressor(60, random_state=0)
    model.fit(np.repeat(X, copies, axis=0), np.repeat(y, copies))
    assert model.oob_score_ < 0.05
    assert model.predict(random.normal(size=(500, 5))).std() < 0.25


def test_groups_are_held_out_together():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 6)
    X = random.normal(size=(80, 3))[groups] + 0.01 * random.normal(size=(480, 3))
    y = random.normal(size=80)[groups]
    assert AutoForestRegressor(60, random_state=0).fit(X, y).oob_score_ > 0.8
    assert AutoForestRegressor(60, random_state=0).fit(X, y, groups=groups).oob_score_ < 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_rows_of_weight_zero_are_absent(kind):
    X, y = noisy(kind, 300)
    kept = np.arange(300) % 3 > 0
    weighted = kind(40, random_state=0).fit(X, np.where(kept, y, y[::-1]), kept)
    dropped = kind(40, random_state=0).fit(X[kept], y[kept])
    np.testing.assert_array_equal(numbers(weighted, X), numbers(dropped, X))


@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_weights_move_the_probabilities(scoring):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 2)), np.arange(400) % 2
    model = AutoForestClassifier(20, scoring=scoring, random_state=0).fit(X, y, 1 + 3 * y)
    new = random.normal(size=(400, 2))
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_monotonic_constraints_hold_even_against_the_data(kind):
    X, y = noisy(kind, 500)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = kind(100, monotonic_cst={"a": 1, "b": -1}, random_state=0).fit(frame, y)
    grid = np.linspace(-3, 3, 50)
    for name, sign in (("a", 1), ("b", -1)):
        rows = frame.iloc[np.repeat(np.arange(30), 50)].assign(**{name: np.tile(grid, 30)})
        curves = numbers(model, rows).reshape(30, 50, -1)[:, :, -1]
        assert (sign * np.diff(curves)).min() >= -1e-12
    assert model.oob_score_ > 0.35


@pytest.mark.parametrize("classes", [0, 2, 6])
def test_every_form_of_the_model_predicts_the_same(classes, tmp_path):
    frame, y = table(400, classes)
    model = KINDS[classes > 0](60, random_state=0).fit(frame, y)
    expected = numbers(model, frame)
    for compress in (False, True):
        model.save(path := tmp_path / "model.bagwood", compress=compress)
        for twin in (bagwood.load(path), pickle.loads(pickle.dumps(model))):
            np.testing.assert_array_equal(numbers(twin, frame), expected)
            assert (twin.trials_, twin.oob_score_) == (model.trials_, model.oob_score_)
    scorer = bagwood.Scorer(path)
    predict = scorer.predict_proba if classes else scorer.predict
    np.testing.assert_array_equal(predict(frame), expected)
    np.testing.assert_array_equal(predict(frame[:1]), expected[:1])

    scores = model.shap_values(frame[:20]).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(softmax(scores, axis=1) if classes else scores, expected[:20])
    if classes == 2:
        explained = model.explain(frame[:20], background=frame[20:40])
        log_odds = explained.values.sum(axis=1) + explained.base_values
        np.testing.assert_allclose(expit(log_odds), expected[:20, 1])


@pytest.mark.parametrize("classes", [0, 2, 6])
def test_onnx_predicts_the_same(classes):
    X, y = table(300, classes)
    model = KINDS[classes > 0](60, random_state=0).fit(X, y)
    found = run_onnx(model, X)[-1]
    np.testing.assert_allclose(np.squeeze(found), numbers(model, X), atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sparse_matrix_gives_the_dense_model(kind):
    X, y = noisy(kind, 400)
    rare = sparse.random(400, 20, 0.01, random_state=0).toarray()
    X = np.hstack([X, rare])
    y = np.where(rare[:, :8].any(axis=1), y.max(), y)
    models = [kind(40, random_state=0).fit(data, y) for data in (X, sparse.csr_array(X))]
    np.testing.assert_array_equal(*(numbers(model, X) for model in models))


@pytest.mark.parametrize("cap", [1, 4, 5, 37])
@pytest.mark.parametrize("kind", KINDS)
def test_n_estimators_caps_the_trees(kind, cap):
    model = kind(cap, random_state=0).fit(*noisy(kind, 200))
    assert len(model) == model.trials_["trees"][-1] <= cap


def test_the_trials_tell_what_was_kept(capsys):
    model = AutoForestRegressor(60, random_state=0, verbose=1).fit(*noisy(AutoForestRegressor, 300))
    trials = pd.DataFrame(model.trials_)[:-1]
    assert trials.weight.sum() == pytest.approx(1)
    assert ((trials.weight > 0) == (trials.trees > 0)).all()
    assert "best alone" in trials.note[trials.loss.idxmin()]
    printed = capsys.readouterr().out
    assert all(text in printed for text in [*trials.method, model.trials_["note"][-1]])


def test_too_few_rows_give_the_default_forest():
    X, y = noisy(AutoForestClassifier, 30)
    model = AutoForestClassifier(random_state=0).fit(X, y)
    plain = bagwood.RandomForestClassifier(300, oob_score=True, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), plain.predict_proba(X))
    assert (model.oob_score_, model.link_) == (plain.oob_score_, "identity")
    assert "too few rows" in model.trials_["note"][0]
    assert np.isnan(model.fit(X, y, groups=np.zeros(30)).oob_score_)


def test_scoring_names_the_loss_and_the_score():
    X, y = noisy(AutoForestClassifier, 3000)
    model = AutoForestClassifier(20, scoring="roc_auc", random_state=0).fit(X[:600], y[:600])
    held_out = roc_auc_score(y[600:], model.predict_proba(X[600:])[:, 1])
    assert model.oob_score_ == pytest.approx(held_out, abs=0.04)
    assert model.trials_["loss"][-1] == pytest.approx(-model.oob_score_)

    def closeness(truth, predicted):
        return -mean_absolute_error(truth, predicted)

    X, y = noisy(AutoForestRegressor, 3000)
    model = AutoForestRegressor(20, scoring=closeness, random_state=0).fit(X[:600], y[:600] + 100)
    assert model.oob_score_ == pytest.approx(closeness(y + 100, model.predict(X)), rel=0.15)


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc_ovr"])
def test_a_class_of_one_row_stays_rare(scoring):
    X, y = noisy(AutoForestClassifier, 200)
    y[0] = 2
    model = AutoForestClassifier(8, scoring=scoring, random_state=0).fit(X, y)
    assert 0 < model.predict_proba(X[1:])[:, 2].mean() < 0.03


def test_very_many_classes_get_forests_alone():
    y = np.arange(700) % 70
    X = y[:, None] + 0.2 * np.random.default_rng(0).normal(size=(700, 2))
    model = AutoForestClassifier(30, random_state=0).fit(X, y)
    assert not any("boosted" in method for method in model.trials_["method"])
    assert model.score(np.arange(70.0).repeat(2).reshape(70, 2), np.arange(70)) > 0.95


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
def test_the_targets_units_do_not_matter(scale, offset):
    X, y = noisy(AutoForestRegressor, 1000)
    y = y * scale + offset
    assert (
        AutoForestRegressor(40, random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.5
    )


def test_oblique_splits_are_kept_where_they_help():
    random = np.random.default_rng(0)
    X = 10 * random.normal(size=(1400, 1)) + random.normal(size=(1400, 4))
    y = X[:, 0] - X[:, 1]
    straight, oblique = (
        AutoForestRegressor(60, oblique=flag, random_state=0).fit(X[:400], y[:400])
        for flag in (False, True)
    )
    assert 1 - oblique.score(X[400:], y[400:]) < (1 - straight.score(X[400:], y[400:])) / 2
    with pytest.raises(ValueError, match="sum"):
        oblique.shap_values(X[:1])


@pytest.mark.parametrize("kind", KINDS)
def test_importances_come_from_rows_that_were_not_seen(kind):
    X, y = noisy(kind, 400)
    model = kind(30, random_state=0).fit(X, y)
    found = bagwood.oob_permutation_importance(model, X, y, random_state=0)
    assert found.importances_mean[0] > found.importances_mean[1] > 0
    assert (np.abs(found.importances_mean[2:]) < 0.05 * found.importances_mean[0]).all()
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_.argmax() == 0
    with pytest.raises(TypeError, match="trials_"):
        bagwood.oob_curve(model, X, y)


def test_what_it_cannot_do_is_refused_by_name():
    X, y = noisy(AutoForestRegressor, 100)
    with pytest.raises(ValueError, match="y has 2 columns"):
        AutoForestRegressor().fit(X, np.column_stack([y, y]))
    for name, value in {"scoring": "best", "n_estimators": 0, "oblique": "yes"}.items():
        with pytest.raises(ValueError, match=name):
            AutoForestRegressor(**{name: value}).fit(X, y)
    with pytest.raises(TypeError, match="AutoForestRegressor"):
        bagwood.merge([AutoForestRegressor(5).fit(X, y)] * 2)


def test_a_trial_that_the_measure_cannot_score_is_the_worst():
    X, y = noisy(AutoForestRegressor, 400)
    model = AutoForestRegressor(60, scoring="neg_mean_poisson_deviance", random_state=0)
    with pytest.warns(UserWarning, match="oob_score_ is NaN"):
        trials = pd.DataFrame(model.fit(X, np.maximum(X[:, 0] + X[:, 1], 0)).trials_)[:-1]
    assert np.isinf(trials.loss).any()
    assert np.isfinite(trials.loss[trials.weight.idxmax()])
    with pytest.raises(ValueError, match="non-negative y"):
        model.fit(X, y)


def test_a_measure_that_scores_no_trial_is_warned_of(tmp_path):
    def only_constants(y, predictions):
        if np.ptp(predictions) > 0:
            raise ValueError("They vary.")
        return 0.0

    X, y = noisy(AutoForestRegressor, 400)
    with pytest.warns(UserWarning, match="only_constants is not defined"):
        model = AutoForestRegressor(60, scoring=only_constants, random_state=0).fit(X, y)
    model.save(tmp_path / "model")
    assert np.isnan(bagwood.load(tmp_path / "model").oob_score_)
    plain = AutoForestRegressor(60, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), plain.predict(X))
