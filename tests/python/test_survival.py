"""Survival forests, against Kaplan-Meier, brute force and simulations with known curves."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn.model_selection import GridSearchCV

import bagwood
from bagwood import RandomSurvivalForest


def records(events, times):
    return np.rec.fromarrays([np.asarray(events, bool), times], names="event,time").view(np.ndarray)


def simulate(rows, seed=0, censoring=1.0):
    """Exponential times whose rate follows the first two columns."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 5))
    rates = np.exp(2 * X[:, 0] - 1) * np.where(X[:, 1] > 0.5, 1.5, 0.5)
    life, lost = rng.exponential(1 / rates), rng.exponential(1 / censoring, rows)
    return X, records(life <= lost, np.minimum(life, lost)), rates


def harrell(y, risks, weights=None):
    events, times = y["event"], y["time"]
    first = events[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~events))
    pairs = first if weights is None else first * np.outer(weights, weights)
    return (pairs * (np.sign(risks[:, None] - risks) + 1) / 2).sum() / pairs.sum()


X, Y, _ = simulate(600)
TIMES = [0.1, 0.5, 1.5]


@pytest.fixture(scope="module")
def model():
    return RandomSurvivalForest(30, oob_score=True, random_state=0).fit(X, Y)


@pytest.mark.parametrize("digits", [0, 2, 9])
def test_one_leaf_is_kaplan_meier_and_nelson_aalen(digits):
    X, y, _ = simulate(3000)
    y["time"] = y["time"].round(digits)
    leaf = RandomSurvivalForest(1, bootstrap=False, min_samples_split=9999).fit(X, y)
    times = np.append(np.unique(y["time"]), 99)
    oracle = stats.ecdf(stats.CensoredData.right_censored(y["time"], ~y["event"])).sf
    np.testing.assert_allclose(leaf.predict_survival(X[:1], times)[0], oracle.evaluate(times))
    steps = [(y["event"] & (y["time"] == t)).sum() / max((y["time"] >= t).sum(), 1) for t in times]
    np.testing.assert_allclose(leaf.predict_cumulative_hazard(X[:1], times)[0], np.cumsum(steps))
    np.testing.assert_array_equal(leaf.event_times_, np.unique(y["time"][y["event"]]))
    assert leaf.predict(X[:1]) == pytest.approx(1 - oracle.evaluate(leaf.event_times_).mean())


@pytest.mark.parametrize(("censoring", "horizon"), [(0.1, 1.0), (5.0, 0.4)])
def test_the_curves_are_the_true_ones_however_heavy_the_censoring(censoring, horizon):
    X, y, _ = simulate(4000, censoring=censoring)
    X_new, _, rates = simulate(500, seed=1)
    forest = RandomSurvivalForest(60, random_state=0).fit(X, y)
    curve, truth = forest.predict_survival(X_new, horizon)[:, 0], np.exp(-rates * horizon)
    assert abs(np.mean(curve - truth)) < 0.03
    assert np.corrcoef(curve, truth)[0, 1] > 0.7
    hazard = forest.predict_cumulative_hazard(X_new, horizon)[:, 0]
    assert hazard.mean() == pytest.approx(rates.mean() * horizon, rel=0.15)


def test_a_curve_falls_and_depends_on_no_other_row_or_time():
    X, y, _ = simulate(2500, censoring=0.1)
    for depth in (None, 2):
        forest = RandomSurvivalForest(5, max_depth=depth, random_state=0).fit(X, y)
        whole = forest.predict_survival(X[:40])
        assert whole.shape == (40, len(forest.event_times_))
        assert (np.diff(whole, prepend=1, append=0) <= 0).all()
        some = [900, 3, 901, 3]
        alone = forest.predict_survival(X[7:8], forest.event_times_[some])
        np.testing.assert_array_equal(alone[0], whole[7, some])
        assert forest.predict_survival(X[:2], [0, np.inf]).tolist() == [
            [1, curve[-1]] for curve in whole[:2]
        ]
        function = forest.predict_survival_function(X[7:8])[0]
        np.testing.assert_array_equal(function(TIMES), forest.predict_survival(X[7:8], TIMES)[0])


def test_the_score_is_harrells_c(model):
    X_new, y, rates = simulate(500, seed=1)
    y["time"] = y["time"].round(1)
    risks, weights = model.predict(X_new), np.arange(500) % 4
    assert model.score(X_new, y) == pytest.approx(harrell(y, risks))
    assert model.score(X_new, y, weights) == pytest.approx(harrell(y, risks, weights))
    assert model.score(X_new, y) > harrell(y, rates) - 0.05
    y["event"] = False
    with pytest.warns(UserWarning, match="no row of y has an event"):
        assert np.isnan(model.score(X_new, y))


