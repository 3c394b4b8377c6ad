"""Partial dependence and individual curves."""

from typing import Any, Literal

import numpy as np
import sklearn.inspection
from scipy.stats.mstats import mquantiles
from sklearn.utils import Bunch

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._fitting.state import FittedState, state_of
from bagwood._inspection.columns import ReadColumn, positions_of, readable
from bagwood._types import Array, Data, Floats

_FIELDS = {"average": ["average"], "individual": ["individual"], "both": ["average", "individual"]}


def partial_dependence(
    model: Any,
    X: Data,
    features: Any,
    *,
    grid_resolution: int = 100,
    percentiles: tuple[float, float] = (0.05, 0.95),
    kind: Literal["average", "individual", "both"] = "average",
) -> Bunch:
    """Find how the prediction changes as one or two columns are set to each value of a grid.

    The results are those of scikit-learn's function with ``method="brute"``, for columns of any
    kind: every row of X is predicted at every point of the grid.

    Parameters
    ----------
    model : any of bagwood's fitted estimators
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows that give the grid, and the values of the other columns.
    features : str, int, or a list of one or two
        The columns, by name or position.
    grid_resolution : int, default=100
        The number of evenly spaced values. A column of categories has each that occurs in X. One
        with fewer distinct values than this has those, and then NaN if any number is missing.
        Timestamps move on to the next that occurs in X.
    percentiles : pair of floats, default=(0.05, 0.95)
        The shares of the column that lie below the first and the last of the evenly spaced values.
    kind : {"average", "individual", "both"}, default="average"
        Whether to give the mean over the rows, each row's own curve, or both.

    Returns
    -------
    sklearn.utils.Bunch
        `grid_values` has an array for each column, of numbers, names or local times. `average` has
        the shape (n_outputs, *grid_sizes), and `individual` (n_outputs, n_rows, *grid_sizes). A
        classifier has an output for each class's probability, or of two classes only the second's.

    Examples
    --------
    >>> import bagwood
    >>> X = {"colour": ["red", "blue"] * 20, "size": list(range(40))}
    >>> model = bagwood.DecisionTreeRegressor().fit(X, [5, 7] * 20)
    >>> found = bagwood.partial_dependence(model, X, "colour")
    >>> found.grid_values[0].tolist(), found.average.tolist()
    (['blue', 'red'], [[7.0, 5.0]])
    """
    state = state_of(model)
    fields = _parameters.choice("kind", kind, _FIELDS)
    positions = dependence_columns(state, features)
    matched = state.match(X)
    columns = [ReadColumn.of(state, matched, position) for position in positions]
    if not state.is_native:
        has_levels = [at for at, own in zip(positions, columns, strict=True) if own.has_levels]
        return sklearn.inspection.partial_dependence(
            model,
            matched.data,
            positions,
            categorical_features=has_levels or None,
            percentiles=percentiles,
            grid_resolution=grid_resolution,
            method="brute",
            kind=kind,
        )
    names = state.column_names()[positions]
    grids = [
        grid_of(column, name, grid_resolution, percentiles)
        for column, name in zip(columns, names, strict=True)
    ]
    axes = list(zip(positions, columns, grids, strict=True))
    found = curves(state, matched, axes, keeps_rows="individual" in fields)
    if len(state.classes) == 1 and state.sizes == [2]:
        found = {field: values[1:] for field, values in found.items()}
    values = [readable(column.reading, grid) for _, column, grid in axes]
    return Bunch(grid_values=values, **{field: found[field] for field in fields})


def dependence_columns(state: FittedState, features: Any) -> list[int]:
    positions = positions_of(features, state.column_names(), "features")
    if len(positions) not in (1, 2) or len(set(positions)) < len(positions):
        _parameters.refuse("features", "one column, or two different ones", features)
    if len(state.classes) > 1:
        raise ValueError(
            f"Partial dependence is for one set of classes, but {state.name} has more."
        )
    return positions


def grid_of(
    column: ReadColumn, name: object, resolution: int, percentiles: tuple[float, float]
) -> Array:
    """The cells to give a column."""
    _parameters.integer("grid_resolution", resolution, 2)
    if np.shape(percentiles) != (2,) or not 0 <= percentiles[0] < percentiles[1] <= 1:
        _parameters.refuse("percentiles", "two rising shares from 0 to 1", percentiles)
    distinct = np.unique(column.known)
    if not len(distinct):
        raise ValueError(f"X has no known value in the column {name!r}.")
    if column.has_levels:
        return distinct
    adds_missing = column.cells.dtype.kind == "f" and bool(column.is_missing.any())
    if len(distinct) + adds_missing < resolution:
        return (
            np.append(distinct, column.cells[column.is_missing][:1]) if adds_missing else distinct
        )
    known = column.known if column.cells.dtype.kind == "f" else column.known.astype(np.float64)
    low, high = mquantiles(known, percentiles)
    if np.isclose(low, high, rtol=1e-12, atol=0):  # One value fills the middle of the column.
        low, high = distinct[[0, -1]]
    grid = np.linspace(low, high, resolution)
    if column.is_time and not column.is_duration:  # A date must not gain a time of day.
        return np.unique(distinct[np.searchsorted(distinct[:-1], grid)])
    return grid.astype(np.int64) if column.is_time else grid


def curves(
    state: FittedState,
    features: Features,
    axes: list[tuple[int, ReadColumn, Array]],
    *,
    keeps_rows: bool,
) -> dict[str, Floats]:
    """`average` and `individual`, with every number of a prediction along the first axis."""
    cells = [
        (position, grid.astype(np.float32) if column.cells.dtype == np.float32 else grid)
        for position, column, grid in axes
    ]
    with features.table() as table:
        average, individual = _core.partial_dependence(
            state.forest, table, cells, keeps_rows, state.signature.is_hard, state.threads
        )
    width, sizes = average.shape[-1], [len(grid) for _, grid in cells]
    return {
        "average": average.T.reshape(width, *sizes),
        "individual": np.moveaxis(individual, -1, 0).reshape(width, len(individual), *sizes),
    }
