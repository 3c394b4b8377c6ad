"""SHAP values, permutation importance and quantiles on fully grown forests, beside their peers."""

from pathlib import Path
from typing import Any

import numpy as np

import datasets
import harness
from datasets import Dataset
from harness import median_seconds, milliseconds, print_header, print_row, seconds

SETS = ["adult", "bike_sharing", "california_housing", "house_sales", "letter", "satimage"]
LEVELS = [0.05, 0.5, 0.95]
EXPLAINED_ROWS = 64  # The shap package takes about half a second for each.


def forest(library: str, threads: int, name: str, train: Dataset, kind: str = "") -> Any:
    features = datasets.usual_features(name, train.X.shape[1])
    return harness.estimator_class(library, kind or datasets.forest_name(name))(
        max_features=features, n_jobs=threads, random_state=0
    )


def shap_values(library: str, threads: int, name: str, train: Dataset, test: Dataset) -> float:
    """On the same forest, and on one thread, which is all that the shap package uses."""
    model = forest("bagwood", 1, name, train).fit(train.X, train.y)
    rows = test.X[:EXPLAINED_ROWS]
    if library == "bagwood":
        return median_seconds(lambda: model.shap_values(rows))
    import shap

    return seconds(shap.TreeExplainer(model.to_sklearn()).shap_values, rows, check_additivity=False)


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


def main() -> None:
    arguments = harness.command_line(__doc__, SETS).parse_args()
    harness.print_setting(arguments.threads, "shap", "pyfru", "quantile-forest")

    def run(work: Any, name: str, *libraries: str) -> list[Any]:
        data = datasets.load(name, arguments.data)
        parts = data.split(len(data.y) * 4 // 5, seed=0)
        return [
            harness.in_own_process(library, arguments.threads, work, name, *parts)
            for library in libraries
        ]

    def both(ours: float, theirs: float) -> list[str]:
        return [milliseconds(ours), milliseconds(theirs), f"**{theirs / ours:.1f}**"]

    print_header(f"SHAP of {EXPLAINED_ROWS} rows, ms", "bagwood", "shap", "times as fast")
    for name in arguments.names:
        print_row(name, *both(*run(shap_values, name, "bagwood", "shap")))
    print()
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
        ours, theirs, fru = run(importance, name, "bagwood", "scikit-learn", "fru")
        print_row(name, *both(ours[1], theirs[1]), *both(sum(ours), sum(fru)))
    print()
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
        ours, theirs = run(quantiles, name, "bagwood", peer)
        print_row(
            name,
            *both(ours[0], theirs[0]),
            *both(ours[1], theirs[1]),
            *coverage(name, arguments.data),
        )


if __name__ == "__main__":
    main()
