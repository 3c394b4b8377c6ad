"""Test losses of the forests that tune themselves, beside the defaults of four other libraries."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import accuracy_sets
import harness
from accuracy_sets import SEEN, SETS, UNSEEN, Split
from bagwood._fitting.state import state_of
from harness import milliseconds, print_header, print_row

AUTO = "AutoForest"
PEERS = ["scikit-learn", "LightGBM", "CatBoost", "fastforest"]
LIBRARIES = [AUTO, "RandomForest", *PEERS]
LEAST_PROBABILITY = 1e-4  # In the log loss, since a plain forest gives some classes exactly 0.


@dataclass
class Losses:
    """Of one model on one split. The last three are None where they do not apply."""

    loss: float  # The Brier score or the mean squared error.
    log_loss: float | None = None
    error_rate: float | None = None
    optimism: float | None = None  # oob_score_ less the held-out accuracy or R².


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude=["number", "bool", "datetime"]))


def frames_for(library: str, split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The least preparation that the library needs. Dates become numbers where it takes none."""
    if library in (AUTO, "RandomForest", "fastforest"):
        return split.train, split.test
    both = pd.concat([split.train, split.test], ignore_index=True)
    both.columns = pd.Index([f"x{index}" for index in range(both.shape[1])])
    for column in both.select_dtypes("datetime"):
        both[column] = both[column].astype("datetime64[s]").astype("int64")
    for column in text_columns(both):
        values = both[column].astype("category")
        if library == "LightGBM":
            both[column] = values
        elif library == "CatBoost":
            both[column] = values.cat.codes.astype(str)
        else:
            both[column] = values.cat.codes.where(values.notna())
    return both.iloc[: len(split.train)], both.iloc[len(split.train) :]


def default_model(library: str, train: pd.DataFrame, classifies: bool, threads: int) -> Any:
    task = "Classifier" if classifies else "Regressor"
    if library == "CatBoost":
        return getattr(import_module("catboost"), f"CatBoost{task}")(
            cat_features=text_columns(train),
            thread_count=threads,
            verbose=False,
            allow_writing_files=False,
        )
    if library == "LightGBM":
        return getattr(import_module("lightgbm"), f"LGBM{task}")(n_jobs=threads, verbose=-1)
    if library == "fastforest":
        name = "FastForestClassifier" if classifies else "FastForest"
        return getattr(import_module("fastforest"), name)(seed=0)
    name = f"{AUTO if library == AUTO else 'RandomForest'}{task}"
    return harness.estimator_class(library, name)(n_jobs=threads, random_state=0)


def class_losses(probabilities: NDArray[np.float64], y: NDArray[np.int64]) -> Losses:
    truth = np.eye(probabilities.shape[1])[y]
    of_truth = probabilities[np.arange(len(y)), y]
    return Losses(
        float(((probabilities - truth) ** 2).sum(axis=1).mean()),
        float(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean()),
        float((probabilities.argmax(axis=1) != y).mean()),
    )


def measure(library: str, split: Split, threads: int) -> Losses:
    train, test = frames_for(library, split)
    model = default_model(library, train, split.classes > 0, threads)
    model.fit(train, split.train_y)
    if split.classes:
        probabilities = np.zeros((len(test), split.classes))
        probabilities[:, np.unique(split.train_y)] = model.predict_proba(test)
        losses = class_losses(probabilities, split.test_y)
    else:
        losses = Losses(float(((model.predict(test) - split.test_y) ** 2).mean()))
    if library == AUTO:
        losses.optimism = model.oob_score_ - model.score(test, split.test_y)
    return losses


def measure_set(
    library: str, name: str, splits: list[Split], threads: int, cache: Path | None
) -> list[Losses]:
    """The peers are seeded, so their losses are kept in `cache`, under their versions."""
    if library not in PEERS or cache is None:
        return [measure(library, split, threads) for split in splits]
    file = cache / f"{name}-{library}-{version(library)}.json"
    if not file.exists():
        losses = [asdict(measure(library, split, threads)) for split in splits]
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(losses))
    return [Losses(**losses) for losses in json.loads(file.read_text())]


Results = dict[str, dict[str, list[Losses]]]  # By set, and then by library.


def ratios(results: Results, figure: str, library: str, to: str) -> dict[str, float]:
    """For each set that has the figure, its mean over the splits, as a share of another's."""
    return {
        name: mean(getattr(losses, figure) for losses in row[library])
        / mean(getattr(losses, figure) for losses in row[to])
        for name, row in results.items()
        if getattr(row[library][0], figure) is not None
    }