def test_out_of_bag_results_use_harrells_c(model):
    left_out = [np.bincount(rows, minlength=len(X)) == 0 for rows in model.estimators_samples_]
    risks = np.average(model.predict_members(X), axis=1, weights=np.transpose(left_out))
    np.testing.assert_allclose(model.oob_prediction_, risks)
    assert model.oob_score_ == pytest.approx(harrell(Y, risks))
    assert bagwood.oob_curve(model, X, Y)[-1] == pytest.approx(model.oob_score_)
    found = bagwood.oob_permutation_importance(model, X, Y, random_state=0).importances_mean
    assert found[:2].min() > 1.5 * np.abs(found[2:]).max()
    named = RandomSurvivalForest(30, oob_score=harrell, random_state=0).fit(X, Y)
    assert named.oob_score_ == pytest.approx(model.oob_score_)


def test_groups_keep_the_out_of_bag_score_honest():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(150), 6)
    X = rng.random((150, 4))[patients] + rng.normal(0, 1e-3, (900, 4))
    y = records(np.ones(900), rng.random(150)[patients])
    forest = RandomSurvivalForest(40, oob_score=True, random_state=0)
    assert forest.fit(X, y, groups=patients).oob_score_ < 0.6


def test_weights_count_rows():
    weights = np.arange(len(X)) % 3
    leaf = RandomSurvivalForest(1, bootstrap=False, max_depth=2, max_features=None)
    repeated = leaf.fit(X.repeat(weights, 0), Y.repeat(weights)).predict_survival(X, TIMES)
    leaf.set_params(min_samples_leaf=3)
    np.testing.assert_allclose(leaf.fit(X, Y, weights).predict_survival(X, TIMES), repeated)
    kept = weights > 0
    forest = RandomSurvivalForest(5, random_state=0)
    without = forest.fit(X[kept], Y[kept]).predict_survival(X)
    np.testing.assert_array_equal(forest.fit(X, Y, kept).predict_survival(X), without)


@pytest.mark.parametrize(
    "spell",
    [
        lambda event, time: pd.DataFrame({"time": time, "dead": event}),
        lambda event, time: pd.DataFrame({"time": time, "status": event.astype(int)}),
        lambda event, time: pd.DataFrame({"e": event, "t": time}).convert_dtypes(),
        lambda event, time: pl.DataFrame({"event": event, "time": time}),
        lambda event, time: pa.table({"event": event, "time": time}),
        lambda event, time: pd.DataFrame({"t": pd.to_timedelta(time, "D"), "e": event}),
        lambda event, time: pl.DataFrame({"t": pd.to_timedelta(time, "D").values, "e": event}),
        lambda event, time: np.column_stack([event, time]),
        lambda event, time: list(zip(event.tolist(), time.tolist(), strict=True)),
    ],
)
def test_any_spelling_of_y_gives_the_same_model(spell):
    y = records(Y["event"], (Y["time"] * 100).round())
    forest = RandomSurvivalForest(3, random_state=0)
    expected = forest.fit(X, y).predict_survival(X, [20, 80])
    forest.fit(X, spell(y["event"].copy(), y["time"].copy()))
    np.testing.assert_array_equal(forest.predict_survival(X, [20, 80]), expected)
    durations = pd.to_timedelta([20, 80], "D")
    if forest.time_unit_ == "days":
        np.testing.assert_array_equal(forest.predict_survival(X, durations), expected)
    else:
        with pytest.raises(ValueError, match="unit of the training times"):
            forest.predict_survival(X, durations)


