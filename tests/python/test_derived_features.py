"""Calendar parts and oblique sums, which a model derives from the user's columns."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from matplotlib.figure import Figure

import bagwood
from bagwood import (
    DecisionTreeRegressor,
    ObliqueForestClassifier,
    ObliqueForestRegressor,
    RandomForestRegressor,
)
from common import ESTIMATORS, FORESTS, TREES, make, scores_of, table_for, trees_of

PARTS = {
    "weekday": lambda times: times.day_of_week,
    "month": lambda times: times.month,
    "day_of_month": lambda times: times.day,
    "day_of_year": lambda times: times.day_of_year,
    "time_of_day": lambda times: 3600 * times.hour + 60 * times.minute + times.second,
}


def demand(days=1460, zone=None):
    dates = pd.date_range("2019-01-01", periods=days, freq="D", tz=zone)
    rng = np.random.default_rng(0)
    y = 3 * (dates.day_of_week >= 5) + 2 * dates.month.isin([6, 7, 8]) + 0.3 * rng.normal(size=days)
    return pd.DataFrame({"noise": rng.normal(size=days), "day": dates}), np.asarray(y)


def correlated(rows=900, seed=0):
    """Columns that share nearly all their variance, and a target in what they do not share."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(rows, 6))
    X = (20 * rng.normal(size=(rows, 1)) + own) * [1, 1e3, 1, 1e-3, 1, 1] + 50
    return pd.DataFrame(X, columns=list("abcdef")), own[:, 0] - own[:, 1] + own[:, 2] - own[:, 3]


def walk(tree, X):
    """Each row's leaf, from the public arrays alone."""
    leaves = []
    for row in X.itertuples(index=False):
        node = 0
        while tree.children_left[node] >= 0:
            value, part = row[tree.feature[node]], tree.part[node]
            if part == "sum":
                terms = tree.terms(node)
                value = float(np.float32(sum((row[at] - centre) * by for at, centre, by in terms)))
            elif isinstance(value, pd.Timestamp):
                value = PARTS[part](value) if part else value.value
            is_left = (
                tree.missing_go_to_left[node] if pd.isna(value) else value <= tree.threshold[node]
            )
            node = (tree.children_left if is_left else tree.children_right)[node]
        leaves.append(node)
    return leaves


@pytest.mark.parametrize("kind", [*ESTIMATORS, bagwood.QuantileForestRegressor])
def test_a_year_ahead_is_predicted_from_the_calendar(kind):
    X, y = demand()
    y = y > 1 if hasattr(kind, "predict_proba") else y
    assert make(kind).fit(X[:1095], y[:1095]).score(X[1095:], y[1095:]) > 0.75
    if kind in TREES + FORESTS:
        plain = make(kind, date_parts=False).fit(X[:1095], y[:1095])
        assert plain.score(X[1095:], y[1095:]) < 0.65
        assert all(set(tree.part) == {""} for tree in trees_of(plain))


