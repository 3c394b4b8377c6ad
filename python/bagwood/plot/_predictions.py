"""Plots of predictions for many rows: each member's own, intervals and effects."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bagwood import _parameters
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._fitting.dataset import with_classes
from bagwood._fitting.state import FittedState, state_of
from bagwood._inspection.columns import ReadColumn, positions_of
from bagwood._types import Array, Data, Floats
from bagwood.plot._drawing import (
    ACCENT,
    MAIN,
    abbreviate,
    axes,
    column_title,
    commonest_levels,
    coordinates,
    format_axis,
    legend,
    level_names,
    name_ticks,
    shortened,
    shown_output,
)

_MOST_SINGLE_ROWS = 80  # Whose members are drawn as dots.
_MOST_IN_A_CURVE = 1000
_MOST_AVERAGED = 20_000
_BINS = 40


@dataclass(frozen=True)
class _Layout:
    """Where rows stand along the horizontal axis."""

    rows: Array  # From left to right. Those whose value is missing are left out.
    positions: Array  # For each of those: its cell, the number of its category, or its rank.
    title: str
    column: ReadColumn | None = None
    levels: Array | None = None

    def along(self, positions: Array) -> Array:
        is_cell = self.column is not None and self.levels is None
        return coordinates(self.column, positions) if self.column and is_cell else positions

    def some_rows(self, most: int) -> tuple[Array, Array]:
        """At most so many rows, evenly spaced, and their coordinates."""
        shown = _evenly(len(self.rows), most)
        along = self.along(self.positions[shown])
        if self.levels is not None:  # The rows of one category stand side by side.
            first, end = (np.searchsorted(along, along, side) for side in ("left", "right"))
            along = along + 0.8 * ((np.arange(len(along)) + 0.5 - first) / (end - first) - 0.5)
        return self.rows[shown], along

    def label(self, ax: Axes, title: str | None = None) -> None:
        ax.set_xlabel(title or self.title)
        abbreviate(ax.yaxis)
        if self.column is not None and self.levels is not None:
            name_ticks(ax, level_names(self.column, self.levels))
        elif self.column is not None:
            format_axis(ax.xaxis, self.column)


def _lay_out(state: FittedState, features: Features, feature: Any, predictions: Floats) -> _Layout:
    if features.rows == 0:
        raise ValueError("X has no rows to draw.")
    if feature is None and features.columns > 1:
        rows = np.argsort(predictions, kind="stable")
        return _Layout(rows, np.arange(len(rows)), "rows, in the order of their predictions")
    names = state.column_names()
    [position] = positions_of([0 if feature is None else feature], names, "feature")
    column, name = ReadColumn.of(state, features, position), names[position]
    if not len(column.known):
        raise ValueError(f"X has no known value in the column {name!r}.")
    levels = commonest_levels(column) if column.has_levels else None
    rows = np.flatnonzero(~column.is_missing if levels is None else np.isin(column.cells, levels))
    rows = rows[np.lexsort((predictions[rows], column.cells[rows]))]
    positions = (
        column.cells[rows] if levels is None else np.searchsorted(levels, column.cells[rows])
    )
    return _Layout(rows, positions, column_title(column, name, levels), column, levels)


def _evenly(count: int, most: int) -> Array:
    """At most so many of the numbers below `count`, evenly spaced."""
    return np.unique(((np.arange(most) + 0.5) * count / most).astype(np.intp))


def _observed(state: FittedState, y: Data, rows: int, output: int) -> Floats | None:
    if y is None:
        return None
    if state.task.own_metric():
        raise ValueError(f"y cannot be drawn beside the predictions of {state.name}. Leave it out.")
    values = with_classes(state.task.read_targets(y, rows), state.classes, "y").encoded[:, 0]
    return np.asarray(values == output % state.sizes[0] if state.classes else values, np.float64)


def members(
    model: Any,
    X: Data,
    y: Data = None,
    *,
    feature: Any = None,
    label: Any = None,
    max_members: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """Draw each member's prediction for the rows of X, and the ensemble's.

    Rows stand along `feature`, or along the only column. If they are too many to draw one by one,
    each line joins the means of bins of rows. Without such a column, up to 80 rows stand in the
    order of their predictions.

    Parameters
    ----------
    model : fitted ensemble
    X : array, sparse matrix or frame of shape (n_rows, n_features)
    y : array-like of shape (n_rows,), default=None
        The observed targets, to draw as well.
    feature : str or int, default=None
        The name or position of the column for the horizontal axis.
    label : a class, default=None
        The class whose probability is drawn. None is the last.
    max_members : int, default=50
        How many members to show, from the first.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import RandomForestRegressor, plot
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> ax = plot.members(RandomForestRegressor(20).fit(X, y), X, y, feature="bmi")
    """
    state = state_of(model)
    if state.is_native and not state.forest.is_mean_of_trees:
        raise TypeError(f"plot.members needs a mean of members, which {state.name} is not.")
    output, quantity = shown_output(state, label)
    features = state.match(X)
    mean = state.members.average(state.batch(features))[:, output]
    layout = _lay_out(state, features, feature, mean)
    is_curve = features.columns == 1 and layout.levels is None
    is_binned = layout.column is not None and (
        layout.levels is not None
        or len(layout.rows) > (_MOST_IN_A_CURVE if is_curve else _MOST_SINGLE_ROWS)
    )
    most = _MOST_AVERAGED if is_binned or is_curve else _MOST_SINGLE_ROWS
    shown = _evenly(len(layout.rows), most)
    rows, positions = layout.rows[shown], layout.positions[shown]
    taken = state.signature.match(_frames.take_rows(features.data, rows), state.name)
    each = state.members.each(state.batch(taken))[:, :max_members, output]
    truth = _observed(state, y, features.rows, output)
    series = np.column_stack([(mean if truth is None else truth)[rows], mean[rows], each])
    if is_binned:
        bins = (
            min(2 * _BINS if is_curve else _BINS, len(rows) // 8) if layout.levels is None else None
        )
        positions, series = _bin_means(positions, series, bins)
        quantity = f"mean {quantity}"

    ax, along = axes(ax), layout.along(positions)
    is_line = is_curve or (is_binned and layout.levels is None)
    dots: dict[str, Any] = {
        "linestyle": "",
        "marker": "_" if is_binned else ".",
        "markersize": 14 if is_binned else 3,
    }
    style = {"linewidth": 0.6} if is_line else dots
    lines = ax.plot(along, series[:, 2:], color=MAIN, alpha=0.25, zorder=1, **style)
    lines[0].set_label("members")
    form = "-" if is_line or layout.column is None else "o"
    ax.plot(along, series[:, 1], form, color=ACCENT, linewidth=2, markersize=5, label="ensemble")
    if truth is not None:
        size = 3 if len(along) > _MOST_SINGLE_ROWS else 5
        ax.plot(along, series[:, 0], ".", color="black", markersize=size, label="observed")
    is_sample = layout.column is None and len(rows) < features.rows
    layout.label(ax, f"{layout.title} ({len(rows)} of {features.rows:,})" if is_sample else None)
    ax.set_ylabel(quantity)
    legend(ax)
    return ax


def _bin_means(positions: Array, series: Floats, bins: int | None) -> tuple[Array, Floats]:
    """The middle position and the mean of each bin. `positions` ascend, and ties share a bin.

    Bins have about equal numbers of rows. With None, each position is one.
    """
    edges = positions if bins is None else positions[np.arange(bins) * len(positions) // bins]
    starts = np.unique(np.searchsorted(positions, edges))
    counts = np.diff(starts, append=len(positions))
    return positions[starts + counts // 2], np.add.reduceat(series, starts) / counts[:, None]


def interval(
    model: Any,
    X: Data,
    y: Data = None,
    *,
    coverage: float = 0.9,
    feature: Any = None,
    max_rows: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Draw a quantile forest's intervals, and the targets that fall inside and outside them.

    Parameters
    ----------
    model : fitted QuantileForestRegressor
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        Use held-out rows: the intervals of training rows hold too many.
    y : array-like of shape (n_rows,), default=None
        The observed targets. The title gives the share of them all that is inside.
    coverage : float, default=0.9
        As for `predict_interval`.
    feature : str or int, default=None
        The column for the horizontal axis. None is the only column, or else the rows stand in the
        order of their predictions.
    max_rows : int, default=300
        The most rows to draw, evenly spaced.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import QuantileForestRegressor, plot
    >>> X, y = load_diabetes(return_X_y=True)
    >>> ax = plot.interval(QuantileForestRegressor().fit(X[:300], y[:300]), X[300:], y[300:])
    """
    state = state_of(model)
    if not hasattr(model, "predict_interval"):
        raise TypeError(f"plot.interval needs predict_interval, which {state.name} lacks.")
    _parameters.integer("max_rows", max_rows, 1)
    (low, high), mean = model.predict_interval(X, coverage).T, model.predict(X)
    features = state.match(X)
    layout = _lay_out(state, features, feature, mean)
    rows, along = layout.some_rows(max_rows)
    ax, band = axes(ax), f"{100 * coverage:g}% interval"
    is_curve = features.columns == 1 and layout.levels is None
    if is_curve:
        ax.fill_between(
            along, low[rows], high[rows], color=MAIN, alpha=0.3, linewidth=0, label=band
        )
    else:
        ax.vlines(along, low[rows], high[rows], color=MAIN, alpha=0.35, linewidth=1, label=band)
    form = "-" if is_curve or layout.column is None else "_"
    ax.plot(along, mean[rows], form, color=MAIN, markersize=4, label="prediction")
    if (truth := _observed(state, y, features.rows, 0)) is not None:
        is_inside = (low <= truth) & (truth <= high)
        for chosen, colour, name in (
            (is_inside, "black", "inside"),
            (~is_inside, ACCENT, "outside"),
        ):
            own = chosen[rows]
            ax.plot(along[own], truth[rows][own], ".", color=colour, markersize=4, label=name)
        ax.set_title(f"The intervals hold {is_inside.mean():.1%} of {len(truth):,} rows")
    layout.label(ax)
    ax.set_ylabel(shortened(getattr(y, "name", None) or "target", 50))
    legend(ax)
    return ax


