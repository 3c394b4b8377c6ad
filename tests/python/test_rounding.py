"""How numbers and weights happen to be rounded does not change a model."""

import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from common import (
    ESTIMATORS,
    FORESTS,
    TREES,
    data_for,
    make,
    scores_of,
    trees_of,
)

TYPES = [np.float32, np.float64]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(-99_999, 99_999), st.integers(1, 5000), st.integers(-7, 3))
def test_a_short_decimal_at_a_midpoint_goes_left(middle, step, exponent):
    low, asked, high = (float(f"{middle + side * step}e{exponent}") for side in (-1, 0, 1))
    beyond = asked + (high - asked) / 10
    for fitted_as in TYPES:
        tree = DecisionTreeRegressor().fit(np.array([[low], [high]], fitted_as), [0, 1])
        for model in (tree, tree.to_sklearn()):
            for asked_as in TYPES:
                rows = np.array([[low], [asked], [beyond], [high]], asked_as)
                assert model.predict(rows).tolist() == [0, 0, 1, 1]


def test_a_midpoint_goes_left_in_onnx():
    onnxruntime = pytest.importorskip("onnxruntime")
    tree = DecisionTreeRegressor().fit(np.arange(0, 100, 2)[:, None] / 10, np.arange(50))
    session = onnxruntime.InferenceSession(tree.to_onnx().SerializeToString())
    for asked_as in TYPES:
        rows = (np.arange(1, 100, 2)[:, None] / 10).astype(asked_as).astype(float)
        found = session.run(None, {session.get_inputs()[0].name: rows})[0]
        assert found.ravel().tolist() == list(range(50))


@pytest.mark.parametrize("value", [0.6, 0.7])
def test_a_value_that_is_split_from_missing_ones_is_itself_in_either_type(value):
    for fitted_as in TYPES:
        tree = ExtraTreeRegressor().fit(np.array([[value], [np.nan]] * 2, fitted_as), [0, 1] * 2)
        assert [tree.predict(np.array([[value]], asked_as))[0] for asked_as in TYPES] == [0, 0]


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**31), st.sampled_from(ESTIMATORS), st.integers(0, 3))
def test_float32_and_float64_give_the_same_predictions(seed, kind, decimals):
    X, y = data_for(kind(), rows=400, seed=seed)
    X = X.round(decimals)
    first, *others = (
        scores_of(make(kind).fit(X[:200].astype(fitted_as), y[:200]), X[200:].astype(asked_as))
        for fitted_as in TYPES
        for asked_as in TYPES
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize("kind", TREES + FORESTS)
@pytest.mark.parametrize("factor", [1 / 300, 3, np.pi * 1e40])
@pytest.mark.parametrize("pattern", ["equal", "whole", "two", "any"])
def test_the_scale_of_the_weights_changes_only_their_totals(kind, factor, pattern):
    X, y = data_for(kind(), rows=300)
    rng = np.random.default_rng(0)
    weights = {
        "equal": np.ones(300),
        "whole": rng.choice([2.0, 3, 7], 300),
        "two": rng.choice([1, np.sqrt(2)], 300),
        "any": rng.random(300),
    }[pattern]
    plain, scaled = (make(kind).fit(X, y, own) for own in (weights, weights * factor))
    new = data_for(kind(), seed=1)[0]
    np.testing.assert_allclose(scores_of(scaled, new), scores_of(plain, new), atol=1e-12)
    if not getattr(plain, "bootstrap", False):
        total = trees_of(scaled)[0].weighted_n_node_samples[0]
        assert total == pytest.approx(factor * weights.sum())
    np.testing.assert_array_equal(scaled.apply(new), plain.apply(new))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("is_classifier", [False, True])
def test_an_interrupt_is_heard_inside_one_search(is_classifier):
    rng = np.random.default_rng(0)
    if is_classifier:
        tree, y = DecisionTreeClassifier(criterion="entropy"), rng.integers(5000, size=100_000)
    else:
        tree, y = DecisionTreeRegressor(criterion="absolute_error"), rng.random((20_000, 200))
    X = rng.random((len(y), 20))
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    start = time.process_time()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        tree.fit(X, y)
    timer.join()
    assert time.process_time() - start < 4  # The root alone takes several times as long.
