"""The calls that explain, store and export a fitted forest. Peers get the same trees."""

import tempfile
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
from sklearn.inspection import partial_dependence, permutation_importance

import bagwood
import explanations
from calls_inputs import Problem, Times, seconds


def fitted(library: str, threads: int, problem: Problem) -> Any:
    model = bagwood.RandomForestRegressor(problem.trees, max_features="third", random_state=0)
    model.set_params(n_jobs=threads).fit(problem.X, problem.y)
    return model if library == "bagwood" else model.to_sklearn()


def shap_calls(library: str, threads: int, problem: Problem) -> Times:
    """On one thread, which is all that the shap package uses.

    On deep trees it takes long and equally long for every row, so it is timed on a few.
    """
    X, model, is_ours = problem.X, fitted(library, 1, problem), library == "bagwood"
    for call, (rows, few) in explanations.SHAP_CALLS.items():
        if rows > len(X):
            continue
        background = X[: explanations.BACKGROUND_ROWS] if "background" in call else None
        timed = rows if is_ours or len(X) < 1000 else few
        explainer = model if is_ours else shap_explainer(model, background)
        if "interactions" in call:
            taken = seconds(explainer.shap_interaction_values, X[:timed])
        elif is_ours:
            taken = seconds(model.shap_values, X[:rows], background)
            served = bagwood.Scorer(model).shap_values
            yield f"SHAP: {call}, by Scorer", seconds(served, X[:rows], background, n_jobs=1)
        else:
            taken = seconds(explainer.shap_values, X[:timed], check_additivity=False)
        yield f"SHAP: {call}", taken * rows / timed
    if not is_ours:
        yield "SHAP: explain one row", seconds(shap_explainer(model), X[:1], check_additivity=False)
    elif find_spec("shap"):
        model.explain(X[:1])  # For the imports.
        yield "SHAP: explain one row", seconds(model.explain, X[:1])


def shap_explainer(model: Any, background: Any = None) -> Any:
    from shap import TreeExplainer

    return TreeExplainer(model, background)


def inspection_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y, model = problem.X, problem.y, fitted(library, threads, problem)
    if library == "bagwood":
        dependence, importance = bagwood.partial_dependence, bagwood.oob_permutation_importance
    else:
        dependence, importance = partial(partial_dependence, method="brute"), permutation_importance
        model.set_params(n_jobs=threads if len(y) > 1000 else 1)  # Threads slow a small batch.
    for call, (columns, options) in explanations.DEPENDENCE_CALLS.items():
        arguments = model, X[:2000], [1, 2][:columns]
        yield f"partial_dependence: {call}", seconds(dependence, *arguments, **options)
    yield "importance", seconds(importance, model, X, y, n_repeats=1)
    if library != "bagwood":
        return
    pairs = {start: [start, start + 1] for start in range(0, X.shape[1], 2)}
    yield "importance of pairs of columns", seconds(importance, model, X, y, features=pairs)
    yield "oob_curve", seconds(bagwood.oob_curve, model, X, y)
    yield "similar_rows", seconds(bagwood.similar_rows, model, X, X)
    yield "similar_rows of one row", seconds(bagwood.similar_rows, model, X[:1], X)
    import_module("bagwood.plot")  # So that importing Matplotlib is not timed.
    yield "report", seconds(bagwood.report, model, X, y)


def file_calls(library: str, threads: int, problem: Problem) -> Times:
    """The peer is joblib, at its fastest level of compression."""
    model = fitted(library, threads, problem)
    if library == "bagwood":
        save, readers = model.save, {"": bagwood.load, ", by Scorer": bagwood.Scorer}
    else:
        save, readers = partial(joblib.dump, model), {"": joblib.load}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        for form, compress in (("plain", False), ("compressed", True)):
            level = compress if library == "bagwood" else int(compress)
            yield f"save, {form}", seconds(save, path, compress=level)
            for route, read in readers.items():
                yield f"load, {form}{route}", seconds(read, path)


def onnx_calls(library: str, threads: int, problem: Problem) -> Times:
    model = fitted(library, threads, problem)
    if library == "bagwood":
        for export in ("to_onnx", "to_sklearn"):
            getattr(model[0], export)()  # For the imports.
            yield export, seconds(getattr(model, export))
        return
    from skl2onnx import to_onnx

    yield "to_onnx", seconds(to_onnx, model, problem.X[:1])
