"""The shape of one column's effect, or of two columns' together."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from bagwood import _parameters
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._fitting.state import FittedState, state_of
from bagwood._inspection.columns import ReadColumn
from bagwood._inspection.dependence import curves, dependence_columns, grid_of
from bagwood._types import Array, Data, Floats
from bagwood.plot._drawing import (
    ACCENT,
    MAIN,
    MOST_LEVELS,
    MUTED,
    abbreviate,
    axes,
    column_title,
    commonest_levels,
    coordinates,
    format_axis,
    legend,
    level_names,
    name_ticks,
    shown_output,
)

_MOST_CURVES = 60


def partial_dependence(
    model: Any,
    X: Data,
    features: Any,
    *,
    label: Any = None,
    kind: Literal["average", "individual", "both"] = "average",
    grid_resolution: int = 100,
    max_rows: int | None = 10_000,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the mean prediction changes with one column, or with two as a map.

    A column of categories shows its 20 most common. Ticks along the bottom mark the deciles of a
    column of numbers, and so where the data lies.

    Parameters
    ----------
    model : any of bagwood's fitted trees or forests
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows that give the grid, and the values of the other columns.
    features : str, int, or a list of one or two
        The columns, by name or position.
    label : a class, default=None
        The class whose probability is drawn. None is the second of two, or else the one that the
        columns move most.
    kind : {"average", "individual", "both"}, default="average"
        For one column, whether to draw the mean, the curves of 60 rows, or both.
    grid_resolution : int, default=100
        As for `bagwood.partial_dependence`.
    max_rows : int or None, default=10000
        The most rows to average over. They are a fixed random sample. None is all.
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
    >>> plot.partial_dependence(RandomForestRegressor().fit(X, y), X, "bmi").get_xlabel()
    'bmi'
    """
    state = state_of(model)
    state.require_trees("plot.partial_dependence")
    _parameters.choice("kind", kind, dict.fromkeys(["average", "individual", "both"]))
    positions = dependence_columns(state, features)
    if len(positions) == 2 and kind != "average":
        _parameters.refuse("kind", '"average" for two columns', kind)
    named = dict(zip(positions, state.column_names()[positions], strict=True))
    return draw_dependence(
        axes(ax),
        state,
        state.match(X),
        named,
        label=label,
        kind=kind,
        resolution=grid_resolution,
        max_rows=max_rows,
    )


def some_rows(state: FittedState, features: Features, most: int | None) -> Features:
    """At most so many of the rows, which are the same on each call."""
    if most is None or features.rows <= _parameters.integer("max_rows", most):
        return features
    rows = np.sort(np.random.default_rng(0).choice(features.rows, most, replace=False))
    sample = state.signature.match(_frames.take_rows(features.data, rows), state.name)
    sample.threads = features.threads
    return sample


def draw_dependence(
    ax: Axes,
    state: FittedState,
    features: Features,
    named: dict[int, Any],
    *,
    label: Any = None,
    kind: str = "average",
    resolution: int,
    max_rows: int | None,
    most_levels: int = MOST_LEVELS,
) -> Axes:
    """`named` has the names of one or two columns, by their positions."""
    output, quantity = shown_output(state, label)
    positions, names = list(named), list(named.values())
    columns = [ReadColumn.of(state, features, position) for position in positions]
    grids = [
        grid_of(column, name, resolution, _shown_range(column))
        for column, name in zip(columns, names, strict=True)
    ]
    grids = [
        commonest_levels(column, most_levels) if column.has_levels else grid[grid == grid]
        for column, grid in zip(columns, grids, strict=True)
    ]
    grid_axes = list(zip(positions, columns, grids, strict=True))
    titles = [
        column_title(column, name, grid if column.has_levels else None)
        for column, name, grid in zip(columns, names, grids, strict=True)
    ]
    rows = some_rows(state, features, max_rows)
    averages = curves(state, rows, grid_axes, keeps_rows=False)["average"]
    if label is None and len(averages) > 2:
        most_moved = np.ptp(averages.reshape(len(averages), -1), axis=1).argmax()
        output, quantity = shown_output(state, state.classes[0][most_moved])
    average = averages[output]
    if len(positions) == 2:
        _draw_map(ax, columns, grids, average, f"mean {quantity}")
        ax.set(xlabel=titles[0], ylabel=titles[1])
        return ax
    each = np.empty((0, len(average)))
    if kind != "average":
        few = some_rows(state, rows, _MOST_CURVES)
        each = curves(state, few, grid_axes, keeps_rows=True)["individual"][output]
    else:
        quantity = f"mean {quantity}"
    if columns[0].has_levels:
        _draw_levels(ax, columns[0], grids[0], average, each, shows_mean=kind != "individual")
        ax.set(xlabel=quantity, ylabel=titles[0])
    else:
        _draw_curves(ax, columns[0], grids[0], average, each, shows_mean=kind != "individual")
        ax.set(xlabel=titles[0], ylabel=quantity)
    if kind == "both":
        legend(ax)
    return ax


