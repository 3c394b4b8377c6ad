"""The compressed form of a model file."""

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble

from bagwood import (
    FormatError,
    RandomForestClassifier,
    RandomForestRegressor,
    Scorer,
    from_sklearn,
    load,
)
from common import ESTIMATORS, data_for, make, output_of, scores_of


def times_smaller(model, folder):
    """Also checks that nothing is lost, and that the trees were coded as trees."""
    plain, small, back = (folder / name for name in ("plain", "small", "back"))
    model.save(plain)
    model.save(small, compress=True)
    load(small).save(back)
    assert back.read_bytes() == plain.read_bytes()
    assert int.from_bytes(small.read_bytes()[20:28], "little") > 0
    return plain.stat().st_size / small.stat().st_size


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_reader_opens_it_and_nothing_is_lost(kind, tmp_path):
    X, y = data_for(kind())
    rows = np.arange(len(X))
    X = pd.DataFrame(X).assign(
        few=(rows % 5).astype(str).astype(object) + "a",
        many=(rows % 47).astype(str).astype(object) + "b",
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rows * 1001, "ms"),
    )
    model = make(kind).fit(X.rename(columns=str), y, sample_weight=1 + rows % 3 / 7)
    assert times_smaller(model, tmp_path) > 1.2
    X = X.rename(columns=str)
    for opened in (load(tmp_path / "small"), Scorer(tmp_path / "small")):
        np.testing.assert_array_equal(opened.predict(X), model.predict(X))
    np.testing.assert_array_equal(scores_of(load(tmp_path / "small"), X), scores_of(model, X))


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(40, random_state=0),
        RandomForestClassifier(40, min_samples_leaf=5, random_state=0),
        RandomForestRegressor(40, random_state=0),
        sklearn.ensemble.RandomForestClassifier(40, random_state=0),
    ],
)
def test_a_forest_on_measured_values_is_four_times_smaller(model, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.integers(100, size=(1500, 6))
    model.fit(X, (X[:, 0] + X[:, 1] + rng.integers(100, size=1500)) // 100)
    is_ours = hasattr(model, "save")
    assert times_smaller(model if is_ours else from_sklearn(model), tmp_path) > 4


def test_what_cannot_be_done_with_it_is_said(tmp_path):
    path = tmp_path / "model"
    model = make(RandomForestRegressor).fit(np.eye(3), [1, 2, 3])
    with pytest.raises(ValueError, match="'compress' parameter"):
        model.save(path, compress="gzip")
    model.save(path, compress=True)
    with pytest.raises(ValueError, match="compressed, so it cannot be mapped"):
        Scorer(path, mmap=True)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(FormatError, match="damaged"):
        load(path)


def test_a_file_that_would_expand_beyond_the_memory_limit_is_refused(tmp_path):
    program = """
        import resource
        from bagwood import _core
        tree = bagwood.DecisionTreeRegressor().fit([[0], [1]], [0, 1]).tree_.forest
        _core.Model(tree, [], {}, [], False, {"zeros": bytes(65 << 20)}).save(sys.argv[1], True)
        # The process is past the limit already, so small allocations need free room in the heap.
        room = [bytes(50_000) for _ in range(400)]
        del room[:-1]
        resource.setrlimit(resource.RLIMIT_DATA, (60 << 20, resource.RLIM_INFINITY))
        try:
            _core.Model.load(sys.argv[1], False)
        except MemoryError as error:
            print(error)
    """
    assert "would take about 65 MiB" in output_of(program, tmp_path / "model")
