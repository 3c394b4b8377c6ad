"""Turning what a user gives as `oob_score` or `scoring` into a function of predictions."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names, log_loss, make_scorer
from sklearn.utils import ClassifierTags, Tags, TargetTags

from bagwood import _parameters
from bagwood._data.signature import by_output, labels_at, predictions
from bagwood._data.targets import Targets
from bagwood._fitting.task import Task
from bagwood._types import Array, Floats

Scoring: TypeAlias = str | Callable[..., float]

# What scikit-learn's metrics call their second parameter when it is not a class.
_NAMES_OF_SCORES = {"y_score", "y_proba", "y_prob", "pred_decision"}


class Metric(NamedTuple):
    """A score of rows by width predictions. No function stands for the core's accuracy or R²."""

    name: str
    function: Callable[[Targets, Floats], float] | None


def metric_for(scoring: Scoring | bool | None, task: Task, parameter: str) -> Metric:
    """The metric that a parameter names. None and booleans stand for the task's own."""
    if scoring is None or isinstance(scoring, bool | np.bool_):
        return Metric(task.score_name, task.own_metric())
    if isinstance(scoring, str) and task.own_metric():
        _parameters.refuse(parameter, f"a callable, or the default of {task.score_name}", scoring)
    if isinstance(scoring, str) and scoring in get_scorer_names():
        if scoring == {"R²": "r2"}.get(task.score_name, task.score_name):
            return metric_for(None, task, parameter)
        return Metric(scoring, partial(_by_scorer, get_scorer(scoring)))
    if not callable(scoring):
        expected = "a callable, or a name from sklearn.metrics.get_scorer_names()"
        _parameters.refuse(parameter, expected, scoring)
    function = scoring.func if isinstance(scoring, partial) else scoring
    name = getattr(function, "__name__", "score").replace("<lambda>", "score")
    parameters = _parameters_of(scoring)
    required = [one.name for one in parameters if one.default is one.empty]
    if len(required) == 3 or required[:1] == ["estimator"]:
        return Metric(name, partial(_by_scorer, scoring))
    if function is log_loss or any(one.name in _NAMES_OF_SCORES for one in parameters[1:2]):
        scorer = make_scorer(scoring, response_method="predict_proba")
        return Metric(name, partial(_by_scorer, scorer))
    return Metric(name, partial(_by_labels, scoring))


def negated_brier_score(targets: Targets, probabilities: Floats) -> float:
    """As in scikit-learn, two classes count the error in one probability, and more in them all."""
    starts = np.cumsum([0, *targets.sizes[:-1]])
    errors = probabilities.copy()
    errors[np.arange(len(errors))[:, None], starts + targets.encoded] -= 1
    unit = targets.outputs * (2 if max(targets.sizes) <= 2 else 1)
    return -float(np.vdot(errors, errors)) / len(errors) / unit


def labels_of(targets: Targets) -> Array:
    """The targets as the user gave them."""
    return labels_at(targets.encoded, targets.classes) if targets.classes else targets.squeezed


def _parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # Some compiled functions do not tell.
        return []
    return [one for one in found if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]


def _by_labels(metric: Callable[..., float], targets: Targets, predicted: Floats) -> float:
    return metric(labels_of(targets), predictions(predicted, targets.classes))


def _by_scorer(scorer: Callable[..., float], targets: Targets, predicted: Floats) -> float:
    return float(scorer(_GivenPredictions(targets.classes), predicted, labels_of(targets)))


class _GivenPredictions:
    """A scorer asks an estimator to predict X. This one takes the predictions themselves as X."""

    def __init__(self, classes: list[Array]) -> None:
        self._classes = classes
        self.classes_ = classes[0] if len(classes) == 1 else classes

    def predict(self, X: Floats) -> Array:
        return predictions(X, self._classes)

    def predict_proba(self, X: Floats) -> Any:
        if not self._classes:
            raise ValueError("The metric needs probabilities, but the model is not a classifier.")
        return by_output(X, self._classes)

    def __sklearn_tags__(self) -> Tags:
        if not self._classes:
            return Tags(None, TargetTags(required=True))
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
