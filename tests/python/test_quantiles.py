"""Conditional quantiles and calibrated intervals."""

import pickle

import numpy as np
import pytest
from quantile_forest import RandomForestQuantileRegressor
from sklearn.metrics import mean_pinball_loss

import bagwood
from bagwood import QuantileForestRegressor, RandomForestRegressor
from common import assert_same_trees, data_for, make, table_for

LEVELS = [0.9, 0, 0.137, 0.513, 1]


def noisy(rows, seed):
    """The noise grows along the first column."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 4))
    return X, 3 * X[:, 1] + (0.1 + 2 * X[:, 0]) * rng.standard_t(5, rows)


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize(("leaf", "rows"), [(1, 300), (7, 300), (60, 3000), (400, 3000)])
def test_meinshausens_definition(bootstrap, leaf, rows):
    X, y = table_for(RandomForestRegressor(), rows=rows)
    y[::3] = y[::3].round(1)
    weights = np.random.default_rng(0).random(len(y)) * (np.arange(len(y)) % 9 > 0)
    settings = {
        "n_estimators": 12,
        "bootstrap": bootstrap,
        "min_samples_leaf": leaf,
        "max_features": 3,
    }
    model = make(QuantileForestRegressor, **settings).fit(X, y, weights)
    assert_same_trees(model, make(RandomForestRegressor, **settings).fit(X, y, weights))
    in_trees = np.array(
        [
            np.bincount(sample, minlength=len(y)) if bootstrap else weights
            for sample in model.estimators_samples_
        ]
    ).T
    new = table_for(model, rows=30, seed=1)[0]
    order, trained = np.argsort(y), model.apply(X)
    for leaves, found, mean in zip(
        model.apply(new), model.predict_quantiles(new, LEVELS), model.predict(new), strict=True
    ):
        shared = (trained == leaves) * in_trees
        masses = (shared / shared.sum(axis=0)).mean(axis=1)[order]
        places = np.searchsorted(np.cumsum(masses[masses > 0]), np.array(LEVELS) - 1e-12)
        assert found.tolist() == y[order][masses > 0][places].tolist()
        assert mean == pytest.approx(masses @ y[order])


def test_the_quantile_forest_package():
    (X, y), (new, truth), levels = noisy(2000, 0), noisy(1000, 1), [0.1, 0.5, 0.9]
    settings = {"n_estimators": 150, "min_samples_leaf": 15, "random_state": 0}
    ours = QuantileForestRegressor(**settings).fit(X, y).predict_quantiles(new, levels)
    theirs = (
        RandomForestQuantileRegressor(max_samples_leaf=None, n_jobs=2, **settings)
        .fit(X, y)
        .predict(new, levels, weighted_leaves=True)
    )
    assert np.abs(ours - theirs).mean() < 0.08 * y.std()
    for level, *both in zip(levels, ours.T, theirs.T, strict=True):
        own, other = (mean_pinball_loss(truth, one, alpha=level) for one in both)
        assert own == pytest.approx(other, rel=0.03)


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_intervals_cover_and_follow_the_noise(coverage):
    new, truth = noisy(10_000, 1)
    low, high = (
        QuantileForestRegressor(random_state=0)
        .fit(*noisy(6000, 0))
        .predict_interval(new, coverage)
        .T
    )
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(
        coverage, abs=0.05 * (1 - coverage) ** 0.5 + 0.003
    )
    assert (high - low)[new[:, 0] > 0.8].mean() > 3 * (high - low)[new[:, 0] < 0.2].mean()


def test_groups_keep_intervals_honest():
    X, y = noisy(600, 0)
    groups = np.repeat(np.arange(600), 8)
    new, truth = noisy(3000, 1)
    low, high = (
        QuantileForestRegressor(random_state=0)
        .fit(X[groups], y[groups], groups=groups)
        .predict_interval(new)
        .T
    )
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.04)


def share_inside(ends, truth):
    return ((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean()


@pytest.mark.parametrize("copies", [2, 6, 20, np.arange(600) % 4 + 1])
def test_copies_of_a_row_are_no_evidence_for_it(copies):
    (X, y), (new, truth) = noisy(600, 0), noisy(3000, 1)
    rows = np.repeat(np.arange(600), copies)
    model = QuantileForestRegressor(50, random_state=0).fit(X[rows], y[rows])
    assert share_inside(model.predict_interval(new), truth) == pytest.approx(0.9, abs=0.04)
    with pytest.raises(ValueError, match=r"at least 999 .* 600"):
        model.predict_interval(new, 0.999)


def test_copies_are_found_among_rows_that_share_only_their_features():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 4))[rng.integers(1500, size=4500)]
    y = 3 * X[:, 1] + rng.normal(size=4500)
    X, y, new, truth = X[:1500], y[:1500], X[1500:], y[1500:]
    model = QuantileForestRegressor(50, random_state=0).fit(np.r_[X, X], np.r_[y, y])
    assert share_inside(model.predict_interval(new), truth) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("coverage", [0.9, 0.95])
def test_counts_that_are_mostly_zero_get_no_wider_intervals_than_their_quantiles(coverage):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 4))
    y = rng.poisson(np.exp(1.2 * X[:, 0] - 2))
    model = QuantileForestRegressor(random_state=0).fit(X[:3000], y[:3000])
    ends = model.predict_interval(X[3000:], coverage)
    plain = model.predict_quantiles(X[3000:], [(1 - coverage) / 2, (1 + coverage) / 2])
    assert share_inside(plain, y[3000:]) > share_inside(ends, y[3000:]) > coverage - 0.015
    assert np.ptp(ends, axis=1).mean() <= np.ptp(plain, axis=1).mean()
    widest = model.predict_interval(X[3000:], 0.999)
    assert (widest == widest.round()).all()
    assert widest.min() == 0


def test_a_small_sample_covers_or_says_how_many_rows_it_needs():
    new, truth = noisy(1000, 99)
    models = [QuantileForestRegressor(random_state=0).fit(*noisy(100, seed)) for seed in range(40)]
    assert np.mean([share_inside(one.predict_interval(new, 0.99), truth) for one in models]) > 0.985
    with pytest.raises(ValueError, match="at least 199 out-of-bag rows"):
        models[0].predict_interval(new, 0.995)


def test_intervals_grow_with_their_coverage():
    model = QuantileForestRegressor(random_state=0).fit(*noisy(1000, 0))
    ends = [model.predict_interval(noisy(50, 1)[0], one) for one in np.linspace(0.01, 0.999, 60)]
    assert (np.diff(ends, axis=0) * [-1, 1] >= 0).all()


def test_rows_that_reach_the_same_large_leaves_agree_in_any_batch():
    X, y = noisy(4000, 0)
    X = X.round()
    model = QuantileForestRegressor(10, random_state=0).fit(X, y)
    alone = [model.predict_quantiles(row[None], LEVELS)[0] for row in X[:40]]
    np.testing.assert_array_equal(model.predict_quantiles(X, LEVELS)[:40], alone)


@pytest.mark.parametrize("trees", [8, 21])
@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_levels_that_fall_on_a_step_of_a_large_leaf_are_exact(trees, decimals):
    X = np.repeat([[0.0], [1.0]], 6000, axis=0)
    y = (20 * np.random.default_rng(0).normal(size=12_000)).round(decimals)
    model = QuantileForestRegressor(trees, bootstrap=False).fit(X, y)
    steps = np.arange(1, 6000, 97)
    for side, own in enumerate(np.sort(y.reshape(2, -1))):
        for shift, places in ((-0.5, steps - 1), (-1e-5, steps - 1), (0, steps - 1), (1e-5, steps)):
            found = [
                model.predict_quantiles([[side]], [at]).item() for at in (steps + shift) / 6000
            ]
            assert found == own[places].tolist()


def test_files_pickles_threads_and_warm_starts_change_nothing(tmp_path):
    X, y = table_for(RandomForestRegressor(), rows=2000)
    model = QuantileForestRegressor(20, random_state=0, n_jobs=1).fit(X, y)
    model.save(tmp_path / "model")
    warm = QuantileForestRegressor(8, random_state=0, warm_start=True, n_jobs=3).fit(X, y)
    assert len(warm.set_params(n_estimators=20).fit(X, y).estimators_) == 20
    for other in (
        bagwood.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        pickle.loads(pickle.dumps(warm)),
        bagwood.Scorer(tmp_path / "model"),
        pickle.loads(pickle.dumps(bagwood.Scorer(model))),
    ):
        np.testing.assert_array_equal(
            other.predict_quantiles(X, LEVELS), model.predict_quantiles(X, LEVELS)
        )
        np.testing.assert_array_equal(other.predict_interval(X), model.predict_interval(X))


def test_a_constant_target():
    model = QuantileForestRegressor(random_state=0).fit(np.eye(30), np.full(30, 7))
    assert model.predict_interval(np.eye(30)[:1]).tolist() == [[7, 7]]


def test_misuse_is_explained():
    X, y = data_for(RandomForestRegressor())
    model = QuantileForestRegressor(12).fit(X, y)
    for call, message in (
        (lambda: model.predict_quantiles(X, [0.5, 95]), "quantiles"),
        (lambda: model.predict_quantiles(X, np.nan), "quantiles"),
        (lambda: model.predict_interval(X, 1), "coverage"),
        (lambda: model.predict_interval(X, 0.9999), "out-of-bag rows"),
        (lambda: model.fit(X, np.c_[y, y]), "1d array"),
        (
            lambda: model.set_params(warm_start=True, n_estimators=13).fit(X[::-1], y),
            "training data",
        ),
        (
            lambda: QuantileForestRegressor(bootstrap=False).fit(X, y).predict_interval(X),
            "bootstrap",
        ),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    del model.estimators_[0]
    with pytest.raises(ValueError, match="edited"):
        model.predict_quantiles(X, 0.5)