def effects(
    model: Any,
    X: Data,
    *,
    feature: Any = None,
    coverage: float = 0.95,
    max_rows: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Plot a causal forest's effects for some rows, each with its confidence interval.

    Parameters
    ----------
    model : CausalForest
        A fitted forest.
    X : array or frame of shape (n_rows, n_features)
        The rows to show. To see how the effect depends on one column, repeat a typical row and
        vary only that column.
    feature : str or int, default=None
        The name or position of the column along which the rows stand. With None, they stand in the
        order of their effects.
    coverage : float, default=0.95
        The confidence of each interval.
    max_rows : int, default=300
        The most rows to draw. They are evenly spaced among all of them.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The plot. A dashed line marks the average effect over the training rows.

    Examples
    --------
    >>> import numpy as np
    >>> from bagwood import CausalForest, plot
    >>> rng = np.random.default_rng(0)
    >>> X, treated = rng.random((500, 2)), rng.random(500) < 0.5
    >>> model = CausalForest(100).fit(X, X[:, 0] * treated, treatment=treated)
    >>> plot.effects(model, X, feature=0).get_ylabel()
    'effect of the treatment'
    """
    state = state_of(model)
    if not state.is_native or state.forest.kind_name != "causal":
        raise TypeError(f"plot.effects needs a CausalForest, got {state.name}.")
    if not 0 < _parameters.real("coverage", coverage) < 1:
        _parameters.refuse("coverage", "between 0 and 1", coverage)
    _parameters.integer("max_rows", max_rows, 1)
    effect = model.predict(X)
    reach = NormalDist().inv_cdf((1 + coverage) / 2) * model.predict_std(X)
    layout = _lay_out(state, state.match(X), feature, effect)
    rows, along = layout.some_rows(max_rows)

    ax, band = axes(ax), f"{100 * coverage:g}% interval"
    low, high = (effect - reach)[rows], (effect + reach)[rows]
    ax.vlines(along, low, high, color=MAIN, alpha=0.35, label=band)
    ax.plot(along, effect[rows], ".", color=MAIN, markersize=4, label="effect")
    ax.axhline(0, color="black", linewidth=0.8)
    if (average := state.results.get("average_effect_")) is not None:
        ax.axhline(average, color=ACCENT, linestyle="--", label="average effect")
    layout.label(ax)
    ax.set_ylabel("effect of the treatment")
    legend(ax)
    return ax
