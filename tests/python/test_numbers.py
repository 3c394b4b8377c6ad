"""Numbers on which forest libraries go wrong."""

import mmap
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import bagwood
from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor
from common import ESTIMATORS, FORESTS, TREES, assert_same_trees, data_for, make, scores_of

STEP = np.arange(100)[:, None]

NEIGHBOURS = [
    np.array([20240131, 20240132]),
    np.array([20240131.0, 20240132.0]),
    np.array([1_700_000_000, 1_700_000_001]),
    np.array([2**62, 2**62 + 1]),
    np.array([-(2**63), -(2**63) + 1]),
    np.array([2**64 - 2, 2**64 - 1], np.uint64),
    np.array([1, np.nextafter(1, 2)]),
    np.array([0, 5e-324]),
    np.array([1e-300, 2e-300]),
    np.array([1.7e308, 1.75e308]),
    np.array([-1.7e308, 1.7e308]),
]
HOLDERS = {
    "array": lambda x: x[:, None],
    "sparse": lambda x: sp.csr_array(x[:, None]),
    "frame": lambda x: pd.DataFrame({"id": x, "other": 0.5}),
    "list": lambda x: [[value, 0.5] for value in x.tolist()],
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("values", NEIGHBOURS, ids=str)
def test_no_magnitude_merges_distinct_values(values, holder):
    X, y = HOLDERS[holder](np.tile(values, 20)), np.tile([0, 1], 20)
    for kind in ESTIMATORS:
        assert pickle.loads(pickle.dumps(make(kind).fit(X, y))).score(X, y) == 1


def test_a_tiny_step_makes_two_leaves():
    tree = DecisionTreeRegressor().fit(STEP, np.where(STEP[:, 0] < 50, 0, 1e-9))
    assert tree.get_n_leaves() == 2
    assert tree.predict([[0], [99]]).tolist() == [0, 1e-9]


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("offset", [1e8, 1e9, 1e10, 1e11, 1e12])
def test_an_offset_hides_no_step(offset, criterion):
    tree = DecisionTreeRegressor(criterion=criterion).fit(STEP, offset + (STEP[:, 0] >= 50))
    assert tree.tree_.threshold.tolist() == [49.5, -2, -2]
    assert tree.feature_importances_.tolist() == [1]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([32, 64]).flatmap(
        lambda width: st.lists(
            st.floats(allow_infinity=False, width=width), min_size=2, max_size=30
        )
    ),
    st.sampled_from(["best", "random"]),
)
def test_thresholds_are_what_scoring_uses(values, splitter):
    X = np.array(values)[:, None]
    model = DecisionTreeRegressor(splitter=splitter, random_state=0).fit(X, np.arange(len(X)))
    tree = model.tree_
    leaves = tree.children_left < 0
    assert leaves.sum() == len(np.unique(X))
    reached = np.bincount(model.apply(X), minlength=tree.node_count)
    np.testing.assert_array_equal(reached[leaves], tree.n_node_samples[leaves])

    with np.errstate(over="ignore"):
        near = [
            np.nextafter(tree.threshold, toward) for toward in (-np.inf, tree.threshold, np.inf)
        ]
    probes = np.concatenate(near)
    probes = probes[np.isfinite(probes)]
    for probe, leaf in zip(probes, model.apply(probes[:, None]), strict=True):
        node = 0
        while not leaves[node]:
            node = (tree.children_left if probe <= tree.threshold[node] else tree.children_right)[
                node
            ]
        assert node == leaf


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("holder", ["array", "sparse", "frame"])
def test_one_value_and_nan(kind, holder):
    y = np.tile([0, 1], 30)
    X = HOLDERS[holder](np.where(y == 1, np.nan, 7.0))
    assert make(kind).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_weights_of_any_spread(kind):
    model = make(kind)
    X, y = data_for(model)
    model.fit(X, y, np.logspace(-20, 0, len(y)))
    assert np.isfinite(scores_of(model, X)).all()
    assert model.feature_importances_.min() >= 0
    assert model.feature_importances_.sum() == pytest.approx(1)
    if kind in TREES:
        np.testing.assert_array_equal(model.predict(X), y)


