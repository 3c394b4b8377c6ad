"""Survival forests beside scikit-survival and grf, on ten public sets from the SurvSet package.

    pip install scikit-survival SurvSet
    python bench/survival.py [sets] [--rscript PATH]

grf needs R, with that package installed.
"""

import pickle
import statistics
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from math import ceil, isqrt
from pathlib import Path
from typing import Any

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
LIBRARIES = ["bagwood", "scikit-survival", "grf, equal mtry", "grf, default mtry"]


@dataclass(frozen=True)
class Problem:
    X: NDArray[np.float64]
    y: NDArray[Any]
    X_test: NDArray[np.float64]
    y_test: NDArray[Any]
    times: NDArray[np.float64]  # Over which the Brier score is integrated.

    def mtries(self) -> tuple[int, int]:
        """The features to a split of the other libraries, and of grf by default."""
        columns = self.X.shape[1]
        return isqrt(columns), min(ceil(columns**0.5) + 20, columns)

    def scores(self, risks: NDArray[Any], curves: NDArray[Any]) -> tuple[float, float]:
        y = self.y_test
        index = concordance_index_censored(y["event"], y["time"], risks)[0]
        return index, integrated_brier_score(y, y, curves, self.times)


def load(name: str, seed: int) -> Problem:
    """Every library gets the same matrix, with one-hot factors and medians for missing values."""
    frame = SurvLoader().load_dataset(name)["df"].sample(frac=1, random_state=seed)
    columns = pd.get_dummies(frame.drop(columns=["pid", "event", "time"]))
    X = columns.fillna(columns.median()).to_numpy(np.float64)
    y = Surv.from_arrays(frame["event"] == 1, frame["time"])
    cut = len(y) * 3 // 4
    first, last = np.quantile(y["time"][cut:][y["event"][cut:]], [0.1, 0.9])
    return Problem(X[:cut], y[:cut], X[cut:], y[cut:], np.linspace(first, last, 30))


class ByteCounter:
    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes


def python_model(library: str, threads: int, options: Namespace) -> Any:
    module = import_module("bagwood" if library == "bagwood" else "sksurv.ensemble")
    return module.RandomSurvivalForest(options.trees, n_jobs=threads, random_state=options.seed)


def run_grf(problem: Problem, mtry: int, options: Namespace, *, predicts: bool) -> Any:
    """The seconds that a fit takes, or else the test rows' risks and curves side by side."""
    tables = {"train": problem.X, "y": np.column_stack([problem.y["event"], problem.y["time"]])}
    if predicts:
        tables |= {"test": problem.X_test, "times": problem.times}
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            np.savetxt(Path(folder, f"{name}.csv"), table, "%.17g", ",")
        script = Path(__file__).with_name("survival_grf.R")
        settings = options.trees, options.threads, mtry, options.seed + 1
        printed = subprocess.check_output([options.rscript, script, folder, *map(str, settings)])
        return (
            np.loadtxt(Path(folder, "results.csv"), delimiter=",") if predicts else float(printed)
        )


def costs(
    library: str, threads: int, problems: list[Problem], options: Namespace
) -> list[tuple[float, int]]:
    """Each fit's seconds, and the bytes of the saved model."""
    found = []
    for problem in problems:
        model = python_model(library, threads, options)
        seconds = median_seconds(partial(model.fit, problem.X, problem.y), budget=0.1)
        if library == "bagwood":
            with tempfile.TemporaryDirectory() as folder:
                model.save(path := Path(folder, "model.bagwood"))
                found.append((seconds, path.stat().st_size))
        else:
            pickle.dump(model, counter := ByteCounter(), protocol=5)
            found.append((seconds, counter.size))
    return found


def print_costs(problems: dict[str, Problem], options: Namespace) -> None:
    ours, theirs = (
        in_own_process(library, options.threads, costs, list(problems.values()), options)
        for library in ("bagwood", "scikit-survival")
    )
    print_header("fit, ms (times bagwood's)", *LIBRARIES, "times smaller")
    ratios = []
    for (name, problem), (own, size), (other, pickled) in zip(
        problems.items(), ours, theirs, strict=True
    ):
        peers = [other, *(run_grf(problem, n, options, predicts=False) for n in problem.mtries())]
        ratios.append([*(peer / own for peer in peers), pickled / size])
        cells = (f"{milliseconds(peer)} ({peer / own:.1f})" for peer in peers)
        title = "{}, {:,} by {}".format(name, *problem.X.shape)
        print_row(title, milliseconds(own), *cells, f"{pickled / size:,.0f}")
    *speeds, size = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print_row("geometric mean", "", *(f"**{one:.1f}**" for one in speeds), f"**{size:,.0f}**")


def qualities(problem: Problem, options: Namespace) -> Iterator[tuple[float, float]]:
    X = problem.X_test
    model = python_model("bagwood", options.threads, options).fit(problem.X, problem.y)
    yield problem.scores(model.predict(X), model.predict_survival(X, problem.times))

    model = python_model("scikit-survival", options.threads, options).fit(problem.X, problem.y)
    steps = np.searchsorted(model.unique_times_, problem.times, "right") - 1
    curves = model.predict_survival_function(X, return_array=True)[:, steps]
    yield problem.scores(model.predict(X), curves)

    for mtry in problem.mtries():
        results = run_grf(problem, mtry, options, predicts=True)
        yield problem.scores(results[:, 0], results[:, 1:])


def print_qualities(problems: dict[str, Problem], options: Namespace) -> None:
    print_header("C / integrated Brier score", *LIBRARIES)
    found = {name: list(qualities(problem, options)) for name, problem in problems.items()}
    for name, pairs in (found | {"mean": np.mean(list(found.values()), axis=0)}).items():
        print_row(name, *(f"{index:.3f} / {brier:.3f}" for index, brier in pairs))


def main() -> None:
    tables = {"costs": print_costs, "qualities": print_qualities}
    parser = command_line(__doc__, SETS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--trees", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    print_setting(options.threads, "scikit-survival")
    problems = {name: load(name, options.seed) for name in options.names}
    for table in options.tables:
        tables[table](problems, options)
        print()


if __name__ == "__main__":
    main()
