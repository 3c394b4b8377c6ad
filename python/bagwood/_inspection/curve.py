"""The out-of-bag score as members are added."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._fitting.metrics import Metric, Scoring, metric_for
from bagwood._fitting.state import task_of
from bagwood._inspection.training import Training, last_step
from bagwood._types import Array, Data, Floats


def oob_curve(
    model: Any,
    X: Data,
    y: Data,
    *,
    scoring: Scoring | None = None,
    sample_weight: Data = None,
    groups: Data = None,
) -> Floats:
    """Find the out-of-bag score of the first member, the first two, and so on.

    Parameters
    ----------
    model : fitted ensemble with `bootstrap=True`, or a Pipeline that ends in one
        Its members may be of any kind.
    X, y : the training data
        Other data is refused.
    scoring : str or callable, default=None
        One of scikit-learn's scorer names, a scorer, or ``metric(y, prediction)``. None is the
        metric of the model's `oob_score_`.
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As given to `fit`. A model that came from a file needs them again.

    Returns
    -------
    ndarray of shape (n_members,)
        Each score is on the rows that some of those members left out. It is NaN where those rows
        are too few to stand for the rest, with a warning if that holds to the end.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier, oob_curve
    >>> X, y = load_wine(return_X_y=True)
    >>> model = RandomForestClassifier(50, oob_score=True, random_state=0).fit(X, y)
    >>> curve = oob_curve(model, X, y)
    >>> curve.shape, bool(curve[-1] == model.oob_score_)
    ((50,), True)
    """
    training = Training.read("oob_curve", model, X, y, sample_weight, groups)
    return curve_of(training, curve_metric(model, scoring), training.scored_units)


def curve_metric(model: Any, scoring: Scoring | None) -> Metric:
    ensemble = last_step(model)
    if scoring is None:
        return metric_for(getattr(ensemble, "oob_score", None), task_of(ensemble), "oob_score")
    return metric_for(scoring, task_of(ensemble), "scoring")


def curve_of(training: Training, metric: Metric, units: Array | None) -> Floats:
    state, scorer = training.state, training.scorer(metric)
    if not training.has_curve:
        remedy = " Its trials_ show what it tried." if "trials_" in state.results else ""
        raise TypeError(f"oob_curve cannot score the first few members of {state.name}.{remedy}")
    if metric.function is None and training.averages_trees:
        with training.for_core(units) as data:
            scores = _core.out_of_bag_curve(
                state.forest, data, state.signature.is_hard, state.threads
            )
            if (
                np.isnan(scores[-1])
                and not (whole := _core.Coverage(data, state.threads)).is_enough
            ):
                scorer.warn(whole, "the curve")
        return scores

    scores = np.empty(len(state.members))
    for index, means in enumerate(training.running_predictions(units)):
        is_last = index == len(scores) - 1
        scores[index] = scorer.score(means) if is_last else or_nan(scorer.score, means)
    if not (whole := scorer.coverage(means)).is_enough:
        scorer.warn(whole, "the curve")
    return scores


def or_nan(score: Callable[..., float], *arguments: Any) -> float:
    """Score a part of the rows. It may lack a class that the metric needs, and then gets NaN."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return score(*arguments)
        except ValueError:
            return np.nan
