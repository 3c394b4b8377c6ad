"""A column with many levels helps where it has signal, and costs nothing where it has none."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import is_classifier

import bagwood
from bagwood import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from common import ESTIMATORS, FORESTS, make, scores_of


def named(codes):
    return np.char.add("level ", np.asarray(codes).astype(str))


def three_terms(rng, rows, names):
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return X.assign(name=named(names)), X.sum(axis=1).to_numpy() + 0.3 * rng.normal(size=rows)


def held_out(kind, X, y, X_new, y_new, **parameters):
    model = kind(30, random_state=0, **parameters)
    if is_classifier(model):
        y, y_new = y > 0, y_new > 0
    return model.fit(X, y).score(X_new, y_new)


def cost_of_names(kind, X, y, X_new, y_new):
    without = held_out(kind, X.drop(columns="name"), y, X_new.drop(columns="name"), y_new)
    return without - held_out(kind, X, y, X_new, y_new)


def as_ordinal_codes(kind, X, y, X_new, y_new, **parameters):
    levels = pd.Index(np.unique(X["name"]))
    X, X_new = (part.assign(name=levels.get_indexer(part["name"])) for part in (X, X_new))
    return held_out(kind, X, y, X_new, y_new, **parameters)


def parted(X, y, rows):
    return X[:rows], y[:rows], X[rows:], y[rows:]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.integers(0, 2**31),
    st.sampled_from(ESTIMATORS),
    st.sampled_from([24, 256, 300]),
    st.sampled_from([0.0, 0.02, 0.5, 1.0]),
    st.sampled_from([2, 6, 20]),
)
def test_an_id_changes_no_prediction_however_rows_repeat(seed, kind, rows, repeated, times):
    rng = np.random.default_rng(seed)
    X, y = three_terms(rng, rows, rng.permutation(rows))
    copies = np.tile(np.arange(int(repeated * rows)), min(times, 6 if rows < 30 else times) - 1)
    X, y = pd.concat([X, X.iloc[copies]]), np.r_[y, y[copies]]
    y = y > 0 if is_classifier(kind()) else y
    new, _ = three_terms(rng, 50, rows + np.arange(50))
    with_id, without = make(kind).fit(X, y), make(kind).fit(X.drop(columns="name"), y)
    assert not without.is_id_.any()
    assert with_id.is_id_.tolist() == [False, False, False, len(X) < 16 * rows]
    if len(X) < 16 * rows:
        np.testing.assert_array_equal(scores_of(with_id, new), scores_of(without, new))
    else:
        np.testing.assert_array_equal(
            scores_of(with_id, X), scores_of(with_id, X.assign(name="never seen"))
        )


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize(
    ("share", "jitter", "redrawn"),
    [
        (0.05, 0, "abc"),
        (0.3, 0, "abc"),
        (0.6, 0, "ab"),
        (1, 0, "ab"),
        (1, 0, "a"),
        (0.3, 0.1, ""),
        (1, 0.3, ""),
    ],
)
def test_names_that_come_back_with_a_similar_target_cost_nothing(kind, share, jitter, redrawn):
    costs = []
    for rng in map(np.random.default_rng, range(2)):
        X, y = three_terms(rng, 800, np.arange(800))
        again = X[: int(share * 800)].copy()
        for column in "abc":
            noise = rng.normal(size=len(again))
            again[column] = noise if column in redrawn else again[column] + jitter * noise
        y = np.r_[y, y[: len(again)] + 0.05 * rng.normal(size=len(again))]
        new = three_terms(rng, 1500, 800 + np.arange(1500))
        costs.append(cost_of_names(kind, pd.concat([X, again]), y, *new))
    assert np.mean(costs) < 0.01


def test_a_few_names_that_come_back_cost_nothing_where_the_other_columns_only_interact():
    costs = []
    for rng in map(np.random.default_rng, range(5)):
        X, _ = three_terms(rng, 2380, np.r_[:800, :80, 800:2300])
        y = (X["a"] * X["b"]).to_numpy() + 0.2 * rng.normal(size=2380)
        y[800:880] = y[:80]
        costs.append(cost_of_names(RandomForestRegressor, *parted(X, y, 880)))
    assert np.mean(costs) < 0.01


@pytest.mark.parametrize("years", [4, 10])
def test_a_series_of_like_rows_helps_its_own_level_and_costs_new_levels_nothing(years):
    rng = np.random.default_rng(0)
    firm = np.tile(np.arange(400), years + 1)
    X = pd.DataFrame(rng.normal(size=(400, 3))[firm], columns=["a", "b", "c"])
    X += 0.2 * rng.normal(size=X.shape)
    y = X.sum(axis=1).to_numpy() + rng.normal(size=400)[firm] + 0.3 * rng.normal(size=len(X))
    data = parted(X.assign(name=named(firm)), y, 400 * years)
    theirs = as_ordinal_codes(RandomForestRegressor, *data, max_features="sqrt")
    assert held_out(RandomForestRegressor, *data, max_features="sqrt") > theirs
    new = three_terms(rng, 1500, 400 + np.arange(1500))
    assert cost_of_names(RandomForestRegressor, *data[:2], *new) < 0.01


@pytest.mark.parametrize("levels", [100, 1000])
def test_names_do_not_break_up_the_leaves_of_coarse_columns(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(3, size=(6000, 2)), columns=["a", "b"])
    y = X.sum(axis=1).to_numpy() - 2 + rng.normal(size=6000)
    X["name"] = named(rng.integers(levels, size=6000))
    assert cost_of_names(RandomForestRegressor, *parted(X, y, 3000)) < 0.01


@pytest.mark.parametrize("kind", FORESTS)
def test_common_levels_among_single_ones_work_in_an_interaction(kind):
    rng = np.random.default_rng(0)
    levels = np.where(rng.random(4000) < 0.9, rng.integers(4, size=4000), 4 + np.arange(4000))
    X = pd.DataFrame({"z": rng.random(4000), "name": named(levels)})
    y = (levels % 2 == 0) ^ (X["z"] > 0.5).to_numpy()
    model = make(kind).fit(X[:3000], y[:3000])
    is_new = (np.arange(4000) >= 3000) & (levels < 4)
    assert np.mean((model.predict(X[is_new]) > 0.5) == y[is_new]) > 0.985
    assert not model.is_id_.any()


@pytest.mark.parametrize("shops", [400, 8000])
def test_one_telling_level_in_a_long_tail_is_kept(shops):
    rng = np.random.default_rng(0)
    shop = np.where(np.arange(20_000) < 200, 0, rng.integers(1, shops, size=20_000))
    X = pd.DataFrame({"x": rng.normal(size=20_000), "name": named(shop)})
    y = (shop == 0) + rng.normal(size=20_000)
    model = make(RandomForestRegressor, min_samples_leaf=5).fit(X, y)
    predicted = model.predict(X[200:700].assign(name="level 0")).mean()
    assert predicted == pytest.approx(y[:200].mean(), abs=0.15)


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
def test_three_rows_to_a_level_are_enough(kind):
    rng = np.random.default_rng(0)
    level = np.arange(12_000) % 3000
    X = pd.DataFrame({"x": rng.normal(size=12_000), "name": named(level)})
    y = X["x"].to_numpy() + rng.normal(size=3000)[level] + 0.3 * rng.normal(size=12_000)
    assert held_out(kind, *parted(X, y, 9000)) > 0.75


def test_rare_levels_are_seldom_hidden_if_nothing_else_has_signal():
    rng = np.random.default_rng(0)
    level = np.arange(3600) % 1200
    X = pd.DataFrame({"x": rng.normal(size=3600), "name": named(level)})
    y = rng.normal(size=1200)[level] + 0.1 * rng.normal(size=3600)
    # A sample lacks a level of two rows with a chance of e^-2, which alone costs about 0.03.
    assert held_out(RandomForestRegressor, *parted(X, y, 2400)) > 0.94


@pytest.mark.parametrize("is_flag", [False, True])
@pytest.mark.parametrize("rows", [2100, 3000, 4500])
def test_levels_that_matter_only_in_an_interaction_do_not_trail_ordinal_codes(rows, is_flag):
    rng = np.random.default_rng(0)
    level, x = rng.integers(300, size=2 * rows), rng.normal(size=2 * rows)
    X = pd.DataFrame({"x": np.sign(x) if is_flag else x, "name": named(level)})
    data = parted(X, rng.normal(size=300)[level] * np.sign(x), rows)
    for kind in (RandomForestRegressor, RandomForestClassifier):
        theirs = as_ordinal_codes(kind, *data, max_features="sqrt")
        assert held_out(kind, *data, max_features="sqrt") > theirs - 0.01


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
def test_levels_whose_sorted_order_matters_do_not_trail_ordinal_codes(kind):
    rng = np.random.default_rng(0)
    level = rng.integers(300, size=4000)
    X, y = three_terms(rng, 4000, 1000 + level)
    data = parted(X, y + np.sin(level / 30) + rng.normal(size=4000), 2000)
    theirs = as_ordinal_codes(kind, *data, max_features="sqrt")
    assert held_out(kind, *data, max_features="sqrt") > theirs - 0.005


def test_a_level_still_counts_where_the_other_columns_only_describe_it():
    rng = np.random.default_rng(0)
    shop = rng.integers(600, size=6000)
    X = pd.DataFrame({"region": shop % 5, "name": named(shop), "code": named(-shop)})
    y = rng.normal(size=600)[shop] + 0.3 * rng.normal(size=6000)
    assert held_out(RandomForestRegressor, *parted(X, y, 4500)) > 0.85


def test_a_lone_column_of_names_is_a_table_to_look_up():
    X, y = pd.DataFrame({"name": named(np.arange(100))}), np.arange(100) % 7
    tree = bagwood.DecisionTreeClassifier(random_state=0).fit(X, y)
    assert tree.predict(X).tolist() == y.tolist()
    assert not tree.is_id_.any()


def test_ids_are_named_after_saving_pickling_and_merging(tmp_path):
    X, y = three_terms(np.random.default_rng(0), 200, np.arange(200))
    model = make(RandomForestRegressor).fit(X, y)
    model.save(tmp_path / "model")
    for same in (bagwood.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), model[0]):
        assert same.is_id_.tolist() == [False, False, False, True]
    grouped = make(RandomForestRegressor).fit(X.assign(name=named(np.arange(200) % 5)), y)
    assert bagwood.merge([model, model]).is_id_[3]
    assert not bagwood.merge([model, grouped]).is_id_[3]


@pytest.mark.parametrize(
    ("count", "repeats"), [(5000, False), (5000, True), (1000, True), (400, True)]
)
def test_digits_score_as_their_numbers_do(count, repeats):
    numbers = np.random.default_rng(0).choice(count, 1300, repeats)
    as_numbers, as_text = (pd.DataFrame({"n": cells}) for cells in (numbers, numbers.astype(str)))
    scores = [
        held_out(RandomForestRegressor, *parted(X, numbers, 1000)) for X in (as_numbers, as_text)
    ]
    assert scores[1] > scores[0] - 0.01


def test_postcodes_score_as_other_names_do():
    rng = np.random.default_rng(0)
    area = rng.integers(200, size=4000)
    X, y = three_terms(rng, 4000, area)
    X, y = X.drop(columns="name"), y + rng.normal(size=200)[area]
    as_digits, as_words = (
        held_out(RandomForestRegressor, *parted(X.assign(code=cells), y, 3000))
        for cells in ((10_000 + area).astype(str), named(area))
    )
    assert as_digits > as_words - 0.01
