"""EconML's side of effects.py. Arguments: folder, kind of forest, trees, threads."""

import sys
import time
from pathlib import Path

import numpy as np
from econml.grf import CausalForest, RegressionForest

folder, kind, trees, threads = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
X, y, treatment, new = (
    np.loadtxt(folder / f"{name}.csv", delimiter=",") for name in ("X", "y", "treatment", "new")
)
settings = {"n_jobs": threads, "random_state": 0, "max_samples": 0.5, "subforest_size": 2}


def centred(values: np.ndarray) -> np.ndarray:
    """As grf centres: by the out-of-bag predictions of a quarter as many honest trees."""
    forest = RegressionForest(max(50, trees // 8 * 2), **settings).fit(X, values)
    residuals: np.ndarray = values - forest.oob_predict(X).ravel()
    return residuals


start = time.perf_counter()
if kind == "causal":
    model = CausalForest(trees, **settings).fit(X, centred(treatment), centred(y))
else:
    model = RegressionForest(trees, **settings).fit(X, y)
seconds = time.perf_counter() - start
predictions, variances = model.predict_and_var(new)
result = [predictions.ravel(), np.sqrt(variances.ravel()), np.full(len(new), seconds)]
np.savetxt(folder / "result.csv", np.column_stack(result), delimiter=",")