def print_sets(results: Results, rows: dict[str, int]) -> None:
    shown = [library for library in LIBRARIES if library != "scikit-learn"]
    columns = [ratios(results, "loss", library, "scikit-learn") for library in shown]
    print_header("test loss, relative to scikit-learn's forest", "training rows", *shown)
    for name in results:
        label = f"{name} (unseen)" if name in UNSEEN else name
        print_row(label, f"{rows[name]:,}", *(f"{column[name]:.3f}" for column in columns))
    print()


def print_summary(title: str, results: Results) -> None:
    others = LIBRARIES[1:]
    print_header(f"{title}: {AUTO} relative to", *others)
    for figure in ("loss", "log_loss", "error_rate"):
        columns = [list(ratios(results, figure, AUTO, other).values()) for other in others]
        if columns[0]:
            cells = (
                f"{geometric_mean(column):.3f} ({sum(r < 1 for r in column)} of {len(column)})"
                for column in columns
            )
            print_row(f"{figure.replace('_', ' ')} (sets won)", *cells)
    worst = (max(ratios(results, "loss", AUTO, other).values()) for other in others)
    print_row("loss on the worst set", *(f"{ratio:.3f}" for ratio in worst))
    optimism = mean(mean(losses.optimism or 0 for losses in row[AUTO]) for row in results.values())
    print(f"\noob_score_ less the held-out score, on average: {optimism:+.4f}\n")


def timed_fit(library: str, split: Split, threads: int) -> tuple[Any, float]:
    train, _ = frames_for(library, split)
    model = default_model(library, train, split.classes > 0, threads)
    return model, harness.median_seconds(lambda: model.fit(train, split.train_y), 0.1, least=2)


def count_nodes(model: Any) -> int:
    forest = state_of(model).forest
    return sum(len(forest.member(i).node_arrays()["feature"]) for i in range(len(forest)))


def scoring_ratio(tuned: Any, split: Split, threads: int) -> float:
    """The time to score the held-out rows, relative to a random forest with as many nodes."""
    plain = default_model("RandomForest", split.train, split.classes > 0, threads)
    nodes = count_nodes(tuned)
    plain.set_params(n_estimators=len(tuned), max_leaf_nodes=(nodes // len(tuned) + 1) // 2)
    plain.set_params(max_features="sqrt").fit(split.train, split.train_y)
    if (found := count_nodes(plain)) < 0.95 * nodes:  # Its trees ended in pure leaves.
        plain.set_params(n_estimators=len(tuned) * nodes // found).fit(split.train, split.train_y)
    ours, theirs = (
        harness.median_seconds(partial(model.predict, split.test), 0.05) for model in (tuned, plain)
    )
    return ours / theirs


def print_times(names: list[str], folder: Path | None, threads: int) -> None:
    print_header("set", f"{AUTO} fit, ms", "scikit-learn fit, ms", "fit ratio", "scoring ratio")
    rows = []
    for name in names:
        split = accuracy_sets.splits(name, folder)[0]
        tuned, ours = timed_fit(AUTO, split, threads)
        theirs = timed_fit("scikit-learn", split, threads)[1]
        rows.append((ours / theirs, scoring_ratio(tuned, split, threads)))
        print_row(name, milliseconds(ours), milliseconds(theirs), *(f"{r:.2f}" for r in rows[-1]))
    means = (f"**{geometric_mean(column):.2f}**" for column in zip(*rows, strict=True))
    print_row("geometric mean", "", "", *means)


def main() -> None:
    parser = harness.command_line(__doc__, SETS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' losses")
    parser.add_argument("--time", action="store_true", help="time fitting and scoring instead")
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads, *PEERS[1:])
    names = [name for name in arguments.names if accuracy_sets.is_available(name, arguments.data)]
    if arguments.time:
        print_times(names, arguments.data, arguments.threads)
        return
    results, rows = {}, {}
    for name in names:
        splits = accuracy_sets.splits(name, arguments.data)
        rows[name] = len(splits[0].train)
        results[name] = {
            library: measure_set(library, name, splits, arguments.threads, arguments.cache)
            for library in LIBRARIES
        }
    print_sets(results, rows)
    for title, group in (("all sets", SETS), ("seen", SEEN), ("unseen", UNSEEN)):
        if chosen := {name: row for name, row in results.items() if name in group}:
            print_summary(title, chosen)


if __name__ == "__main__":
    main()