def _shown_range(column: ReadColumn) -> tuple[float, float]:
    """Leave off the tails. Where one value, such as 0, fills most rows, they are of the others."""
    commonest = np.unique(column.known, return_counts=True)[1].max(initial=0)
    tail = 0.05 * (1 - commonest / max(len(column.known), 1))
    return tail, 1 - tail


def _draw_curves(
    ax: Axes, column: ReadColumn, grid: Array, average: Floats, each: Floats, *, shows_mean: bool
) -> None:
    along = coordinates(column, grid)
    if len(each):
        ax.plot(along, each.T, color=MAIN, alpha=0.25, linewidth=0.6)[0].set_label("single rows")
    if shows_mean:
        colour, marker = ACCENT if len(each) else MAIN, "o" if len(grid) <= 25 else ""
        ax.plot(
            along, average, color=colour, linewidth=2, marker=marker, markersize=4, label="mean"
        )
    deciles = np.sort(column.known)[np.arange(1, 10) * len(column.known) // 10]
    bottom = ax.get_xaxis_transform()
    ax.vlines(coordinates(column, deciles), 0, 0.03, color="black", linewidth=0.8, transform=bottom)
    format_axis(ax.xaxis, column)
    if len(grid) <= 8 and not column.is_time and (along == along.round()).all():
        ax.set_xticks(along)
    abbreviate(ax.yaxis)


def _draw_levels(
    ax: Axes, column: ReadColumn, levels: Array, average: Floats, each: Floats, *, shows_mean: bool
) -> None:
    """Categories with an order of their own keep it, and others are ranked by their effect."""
    order = np.argsort(average) if column.reading.is_categorical else np.arange(len(levels))[::-1]
    heights = np.arange(len(levels))
    if len(each):
        lines = ax.plot(each[:, order].T, heights, color=MAIN, alpha=0.25, linewidth=0.6)
        lines[0].set_label("single rows")
    if shows_mean:
        ax.plot(average[order], heights, "o", color=ACCENT if len(each) else MAIN, label="mean")
    ax.set_yticks(heights, level_names(column, levels[order]))
    ax.set_ylim(-0.6, len(levels) - 0.4)
    ax.grid(axis="y", color=MUTED, alpha=0.3, linewidth=0.6)
    ax.locator_params(axis="x", nbins=5)
    abbreviate(ax.xaxis)


def _draw_map(
    ax: Axes, columns: list[ReadColumn], grids: list[Array], average: Floats, quantity: str
) -> None:
    across, up = (
        np.arange(len(grid)) if column.has_levels else coordinates(column, grid)
        for column, grid in zip(columns, grids, strict=True)
    )
    mesh = ax.pcolormesh(across, up, average.T, shading="nearest", rasterized=True)
    abbreviate(ax.figure.colorbar(mesh, ax=ax, label=quantity).ax.yaxis)
    if columns[0].has_levels:
        name_ticks(ax, level_names(columns[0], grids[0]))
    else:
        format_axis(ax.xaxis, columns[0])
    if columns[1].has_levels:
        ax.set_yticks(up, level_names(columns[1], grids[1]))
    else:
        format_axis(ax.yaxis, columns[1])
