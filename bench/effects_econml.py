"""EconML's side of effects.py. Arguments: folder, kind of forest, trees, threads."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from econml.grf import CausalForest, RegressionForest


def fit(kind: str, X: Any, y: Any, treatment: Any, trees: int, threads: int) -> Any:
    settings = {"n_jobs": threads, "random_state": 0, "max_samples": 0.5, "subforest_size": 2}

    def centred(values: np.ndarray) -> np.ndarray:
        """As grf centres: by the out-of-bag predictions of a quarter as many honest trees."""
        forest = RegressionForest(max(50, trees // 8 * 2), **settings).fit(X, values)
        residuals: np.ndarray = values - forest.oob_predict(X).ravel()
        return residuals

    if kind == "causal":
        return CausalForest(trees, **settings).fit(X, centred(treatment), centred(y))
    return RegressionForest(trees, **settings).fit(X, y)


def main(folder: Path, kind: str, trees: int, threads: int) -> None:
    X, y, treatment, new = (
        np.loadtxt(folder / f"{name}.csv", delimiter=",") for name in ("X", "y", "treatment", "new")
    )
    start = time.perf_counter()
    model = fit(kind, X, y, treatment, trees, threads)
    seconds = time.perf_counter() - start
    predictions, variances = model.predict_and_var(new)
    result = [predictions.ravel(), np.sqrt(variances.ravel()), np.full(len(new), seconds)]
    np.savetxt(folder / "result.csv", np.column_stack(result), delimiter=",")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
