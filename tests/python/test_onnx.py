"""ONNX graphs of models with categories, dates and derived features, run by onnxruntime."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import load_iris

import bagwood
from bagwood import DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor
from common import ESTIMATORS, make, scores_of
from onnx_runs import run_onnx


def assert_same_in_onnx(model, X):
    outputs = run_onnx(model, X)
    np.testing.assert_allclose(outputs[-1], scores_of(model, X), rtol=1e-13, atol=1e-13)
    if is_classifier(model):
        assert outputs[0].tolist() == model.classes_[outputs[1].argmax(axis=1)].tolist()


def table(seed, rows=600):
    """A column of every kind, each with missing values. Each seed has categories of its own."""
    rng = np.random.default_rng(seed)

    def names(count):
        return [f"é{one}" for one in rng.integers(seed, seed + count, rows)]

    times = pd.to_datetime(rng.integers(-2 * 10**17, 18 * 10**17, rows), utc=True)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "flag": pd.array(rng.random(rows) < 0.5),
            "three": names(3),
            "twenty": names(20),
            "sixty": names(60),
            "size": pd.Categorical(rng.choice(list("SML"), rows), list("SML"), ordered=True),
            "code": pd.Categorical(rng.integers(seed, seed + 9, rows) * 2.5),
            "postcode": [f"{one:05}" for one in rng.integers(40, size=rows) * 7 + seed % 2],
            "when": times.tz_convert("America/St_Johns"),
            "wait": pd.to_timedelta(rng.integers(-(10**12), 10**12, rows)),
            "nothing": np.nan,
        }
    )
    y = sum(pd.factorize(X[name], sort=True)[0] % 3 for name in X) + rng.random(rows)
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_table_of_every_kind_of_column(kind):
    X, y = table(0)
    model = make(kind).fit(
        X, np.array(list("abc"))[y.astype(int) % 3] if is_classifier(kind()) else y
    )
    assert_same_in_onnx(model, pd.concat([X, table(1)[0].astype({"code": float})]))


def test_the_inputs_have_the_columns_names_and_types():
    X, y = table(0, 50)
    inputs = make(RandomForestRegressor).fit(X, y).to_onnx().graph.input
    letters = {8: "s", 7: "i", 11: "f"}
    assert [one.name for one in inputs] == list(X)
    assert "".join(letters[one.type.tensor_type.elem_type] for one in inputs) == "ffssssfsiif"


@pytest.mark.parametrize("scale", [1e-200, 1, 1e100])
def test_values_keep_their_precision_where_the_operator_gives_float32(scale):
    X, y = table(0)
    y = np.c_[y * scale, -np.exp(3 * y) * scale * 1e-9]
    model = make(RandomForestRegressor).fit(X[["x", "twenty"]], y)
    assert "TreeEnsembleRegressor" in {node.op_type for node in model.to_onnx().graph.node}
    rows = X[["x", "twenty"]]
    np.testing.assert_allclose(run_onnx(model, rows)[0], model.predict(rows), rtol=1e-14)


def test_merged_forests_and_impure_leaves():
    parts = [table(seed) for seed in (0, 15)]
    columns = ["x", "three", "twenty", "sixty"]
    model = bagwood.merge(
        [
            make(RandomForestClassifier, min_samples_leaf=9).fit(X[columns], y.astype(int) % 4)
            for X, y in parts
        ]
    )
    assert_same_in_onnx(model, pd.concat([X[columns] for X, _ in parts]))


@pytest.mark.parametrize("start", ["1900-01-01", "2024-06-01"])
def test_times_a_nanosecond_apart_are_told_apart(start):
    X = pd.DataFrame({"when": pd.Timestamp(start) + pd.to_timedelta(np.arange(300))})
    model = DecisionTreeRegressor().fit(X, np.arange(300) % 7)
    assert run_onnx(model, X)[0].tolist() == (np.arange(300) % 7).tolist()


@pytest.mark.parametrize("zone", [None, "Europe/Oslo", "Pacific/Apia"])
@pytest.mark.parametrize("part", ["day_of_week", "month", "day", "day_of_year", "hour"])
def test_calendar_parts_are_taken_in_the_zone_of_training(part, zone):
    rng = np.random.default_rng(0)
    seconds = rng.integers(-(10**5), 10**5, 3000) * 15 * 3600 + rng.integers(-1, 2, 3000)
    X = pd.DataFrame({"when": pd.to_datetime(seconds * 10**9 - 1, utc=True).tz_convert(zone)})
    y = getattr(X["when"].dt, part)
    model = DecisionTreeRegressor(max_depth=6).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.99
    assert_same_in_onnx(model, X)


@pytest.mark.parametrize("name", ["prediction", "constant_0", "unsqueeze_0", "a b\n<é>/:0"])
def test_a_column_may_have_any_name(name):
    X = pd.DataFrame({name: ["a", "b", "<c>\n"] * 5, "X": np.arange(15.0)})
    model = make(RandomForestClassifier).fit(X, X[name])
    assert model.to_onnx().graph.input[0].name == name
    assert_same_in_onnx(model, X)


@pytest.mark.parametrize(
    "cells",
    [
        np.array(["2020-01-01", "9999-12-31", "9999-12-31"], "datetime64[s]"),
        ["2024-01-01T23:00+09:00", "2024-01-01T09:00-05:00", "2024-01-02T09:00-05:00"],
    ],
)
def test_times_that_the_input_cannot_give_are_refused(cells):
    X = pd.DataFrame({"when": cells})
    model = DecisionTreeRegressor(date_parts=isinstance(cells, list)).fit(X, [0, 1, 1])
    with pytest.raises(ValueError, match="Column 'when' has"):
        model.to_onnx()


def test_no_root_has_children_of_one_number():
    """onnxruntime takes such a root for a leaf, up to 1.23, and up to 1.29 if both are leaves."""
    X, y = load_iris(return_X_y=True)
    rare = np.arange(150) == 0  # A third of these trees are one leaf.
    for target in (y, rare, np.zeros(150, int)):
        for seed in range(5):
            model = RandomForestClassifier(20, random_state=seed).fit(X, target)
            [trees] = (node for node in model.to_onnx().graph.node if node.domain)
            ids = {one.name: np.array(one.ints) for one in trees.attribute}
            roots = ids["tree_roots"]
            assert (ids["nodes_truenodeids"][roots] != ids["nodes_falsenodeids"][roots]).all()
            assert_same_in_onnx(model, X)


def test_a_model_with_no_split_and_a_batch_with_no_row():
    X = pd.DataFrame({"when": pd.to_datetime(["2024-01-01"] * 4), "colour": list("abab")})
    model = make(RandomForestRegressor).fit(X, [7] * 4)
    assert run_onnx(model, X)[0].tolist() == [7] * 4
    X, y = table(0)
    assert run_onnx(make(RandomForestRegressor).fit(X, y), X[:0])[0].shape == (0,)


def test_memory_does_not_grow_with_classes_that_a_leaf_lacks():
    X = np.random.default_rng(0).random((3000, 4))
    model = RandomForestClassifier(5, random_state=0).fit(X, np.arange(3000) % 1000)
    model.to_onnx()  # For the imports.
    tracemalloc.start()
    size = model.to_onnx().ByteSize()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * size
    assert_same_in_onnx(model, X[:50])


@pytest.mark.parametrize("columns", [["x", "u", "v", "w"], ["x", "u", "v", "twenty", "when"]])
@pytest.mark.parametrize("kind", ["ObliqueForestClassifier", "ObliqueForestRegressor"])
def test_oblique_sums(kind, columns):
    X, y = table(0)
    noise = np.random.default_rng(0).normal(size=(3, len(X)))
    X = X.assign(u=1e6 + noise[0], v=noise[1] * 1e-9, w=noise[2].round())[columns]
    model = getattr(bagwood, kind)(12, random_state=0).fit(X[:400], y[:400].astype(int) % 3)
    assert_same_in_onnx(model, pd.concat([X, X.assign(u=1e300)]))
    with pytest.raises(ValueError, match=f"{kind} cannot be exported to scikit-learn"):
        model.to_sklearn()


@pytest.mark.parametrize("trained", [np.float32, np.float64])
def test_a_fraction_is_one_category_in_float32_and_float64(trained):
    cells = np.array([[0.1], [0.2], [3], [np.nan]])
    model = DecisionTreeRegressor(categorical_features=[0]).fit(cells.astype(trained), [1, 2, 3, 4])
    asked = np.r_[cells, cells.astype(np.float32), [[0.15], [3 + 1e-9]]]
    assert run_onnx(model, asked)[0].tolist() == [1, 2, 3, 4] * 2 + [4, 4]


@pytest.mark.parametrize("kind", ["QuantileForestRegressor", "HonestForestRegressor"])
def test_other_kinds_that_predict_a_mean(kind):
    X, y = table(0)
    assert_same_in_onnx(getattr(bagwood, kind)(20, random_state=0).fit(X, y), X)
