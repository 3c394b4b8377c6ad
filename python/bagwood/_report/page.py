"""Gathering a report's parts, and filling in its template."""

import warnings
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bagwood import _core
from bagwood._fitting.metrics import Metric, metric_for, negated_brier_score
from bagwood._inspection.curve import curve_of
from bagwood._inspection.importance import importances_of
from bagwood._inspection.training import Training
from bagwood._report import facts, figures
from bagwood._types import Floats

_MOST_EFFECTS = 6


def render(model: Any, training: Training, title: str | None) -> tuple[str, str]:
    """The whole document, and its body alone, whose styles reach nothing outside it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        parts = _parts(model, training)
    notes = dict.fromkeys(str(one.message) for one in caught if one.category is UserWarning)
    templates = Environment(
        loader=PackageLoader("bagwood._report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    title = training.state.name if title is None else title
    body = templates.get_template("body.html").render(
        parts, title=title, notes=list(notes), version=_core.__version__
    )
    return templates.get_template("page.html").render(title=title, body=Markup(body)), body


def _parts(model: Any, training: Training) -> dict[str, Any]:
    state = training.state
    predictions = training.predict(training.features)
    scorer = training.scorer(metric_for(None, state.task, "scoring"))
    parts: dict[str, Any] = dict.fromkeys(("scores", "fit", "curve", "importance", "effects"))
    parts |= {"model": facts.of_model(model, training), "has_classes": bool(state.classes)}
    parts["method"] = training.method
    parts["has_copies"] = training.groups is None and training.units is not None
    if not (coverage := scorer.coverage(predictions)).is_enough:
        scorer.warn(coverage, "every score")
        return parts | {"columns": facts.of_columns(training, np.zeros(len(training.names)))}

    rows = scorer.scored_rows(predictions)
    found = importances_of(training, None, None, repeats=1, seed=0)
    parts |= {
        "scores": facts.of_scores(training, predictions, rows),
        "scored_rows": len(rows),
        "curve": _curve(training),
        "importance": figures.importance(found),
        "columns": facts.of_columns(training, found.importances_mean),
    }
    if state.outputs == 1 and not state.task.own_metric():
        draw = figures.calibration if state.classes else figures.residuals
        parts["fit"] = draw(training, predictions)
    if state.outputs == 1 and state.is_native:
        best = np.argsort(-found.importances_mean, kind="stable")[:_MOST_EFFECTS]
        is_clear = found.importances_mean > 1.96 * found.importances_std
        parts["effects"] = [figures.effect(training, int(one)) for one in best if is_clear[one]]
    return parts


def _curve(training: Training) -> dict[str, Any] | None:
    """The error by the number of members, and the share of it that their second half removed."""
    state = training.state
    if not training.has_curve or len(state.members) < 4:
        return None
    metric = metric_for(None, state.task, "scoring")
    if state.classes:
        metric = Metric("Brier score", negated_brier_score)
    scores: Floats = curve_of(training, metric, training.units)
    errors = -scores if state.classes else 1 - scores
    half, whole = errors[len(errors) // 2 - 1], errors[-1]
    return {
        "figure": figures.curve(errors if state.classes else scores, metric.name),
        "members": len(errors),
        "gain": None if np.isnan(half) else float((half - whole) / half if half > 0 else 0),
    }