@pytest.mark.parametrize(
    ("events", "times", "message"),
    [
        ([True, False, True], [1, -2, 3], "negative time at row 1"),
        ([True, False, True], [1, 2, np.nan], "NaN at row 2.*time.*missing"),
        ([True, False, True], [1, np.inf, 3], "infinity at row 1"),
        ([True, None, True], [1, 2, 3], "NaN at row 1.*event"),
        ([True, False, True], pd.to_timedelta([1, None, 3], "D"), "NaN at row 1"),
        ([False, False, False], [1, 2, 3], "no event: all its 3 rows are censored"),
        ([1, 2, 2], [5, 6, 7], r"the likelier event has \[1.0, 2.0\]"),
        (["dead", "alive", "dead"], [1, 2, 3], "dead.*True or False"),
        ([True, False, True], pd.date_range("2020", periods=3), "dates.*time since its start"),
    ],
)
def test_a_bad_y_is_refused_by_its_cause(events, times, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        RandomSurvivalForest(2).fit(X[:3], pd.DataFrame({"event": events, "time": times}))


def test_other_bad_calls_are_refused_by_name(model):
    with pytest.raises(ValueError, match=r"two columns.*It has 1"):
        RandomSurvivalForest(2).fit(X, Y["time"])
    with pytest.raises(ValueError, match="no event"):
        RandomSurvivalForest(2).fit(X, Y, ~Y["event"])
    for times in ([-1], [np.nan], ["soon"], [[1, 2]], np.datetime64("2020")):
        with pytest.raises(ValueError, match="'times'"):
            model.predict_survival(X, times)
    with pytest.raises(ValueError, match=r"'oob_score'.*Harrell's C"):
        RandomSurvivalForest(30, oob_score="r2").fit(X, Y)
    with pytest.raises(TypeError, match="RandomSurvivalForest"):
        bagwood.merge([model, model])
    for export in (model.to_sklearn, model.to_onnx):
        with pytest.raises((TypeError, ValueError), match=r"(?i)survival"):
            export()


def test_text_ids_dates_and_missing_values():
    rng = np.random.default_rng(0)
    rows = 3000
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) // 3, "D")
    wards = rng.integers(60, size=rows)
    frame = pd.DataFrame(
        {
            "id": [f"p{row}" for row in range(rows)],
            "ward": [f"w{ward}" for ward in wards],
            "admitted": days,
            "dose": np.where(rng.random(rows) < 0.3, np.nan, rng.random(rows)),
        }
    )
    rates = np.exp(rng.normal(size=60)[wards] + 1.5 * (days.day_of_week > 4) + frame["dose"].isna())
    y = records(np.ones(rows), rng.exponential(1 / rates))
    forest = RandomSurvivalForest(40, random_state=0).fit(frame[:2400], y[:2400])
    assert forest.score(frame[2400:], y[2400:]) > harrell(y[2400:], rates.to_numpy()[2400:]) - 0.04


def test_sparse_rows_warm_starts_and_threads_change_nothing():
    dense = np.where(X > 0.6, X, 0)
    expected = RandomSurvivalForest(8, n_jobs=1, random_state=0).fit(dense, Y)
    forest = RandomSurvivalForest(3, n_jobs=2, random_state=0, warm_start=True)
    rows = sparse.csr_array(dense)
    forest.fit(rows, Y).set_params(n_estimators=8).fit(rows, Y)
    curves = expected.predict_survival(dense, TIMES)
    np.testing.assert_array_equal(forest.predict_survival(rows, TIMES), curves)
    with pytest.raises(ValueError, match="same times, events and weights"):
        forest.set_params(n_estimators=9).fit(rows, records(Y["event"], 2 * Y["time"]))
    np.testing.assert_array_equal(forest.predict_survival(rows, TIMES), curves)


def test_files_pickles_and_scorers_give_the_same_bits(model, tmp_path):
    model.save(path := tmp_path / "model.bagwood")
    scorer = pickle.loads(pickle.dumps(bagwood.Scorer(model)))
    loaded = bagwood.load(path)
    for other in (loaded, pickle.loads(pickle.dumps(model)), bagwood.Scorer(path), scorer):
        np.testing.assert_array_equal(other.predict(X), model.predict(X))
        for name in ("predict_survival", "predict_cumulative_hazard"):
            ours, theirs = (getattr(one, name)(X, TIMES) for one in (model, other))
            np.testing.assert_array_equal(theirs, ours)
    np.testing.assert_array_equal(loaded.event_times_, model.event_times_)
    assert path.stat().st_size < 8 * len(X) * len(model)


def test_shap_values_add_up_to_the_risk(model):
    total = model.shap_values(X[:20]).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(total, model.predict(X[:20]))


def test_a_search_tunes_it():
    search = GridSearchCV(RandomSurvivalForest(5, random_state=0), {"min_samples_leaf": [20, 300]})
    assert search.fit(X, Y).best_params_ == {"min_samples_leaf": 20}


def test_the_plot_draws_the_curves(model):
    ax = bagwood.plot.survival(model, X[:2], TIMES, labels=["$a$", "_b"])
    drawn = [line.get_ydata() for line in ax.lines]
    np.testing.assert_array_equal(drawn, model.predict_survival(X[:2], TIMES))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"\$a\$", "_b"]
    assert len(bagwood.plot.survival(model, X).lines) == 10
    with pytest.raises(TypeError, match="needs a RandomSurvivalForest"):
        bagwood.plot.survival(bagwood.RandomForestRegressor(1).fit(X, X[:, 0]), X)
