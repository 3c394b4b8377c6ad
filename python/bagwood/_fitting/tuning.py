"""The core's search for a blend of trees, and its results as fitted attributes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._data.targets import Targets
from bagwood._fitting import columns as _columns
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.growth import forest_options
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.metrics import Metric, Scoring, metric_for
from bagwood._fitting.out_of_bag import OutOfBagScorer
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Classification, Regression, Task
from bagwood._types import Array, Floats
from bagwood._warnings import warn

Trials = dict[str, list[Any]]


class TunedRegression(Regression):
    can_merge = False
    leaves_rows_out = False


class TunedClassification(Classification):
    can_merge = False
    leaves_rows_out = False


def search(
    task: Task,
    settings: FitSettings,
    data: Dataset,
    n_estimators: int,
    scoring: Scoring | None,
    oblique: bool,
    seed: int,
) -> FittedState:
    """`settings` are of a tree that has the constraints, and says how to read the columns."""
    features, targets = data.features, data.targets
    metric = metric_for(scoring, task, "scoring")
    loss = None if scoring is None else partial(_weighted_loss, metric, targets)
    signature = _columns.learn(features, targets.classes, settings.tree)
    options = forest_options(task, settings.tree, signature, seed, range(n_estimators))
    options.oblique = oblique
    sampling = Sampling(features.rows, None, True, data.weights, data.groups)
    y, sizes, threads = targets.encoded, targets.sizes, features.threads
    with features.table(for_training=True) as table:
        found = _core.train_auto_forest(
            table, y, sizes, options, sampling.for_core(), loss, threads
        )
    # There is no seed, since the trees of the result have no samples of their own.
    members = NativeMembers.numbered(found.forest, settings.on(targets, sampling))
    score = _score(metric, targets, found.held_out.rows, found.held_out.predictions)
    if np.isnan(score) and scoring is not None:
        warn(
            f"oob_score_ is NaN, since {metric.name} is not defined for the held-out predictions. "
            "Any trial that it could not score counted as the worst."
        )
    results = {
        "trials_": _table_of(found),
        "oob_score_": score,
        "feature_importances_": np.array(found.feature_importances),
    }
    return FittedState(task, signature, members, results)


def _score(metric: Metric, targets: Targets, rows: Array, predictions: Floats) -> float:
    if not len(rows):
        return np.nan
    own, predictions = (
        replace(targets, encoded=targets.encoded[rows]),
        predictions.reshape(len(rows), -1),
    )
    score = partial(OutOfBagScorer(metric, own, None).score_rows, rows=np.arange(len(rows)))
    try:
        return float(score(predictions))
    except ValueError:
        if not own.classes:
            # A metric that takes the mean suits the targets, and refused only these predictions.
            score(np.full_like(predictions, targets.encoded.mean()))
            return np.nan
        present, codes = np.unique(own.encoded, return_inverse=True)
        if len(present) == own.sizes[0]:
            raise
    # A rare class is not among these rows, and metrics of probabilities need every class.
    if len(present) == 1:
        return np.nan
    fewer = Targets(codes.reshape(-1, 1).astype(np.int32), [own.classes[0][present]])
    shares = predictions[:, present] + np.finfo(float).tiny
    return _score(metric, fewer, np.arange(len(rows)), shares / shares.sum(axis=1, keepdims=True))


def _weighted_loss(metric: Metric, targets: Targets, held_out: _core.HeldOut) -> float:
    """A metric need not take weights, so rows are repeated in proportion to theirs."""
    rows, weights, predictions = held_out.rows, held_out.weights, held_out.predictions
    if len(rows) and np.ptp(weights) > 0:
        ends, draws = np.cumsum(weights), 4 * len(rows)
        drawn = np.searchsorted(ends, (np.arange(draws) + 0.5) * (ends[-1] / draws))
        rows, predictions = rows[drawn], predictions.reshape(len(rows), -1)[drawn]
    return -_score(metric, targets, rows, predictions)


def _method_of(trial: _core.Trial) -> str:
    if trial.is_boosted:
        return "boosted extra trees" if trial.random_share == 1 else "boosted trees"
    return "extra trees" if trial.random_share == 1 else "random forest"


def _note_on(trial: _core.Trial, least_loss: float) -> str:
    if trial.loss == least_loss < np.inf:
        return "the best alone" if trial.trees else "the best alone, but not needed in the blend"
    return "improves the blend" if trial.trees else ""


def _table_of(found: _core.AutoForest) -> Trials:
    trials = found.trials
    least_loss = min(trial.loss for trial in trials)
    notes = [_note_on(trial, least_loss) for trial in trials]
    settings = ("max_features", "max_depth", "min_samples_leaf", "oblique")
    table: Trials = {
        "method": [*map(_method_of, trials), "result"],
        **{name: [*(getattr(trial, name) for trial in trials), None] for name in settings},
        "loss": [*(trial.loss for trial in trials), found.loss],
        "weight": [*(trial.weight for trial in trials), 1.0],
        "trees": [*(trial.trees for trial in trials), len(found.forest)],
        "note": [*notes, found.verdict],
    }
    if len(trials) == 1:  # It is the result.
        return {name: column[:1] for name, column in table.items()} | {"note": [found.verdict]}
    return table


def describe(trials: Trials) -> str:
    """Lay the trials out as a table, with the verdict below it."""

    def shown(name: str, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.5g}" if name == "loss" else f"{value:.2f}"
        return "-" if value is None else str(value)

    *notes, verdict = trials["note"]
    columns = []
    for name, values in (trials | {"note": [*notes, ""]}).items():
        if name != "oblique" or any(values):
            cells = [name, *(shown(name, value) for value in values)]
            pad = str.ljust if name in ("method", "note") else str.rjust
            columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return "\n".join([*lines, verdict])