@pytest.mark.parametrize("zone", [None, "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_each_part_is_that_of_the_columns_own_zone(zone, splitter):
    rng = np.random.default_rng(0)
    times = pd.to_datetime(rng.integers(-(10**9), 2 * 10**9, size=600), unit="s", utc=True)
    X = pd.DataFrame({"x": rng.random(600), "when": times.tz_convert(zone)})
    X.loc[::17, "when"] = pd.NaT
    model = DecisionTreeRegressor(splitter=splitter, random_state=0).fit(X[:300], rng.random(300))
    assert set(model.tree_.part[model.tree_.feature == 1]) == {"", *PARTS}
    assert set(model.tree_.feature) == {-2, 0, 1}
    assert model.apply(X).tolist() == walk(model.tree_, X)
    if zone:
        elsewhere = X.assign(when=X["when"].dt.tz_convert("Asia/Tokyo"))
        np.testing.assert_array_equal(model.predict(elsewhere), model.predict(X))


def test_text_with_offsets_is_read_by_the_time_that_it_writes():
    rng = np.random.default_rng(0)
    hours, days = rng.integers(24, size=600), rng.integers(1, 29, size=600)
    offsets = rng.choice(["-08:00", "+00:00", "+05:30", "+11:00"], 600)
    cells = [
        f"2024-02-{d:02}T{h:02}:00:00{o}" for d, h, o in zip(days, hours, offsets, strict=True)
    ]
    X, y = pd.DataFrame({"when": cells}), (hours >= 12).astype(float)
    model = DecisionTreeRegressor().fit(X[:400], y[:400])
    assert model.tree_.part.tolist() == ["time_of_day", "", ""]
    assert model.predict(X).tolist() == y.tolist()
    scorer = bagwood.Scorer(model)
    assert [scorer.predict([{"when": cell}])[0] for cell in cells[:20]] == y[:20].tolist()


def test_a_column_and_its_parts_are_one_player():
    X, y = demand(400)
    X["other"] = np.arange(400) % 3
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(X, y + X["other"] * X["noise"])
    tree, row = model.tree_, X[100:101]

    def expected(known, node=0):
        children = tree.children_left[node], tree.children_right[node]
        if children[0] < 0:
            return tree.value[node].item()
        if tree.feature[node] in known:
            value, part = row.iloc[0, tree.feature[node]], tree.part[node]
            value = PARTS[part](value) if part else getattr(value, "value", value)
            return expected(known, children[int(value > tree.threshold[node])])
        weights = tree.weighted_n_node_samples[list(children)]
        return np.average([expected(known, child) for child in children], weights=weights)

    values = np.zeros(3)
    for order in itertools.permutations(range(3)):
        for index, column in enumerate(order):
            values[column] += expected(order[: index + 1]) - expected(order[:index])
    np.testing.assert_allclose(model.shap_values(row)[0], values / math.factorial(3), atol=1e-9)


def test_a_drawn_tree_names_its_parts_and_sums():
    X, y = demand()
    tree = DecisionTreeRegressor(max_depth=1).fit(X, y)
    assert (
        "day: weekday\n≤ Friday?"
        in bagwood.plot.tree(tree, ax=Figure().subplots()).texts[0].get_text()
    )

    X, y = correlated()
    forest = ObliqueForestRegressor(1, max_depth=1, max_features=None, random_state=0).fit(X, y)
    words = bagwood.plot.tree(forest, ax=Figure().subplots()).texts[0].get_text()
    assert all(f" {X.columns[column]}\n" in words for column, _, _ in forest[0].tree_.terms(0))


def test_importances_name_the_column_itself():
    X, y = demand()
    model = make(RandomForestRegressor, n_estimators=30).fit(X, y)
    assert model.feature_importances_.shape == (2,)
    assert model.feature_importances_[1] > 0.95
    noise, day = bagwood.oob_permutation_importance(model, X, y, random_state=0).importances_mean
    assert abs(noise) < 0.05
    assert day > 1.5


@pytest.mark.parametrize(
    "model",
    [
        make(RandomForestRegressor),
        make(bagwood.BaggingRegressor, max_features=0.6, bootstrap_features=True),
        ObliqueForestRegressor(12, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_way_to_score_agrees(model, tmp_path):
    X, y = table_for(model)
    X["when"] = X["when"].dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo")
    expected = model.fit(X, y).predict(X)
    model.save(tmp_path / "plain")
    model.save(tmp_path / "small", compress=True)
    for same in (
        pickle.loads(pickle.dumps(model)),
        bagwood.load(tmp_path / "small"),
        bagwood.Scorer(tmp_path / "plain"),
    ):
        np.testing.assert_array_equal(same.predict(X), expected)
        np.testing.assert_array_equal(same.predict(X[3:4]), expected[3:4])
    many = np.arange(40_000) % len(X)
    np.testing.assert_array_equal(model.predict(X.iloc[many]), expected[many])
    columns = getattr(model, "estimators_features_", [slice(None)] * 12)
    own = [
        tree.predict(X.iloc[:, at].set_axis(range(len(X.columns[at])), axis=1))
        if len(set(X.columns[at])) < len(X.columns[at])
        else tree.predict(X.iloc[:, at])
        for tree, at in zip(model.estimators_, columns, strict=True)
    ]
    np.testing.assert_allclose(np.mean(own, axis=0), expected)
    model.estimators_ = model.estimators_[::-1]
    np.testing.assert_allclose(model.predict(X), expected)


def test_models_with_other_derived_features_merge_and_grow():
    X, y = demand(zone="Europe/Oslo")
    X["more"] = X["noise"] ** 2
    parts = [
        make(RandomForestRegressor, date_parts=False).fit(X, y),
        make(RandomForestRegressor).fit(X[:20], y[:20]),
        ObliqueForestRegressor(12, random_state=1).fit(X, y),
        ObliqueForestRegressor(12, random_state=2).fit(X, y),
        make(RandomForestRegressor).fit(X, y),
    ]
    expected = np.mean([part.predict(X) for part in parts], axis=0)
    np.testing.assert_allclose(bagwood.merge(parts).predict(X), expected, atol=1e-12)
    grown = ObliqueForestRegressor(5, random_state=1, warm_start=True).fit(X, y)
    grown.set_params(n_estimators=12).fit(X, y)
    np.testing.assert_array_equal(grown.predict(X), parts[2].predict(X))


@pytest.mark.parametrize("kind", [ObliqueForestClassifier, ObliqueForestRegressor])
def test_an_oblique_forest_finds_what_correlated_columns_do_not_share(kind):
    X, y = correlated()
    is_classifier = kind is ObliqueForestClassifier
    y, plain = (
        (y > 0, bagwood.RandomForestClassifier) if is_classifier else (y, RandomForestRegressor)
    )
    ours, theirs = (
        own(30, random_state=0).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for own in (kind, plain)
    )
    assert ours > max(0.85, theirs + 0.1)


def test_terms_say_what_an_oblique_split_does():
    X, y = correlated(300)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    model = ObliqueForestRegressor(2, random_state=0).fit(X[:150], y[:150])
    for index, tree in enumerate(trees_of(model)):
        assert "sum" in tree.part
        assert model.apply(X)[:, index].tolist() == walk(tree, X)


def test_an_oblique_forest_explains_what_it_can_and_refuses_the_rest():
    X, y = correlated()
    model = ObliqueForestRegressor(30, random_state=0).fit(X, y)
    falls = bagwood.oob_permutation_importance(model, X, y, random_state=0).importances_mean
    assert falls[:4].min() > falls[4:].max()
    assert model.feature_importances_.sum() == pytest.approx(1)
    for call in (lambda: model.shap_values(X), model.to_sklearn):
        with pytest.raises(ValueError, match="oblique"):
            call()
    with pytest.raises((TypeError, ValueError), match="dense"):
        model.fit(sp.csr_array(X.to_numpy()), y)


@pytest.mark.parametrize("kind", [*TREES, *FORESTS, ObliqueForestRegressor])
def test_a_constrained_column_enters_no_sum_and_has_no_parts(kind):
    X, y = demand(400)
    X = pd.concat([X, correlated(400)[0]], axis=1)
    y = y + X["a"] / 20
    y = y > y.median() if hasattr(kind, "predict_proba") else y
    model = make(kind, monotonic_cst={"day": -1, "a": 1}).fit(X, y)
    listed = make(kind, monotonic_cst=[0, -1, 1, 0, 0, 0, 0, 0]).fit(X, y)
    np.testing.assert_array_equal(scores_of(model, X), scores_of(listed, X))
    for name, sign in (("day", -1), ("a", 1)):
        rows = X.iloc[[7] * 400].assign(**{name: X[name].sort_values().array})
        assert (sign * np.diff(scores_of(model, rows).reshape(400, -1)[:, -1]) >= -1e-12).all()


def test_constraints_by_name_are_checked_and_kept(tmp_path):
    X, y = table_for(RandomForestRegressor())
    for constraints, message in (
        ({"price": 1}, "columns of X.*'price'"),
        ({"amount": 2}, "-1, 0 or 1"),
        ({"colour": 1}, "'colour'"),
    ):
        with pytest.raises(ValueError, match=message):
            make(RandomForestRegressor, monotonic_cst=constraints).fit(X, y)
    X, y = correlated(100)
    model = make(RandomForestRegressor, monotonic_cst={"b": -1}).fit(X, y)
    model.save(tmp_path / "model")
    assert bagwood.load(tmp_path / "model").monotonic_cst == {"b": -1}
    assert model.to_sklearn().monotonic_cst == [0, -1, 0, 0, 0, 0]


def test_max_features_counts_the_derived_features():
    X, y = demand()  # Two columns, and four parts of a date that has no time of day.
    assert DecisionTreeRegressor().fit(X, y).max_features_ == 6
    assert DecisionTreeRegressor(date_parts=False).fit(X, y).max_features_ == 2
    assert RandomForestRegressor(2, max_features=0.5).fit(X, y)[0].max_features_ == 3
    assert ObliqueForestRegressor(2).fit(*correlated())[0].max_features_ == math.isqrt(6 + 6 * 16)
