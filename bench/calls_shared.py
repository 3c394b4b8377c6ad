"""The calls that scikit-learn also has, with several options and on many forms of input."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import resample

import harness
from calls_inputs import Problem, Times, seconds

OPTIONS: list[dict[str, Any]] = [
    {},
    {"max_features": 1.0},
    {"min_samples_leaf": 5},
    {"max_depth": 8},
    {"n_jobs": 1},
    {"oob_score": True},
]

Calls = Iterator[tuple[str, Callable[[], Any], Any]]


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


def shared_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y, trees = problem.X, problem.y, problem.trees
    for call, run, model in calls_of(library, threads, trees, X, y, problem.regresses):
        taken = seconds(run)
        if harness.ran_as_itself(library, model):
            yield call, taken
