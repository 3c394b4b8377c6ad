"""Survival forests beside scikit-survival and grf, on ten public sets from the SurvSet package.

    pip install scikit-survival SurvSet
    python bench/survival.py [sets] [--rscript PATH]

grf needs R, with that package installed.
"""

import pickle
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.util import Surv
from SurvSet.data import SurvLoader

from harness import (
    command_line,
    in_own_process,
    median_seconds,
    milliseconds,
    print_header,
    print_row,
    print_setting,
)

SETS = [
    "GBSG2",
    "colon",
    "LeukSurv",
    "actg",
    "TRACE",
    "rott2",
    "nwtco",
    "Framingham",
    "flchain",
    "support2",
]
LIBRARIES = ["bagwood", "scikit-survival", "grf", "grf, default mtry"]


@dataclass(frozen=True)
class Problem:
    X: NDArray[np.float64]
    y: NDArray[Any]
    X_test: NDArray[np.float64]
    y_test: NDArray[Any]
    times: NDArray[np.float64]  # Over which the Brier score is integrated.


class Fit(NamedTuple):
    seconds: float
    size: float  # Of the saved model, in bytes.
    risks: NDArray[np.float64]
    curves: NDArray[np.float64]


def load(name: str, seed: int) -> Problem:
    """Every library gets the same matrix, with one-hot factors and medians for missing values."""
    frame = SurvLoader().load_dataset(name)["df"].sample(frac=1, random_state=seed)
    columns = pd.get_dummies(frame.drop(columns=["pid", "event", "time"]))
    X = columns.fillna(columns.median()).to_numpy(np.float64)
    y = Surv.from_arrays(frame["event"] == 1, frame["time"])
    cut = len(y) * 3 // 4
    first, last = np.quantile(y["time"][cut:][y["event"][cut:]], [0.1, 0.9])
    return Problem(X[:cut], y[:cut], X[cut:], y[cut:], np.linspace(first, last, 30))


def scores(problem: Problem, fit: Fit) -> tuple[float, float]:
    y = problem.y_test
    return (
        concordance_index_censored(y["event"], y["time"], fit.risks)[0],
        integrated_brier_score(y, y, fit.curves, problem.times),
    )


class ByteCounter:
    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes


def fit_in_python(library: str, threads: int, problem: Problem, trees: int, seed: int) -> Fit:
    if library == "bagwood":
        from bagwood import RandomSurvivalForest
    else:
        from sksurv.ensemble import RandomSurvivalForest

    model = RandomSurvivalForest(trees, n_jobs=threads, random_state=seed)
    seconds = median_seconds(lambda: model.fit(problem.X, problem.y), budget=0.1)
    if library == "bagwood":
        curves = model.predict_survival(problem.X_test, problem.times)
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.bagwood"))
            size = path.stat().st_size
    else:
        steps = np.searchsorted(model.unique_times_, problem.times, "right") - 1
        curves = model.predict_survival_function(problem.X_test, return_array=True)[:, steps]
        pickle.dump(model, counter := ByteCounter(), protocol=5)
        size = counter.size
    return Fit(seconds, size, model.predict(problem.X_test), curves)


def fit_in_r(library: str, threads: int, problem: Problem, trees: int, seed: int, r: str) -> Fit:
    columns = problem.X.shape[1]
    mtry = int(columns**0.5) if library == "grf" else min(int(np.ceil(columns**0.5)) + 20, columns)
    y = np.column_stack([problem.y["event"], problem.y["time"]])
    tables = {"train": problem.X, "y": y, "test": problem.X_test, "times": problem.times}
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            np.savetxt(Path(folder, f"{name}.csv"), table, delimiter=",")
        script = Path(__file__).with_name("survival_grf.R")
        command = [r, script, folder, trees, threads, mtry, seed + 1]
        seconds = float(subprocess.check_output(list(map(str, command))))
        results = np.loadtxt(Path(folder, "results.csv"), delimiter=",")
    return Fit(seconds, np.nan, results[:, 0], results[:, 1:])


def main() -> None:
    parser = command_line(__doc__, SETS)
    parser.add_argument("--trees", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    print_setting(options.threads, "scikit-survival")

    fits: dict[str, list[Fit]] = {}
    quality: dict[str, list[tuple[float, float]]] = {}
    for name in options.names:
        problem = load(name, options.seed)
        job = problem, options.trees, options.seed
        fits[name] = [
            fit_in_r(library, options.threads, *job, options.rscript)
            if library.startswith("grf")
            else in_own_process(library, options.threads, fit_in_python, *job)
            for library in LIBRARIES
        ]
        quality[name] = [scores(problem, fit) for fit in fits[name]]

    print_header("fit, ms", *LIBRARIES[:3], "times scikit-survival", "times grf", "times smaller")
    ratios = []
    for name, (own, sksurv, grf, _) in fits.items():
        ratios.append([sksurv.seconds / own.seconds, grf.seconds / own.seconds])
        ratios[-1].append(sksurv.size / own.size)
        times = (milliseconds(fit.seconds) for fit in (own, sksurv, grf))
        print_row(name, *times, *(f"{ratio:,.1f}" for ratio in ratios[-1]))
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print_row("geometric mean", "", "", "", *(f"**{mean:,.1f}**" for mean in means))

    print()
    print_header("C / integrated Brier score", *LIBRARIES)
    for name, pairs in (quality | {"mean": np.mean(list(quality.values()), axis=0)}).items():
        print_row(name, *(f"{index:.3f} / {brier:.3f}" for index, brier in pairs))


if __name__ == "__main__":
    main()
