"""The one scorer of out-of-bag predictions, behind `oob_score_`, the curve and the importances."""

from dataclasses import dataclass, replace

import numpy as np

from bagwood import _core
from bagwood._data.targets import Targets
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.metrics import Metric, Scoring, metric_for
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Task
from bagwood._types import Array, Floats
from bagwood._warnings import warn


@dataclass(frozen=True)
class OutOfBagScorer:
    """Predictions have the outputs side by side, and NaN in the rows that no member left out.

    `weights` are those of the draws. Every row that has one counts alike.
    """

    metric: Metric
    targets: Targets
    weights: Floats | None

    def coverage(self, predictions: Floats) -> _core.Coverage:
        return _core.Coverage(self.targets.encoded, self.targets.sizes, self.weights, predictions)

    def scored_rows(self, predictions: Floats) -> Array:
        """The rows that have a vote and a weight."""
        has_vote = ~np.isnan(predictions[:, 0])
        return np.flatnonzero(has_vote if self.weights is None else has_vote & (self.weights > 0))

    def score(self, predictions: Floats) -> float:
        """The metric, or NaN if the rows that have a vote cannot stand for the rest."""
        if not self.coverage(predictions).is_enough:
            return np.nan
        return self.score_rows(predictions, self.scored_rows(predictions))

    def score_rows(self, predictions: Floats, rows: Array) -> float:
        """The metric on some of the scored rows."""
        targets = self.targets
        if len(rows) < len(predictions):
            targets, predictions = (
                replace(targets, encoded=targets.encoded[rows]),
                predictions[rows],
            )
        if self.metric.function is not None:
            return self.metric.function(targets, predictions)
        return _core.out_of_bag_score(targets.encoded, targets.sizes, None, predictions)

    def warn(self, coverage: _core.Coverage, result: str) -> None:
        warn(self.shortfall(coverage, result))

    def shortfall(self, coverage: _core.Coverage, result: str) -> str:
        """Say how many rows have no vote, and what that means for the result of this name."""
        if coverage.is_enough:
            outcome = f"They are NaN, and {result} leaves them out."
        elif coverage.rows_without_vote == coverage.rows:
            outcome = (
                f"That is all of them, so {result} is NaN. Use more estimators or a lower "
                "max_samples."
            )
        else:
            labels = [label for classes in self.targets.classes for label in classes.tolist()]
            worst = coverage.worst_class
            what = "the total weight" if worst is None else f"class {labels[worst]!r}"
            outcome = (
                f"The weighted draws leave {coverage.worst_share:.0%} of {what} without a vote, so "
                f"{result} is NaN. Lower max_samples, use more estimators or, in a forest, "
                'class_weight="balanced_subsample"; or score on held-out rows.'
            )
        return (
            "Some inputs do not have OOB scores. This probably means too few estimators were used "
            f"to compute any reliable oob estimates. {coverage.rows_without_vote} rows were in "
            f"every sample, themselves or as copies. {outcome}"
        )


def check_targets(targets: Targets) -> None:
    """Refuse targets that have no out-of-bag score, before any member is fitted."""
    if targets.outputs > 1 and max(targets.sizes, default=0) > 2:
        raise ValueError(
            "The type of target cannot be used to compute OOB estimates: accuracy is not "
            "defined for several outputs with more than two classes."
        )


def check_members(state: FittedState, settings: FitSettings) -> None:
    """Refuse members that were not all drawn as those of the latest fit were."""
    for index, member in enumerate(state.members.provenance):
        if member.number != index or not member.settings.draws_like(settings):
            raise ValueError(
                "oob_score needs the members that a warm start keeps to be unedited, and "
                "fitted on the same rows, weights, groups, max_samples and random_state."
            )


def score_of(task: Task, data: Dataset, predictions: Floats, oob_score: bool | Scoring) -> float:
    """The value of `oob_score_`, with a warning if some rows have no vote."""
    scorer = OutOfBagScorer(metric_for(oob_score, task, "oob_score"), data.targets, data.weights)
    if (coverage := scorer.coverage(predictions)).rows_without_vote:
        scorer.warn(coverage, "oob_score_")
    return scorer.score(predictions)


def with_results(
    state: FittedState, data: Dataset, predictions: Floats, oob_score: bool | Scoring
) -> FittedState:
    """Add `oob_score_` and the out-of-bag predictions to a state that was just fitted."""
    return replace(
        state,
        results={**state.results, "oob_score_": score_of(state.task, data, predictions, oob_score)},
        row_results=state.task.out_of_bag_attributes(predictions, data.targets),
    )
