"""The calls of the kinds of forest that scikit-learn's random forests do not cover."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

import harness
import isolation
import oblique
from bagwood import Scorer
from calls_inputs import Problem, Times, on_rows, seconds
from explanations import LEVELS

HORIZONS = np.arange(5.0, 100, 10)


def ours(name: str, threads: int, problem: Problem) -> Any:
    kind = harness.estimator_class("bagwood", name)
    return kind(problem.trees, n_jobs=threads, random_state=0)


def both_routes(name: str, model: Any, method: str, threads: int, X: Any, *more: Any) -> Times:
    """One of our methods, through the estimator and through Scorer."""
    yield from on_rows(name, getattr(model, method), X, *more)
    served = partial(getattr(Scorer(model), method), n_jobs=threads)
    yield from on_rows(name, served, X, *more, by="Scorer")


def tuned_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y = problem.X, problem.y
    for task, targets in (("Regressor", y), ("Classifier", y > np.median(y))):
        model = ours(f"AutoForest{task}", threads, problem)
        yield f"AutoForest{task}: fit", seconds(model.fit, X, targets)
        yield from both_routes(f"AutoForest{task}: predict", model, "predict", threads, X)


def oblique_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y = problem.X, problem.y
    if library == "bagwood":
        model = ours("ObliqueForestRegressor", threads, problem)
        yield "oblique: fit", seconds(model.fit, X, y)
        yield from both_routes("oblique: predict", model, "predict", threads, X)
        return
    fitted = []
    yield (
        "oblique: fit",
        seconds(lambda: fitted.append(oblique.fit_ydf(library, X, y, 0, threads, problem.trees))),
    )
    yield from on_rows("oblique: predict", fitted[-1], X)


def raw_frame_calls(library: str, threads: int, problem: Problem) -> Times:
    """A frame with text and dates. For a peer, pandas finds the codes and the dates' parts."""
    frame = pd.DataFrame(problem.X).rename(columns=str)
    frame = frame.assign(**{"0": problem.words(), "date": problem.dates()})
    words = pd.Index(frame["0"].unique())

    def read(rows: pd.DataFrame) -> Any:
        if library == "bagwood":
            return rows
        date = pd.DatetimeIndex(rows["date"])
        parts = date.asi8, date.dayofweek, date.month, date.day, date.dayofyear
        numbers = words.get_indexer(rows["0"]), rows.iloc[:, 1:-1], *parts
        return np.column_stack([*numbers, 60 * date.hour + date.minute]).astype(np.float32)

    kind = harness.estimator_class(library, "RandomForestRegressor")
    model = kind(problem.trees, n_jobs=threads, random_state=0)
    yield "text and dates: fit", seconds(lambda: model.fit(read(frame), problem.y))
    if library == "bagwood":
        yield from both_routes("text and dates: predict", model, "predict", threads, frame)
    else:
        yield from on_rows("text and dates: predict", lambda X: model.predict(read(X)), frame)


def quantile_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y = problem.X, problem.y
    if library == "bagwood":
        model = ours("QuantileForestRegressor", threads, problem)
        yield "quantiles: fit", seconds(model.fit, X, y)
        yield from both_routes("quantiles: predict", model, "predict_quantiles", threads, X, LEVELS)
        yield from both_routes("quantiles: interval", model, "predict_interval", threads, X)
        return
    from quantile_forest import RandomForestQuantileRegressor

    model = RandomForestQuantileRegressor(problem.trees, n_jobs=threads, random_state=0)
    yield "quantiles: fit", seconds(model.fit, X, y)
    yield from on_rows("quantiles: predict", model.predict, X, LEVELS)
    yield from on_rows("quantiles: interval", model.predict, X, [0.05, 0.95])


def survival_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y = problem.X, problem.lifetimes()
    if library == "bagwood":
        model = ours("RandomSurvivalForest", threads, problem)
    else:
        from sksurv.ensemble import RandomSurvivalForest

        model = RandomSurvivalForest(problem.trees, n_jobs=threads, random_state=0)
    yield "survival: fit", seconds(model.fit, X, y)
    yield "survival: score", seconds(model.score, X[:5000], y[:5000])  # The peer's is quadratic.
    if library == "bagwood":
        yield from both_routes("survival: predict", model, "predict", threads, X)
    else:
        yield from on_rows("survival: predict", model.predict, X)
    for curve in ("survival", "cumulative_hazard"):
        name = f"survival: predict_{curve}"
        if library == "bagwood":
            yield from both_routes(name, model, f"predict_{curve}", threads, X, HORIZONS)
        else:
            yield from on_rows(name, getattr(model, f"predict_{curve}_function"), X, True)


def honest_calls(library: str, threads: int, problem: Problem) -> Times:
    X, y, treatment = problem.X, problem.y, problem.treatment()
    for kind, name in (("honest", "HonestForestRegressor"), ("causal", "CausalForest")):
        if library == "bagwood":
            model = ours(name, threads, problem)
            arguments = {"treatment": treatment} if kind == "causal" else {}
            yield f"{kind}: fit", seconds(model.fit, X, y, **arguments)
            for method in ("predict", "predict_std"):
                yield from both_routes(f"{kind}: {method}", model, method, threads, X)
            continue
        from effects_econml import fit

        fitted: list[Any] = []
        run = partial(fit, kind, X, y, treatment, problem.trees, threads)
        yield f"{kind}: fit", seconds(lambda run=run, fitted=fitted: fitted.append(run()))
        yield from on_rows(f"{kind}: predict", fitted[-1].predict, X)
        yield from on_rows(f"{kind}: predict_std", fitted[-1].predict_and_var, X)


def isolation_calls(library: str, threads: int, problem: Problem) -> Times:
    """Always 100 trees, since each has only 256 rows."""
    X, model = problem.X, isolation.make(library, threads, 0)
    yield "isolation: fit", seconds(model.fit, X)
    if library == "bagwood":
        yield from both_routes("isolation: score_samples", model, "score_samples", threads, X)
        return
    with parallel_config("threading", n_jobs=threads):  # scikit-learn scores on one without it.
        yield "isolation: score_samples", seconds(model.score_samples, X)
    yield "isolation: score_samples of one row", seconds(model.score_samples, X[:1])
