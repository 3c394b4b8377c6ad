"""Honest and causal forests beside grf and EconML, on simulations whose truth is known.

The causal ones follow Wager and Athey (2018) and Athey, Tibshirani and Wager (2019).
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import harness

HERE = Path(__file__).parent
SIMULATIONS = {
    "confounding": "causal",
    "heterogeneity": "causal",
    "both": "causal",
    "rare treatment": "causal",
    "dose": "causal",
    "smooth mean": "honest",
    "linear mean": "honest",
}


class Simulation(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    treatment: np.ndarray
    new: np.ndarray
    truth: np.ndarray  # At the new rows.


def simulate(name: str, rows: int, seed: int, columns: int = 10) -> Simulation:
    rng = np.random.default_rng(seed)
    X = rng.random((rows + 1000, columns))
    steps = 1 + 1 / (1 + np.exp(-20 * (X[:, :2] - 1 / 3)))
    effect = np.zeros(len(X)) if name == "confounding" else steps.prod(axis=1)
    base, chance = np.zeros(len(X)), np.full(len(X), 0.5)
    if name in ("confounding", "both", "rare treatment", "dose"):
        base, chance = 2 * X[:, 2] - 1, (1 + 20 * X[:, 2] * (1 - X[:, 2]) ** 3) / 4
    treatment = 1.0 * (rng.random(len(X)) < chance / (4 if name == "rare treatment" else 1))
    if name == "dose":
        treatment = 2 * chance + 0.5 * rng.standard_normal(len(X))
    if name == "linear mean":
        effect = X[:, 0] + X[:, 1]
    mean = effect if SIMULATIONS[name] == "honest" else base + (treatment - 0.5) * effect
    y = mean + rng.standard_normal(len(X))
    return Simulation(X[:rows], y[:rows], treatment[:rows], X[rows:], effect[rows:])


def run_peer(
    command: list[str], kind: str, data: Simulation, trees: int, threads: int
) -> np.ndarray:
    """Rows of a prediction, its standard error and the seconds that the fit took."""
    with tempfile.TemporaryDirectory() as folder:
        for name, values in data._asdict().items():
            np.savetxt(Path(folder, f"{name}.csv"), values, delimiter=",")
        subprocess.run([*command, folder, kind, str(trees), str(threads)], check=True)
        return np.loadtxt(Path(folder, "result.csv"), delimiter=",")


def run_ours(kind: str, data: Simulation, trees: int, threads: int) -> np.ndarray:
    from bagwood import CausalForest, HonestForestRegressor

    model: CausalForest | HonestForestRegressor
    if kind == "causal":
        model = CausalForest(trees, n_jobs=threads, random_state=0)
        seconds = harness.seconds(model.fit, data.X, data.y, treatment=data.treatment)
    else:  # grf's fit includes its out-of-bag predictions.
        model = HonestForestRegressor(trees, oob_score=True, n_jobs=threads, random_state=0)
        seconds = harness.seconds(model.fit, data.X, data.y)
    found = model.predict(data.new), model.predict_std(data.new), np.full(len(data.new), seconds)
    return np.column_stack(found)


def figures(result: np.ndarray, truth: np.ndarray) -> list[float]:
    """The seconds, the mean squared error, and the coverage and width of 95% intervals."""
    errors, reach = result[:, 0] - truth, 1.96 * result[:, 1]
    return [result[0, 2], np.mean(errors**2), np.mean(np.abs(errors) <= reach), 2 * reach.mean()]


def compare(name: str, given: argparse.Namespace) -> None:
    commands = {
        "grf": [given.rscript, str(HERE / "effects_grf.R")],
        "EconML": [given.econml_python, str(HERE / "effects_econml.py")],
    }
    for library in ("bagwood", *given.peers):
        runs = []
        for seed in range(given.repeats):
            data = simulate(name, given.rows, seed)
            setting = SIMULATIONS[name], data, given.trees, given.threads
            is_ours = library == "bagwood"
            result = run_ours(*setting) if is_ours else run_peer(commands[library], *setting)
            runs.append(figures(result, data.truth))
        seconds, squared, covered, width = np.mean(runs, axis=0)
        cells = f"{squared**0.5:.3f}", f"{100 * covered:.1f}", f"{width:.3f}"
        harness.print_row(name, library, harness.milliseconds(seconds), *cells)


def main() -> None:
    parser = harness.command_line(__doc__, SIMULATIONS)
    parser.add_argument("--rows", type=int, default=1600)
    parser.add_argument("--trees", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--peers", nargs="*", default=["grf", "EconML"])
    parser.add_argument("--rscript", default="Rscript", help="an R that has grf")
    parser.add_argument("--econml-python", default=sys.executable, help="a Python that has EconML")
    given = parser.parse_args()
    harness.print_setting(given.threads, "numpy")
    harness.print_header("simulation", "library", "fit, ms", "RMSE", "covered, %", "width")
    for name in given.names:
        compare(name, given)


if __name__ == "__main__":
    main()
