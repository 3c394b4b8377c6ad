"""How time and memory grow with the data, how threads share a fit, and how soon Ctrl-C is seen."""

import os
import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse

import datasets
import harness
from bagwood import RandomForestClassifier, RandomForestRegressor
from harness import print_header, print_row

# Each shape is run at a tenth of its size too: (rows, columns, classes or 0, trees).
SHAPES = {
    "tall": ("rows", (10_000_000, 50, 2, 4)),
    "tall, regression": ("rows", (10_000_000, 50, 0, 2)),
    "three million, regression": ("rows", (3_000_000, 20, 0, 10)),
    "many trees": ("trees", (20_000, 50, 2, 2000)),
    "wide": ("columns", (2000, 100_000, 2, 100)),
    "sparse": ("columns", (100_000, 1_000_000, 2, 4)),
    "many classes": ("classes", (200_000, 50, 1000, 10)),
}
THREADED = ["adult", "california_housing", "covertype"]
ENTRIES_IN_A_SPARSE_ROW = 50


def synthetic(rows: int, columns: int, classes: int, sparse: bool, folder: Path) -> tuple[Any, Any]:
    """Normal cells in a read-only memory map, or words. The first ten columns give the target."""
    random = np.random.default_rng(0)
    if sparse:
        words = (columns ** random.random((rows, ENTRIES_IN_A_SPARSE_ROW))).astype(
            np.int32
        ) - 1  # Zipf's law.
        places = np.repeat(np.arange(rows), ENTRIES_IN_A_SPARSE_ROW), words.ravel()
        X = scipy.sparse.csc_array((np.ones(words.size, np.float32), places), (rows, columns))
    else:
        X = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, (rows, columns))
        random.standard_normal(dtype=np.float32, out=X)
        X.flush()
        X = np.load(folder / "X.npy", mmap_mode="r")
        X.max()  # Its pages count as resident before the fit, and not as the fit's own.
    y = X[:, :10] @ np.linspace(1, 0.1, 10) + 0.5 * random.normal(size=rows)
    return X, np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y) if classes else y


def longest_deafness(call: Callable[[], Any]) -> tuple[float, float]:
    """The seconds that the call takes, and the longest in which no signal was handled."""
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(time.perf_counter())
    return heard[-1] - heard[0], float(np.diff(heard).max())


def measure_shape(
    library: str, threads: int, sparse: bool, rows: int, columns: int, classes: int, trees: int
) -> list[float]:
    with tempfile.TemporaryDirectory() as temporary:
        X, y = synthetic(rows, columns, classes, sparse, Path(temporary))
        kind = RandomForestClassifier if classes else RandomForestRegressor
        model = kind(trees, max_features="sqrt", n_jobs=threads, random_state=0)
        memory = harness.PeakMemory()
        seconds, deaf = longest_deafness(lambda: model.fit(X, y))
        peak = memory.mebibytes()
        model.save(path := Path(temporary, "model"))
        given = sum(array.nbytes for array in ((X.data, X.indices, X.indptr) if sparse else (X,)))
        saved = path.stat().st_size / 2**20
        return [seconds, given / 2**20, saved, peak - saved, deaf]


def print_entropy_with_many_classes(threads: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        X, y = synthetic(50_000, 20, 5000, False, Path(temporary))
        gini, entropy = (
            harness.seconds(RandomForestClassifier(10, criterion=name, n_jobs=threads).fit, X, y)
            for name in ("gini", "entropy")
        )
    print(f"With 5,000 classes, Gini takes {gini:.2f} s and entropy {entropy:.2f} s.\n")


def idle_seconds() -> float:
    """Of all the machine's cores, since it started."""
    return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK")


def time_fit(
    library: str, threads: int, name: str, folder: Path | None, kind: str
) -> tuple[float, float]:
    """The seconds to fit, and the cores' idle time for each second of work."""
    data = datasets.load(name, folder)
    model = harness.estimator_class(
        library, datasets.forest_name(name).replace("RandomForest", kind)
    )(random_state=0)
    if kind == "RandomForest":
        model.set_params(oob_score=True, n_jobs=threads)
    runs = 3 if len(data.y) > 100_000 else 15
    idle, work = idle_seconds(), time.process_time()
    seconds = median(harness.seconds(model.fit, data.X, data.y) for _ in range(runs))
    return seconds, (idle_seconds() - idle) / (time.process_time() - work)


def main() -> None:
    arguments = harness.command_line(__doc__, [*SHAPES, "entropy", *THREADED]).parse_args()
    threads = arguments.threads
    harness.print_setting(threads, "numpy")
    print_header(
        "shape",
        "rows, columns, classes, trees",
        "fit, s",
        "times a tenth of the",
        "input, MiB",
        "model, MiB",
        "other memory, MiB",
        "Ctrl-C waits, s",
    )
    for name in filter(SHAPES.__contains__, arguments.names):
        axis, sizes = SHAPES[name]
        axes = ("rows", "columns", "classes", "trees")
        tenth = [size // 10 if own == axis else size for own, size in zip(axes, sizes, strict=True)]
        small, (seconds, *mebibytes, deaf) = (
            harness.in_own_process("bagwood", threads, measure_shape, name == "sparse", *own)
            for own in (tenth, sizes)
        )
        shown = "; ".join(f"{size:,}" for size in sizes)
        print_row(
            name,
            shown,
            f"{seconds:.1f}",
            f"{axis}: {seconds / small[0]:.1f}",
            *(f"{size:,.0f}" for size in mebibytes),
            f"{deaf:.2f}",
        )
    print()
    if "entropy" in arguments.names:
        print_entropy_with_many_classes(threads)
    print_header(
        f"{threads} threads",
        "forest, times one thread",
        "one tree, times one thread",
        "serial share, %",
    )
    for name in filter(THREADED.__contains__, arguments.names):

        def run(count: int, kind: str, name: str = name) -> tuple[float, float]:
            return harness.in_own_process("bagwood", count, time_fit, name, arguments.data, kind)

        gains = (
            run(1, kind)[0] / run(threads, kind)[0] for kind in ("RandomForest", "DecisionTree")
        )
        # With far more threads than cores, a core is idle only while the fit is serial.
        serial = run(50, "RandomForest")[1] / (threads - 1)
        print_row(name, *(f"{gain:.2f}" for gain in gains), f"{100 * serial:.1f}")


if __name__ == "__main__":
    main()
