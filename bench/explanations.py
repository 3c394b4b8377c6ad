"""Explanations and quantiles on fully grown forests, beside their peers."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import harness
from datasets import Dataset
from harness import median_seconds, milliseconds, print_header, print_row, seconds

SETS = ["adult", "bike_sharing", "california_housing", "house_sales", "letter", "satimage"]
LEVELS = [0.05, 0.5, 0.95]
BACKGROUND_ROWS = 100

# The rows that are explained, and those on which the shap package is timed.
SHAP_CALLS = {
    "64 rows": (64, 2),
    "one row": (1, 1),
    "interactions of 64 rows": (64, 1),
    "64 rows, with a background": (64, 4),
    "1,000 rows, with a background": (1000, 4),
}
DEPENDENCE_CALLS: dict[str, tuple[int, dict[str, Any]]] = {
    "one column": (1, {}),
    "its individual curves": (1, {"kind": "individual"}),
    "two columns, 20 by 20": (2, {"grid_resolution": 20}),
}


def forest(library: str, threads: int, name: str, train: Dataset, kind: str = "") -> Any:
    features = datasets.usual_features(name, train.X.shape[1])
    return harness.estimator_class(library, kind or datasets.forest_name(name))(
        max_features=features, n_jobs=threads, random_state=0
    )


def shap_values(
    library: str, threads: int, name: str, train: Dataset, test: Dataset, call: str, trees: int
) -> float:
    """On the same forest, and on one thread, which is all that the shap package uses.

    The shap package takes the same time for every row, so it is timed on a few and scaled up.
    """
    model = forest("bagwood", 1, name, train).set_params(n_estimators=trees).fit(train.X, train.y)
    count, timed = SHAP_CALLS[call]
    background = train.X[:BACKGROUND_ROWS] if "background" in call else None
    method = "shap_interaction_values" if "interactions" in call else "shap_values"
    if library == "bagwood":
        arguments = [test.X[:count]] + ([] if background is None else [background])
        return median_seconds(lambda: getattr(model, method)(*arguments), budget=0.1)
    import shap

    explainer = shap.TreeExplainer(model.to_sklearn(), background)
    options = {} if "interactions" in call else {"check_additivity": False}
    explain = partial(getattr(explainer, method), test.X[:timed], **options)
    return median_seconds(explain, budget=0.02) * count / timed


def dependence(
    library: str, threads: int, name: str, train: Dataset, test: Dataset, call: str, trees: int
) -> float:
    """Of the most important columns, over 2,000 rows, on the same forest and threads."""
    model = forest("bagwood", threads, name, train).set_params(n_estimators=trees)
    best = np.argsort(-model.fit(train.X, train.y).feature_importances_).tolist()
    columns, options = DEPENDENCE_CALLS[call]
    if library == "bagwood":
        from bagwood import partial_dependence as find
    else:
        from sklearn.inspection import partial_dependence as find

        model, options = (
            model.to_sklearn().set_params(n_jobs=threads),
            options | {"method": "brute"},
        )
    return median_seconds(
        lambda: find(model, train.X[:2000], best[:columns], **options), budget=0.1
    )


def own_calls(name: str, threads: int, folder: Path | None) -> list[float]:
    """The seconds for single and paired importances and for the report, on the raw frame."""
    import bagwood

    X, y = datasets.load_frame(name, folder)
    model = getattr(bagwood, datasets.forest_name(name))(n_jobs=threads, random_state=0).fit(X, y)
    pairs = {start: list(X.columns[start : start + 2]) for start in range(0, X.shape[1], 2)}
    find = partial(bagwood.oob_permutation_importance, model, X, y)
    return [
        median_seconds(find),
        median_seconds(partial(find, features=pairs)),
        seconds(bagwood.report, model, X, y),
    ]


def neighbours(library: str, threads: int) -> tuple[float, float]:
    """The seconds and the mebibytes for 100,000 rows among 100,000 others."""
    import bagwood

    data = datasets.load("synthetic_classification", None)
    model = bagwood.RandomForestClassifier(n_jobs=threads, random_state=0)
    model.fit(data.X[:25_000], data.y[:25_000])
    memory = harness.PeakMemory()
    taken = seconds(bagwood.similar_rows, model, data.X[:100_000], data.X[25_000:])
    return taken, memory.mebibytes()


def importance(
    library: str, threads: int, name: str, train: Dataset, test: Dataset
) -> tuple[float, float]:
    """The seconds to fit, and to find the importances. fru does both in one call."""
    if library == "fru":
        import pandas as pd
        import pyfru

        kind = getattr(pyfru, datasets.forest_name(name))
        model = kind(
            100,
            datasets.usual_features(name, train.X.shape[1]),
            calculate_importance=True,
            threads=threads,
        )
        y = (
            pd.Series(train.y)
            if name in datasets.REGRESSION
            else pd.Series(train.y.astype(str), dtype="category")
        )
        X = pd.DataFrame(train.X, dtype=float).rename(columns=str)
        return median_seconds(lambda: model.fit(X, y)), 0
    model = forest(library, threads, name, train)
    fit = median_seconds(lambda: model.fit(train.X, train.y))
    if library == "bagwood":
        from bagwood import oob_permutation_importance as find
    else:
        from sklearn.inspection import permutation_importance as find
    return fit, median_seconds(lambda: find(model, train.X, train.y, n_repeats=1))


def quantiles(
    library: str, threads: int, name: str, train: Dataset, test: Dataset
) -> tuple[float, float]:
    """Each with its default settings, in which a split sees every feature."""
    if library == "bagwood":
        from bagwood import QuantileForestRegressor

        model = QuantileForestRegressor(n_jobs=threads, random_state=0)
        predict = model.predict_quantiles
    else:
        from quantile_forest import RandomForestQuantileRegressor

        model = RandomForestQuantileRegressor(n_jobs=threads, random_state=0)
        predict = model.predict
    return median_seconds(lambda: model.fit(train.X, train.y)), median_seconds(
        lambda: predict(test.X, LEVELS)
    )


def coverage(name: str, folder: Path | None) -> list[str]:
    """Of held-out rows, by plain quantiles and by intervals, over five splits of the frame."""
    from bagwood import QuantileForestRegressor

    X, y = datasets.load_frame(name, folder)
    shares = []
    for seed in range(5):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) * 4 // 5])
        model, rows = (
            QuantileForestRegressor(random_state=seed).fit(X.iloc[train], y[train]),
            X.iloc[test],
        )
        both = model.predict_quantiles(rows, [0.05, 0.95]), model.predict_interval(rows, 0.9)
        shares.append(
            [100 * np.mean((ends[:, 0] <= y[test]) & (y[test] <= ends[:, 1])) for ends in both]
        )
    return [f"{min(own):.1f} to {max(own):.1f}" for own in zip(*shares, strict=True)]


def run(arguments: Namespace, work: Any, name: str, *libraries: str, more: Any = ()) -> list[Any]:
    data = datasets.load(name, arguments.data)
    parts = data.split(len(data.y) * 4 // 5, seed=0)
    return [
        harness.in_own_process(library, arguments.threads, work, name, *parts, *more)
        for library in libraries
    ]


def both(ours: float, theirs: float) -> list[str]:
    return [milliseconds(ours), milliseconds(theirs), f"**{theirs / ours:.1f}**"]


def each_call(library: str, threads: int, *arguments: Any) -> list[float]:
    *data, work, calls, trees = arguments
    return [work(library, threads, *data, call, trees) for call in calls]


def print_calls(arguments: Namespace, work: Any, calls: Any, peer: str) -> None:
    print_header(f"our ms, and times as fast as {peer}", *calls)
    for name in arguments.names:
        more = work, list(calls), arguments.trees
        times = zip(*run(arguments, each_call, name, "bagwood", peer, more=more), strict=True)
        print_row(
            name, *(f"{milliseconds(ours)}, **{theirs / ours:.1f}**" for ours, theirs in times)
        )


def print_own_calls(arguments: Namespace) -> None:
    print_header("ms", "importance of columns", "of pairs of columns", "report")
    for name in arguments.names:
        print_row(name, *map(milliseconds, own_calls(name, arguments.threads, arguments.data)))


def print_neighbours(arguments: Namespace) -> None:
    taken, mebibytes = harness.in_own_process("bagwood", arguments.threads, neighbours)
    print(f"similar_rows, 100,000 by 100,000: {taken:.1f} s and {mebibytes:.0f} MiB")


def print_importances(arguments: Namespace) -> None:
    print_header(
        "importance, ms",
        "bagwood",
        "scikit-learn",
        "times as fast",
        "with our fit",
        "fru",
        "times as fast",
    )
    for name in arguments.names:
        peers = ["scikit-learn", "fru"] if find_spec("pyfru") else ["scikit-learn"]
        ours, theirs, *fru = run(arguments, importance, name, "bagwood", *peers)
        with_fit = both(sum(ours), sum(fru[0])) if fru else [milliseconds(sum(ours)), "-", "-"]
        print_row(name, *both(ours[1], theirs[1]), *with_fit)


def print_quantiles(arguments: Namespace) -> None:
    peer = "quantile-forest"
    print_header(
        "quantiles, ms",
        "fit",
        peer,
        "times as fast",
        "predict",
        peer,
        "times as fast",
        "5% to 95% cover, %",
        "intervals cover, %",
    )
    for name in filter(datasets.REGRESSION.__contains__, arguments.names):
        ours, theirs = run(arguments, quantiles, name, "bagwood", peer)
        print_row(
            name,
            *both(ours[0], theirs[0]),
            *both(ours[1], theirs[1]),
            *coverage(name, arguments.data),
        )


TABLES: dict[str, Callable[[Namespace], None]] = {
    "shap": partial(print_calls, work=shap_values, calls=SHAP_CALLS, peer="shap"),
    "dependence": partial(
        print_calls, work=dependence, calls=DEPENDENCE_CALLS, peer="scikit-learn"
    ),
    "importance": print_importances,
    "report": print_own_calls,
    "similar": print_neighbours,
    "quantiles": print_quantiles,
}


def main() -> None:
    parser = harness.command_line(__doc__, SETS)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--trees", type=int, default=20, help="for SHAP and partial dependence")
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads, "shap", "pyfru", "quantile-forest")
    for table in arguments.tables:
        TABLES[table](arguments)
        print()


if __name__ == "__main__":
    main()
