"""Every kind of model that release 0.3.0 stored, in every form, still says what it said then.

The files never change. The pickle has some raw rows, and for each model its own pickle, its
Scorer's, and their outputs for those rows.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

import bagwood

FOLDER = Path(__file__).parent / "released" / "version_3"
OUTPUTS = {
    "predict": (),
    "predict_proba": (),
    "predict_quantiles": ([0.2, 0.7],),
    "predict_interval": (0.8,),
    "predict_std": (),
    "predict_survival": ([2.0, 5.0],),
    "score_samples": (),
}


def outputs_of(model, rows, names=OUTPUTS):
    return {
        name: getattr(model, name)(rows, *OUTPUTS[name]).tolist()
        for name in names
        if hasattr(model, name)
    }


@pytest.mark.parametrize("name", sorted({path.name.split(".")[0] for path in FOLDER.glob("*")}))
def test_version_3_opens_whole(name):
    stored = pickle.loads(FOLDER.with_suffix(".pickle").read_bytes())
    *pickles, expected = stored["models"][name]
    files = FOLDER / f"{name}.bagwood", FOLDER / f"{name}.compressed.bagwood"
    estimator, scorer = map(pickle.loads, pickles)
    loaded = [bagwood.load(path) for path in files]
    for model in loaded:
        assert (type(model), model.get_params()) == (type(estimator), estimator.get_params())
    for model in (estimator, scorer, *loaded, *map(bagwood.Scorer, files)):
        np.testing.assert_equal(outputs_of(model, stored["rows"], expected), expected)
