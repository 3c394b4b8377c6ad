"""Predictions against what was observed."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bagwood import _parameters
from bagwood._data.targets import Targets
from bagwood._fitting.dataset import with_classes
from bagwood._fitting.metrics import metric_for
from bagwood._fitting.state import FittedState, state_of
from bagwood._inspection.training import OtherDataError, Training, through_pipeline
from bagwood._types import Data, Floats
from bagwood.plot._drawing import MAIN, MUTED, abbreviate, axes, shortened, shown_output


def calibration(
    model: Any,
    X: Data,
    y: Data,
    *,
    label: Any = None,
    n_bins: int = 10,
    sample_weight: Data = None,
    groups: Data = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw what was observed against what was predicted, in bins, with 95% intervals.

    The points of a calibrated model lie on the diagonal. The training data is predicted out of bag,
    and other rows by the whole model. The title says which it was.

    Parameters
    ----------
    model : fitted classifier or regressor, or a Pipeline that ends in one
    X, y : held-out rows, or the training data of an ensemble with `bootstrap=True`
    label : a class, default=None
        The class whose probability is drawn. None is the second of two, or else each row's most
        probable class.
    n_bins : int, default=10
        The number of bins, which have about equal numbers of rows.
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As given to `fit`. A model that came from a file needs them again with its training data.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from bagwood import RandomForestClassifier, plot
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> plot.calibration(RandomForestClassifier().fit(X, y), X, y).get_title()
    '569 out-of-bag rows'
    """
    _parameters.integer("n_bins", n_bins, 1)
    estimator, rows, _ = through_pipeline(model, X)
    state = state_of(estimator)
    if not state.task.has_out_of_bag_score or state.task.own_metric():
        raise TypeError(f"plot.calibration cannot draw {state.name}: it does not predict y itself.")
    predictions, source = state.average(rows), "rows, taken to be held out"
    targets = with_classes(state.task.read_targets(y, len(predictions)), state.classes, "y")
    settings = state.members.provenance[0].settings
    if (settings.rows, settings.targets_digest) == (len(predictions), targets.digest()):
        try:
            training = Training.read("plot.calibration", model, X, y, sample_weight, groups)
        except OtherDataError:
            if settings.lacks_weights:  # It may well be the training data, without its weights.
                raise
        else:
            predictions, source = training.predict(training.features), f"{training.method} rows"
            scorer = training.scorer(metric_for(None, state.task, "scoring"))
            if not (coverage := scorer.coverage(predictions)).is_enough:
                raise ValueError(scorer.shortfall(coverage, "the calibration"))
    ax = draw_calibration(axes(ax, 5, 4.6), state, targets, predictions, label, n_bins)
    ax.set_title(f"{np.count_nonzero(~np.isnan(predictions[:, 0])):,} {source}")
    return ax


def draw_calibration(
    ax: Axes, state: FittedState, targets: Targets, predictions: Floats, label: Any, bins: int
) -> Axes:
    """Rows whose prediction is NaN are left out."""
    output, name = shown_output(state, label)
    has_vote = ~np.isnan(predictions[:, 0])
    predictions, observed = predictions[has_vote], targets.encoded[has_vote, 0]
    if not len(observed):
        raise ValueError("No row has a prediction to draw.")
    predicted, outcome = predictions[:, output], "mean observed value"
    if state.classes and label is None and state.sizes[0] > 2:
        predicted, observed = predictions.max(axis=1), observed == predictions.argmax(axis=1)
        name, outcome = "probability of the predicted class", "share that is right"
    elif state.classes:
        observed = observed == output % state.sizes[0]
        outcome = f"share that is {shortened(state.classes[0][output], 30)}"

    numbers = np.unique(_bins_of(predicted, bins), return_inverse=True)[1]
    counts = np.bincount(numbers)
    centres, means = (np.bincount(numbers, values) / counts for values in (predicted, observed))
    if state.classes:  # Wilson's interval.
        prior = 1.96**2 / counts
        reach = np.sqrt(prior * means * (1 - means) + prior**2 / 4)
        low, high = ((means + prior / 2 + sign * reach) / (1 + prior) for sign in (-1, 1))
    else:
        squares = np.bincount(numbers, (observed - means[numbers]) ** 2)
        reach = 1.96 * np.sqrt(squares / np.maximum(counts - 1, 1) / counts)
        low, high = means - reach, means + reach
    ends = [min(centres.min(), low.min()), max(centres.max(), high.max())]
    ax.plot(ends, ends, ":", color=MUTED)
    ax.vlines(centres, low, high, color=MAIN, linewidth=1)
    ax.plot(centres, means, "o-", color=MAIN, markersize=4, linewidth=1)
    ax.set(xlabel=name, ylabel=outcome)
    abbreviate(ax.xaxis)
    abbreviate(ax.yaxis)
    return ax


def _bins_of(predicted: Floats, bins: int) -> Any:
    """Equal predictions share a bin. One value that fills several, as 0 can, counts as one bin."""
    values, counts = np.unique(predicted, return_counts=True)
    shares = np.minimum(counts, max(len(predicted) // bins, 1))
    shares = np.minimum(shares, max(shares.sum() // bins, 1))
    numbers = (np.cumsum(shares) - shares / 2) * bins // shares.sum()
    return numbers[np.searchsorted(values, predicted)]
