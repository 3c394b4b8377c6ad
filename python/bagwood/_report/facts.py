"""A report's tables, as plain text."""

import reprlib
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline

from bagwood._data.targets import Targets
from bagwood._fitting.metrics import Metric, metric_for, negated_brier_score
from bagwood._inspection.columns import ReadColumn
from bagwood._inspection.training import Training, last_step
from bagwood._types import Array, Floats

_MOST_COLUMNS = 200
_MOST_CLASSES = 12


def of_model(model: Any, training: Training) -> list[tuple[str, str]]:
    state, ensemble = training.state, last_step(model)
    members = "trees" if state.is_native else "members"
    found = [("Model", f"{state.name}, with {len(state.members):,} {members}")]
    if isinstance(model, Pipeline):
        found.append(("Pipeline", ", ".join(name for name, _ in model.steps)))
    found.append(("Data", f"{training.features.rows:,} rows and {len(training.names):,} columns"))
    found.append(("Target", _target(training.targets) if not state.task.own_metric() else ""))
    if training.groups is not None:
        found.append(("Groups", f"{len(np.unique(training.groups)):,}, each drawn whole"))
    if training.weights is not None:
        found.append(("Weights", "Rows were drawn by weight. They count alike in the scores."))
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    defaults = type(ensemble)().get_params(deep=False)
    changed = [
        f"{name}={short.repr(value)}"
        for name, value in ensemble.get_params(deep=False).items()
        if short.repr(value) != short.repr(defaults[name])
    ]
    found.append(("Settings", ", ".join(changed) or "the defaults"))
    return [(name, text) for name, text in found if text]


def _target(targets: Targets) -> str:
    if targets.outputs > 1:
        return f"{targets.outputs} outputs"
    values = targets.encoded[:, 0]
    if not targets.classes:
        low, middle, high = map(_number, np.quantile(values, [0, 0.5, 1]))
        return f"a number from {low} to {high}, with the median {middle}"
    [classes] = targets.classes
    shares = np.bincount(values, minlength=len(classes)) / len(values)
    common = np.argsort(-shares, kind="stable")[:_MOST_CLASSES]
    more = f", and {len(classes) - len(common):,} more" if len(classes) > len(common) else ""
    return ", ".join(f"{classes[index]} ({_share(shares[index])})" for index in common) + more


def of_scores(training: Training, predictions: Floats, rows: Array) -> list[tuple[str, ...]]:
    """For each metric: its name, which way is better, the model's score and a constant's."""
    state, targets = training.state, training.targets
    own = metric_for(None, state.task, "scoring")
    metrics = [(own, "higher")]
    constant = np.zeros(predictions.shape[1])
    if state.classes:
        pairs = zip(targets.encoded[rows].T, targets.sizes, strict=True)
        constant = np.concatenate([np.bincount(y, minlength=size) for y, size in pairs]) / len(rows)
        metrics.append((Metric("Brier score", lambda *both: -negated_brier_score(*both)), "lower"))
        if targets.sizes == [2] and constant.all():
            metrics.append((Metric("ROC AUC", _area_under_curve), "higher"))
    elif own.function is None:
        constant = targets.encoded[rows].mean(axis=0)
        metrics.append((Metric("root mean squared error", _root_mean_square), "lower"))
        metrics.append((Metric("mean absolute error", _mean_absolute), "lower"))
    both, lines = (predictions, np.tile(constant, (len(predictions), 1))), []
    for metric, better in metrics:
        has_units = metric.function in (_root_mean_square, _mean_absolute)
        scores = [training.scorer(metric).score_rows(one, rows) for one in both]
        texts = [_number(score) if has_units else f"{score:z.4f}" for score in scores]
        lines.append((metric.name, better, *texts))
    return lines


def _area_under_curve(targets: Targets, probabilities: Floats) -> float:
    return float(roc_auc_score(targets.squeezed, probabilities[:, 1]))


def _root_mean_square(targets: Targets, predictions: Floats) -> float:
    return float(np.sqrt(np.mean((targets.encoded - predictions) ** 2)))


def _mean_absolute(targets: Targets, predictions: Floats) -> float:
    return float(np.mean(np.abs(targets.encoded - predictions)))


def of_columns(training: Training, importances: Floats) -> dict[str, Any] | None:
    """How the columns were read. Of very many, it has the ids and the most important."""
    state = training.state
    if not state.is_native:
        return None
    ids = set(state.forest.shape().id_columns)
    is_id = np.isin(np.arange(len(importances)), list(ids))
    lines = []
    for position in np.sort(np.lexsort((-importances, ~is_id))[:_MOST_COLUMNS]).tolist():
        column = ReadColumn.of(state, training.features, position)
        reading = column.reading.describe()
        lines.append(
            (
                str(training.names[position]),
                f"{reading}; set aside as an id" if position in ids else reading,
                f"{len(np.unique(column.known)):,}",
                _share(column.is_missing.mean()),
            )
        )
    return {"lines": lines, "count": len(importances)}


def _share(share: float) -> str:
    return "0%" if share == 0 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