def test_the_scale_of_weights_does_not_change_a_forest():
    forest = make(RandomForestRegressor, max_samples=0.8)
    X, y = data_for(forest)
    scaled = make(RandomForestRegressor, max_samples=0.8).fit(X, y, np.full(len(y), 1 / len(y)))
    assert_same_trees(forest.fit(X, y), scaled)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_row_of_weight_zero_is_absent(kind):
    X, y = data_for(kind())
    kept = np.arange(len(y)) % 3 > 0
    assert_same_trees(make(kind).fit(X, y, kept), make(kind).fit(X[kept], y[kept]))


def test_a_very_deep_tree_needs_no_stack():
    X, y = np.arange(3000)[:, None], np.arange(3000) % 2
    found = {}

    def work():
        tree = pickle.loads(pickle.dumps(DecisionTreeClassifier().fit(X, y)))
        found["depth"], found["score"] = tree.get_depth(), tree.score(X, y)
        found["importance"] = tree.feature_importances_[0]
        found["path"] = tree.decision_path(X).sum(axis=1).max()
        found["pruned"] = tree.cost_complexity_pruning_path(X, y).impurities[-1]

    usual = threading.stack_size(128 * 1024)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(usual)
    assert found == {"depth": 2999, "score": 1, "importance": 1, "path": 3000, "pruned": 0.5}


def test_more_than_65535_nodes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(70_000, 2)), rng.normal(size=70_000)
    tree = pickle.loads(pickle.dumps(DecisionTreeRegressor().fit(X, y)))
    assert tree.tree_.node_count == 139_999
    np.testing.assert_array_equal(tree.predict(X), y)


def test_more_than_two_billion_cells():
    rows, columns = 2**14 + 8, 2**17
    with mmap.mmap(-1, rows * columns, flags=mmap.MAP_PRIVATE) as untouched_zeros:
        X = np.frombuffer(untouched_zeros, np.uint8).reshape(rows, columns)
        y = np.arange(rows) >= rows - 4
        X[y, -1] = 1
        tree = DecisionTreeClassifier().fit(X, y)
        predictions = tree.predict(X)
        del X
    assert tree.tree_.feature.tolist() == [columns - 1, -2, -2]
    np.testing.assert_array_equal(predictions, y)


def read_only(X, _):
    return np.lib.stride_tricks.as_strided(X.copy(), writeable=False)


def memory_mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def unaligned(X, _):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "big-endian": lambda X, _: X.astype(X.dtype.newbyteorder(">")),
    "strided": lambda X, _: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X, _: X[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": lambda X, _: np.asfortranarray(X),
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", "i1", "u2", "i4", "i8", "?"])
def test_any_type_and_layout_gives_the_same_model(layout, dtype, tmp_path):
    X, y = data_for(RandomForestRegressor())
    X = np.floor(abs(X) * (1 if dtype == "?" else 20)).astype(dtype)
    weights = np.linspace(1, 2, len(y))
    held = LAYOUTS[layout](X, tmp_path), y.astype(">f8"), weights[::-1].copy()[::-1]
    before = [array.copy() for array in held]
    plain = make(RandomForestRegressor).fit(X.astype(float), y, weights)
    forest = make(RandomForestRegressor).fit(*held)
    assert_same_trees(forest, plain)
    np.testing.assert_array_equal(forest.predict(held[0]), plain.predict(X.astype(float)))
    assert all(map(np.array_equal, held, before))


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("isas", [["baseline"], ["avx2", "baseline"]], ids="+".join)
def test_threads_and_instruction_sets_change_no_bit(kind, isas, monkeypatch):
    X, y = data_for(kind(), rows=3000, columns=8)
    X[::7, 1] = np.nan
    results = set()
    for isa in isas:
        monkeypatch.setenv("BAGWOOD_ISA", isa)
        if isa == "avx2" and bagwood.instruction_set() != "avx2":
            pytest.skip("needs AVX2")
        for n_jobs in (1, 2, 7):
            forest = make(kind, n_estimators=40, bootstrap=True, oob_score=True, n_jobs=n_jobs).fit(
                X, y
            )
            left_out = getattr(
                forest, "oob_prediction_", getattr(forest, "oob_decision_function_", None)
            )
            arrays = [scores_of(forest, X), forest.feature_importances_, left_out]
            results.add(
                pickle.dumps([tree.tree_ for tree in forest])
                + b"".join(a.tobytes() for a in arrays)
            )
    assert bagwood.instruction_set() == "baseline"
    assert len(results) == 1
