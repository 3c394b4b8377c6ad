"""Forests on raw frames with text, beside Yggdrasil Decision Forests and scikit-learn."""

import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import datasets
import harness
from harness import milliseconds, print_header, print_row

SETS = ["adult", "bank_marketing", "california_housing", "flights", "house_sales", "soybean"]
PEERS = ["ordinal", "one-hot", "native", "ydf", "ydf defaults"]
MOST_ONE_HOT = 100  # Rarer categories share a column, or flights would take hours.

Predict = Callable[[pd.DataFrame], Any]


def fit(library: str, name: str, X: pd.DataFrame, y: Any, seed: int, threads: int) -> Predict:
    """Every library has 100 trees, and the same share of its own columns for a split."""
    regresses = name in datasets.REGRESSION
    settings = {
        "max_features": 1.0 if regresses else "sqrt",
        "random_state": seed,
        "n_jobs": threads,
    }
    text = X.select_dtypes(exclude="number").columns.tolist()
    if library == "bagwood":
        return (
            harness.estimator_class(library, datasets.forest_name(name))(**settings)
            .fit(X, y)
            .predict
        )
    if library.startswith("ydf"):
        return fit_ydf(library, regresses, X, y, seed, threads)
    kind = RandomForestRegressor if regresses else RandomForestClassifier
    if library == "native":
        return kind(categorical_features=text, **settings).fit(X, y).predict
    encoder = (
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        if library == "ordinal"
        else OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            max_categories=MOST_ONE_HOT,
            sparse_output=False,
            dtype=np.float32,
        )
    )
    columns = make_column_transformer((encoder, text), remainder="passthrough")
    return make_pipeline(columns, kind(**settings)).fit(X, y).predict


def fit_ydf(
    library: str, regresses: bool, X: pd.DataFrame, y: Any, seed: int, threads: int
) -> Predict:
    import ydf

    ydf.verbose(0)

    fully_grown = {
        "max_depth": -1,
        "min_examples": 1,
        "num_candidate_attributes": X.shape[1] if regresses else int(X.shape[1] ** 0.5),
    }
    model = ydf.RandomForestLearner(
        label="target",
        task=ydf.Task.REGRESSION if regresses else ydf.Task.CLASSIFICATION,
        num_trees=100,
        random_seed=seed,
        num_threads=threads,
        compute_oob_performances=False,
        **(fully_grown if library == "ydf" else {}),
    ).train(X.assign(target=y), verbose=0)
    return model.predict if regresses else lambda rows: model.predict_class(rows).astype(int)


def measure(
    library: str, threads: int, name: str, folder: Path | None
) -> tuple[float, list[float]] | None:
    """The seconds to fit, and a test score for each seed, which also picks the test rows."""
    warnings.simplefilter("ignore")
    X, y = datasets.load_frame(name, folder)
    times, scores = [], []
    for seed in range(1 if len(y) > 100_000 else 3 if len(y) > 2000 else 20):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) * 4 // 5])
        rows, start = X.iloc[train], time.perf_counter()
        try:
            predict = fit(library, name, rows, y[train], seed, threads)
        except ValueError:  # scikit-learn takes up to 255 categories, and up to two classes.
            if library != "native":
                raise
            return None
        times.append(time.perf_counter() - start)
        scores.append(
            (r2_score if name in datasets.REGRESSION else accuracy_score)(
                y[test], predict(X.iloc[test])
            )
        )
    return median(times), scores


def compare_with_codes(library: str, threads: int, name: str, folder: Path | None) -> list[str]:
    """Our model of the frame against our models of a matrix of its codes."""
    frame, y = datasets.load_frame(name, folder)
    matrix = datasets.load(name, folder, fill_gaps=False).X
    rows = np.random.default_rng(0).integers(len(y), size=1_000_000)
    times, sizes = [], []
    categorical = np.flatnonzero(~frame.dtypes.map(is_numeric_dtype))
    for X, many, named in (
        (frame, frame.iloc[rows], "from_dtype"),
        (matrix, matrix[rows], categorical),
        (matrix, matrix[rows], None),
    ):
        model = harness.estimator_class(library, datasets.forest_name(name))(
            n_jobs=threads, random_state=0, categorical_features=named
        ).fit(X, y)
        times.append(harness.median_seconds(partial(model.predict, many), budget=1))
        with tempfile.TemporaryDirectory() as temporary:
            model.save(path := Path(temporary, "model"))
            sizes.append(path.stat().st_size)
    ratios = times[0] / times[1], times[0] / times[2], sizes[0] / sizes[2]
    return [milliseconds(times[0]), *(f"{ratio:.2f}" for ratio in ratios)]


def main() -> None:
    arguments = harness.command_line(__doc__, SETS).parse_args()
    harness.print_setting(arguments.threads, "ydf")
    libraries = ["bagwood", *PEERS]

    def run(library: str, work: Callable[..., Any], name: str) -> Any:
        return harness.in_own_process(library, arguments.threads, work, name, arguments.data)

    table = {
        name: [run(library, measure, name) for library in libraries] for name in arguments.names
    }
    print_header("test score", *libraries)
    for name, results in table.items():
        print_row(
            name, *(harness.mean_and_spread(result[1]) if result else "-" for result in results)
        )
    print()
    print_header("fit, ms", *libraries, "times the fastest peer")
    for name, results in table.items():
        times = [result and result[0] for result in results]
        print_row(
            name, *map(milliseconds, times), f"{min(filter(None, times[1:-1])) / times[0]:.1f}"
        )
    print()
    print_header(
        "a million rows",
        "frame, ms",
        "times categorical codes",
        "times ordinal codes",
        "file, times ordinal codes",
    )
    for name in arguments.names:
        print_row(name, *run("bagwood", compare_with_codes, name))


if __name__ == "__main__":
    main()
