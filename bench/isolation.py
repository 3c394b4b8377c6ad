"""Isolation forests beside scikit-learn and coniferest.

    pip install coniferest
    python bench/isolation.py [sets] [--data DIR]

A set's outliers are the rows of the classes that hold under a tenth of it.
"""

import statistics
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import datasets
from harness import (
    command_line,
    estimator_class,
    in_own_process,
    median_seconds,
    milliseconds,
    print_header,
    print_row,
    print_setting,
)

SETS = ["mammography", "shuttle", "satimage", "covertype"]
LIBRARIES = ["bagwood", "scikit-learn", "coniferest"]
MOST_ROWS = 2**18


def make(library: str, threads: int, seed: int) -> Any:
    if library == "coniferest":
        from coniferest.isoforest import IsolationForest

        return IsolationForest(n_trees=100, n_jobs=threads, random_seed=seed)
    return estimator_class(library, "IsolationForest")(n_jobs=threads, random_state=seed)


def measure(library: str, threads: int, data: datasets.Dataset) -> tuple[float, float, float]:
    """The seconds to fit and to score, and the mean AUC over ten seeds."""
    from joblib import parallel_config

    model = make(library, threads, 0)
    fit = median_seconds(lambda: model.fit(data.X), budget=0.2)
    with parallel_config("threading", n_jobs=threads):  # scikit-learn scores on one without it.
        score = median_seconds(lambda: model.score_samples(data.X), budget=0.2)
    some = data.take(np.arange(0, len(data.y), len(data.y) // 10_000 + 1))
    is_usual = np.bincount(data.y)[some.y] >= len(data.y) / 10
    models = (make(library, threads, seed).fit(data.X) for seed in range(10))
    areas = [roc_auc_score(is_usual, one.score_samples(some.X)) for one in models]
    return fit, score, statistics.mean(areas)


def main() -> None:
    options = command_line(__doc__, SETS).parse_args()
    print_setting(options.threads, "coniferest")
    print_header(
        "fit + score, ms", *LIBRARIES, "times the fastest peer", "AUC", "scikit-learn's AUC"
    )
    for name in options.names:
        data = datasets.load(name, options.data).split(MOST_ROWS, seed=0)[0]
        found = [in_own_process(library, options.threads, measure, data) for library in LIBRARIES]
        own, *peers = (fit + score for fit, score, _ in found)
        print_row(
            f"{name}, {data.X.shape[0]:,} by {data.X.shape[1]}",
            *(f"{milliseconds(fit)} + {milliseconds(score)}" for fit, score, _ in found),
            f"{min(peers) / own:.1f}",
            *(f"{area:.3f}" for *_, area in found[:2]),
        )


if __name__ == "__main__":
    main()
