"""Every public call, on tiny, usual and large inputs in many forms, beside the fastest peer."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import resample

import datasets
import harness
from harness import PEERS, milliseconds, print_header, print_row

# (rows, columns, classes or 0) for synthetic data, or the name of a set, and the number of trees.
INPUTS: dict[str, tuple[Any, int]] = {
    "tiny": ((100, 8, 2), 100),
    "tiny values": ((100, 8, 0), 100),
    "segment": ("segment", 100),
    "bike_sharing": ("bike_sharing", 30),
    "wide": ((1500, 600, 4), 30),
    "large": ((300_000, 12, 3), 4),
}
OPTIONS: list[dict[str, Any]] = [
    {},
    {"max_features": 1.0},
    {"min_samples_leaf": 5},
    {"max_depth": 8},
    {"n_jobs": 1},
    {"oob_score": True},
]

Calls = Iterator[tuple[str, Callable[[], Any], Any]]


def load(source: Any, folder: Path | None) -> tuple[Any, Any, bool]:
    if isinstance(source, str):
        data = datasets.load(source, folder)
        return data.X, data.y, source in datasets.REGRESSION
    rows, columns, classes = source
    random = np.random.default_rng(0)
    X = random.lognormal(size=(rows, columns)).astype(np.float32)
    X[:, ::3] = np.floor(4 * X[:, ::3])
    y = np.log1p(X[:, 0]) * np.sin(X[:, 1]) + np.log(X[:, 2]) + 0.3 * random.normal(size=rows)
    return (
        X,
        np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y) if classes else y,
        not classes,
    )


def forms(X: Any) -> dict[str, Any]:
    is_gap = np.random.default_rng(0).random(X.shape) < 0.1
    return {
        "float64": X.astype(float) * (1 + 1e-9),
        "Fortran order": np.asfortranarray(X),
        "frame": pd.DataFrame(X).rename(columns=str).astype({"0": int, "1": float}),
        "NaN": np.where(is_gap, np.nan, X),
        "sparse": scipy.sparse.csr_matrix(X * is_gap),
    }


def calls_of(library: str, threads: int, trees: int, X: Any, y: Any, regresses: bool) -> Calls:
    """Each with its name and the model that it uses."""
    task = "Regressor" if regresses else "Classifier"
    shared = {"n_estimators": trees, "n_jobs": threads, "random_state": 0}
    kind = partial(
        harness.estimator_class(library, f"RandomForest{task}"), max_features="sqrt", **shared
    )
    for options in OPTIONS + ([] if regresses else [{"criterion": "entropy"}]):
        model = kind(**options)
        shown = "".join(f", {name}={value}" for name, value in options.items())
        yield f"fit{shown}", partial(model.fit, X, y), model
        if options.keys() <= {"max_depth", "n_jobs"}:
            yield f"predict{shown}", partial(model.predict, X), model
    for name, form in forms(X).items():
        model = kind()
        yield f"fit, {name}", partial(model.fit, form, y), model
        yield f"predict, {name}", partial(model.predict, form), model
        if name == "frame":
            yield "predict one row, frame", partial(model.predict, form[:1]), model
    for family in ("ExtraTrees", "Bagging", "DecisionTree"):
        if (other := harness.estimator_class(library, family + task)) is not None:
            model = other(random_state=0) if family == "DecisionTree" else other(**shared)
            yield f"{family}: fit", partial(model.fit, X, y), model
            yield f"{family}: predict", partial(model.predict, X), model
            yield f"{family}: predict one row", partial(model.predict, X[:1]), model

    model = kind()
    yield "fit, weights", partial(model.fit, X, y, 1 + np.arange(len(y)) % 7 / 3), model
    yield "predict one row", partial(model.predict, X[:1]), model
    for method in ("apply", "decision_path", *([] if regresses else ["predict_proba"])):
        yield method, partial(getattr(model, method), X), model
    yield "fit and feature_importances_", lambda: model.fit(X, y).feature_importances_, model
    yield (
        "fit and every tree_.threshold",
        lambda: [tree.tree_.threshold for tree in model.fit(X, y).estimators_],
        model,
    )
    yield (
        "pickle and unpickle",
        lambda: pickle.loads(pickle.dumps(fresh)),
        (fresh := kind().fit(X, y)),
    )
    if len(y) <= 3000:
        grid = GridSearchCV(kind(), {"max_depth": [3, None], "min_samples_leaf": [1, 5]}, cv=3)
        yield "GridSearchCV", partial(grid.fit, X, y), model
        yield "cross_val_score", partial(cross_val_score, kind(), X, y, cv=3), model
    if library == "bagwood":
        from bagwood import bootstrap_sample
    if library != "oneDAL":
        yield (
            "bootstrap_sample",
            partial(bootstrap_sample if library == "bagwood" else resample, X, y, random_state=0),
            model,
        )


def measure(library: str, threads: int, name: str, folder: Path | None) -> dict[str, float]:
    warnings.simplefilter("ignore")
    if harness.estimator_class(library, "RandomForestRegressor") is None:
        return {}
    source, trees = INPUTS[name]
    times = {}
    for call, run, model in calls_of(library, threads, trees, *load(source, folder)):
        seconds = harness.median_seconds(run, budget=0.1)
        if harness.ran_as_itself(library, model):
            times[call] = seconds
    return times


def main() -> None:
    parser = harness.command_line(__doc__, INPUTS)
    parser.add_argument("--worst", type=int, default=20, help="how many cases to print")
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads)
    cases = []
    for name in arguments.names:
        ours, *theirs = (
            harness.in_own_process(library, arguments.threads, measure, name, arguments.data)
            for library in ["bagwood", *PEERS]
        )
        for call, seconds in ours.items():
            best, peer = min(
                (times.get(call, np.inf), peer) for times, peer in zip(theirs, PEERS, strict=True)
            )
            cases.append((best / seconds, call, name, seconds, best, peer))
    ratios = [case[0] for case in cases]
    mean, slow = np.exp(np.log(ratios).mean()), sum(ratio < 2 for ratio in ratios)
    print(f"{len(cases)} cases: the geometric mean is {mean:.1f}, and {slow} are under 2.\n")
    print_header("call", "input", "bagwood, ms", "peer, ms", "peer", "times as fast")
    for ratio, call, name, seconds, best, peer in sorted(cases)[: arguments.worst]:
        print_row(call, name, milliseconds(seconds), milliseconds(best), peer, f"{ratio:.1f}")


if __name__ == "__main__":
    main()
