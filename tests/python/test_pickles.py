"""Pickles keep everything, and those of earlier releases still open.

Each file in pickles/ was written by the release that introduced its version, and never changes.
It holds {name: (model, X, what the model said of X)}.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

import bagwood
from common import ENSEMBLES, ESTIMATORS, assert_same_trees, data_for, make, scores_of


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_version_1_opens_whole(kind):
    saved = pickle.loads((Path(__file__).parent / "pickles" / "version_1.pickle").read_bytes())
    model, X, expected = saved[kind.__name__]
    assert type(model) is kind
    np.testing.assert_array_equal(scores_of(model, X), expected)
    if kind in ENSEMBLES:
        assert np.isfinite(model.oob_score_)
        distinct_rows = [len(set(sample)) for sample in model.estimators_samples_]
        assert distinct_rows == [tree.tree_.n_node_samples[0] for tree in model]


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
