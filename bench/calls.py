"""Every public call, on tiny and large inputs, beside the fastest peer that is installed.

    pip install scikit-learn-intelex shap quantile-forest coniferest scikit-survival econml ydf
    pip install skl2onnx
    python bench/calls.py [inputs] [--data DIR] [--cpp build/release/tests/cpp/calls]

A call through Scorer, C++ or C stands beside the peers of the same call in Python.
"""

import subprocess
import tempfile
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import calls_kinds as kinds
import calls_uses as uses
import harness
from calls_inputs import INPUTS, Problem, Times, load
from calls_shared import shared_calls
from harness import milliseconds, print_header, print_row

MODULES = {
    "bagwood": "bagwood",
    "scikit-learn": "sklearn",
    "oneDAL": "sklearnex",
    "coniferest": "coniferest",
    "EconML": "econml",
    "quantile-forest": "quantile_forest",
    "scikit-survival": "sksurv",
    "shap": "shap",
    "skl2onnx": "skl2onnx",
    "ydf": "ydf",
}
TINY_AND_LARGE = ["tiny values", "many values"]
FOR_SLOW_PEERS = ["tiny values", "some values"]
FOR_SHARED_CALLS = ["tiny", "tiny values", "segment", "bike_sharing", "wide", "large"]


class Suite(NamedTuple):
    calls: Callable[[str, int, Problem], Times]
    peers: list[str]
    inputs: list[str] = TINY_AND_LARGE


SUITES = {
    "shared": Suite(shared_calls, harness.PEERS, FOR_SHARED_CALLS),
    "tuned": Suite(kinds.tuned_calls, []),
    "oblique": Suite(kinds.oblique_calls, ["ydf"], FOR_SLOW_PEERS),
    "frames": Suite(kinds.raw_frame_calls, harness.PEERS),
    "quantiles": Suite(kinds.quantile_calls, ["quantile-forest"]),
    "survival": Suite(kinds.survival_calls, ["scikit-survival"], FOR_SLOW_PEERS),
    "honest": Suite(kinds.honest_calls, ["EconML"], FOR_SLOW_PEERS),
    "isolation": Suite(kinds.isolation_calls, ["scikit-learn", "coniferest"]),
    "shap": Suite(uses.shap_calls, ["shap"], FOR_SLOW_PEERS),
    "inspection": Suite(uses.inspection_calls, ["scikit-learn"]),
    "files": Suite(uses.file_calls, ["scikit-learn"]),
    "onnx": Suite(uses.onnx_calls, ["skl2onnx"], FOR_SLOW_PEERS),
}

Figures = dict[tuple[str, str], float]  # Seconds, by call and input.


def measure(
    library: str, threads: int, suites: list[str], names: list[str], folder: Path | None
) -> Figures:
    warnings.simplefilter("ignore")
    return {
        (call, name): taken
        for suite in map(SUITES.__getitem__, suites)
        for name in names
        if name in suite.inputs and library in ("bagwood", *suite.peers)
        for call, taken in suite.calls(library, threads, load(name, folder))
    }


def measure_cpp(program: Path, threads: int, name: str) -> Figures:
    problem = load(name, None)
    lifetimes = problem.lifetimes()
    columns = problem.y, problem.treatment(), lifetimes["time"], lifetimes["event"]
    cells = np.column_stack([problem.words(), problem.X[:, 1:], problem.dates().astype(str)])
    with tempfile.TemporaryDirectory() as folder:
        problem.X.tofile(Path(folder, "X"))
        np.stack(columns).tofile(Path(folder, "targets"))
        Path(folder, "cells").write_text("\n".join(cells.flat))
        command = [program, folder, str(problem.trees), str(threads)]
        lines = subprocess.check_output(command, text=True).splitlines()
    return {(call, name): float(taken) for call, taken in (line.split("\t") for line in lines)}


def without_route(call: str) -> str:
    return call.partition(", by ")[0]


def print_tables(ours: Figures, peers: dict[str, Figures], worst: int) -> None:
    compared, alone = [], []
    for (call, name), taken in ours.items():
        key = without_route(call), name
        if found := [(times[key], peer) for peer, times in peers.items() if key in times]:
            best, peer = min(found)
            compared.append((best / taken, call, name, taken, best, peer))
        else:
            alone.append((call, name, taken))
    if ratios := [case[0] for case in compared]:
        mean, slow = geometric_mean(ratios), sum(ratio < 2 for ratio in ratios)
        print(f"{len(ratios)} cases: the geometric mean is {mean:.1f}, and {slow} are under 2.\n")
    print_header("call", "input", "bagwood, ms", "peer, ms", "peer", "times as fast")
    for ratio, call, name, taken, best, peer in sorted(compared)[:worst]:
        print_row(call, name, shown(taken), shown(best), peer, f"{ratio:.1f}")
    print(f"\n{len(alone)} more cases have no peer. These take longest.\n")
    print_header("call", "input", "bagwood, ms")
    for call, name, taken in sorted(alone, key=lambda case: -case[2])[:worst]:
        print_row(call, name, shown(taken))


def shown(taken: float) -> str:
    return milliseconds(taken) if taken >= 1e-4 else f"{1000 * taken:.4f}"


def main() -> None:
    parser = harness.command_line(__doc__, INPUTS)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--cpp", type=Path, help="the program built from bench/calls.cpp")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to print")
    given = parser.parse_args()
    wanted = {"bagwood"}.union(*(SUITES[suite].peers for suite in given.suites))
    libraries = [one for one, module in MODULES.items() if one in wanted and find_spec(module)]
    harness.print_setting(given.threads)
    if missing := wanted.difference(libraries):
        print(f"Not installed, and so left out: {', '.join(sorted(missing))}.\n")
    work = measure, given.suites, given.names, given.data
    figures = {one: harness.in_own_process(one, given.threads, *work) for one in libraries}
    ours = figures.pop("bagwood")
    for name in given.names if given.cpp else ():
        if name in TINY_AND_LARGE + FOR_SLOW_PEERS:
            for (call, _), taken in measure_cpp(given.cpp, given.threads, name).items():
                if (without_route(call), name) in ours or call.startswith("CSV"):
                    ours[call, name] = taken
    print_tables(ours, figures, given.worst)


if __name__ == "__main__":
    main()
