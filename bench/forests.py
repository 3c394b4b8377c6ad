"""Fits and scores random forests beside scikit-learn and Intel oneDAL."""

from dataclasses import dataclass
from statistics import geometric_mean, median

import datasets
import harness
from datasets import Dataset
from harness import PEERS, milliseconds, print_header, print_row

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
LIBRARIES = ["bagwood", "bagwood, baseline", *PEERS]


@dataclass
class Result:
    fit: float
    predict: float
    memory: float
    scores: list[float]


def measure(
    library: str, threads: int, name: str, train: Dataset, test: Dataset, repeats: int
) -> Result | None:
    kind = harness.estimator_class(library, datasets.forest_name(name))
    if kind is None:
        return None
    settings = {"max_features": datasets.usual_features(name, train.X.shape[1]), "n_jobs": threads}
    kind(4, **settings).fit(train.X[:300], train.y[:300]).predict(test.X[:9])  # Loads the library.

    memory = harness.PeakMemory()
    fits, peaks, predicts, scores = [], [], [], []
    for seed in range(repeats):
        model = kind(100, random_state=seed, **settings)
        fits.append(harness.seconds(model.fit, train.X, train.y))
        peaks.append(memory.mebibytes())
        predicts += [harness.seconds(model.predict, test.X) for _ in range(3)]
        scores.append(model.score(test.X, test.y))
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
    means = (f"**{geometric_mean(column):.1f}**" for column in zip(*ratios.values(), strict=True))
    print_row("geometric mean", "", "", "", *means)
    print()


def print_scores_and_memory(table: dict[str, dict[str, Result | None]]) -> None:
    shown = ["bagwood", *PEERS]
    print_header("test score", *shown, *(f"{library}, MiB" for library in shown))
    for name, row in table.items():
        scores, peaks = [], []
        for result in (row[library] for library in shown):
            scores.append(harness.mean_and_spread(result.scores) if result else "-")
            peaks.append(f"{result.memory:,.0f}" if result else "-")
        print_row(name, *scores, *peaks)


def main() -> None:
    parser = harness.command_line(__doc__, LARGE + SMALL)
    parser.add_argument("--repeats", type=int, help="default: 1 from 100,000 rows up, and else 3")
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads)
    table = {}
    for name in arguments.names:
        if not datasets.is_available(name, arguments.data):
            print(f"{name} needs --data.\n")
            continue
        data = datasets.load(name, arguments.data)
        train, test = data.split(len(data.y) * 4 // 5, seed=0)
        repeats = arguments.repeats or (1 if len(train.y) >= 100_000 else 3)
        table[name] = {
            library: harness.in_own_process(
                library, arguments.threads, measure, name, train, test, repeats
            )
            for library in LIBRARIES
        }
    print_times("fit", table)
    print_times("predict", table)
    print_scores_and_memory(table)


if __name__ == "__main__":
    main()
