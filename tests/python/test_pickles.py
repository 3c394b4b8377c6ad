"""Pickles keep everything, and the pickles and files of earlier releases still open.

Everything in released/ was written by the release that introduced its version, and never changes. A
pickle holds {name: (model, X, what the model said of X)}, and from version 2 also its quantiles.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bagwood
from common import ENSEMBLES, ESTIMATORS, assert_same_trees, data_for, make, scores_of

RELEASED = Path(__file__).parent / "released"
PARTS = pickle.loads((RELEASED / "version_2_parts.pickle").read_bytes())


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_version_1_opens_whole(kind, tmp_path):
    saved = pickle.loads((RELEASED / "version_1.pickle").read_bytes())
    model, X, expected = saved[kind.__name__]
    assert type(model) is kind
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(scores_of(bagwood.load(tmp_path / "model"), X), expected)
    np.testing.assert_array_equal(scores_of(model, X), expected)
    if kind in ENSEMBLES:
        assert np.isfinite(model.oob_score_)
        distinct_rows = [len(set(sample)) for sample in model.estimators_samples_]
        assert distinct_rows == [tree.tree_.n_node_samples[0] for tree in model]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "name", [*(kind.__name__ for kind in ESTIMATORS), "QuantileForestRegressor", "imported"]
)
def test_version_2_opens_whole(name):
    pickled, rows, expected, quantiles = pickle.loads((RELEASED / "version_2.pickle").read_bytes())[
        name
    ]
    path = RELEASED / "version_2" / f"{name}.bagwood"
    loaded, scorer = bagwood.load(path), bagwood.Scorer(path)
    assert (type(loaded), loaded.get_params()) == (type(pickled), pickled.get_params())
    assert_same_trees(loaded, pickled)
    np.testing.assert_array_equal(
        getattr(scorer, "predict_proba" if hasattr(loaded, "classes_") else "predict")(rows),
        expected,
    )
    for model in (pickled, loaded):
        np.testing.assert_array_equal(scores_of(model, rows), expected)
        if quantiles is not None:
            found = model.predict_quantiles(rows, [0.2, 0.7]), model.predict_interval(rows)
            np.testing.assert_array_equal(np.hstack(found), quantiles)


def rows_of_parts(rows):
    if rows != "frame":
        return PARTS["matrix"] if rows == "matrix" else PARTS["matrix"][:, rows]
    columns = PARTS["columns"]
    return pd.DataFrame(columns).assign(
        band=pd.cut(columns["band"], [0, 20, 50, 100]),
        when=pd.to_datetime(columns["when"], unit="h", utc=True).tz_convert("America/New_York"),
        blank=np.nan,
    )


@pytest.mark.parametrize("name", PARTS["models"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_parts_of_version_2_open_whole(name):
    pickled, rows, expected = PARTS["models"][name]
    model = pickle.loads(pickled)
    for opened in (model, pickle.loads(pickle.dumps(model))):
        score = opened.predict_proba if hasattr(opened, "classes_") else opened.predict
        np.testing.assert_array_equal(score(rows_of_parts(rows)), expected)
        if name in ("weighted", "listed"):
            np.testing.assert_array_equal(opened.estimators_samples_, PARTS["samples"])


def test_the_other_objects_of_version_2_open():
    assert repr(pickle.loads(PARTS["variance"][0])) == PARTS["variance"][1]
    np.testing.assert_array_equal(pickle.loads(PARTS["tree_"][0]).threshold, PARTS["tree_"][1])
    unfitted = bagwood.BaggingRegressor(
        bagwood.ExtraTreeRegressor(max_depth=2, date_parts=False), 7
    )
    assert repr(pickle.loads(PARTS["unfitted"])) == repr(unfitted)


@pytest.mark.parametrize("read", [bagwood.load, bagwood.Scorer])
def test_binned_and_zoned_columns_of_version_2_are_read_as_they_were(read):
    model, X = read(RELEASED / "version_2" / "binned_and_zoned.bagwood"), rows_of_parts("frame")
    for rows in (X, X.assign(when=X["when"].dt.tz_convert(None))):
        np.testing.assert_array_equal(model.predict(rows), PARTS["models"]["binned and zoned"][2])


def test_a_quantile_forest_of_version_2_drew_copies_one_by_one():
    model = bagwood.load(RELEASED / "version_2" / "weighted_copies.bagwood")
    X = np.tile(np.arange(30.0)[:, None] * [1, 7] % 31, (2, 1))
    curve = bagwood.oob_curve(model, X, X[:, 0] ** 2, sample_weight=10 + np.arange(60) % 3)
    assert curve[-1] > 0.9


def test_a_released_scorer_opens_in_a_new_process_without_scikit_learn():
    code = "import pickle, sys; pickle.load(sys.stdin.buffer); assert 'sklearn' not in sys.modules"
    pickled = PARTS["models"]["scorer of classes"][0]
    subprocess.run([sys.executable, "-c", code], input=pickled, check=True)


@pytest.mark.parametrize("kind", ENSEMBLES)
@pytest.mark.parametrize("listed", [False, True])
def test_a_warm_start_goes_on_after_a_pickle(kind, listed):
    X, y = data_for(kind(), rows=1000)
    model = make(kind, warm_start=True).fit(X, y)
    size = len(pickle.dumps(model))
    if listed:
        assert len(model.estimators_) == 12
    assert len(pickle.dumps(model)) < 1.3 * size
    model = pickle.loads(pickle.dumps(model)).set_params(n_estimators=20).fit(X, y)
    assert_same_trees(model, make(kind, n_estimators=20).fit(X, y))


def test_a_damaged_or_newer_pickle_says_so():
    forest = make(bagwood.RandomForestRegressor)
    saved = bytearray(pickle.dumps(forest.fit(*data_for(forest))))
    saved[saved.index(b"BAGWOOD") + 200] ^= 1
    with pytest.raises(bagwood.FormatError, match="damaged"):
        pickle.loads(saved)
    with pytest.raises(bagwood.FormatError, match="newer"):
        forest.__setstate__(forest.__getstate__() | {"_state_version": 99})
