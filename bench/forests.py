"""Fits and scores random forests beside scikit-learn, Intel oneDAL, Snap ML and fastforest."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from statistics import geometric_mean, median
from typing import Any

from sklearn.metrics import accuracy_score, r2_score

import datasets
import harness
from datasets import Dataset
from harness import milliseconds, print_header, print_row

LARGE = [
    "adult",
    "bank_marketing",
    "bike_sharing",
    "california_housing",
    "covertype",
    "electricity",
    "flights",
    "house_sales",
    "letter",
    "mammography",
    "mnist_10k",
    "satimage",
    "shuttle",
    "sms_spam_bow",
    "synthetic_classification",
    "synthetic_regression",
]
SMALL = ["german_credit", "vehicle"]
PEERS = [*harness.PEERS, "Snap ML", "fastforest"]
OUTLIER = "sms_spam_bow"  # It would lift the mean by itself.
LONGEST_REPEATED = 1.5  # Seconds. A peer that takes longer is fitted once.
LIBRARIES = ["bagwood", "bagwood, baseline", *PEERS]


@dataclass
class Result:
    fit: float
    predict: float
    memory: float
    scores: list[float]


def make_forest(library: str, threads: int, name: str, columns: int, trees: int, seed: int) -> Any:
    """Fully grown trees on bootstrap samples, or None if the library is not installed."""
    features = datasets.usual_features(name, columns)
    if library == "fastforest":
        if find_spec("fastforest") is None:
            return None
        kind = "FastForest" if name in datasets.REGRESSION else "FastForestClassifier"
        whole_bootstrap = {"bootstrap_fraction": 1.0, "bootstrap_max": 10**7, "replacement": True}
        return getattr(import_module("fastforest"), kind)(
            trees, min_node_size=2, max_features=features / columns, seed=seed, **whole_bootstrap
        )
    estimator = harness.estimator_class(library, datasets.forest_name(name))
    settings = {"max_features": features, "n_jobs": threads, "random_state": seed}
    return estimator and estimator(trees, **settings)


def measure(
    library: str, threads: int, name: str, train: Dataset, test: Dataset, repeats: int
) -> Result | None:
    columns = train.X.shape[1]
    if (first := make_forest(library, threads, name, columns, 4, 0)) is None:
        return None
    first.fit(train.X[:300], train.y[:300])  # Loads the library.
    first.predict(train.X[:9])
    score = r2_score if name in datasets.REGRESSION else accuracy_score

    memory = harness.PeakMemory()
    fits, peaks, predicts, scores = [], [], [], []
    for seed in range(repeats):
        model = make_forest(library, threads, name, columns, 100, seed)
        fits.append(harness.seconds(model.fit, train.X, train.y))
        peaks.append(memory.mebibytes())
        predicts += [harness.seconds(model.predict, test.X) for _ in range(3)]
        scores.append(score(test.y, model.predict(test.X)))
        if library in PEERS and fits[-1] > LONGEST_REPEATED:
            break
    if not harness.ran_as_itself(library, model):
        return None
    return Result(median(fits), median(predicts), peaks[0], scores)


def speedup(results: dict[str, Result | None], figure: str, ours: str = "bagwood") -> float:
    fastest = min(getattr(results[peer], figure) for peer in PEERS if results[peer])
    return float(fastest / getattr(results[ours], figure))


def print_times(figure: str, table: dict[str, dict[str, Result | None]]) -> None:
    print_header(f"{figure}, ms", "bagwood", *PEERS, "times the fastest peer", "with the baseline")
    ratios = {
        name: [speedup(row, figure, ours) for ours in LIBRARIES[:2]] for name, row in table.items()
    }
    for name, row in table.items():
        times = (
            milliseconds(getattr(row[library], figure, None)) for library in ["bagwood", *PEERS]
        )
        print_row(name, *times, *(f"{ratio:.1f}" for ratio in ratios[name]))
    usual = [row for name, row in ratios.items() if name != OUTLIER] or [ratios[OUTLIER]]
    means = (f"**{geometric_mean(column):.1f}**" for column in zip(*usual, strict=True))
    print_row(f"geometric mean, without {OUTLIER}", *[""] * (1 + len(PEERS)), *means)
    print()


def print_scores_and_memory(table: dict[str, dict[str, Result | None]]) -> None:
    shown = ["bagwood", *PEERS]
    measured = shown[:3]
    print_header("test score", *shown, *(f"{library}, MiB" for library in measured))
    for name, row in table.items():
        scores = (
            row[library] and harness.mean_and_spread(row[library].scores) for library in shown
        )
        peaks = (row[library] and f"{row[library].memory:,.0f}" for library in measured)
        print_row(name, *(cell or "-" for cell in (*scores, *peaks)))


def main() -> None:
    parser = harness.command_line(__doc__, LARGE + SMALL)
    parser.add_argument("--repeats", type=int, help="default: 1 from 100,000 rows up, and else 3")
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads, "scikit-learn-intelex", "snapml", "fastforest")
    table = {}
    for name in arguments.names:
        if not datasets.is_available(name, arguments.data):
            print(f"{name} needs --data.\n")
            continue
        data = datasets.load(name, arguments.data)
        train, test = data.split(len(data.y) * 4 // 5, seed=0)
        repeats = arguments.repeats or (1 if len(train.y) >= 100_000 else 3)
        table[name] = dict.fromkeys(LIBRARIES)
        for library in LIBRARIES:
            work = measure, name, train, test, repeats
            try:
                table[name][library] = harness.in_own_process(library, arguments.threads, *work)
            except ValueError as error:
                print(f"{library} refuses {name}: {error}\n")
    print_times("fit", table)
    print_times("predict", table)
    print_scores_and_memory(table)


if __name__ == "__main__":
    main()
