"""Scoring out-of-bag predictions."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from sklearn.metrics import r2_score

from bagwood._core import most_probable
from bagwood._data.targets import Targets
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.state import FittedState
from bagwood._types import Array, Floats

Metric: TypeAlias = Callable[[Array, Array], float]

# Weighted draws leave out the heavy rows least often, so those that lack a vote are not a fair
# sample. Past this share, a score on the rest says little about new data.
_MOST_WITHOUT_A_VOTE = 0.1


def check_targets(targets: Targets) -> None:
    """Refuse targets that have no out-of-bag score, before any member is fitted."""
    if targets.outputs > 1 and max(targets.sizes, default=0) > 2:
        raise ValueError(
            "The type of target cannot be used to compute OOB estimates: accuracy is not "
            "defined for several outputs with more than two classes."
        )


def with_results(
    state: FittedState, settings: FitSettings, data: Dataset, oob_score: bool | Metric
) -> FittedState:
    """Add `oob_score_` and the out-of-bag predictions to a state that was just fitted."""
    for index, member in enumerate(state.members.provenance):
        if member.number != index or not member.settings.draws_like(settings):
            raise ValueError(
                "oob_score needs the members that a warm start keeps to be unedited, and "
                "fitted on the same rows, weights, groups, max_samples and random_state."
            )
    predictions = state.members.out_of_bag(state.batch(data.features))
    metric = oob_score if callable(oob_score) else None
    return replace(
        state,
        results={"oob_score_": score(predictions, data.targets, data.weights, metric)},
        row_results=state.task.out_of_bag_attributes(predictions, data.targets),
    )


def score(
    predictions: Floats, targets: Targets, weights: Floats | None, metric: Metric | None
) -> float:
    """`predictions` has the outputs side by side, and NaN in the rows that no member left out."""
    present = np.ones(len(predictions), bool) if weights is None else weights > 0
    unvoted = np.isnan(predictions[:, 0]) & present
    scored = present & ~unvoted
    if unvoted.any():
        problem = _why_misleading(unvoted, present, targets, weights)
        message = (
            "Some inputs do not have OOB scores. This probably means too few estimators were used "
            f"to compute any reliable oob estimates. {unvoted.sum()} rows were in every sample. "
        )
        outcome = problem or "They are NaN, and oob_score_ leaves them out."
        warnings.warn(message + outcome, UserWarning, stacklevel=6)
        if problem:
            return np.nan

    guess = predictions
    if targets.classes:
        by_output = np.split(guess, np.cumsum(targets.sizes)[:-1], axis=1)
        guess = np.column_stack(list(map(most_probable, by_output)))
    truth, guess = (array if scored.all() else array[scored] for array in (targets.encoded, guess))
    if metric is not None:
        return metric(*(array[:, 0] if targets.outputs == 1 else array for array in (truth, guess)))
    if targets.classes:
        return float((truth == guess).all(axis=1).mean())
    spreads = len(truth) * truth.var(axis=0)
    if not spreads.all():  # r2_score has rules for this, but its checks outlast a small fit.
        return float(r2_score(truth, guess))
    return float(np.mean(1 - np.square(truth - guess).sum(axis=0) / spreads))


def _why_misleading(
    unvoted: Array, present: Array, targets: Targets, weights: Floats | None
) -> str | None:
    if np.array_equal(unvoted, present):
        return (
            "That is all of them, so oob_score_ is NaN. Use more estimators or a lower max_samples."
        )
    if weights is None or np.ptp(weights[present]) == 0:
        return None
    shares = {"the total weight": weights[unvoted].sum() / weights.sum()}
    for classes, codes in zip(targets.classes, targets.encoded.T, strict=False):
        rows, lost = (
            np.bincount(codes[chosen], minlength=len(classes)) for chosen in (present, unvoted)
        )
        for label, share in zip(classes.tolist(), lost / np.maximum(rows, 1), strict=True):
            shares[f"class {label!r}"] = share
    what = max(shares, key=shares.__getitem__)
    if shares[what] <= _MOST_WITHOUT_A_VOTE:
        return None
    return (
        f"The weighted draws leave {shares[what]:.0%} of {what} without a vote, so oob_score_ is "
        "NaN. Lower max_samples, use more estimators or, in a forest, "
        'class_weight="balanced_subsample"; or score on held-out rows.'
    )
