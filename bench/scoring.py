"""Scores the same saved forests with bagwood and with the libraries that services use."""

import pickle
import subprocess
import tempfile
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bagwood
import datasets
import harness
import scorers
from datasets import Dataset
from harness import print_header, print_row

SETS = [
    "adult",
    "california_housing",
    "covertype",
    "electricity",
    "house_sales",
    "letter",
    "mnist_10k",
]
PEERS = ["onnxruntime", "Treelite", "TL2cgen", "oneDAL", "scikit-learn"]
BATCHES = [100, 10_000, 1_000_000]
DEPTHS = {"depth 6": 6, "full": None}
MOST_TRAINING_ROWS = 15_000

Figures = dict[Any, float]


def measure(
    library: str, threads: int, folder: Path, train: Dataset, X: Any, rivals: Figures
) -> Figures:
    """Seconds for each batch size, and at the median and 99th percentile of single rows.

    A peer that is slower than one of its `rivals` by half on 10,000 rows is spared the million.
    """
    prepared = scorers.prepare(library, folder, train, threads)
    if prepared is None:
        return {}
    score_batch, score_row = prepared
    if library != "oneDAL":
        expected = np.load(folder / "expected.npy").reshape(100, -1)
        found = np.reshape(score_batch(X[:100]), (100, -1))
        np.testing.assert_allclose(found[:, -1], expected[:, -1], rtol=1e-4, atol=1e-5)

    random = np.random.default_rng(0)
    figures: Figures = {}
    for size in BATCHES:
        if size > 10_000 and figures[10_000] > 1.5 * rivals.get(10_000, np.inf):
            break
        count = max(1, 100_000 // size)  # Different batches, so that no path stays in the cache.
        batches = cycle([X[random.integers(len(X), size=size)] for _ in range(min(count, 200))])
        figures[size] = harness.median_seconds(lambda batches=batches: score_batch(next(batches)))

    times = []
    deadline = time.perf_counter() + 0.5
    for row in X[random.integers(len(X), size=20_000)]:
        given = row if library == "bagwood" else row[None]
        start = time.perf_counter()
        score_row(given)
        times.append(time.perf_counter() - start)
        if start > deadline and len(times) >= 200:
            break
    return figures | {"median": float(np.median(times)), "99th": float(np.quantile(times, 0.99))}


def time_opening(library: str, threads: int, folder: Path, row: Any) -> float:
    def open_and_score() -> None:
        if library == "bagwood":
            bagwood.Scorer(folder / "model.bagwood").predict_row(row)
        else:
            pickle.loads((folder / "model.pickle").read_bytes())

    open_and_score()  # For the imports.
    return harness.median_seconds(open_and_score)


def time_cpp(program: Path | None, folder: Path, X: Any) -> str:
    if program is None:
        return "-"
    X[np.random.default_rng(0).integers(len(X), size=20_000)].tofile(folder / "rows.float32")
    command = [program, folder / "model.bagwood", folder / "rows.float32"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def with_iso_dates(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its date as text, as JSON would have it."""
    if name == "house_sales":
        return frame.assign(
            date=pd.to_datetime(frame["date"].astype(str), format="%Y%m%d").astype(str)
        )
    hour, minute = divmod(frame["sched_dep_time"], 100)
    times = pd.to_datetime(frame[["month", "day"]].assign(year=2013, hour=hour, minute=minute))
    others = frame.drop(columns=["month", "day", "sched_dep_time"])
    return others.assign(departure=times.dt.strftime("%Y-%m-%dT%H:%M:%S"))


def time_raw_rows(name: str, depth: int | None, folder: Path | None) -> list[str]:
    """Dicts with text and ISO dates, beside dicts of numbers for a forest of ordinal codes."""
    frame, y = datasets.load_frame(name, folder)
    rows = np.random.default_rng(0).permutation(len(y))[: MOST_TRAINING_ROWS + 5000]
    raw = with_iso_dates(name, frame.iloc[rows])
    text = raw.select_dtypes(exclude="number")
    numbers = raw.assign(**{label: pd.factorize(text[label], sort=True)[0] for label in text})
    times = []
    for X in (numbers.astype(float), raw):
        kind = harness.estimator_class("bagwood", datasets.forest_name(name))
        features = datasets.usual_features(name, X.shape[1])
        forest = kind(max_depth=depth, max_features=features, random_state=0)
        forest.fit(X[:MOST_TRAINING_ROWS], y[rows[:MOST_TRAINING_ROWS]])
        score, records = bagwood.Scorer(forest).predict_row, X[-5000:].to_dict("records")
        seconds = harness.median_seconds(lambda s=score, rows=records: list(map(s, rows)), 0.2)
        times.append(seconds / len(records))
    times.append(harness.median_seconds(partial(forest.predict, raw[-1:]), 0.2))
    numeric, as_text, as_frame = np.array(times) * 1e6
    return [f"{numeric:.1f}", f"{as_text:.1f}", f"{as_text / numeric:.2f}", f"{as_frame:.0f}"]


def print_raw_rows(folder: Path | None) -> None:
    print_header("one row, µs", "numbers", "text and dates", "ratio", "the estimator, on a frame")
    for name in ("flights", "house_sales"):
        for label, depth in DEPTHS.items():
            print_row(f"{name}, {label}", *time_raw_rows(name, depth, folder))


def against_fastest(results: dict[str, Figures], figure: Any, unit: float) -> str:
    peer = min(PEERS, key=lambda name: results[name].get(figure, np.inf))
    ours = results["bagwood"][figure]
    shown = f"{ours / unit:,.{0 if ours / unit >= 100 else 1}f}"
    return f"{shown} (**{results[peer][figure] / ours:.1f}** {peer})"


def main() -> None:
    parser = harness.command_line(__doc__, SETS)
    parser.add_argument("--cpp", type=Path, help="the program built from bench/one_row.cpp")
    parser.add_argument("--raw-rows", action="store_true", help="time rows with text instead")
    arguments = parser.parse_args()
    if arguments.raw_rows:
        return print_raw_rows(arguments.data)
    threads = arguments.threads
    harness.print_setting(threads, "scikit-learn-intelex", "onnxruntime", "treelite", "tl2cgen")
    batch_rows, row_rows, file_rows = [], [], []
    for name in arguments.names:
        data = datasets.load(name, arguments.data)
        train, test = data.split(min(len(data.y) * 4 // 5, MOST_TRAINING_ROWS), seed=0)
        X = test.X[:100_000]
        for label, depth in DEPTHS.items():
            kind = harness.estimator_class("scikit-learn", datasets.forest_name(name))
            features = datasets.usual_features(name, X.shape[1])
            forest = kind(max_depth=depth, max_features=features, n_jobs=threads, random_state=0)
            forest.fit(train.X, train.y)
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                (folder / "model.pickle").write_bytes(pickle.dumps(forest))
                bagwood.from_sklearn(forest).save(folder / "model.bagwood")
                np.save(
                    folder / "expected.npy",
                    getattr(forest, "predict_proba", forest.predict)(X[:100]),
                )
                results: dict[str, Figures] = {}
                for library in ["bagwood", *PEERS]:
                    best = min(
                        (results[peer].get(10_000, np.inf) for peer in PEERS if peer in results),
                        default=np.inf,
                    )
                    results[library] = harness.in_own_process(
                        library, threads, measure, folder, train, X, {10_000: best}
                    )
                ours, theirs = (
                    harness.in_own_process(one, threads, time_opening, folder, X[0])
                    for one in ("bagwood", "scikit-learn")
                )
                sizes = [
                    (folder / f"model.{ending}").stat().st_size for ending in ("bagwood", "pickle")
                ]
                from_cpp = time_cpp(arguments.cpp, folder, X)
            case = f"{name}, {label}"
            units = zip(BATCHES, (1e-6, 1e-3, 1e-3), strict=True)
            batch_rows.append([case, *(against_fastest(results, *unit) for unit in units)])
            row_rows.append(
                [case, *(against_fastest(results, at, 1e-6) for at in ("median", "99th")), from_cpp]
            )
            file_rows.append(
                [
                    case,
                    f"{sizes[0] / 1024:,.0f}",
                    f"{sizes[1] / sizes[0]:.1f}",
                    harness.milliseconds(ours),
                    f"{theirs / ours:.1f}",
                ]
            )

    for header, rows in (
        (["batch", "100 rows, µs", "10,000 rows, ms", "1,000,000 rows, ms"], batch_rows),
        (["one row, µs", "median", "99th percentile", "from C++: median, 99th"], row_rows),
        (
            [
                "file",
                "KiB",
                "times smaller than the pickle",
                "open and score, ms",
                "times faster than unpickling",
            ],
            file_rows,
        ),
    ):
        print_header(*header)
        for row in rows:
            print_row(*row)
        print()


if __name__ == "__main__":
    main()
