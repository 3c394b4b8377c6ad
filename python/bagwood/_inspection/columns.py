"""Naming, reading back and swapping single columns of X."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from bagwood import _parameters
from bagwood._core import Kind
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._data.schema import NUMBERS, Column
from bagwood._fitting.state import FittedState
from bagwood._types import Array, Data


def positions_of(columns: Any, names: Array, parameter: str) -> list[int]:
    """The positions of one column or of several, each given by its name or else its position."""
    known = {name: position for position, name in enumerate(names.tolist())}
    is_one = isinstance(columns, str) or not np.iterable(columns)
    positions = []
    for column in [columns] if is_one or (type(columns) is tuple and columns in known) else columns:
        if not isinstance(column, list) and column in known:
            positions.append(known[column])
        elif isinstance(column, Integral) and 0 <= int(column) < len(names):
            positions.append(int(column))
        else:
            _parameters.refuse(parameter, "names or positions of the model's columns", column)
    return positions


def with_columns_of(X: Data, other: Data, positions: list[int]) -> Data:
    """A copy of X with some columns of another table of the same type and shape."""
    is_taken = np.isin(np.arange(X.shape[1]), positions)
    if isinstance(X, np.ndarray):
        return np.where(is_taken, other, X)
    if _frames.is_sparse(X):
        order = np.argsort(np.argsort(is_taken, kind="stable"))
        parts = [X.tocsc()[:, ~is_taken], other.tocsc()[:, is_taken]]
        return sparse.hstack(parts, format="csc")[:, order].tocsr()
    if _frames.is_pandas(X):
        mixed = X.copy(deep=False)
        for position in positions:
            mixed.isetitem(position, other.iloc[:, position].array)
        return mixed
    names = [_frames.names_of(X)[position] for position in positions]
    if isinstance(X, _frames.NamedColumns):
        return _frames.NamedColumns({**X, **{name: other[name] for name in names}})
    taken = map(_frames.wrapped(other).get_column, names)
    return _frames.wrapped(X).with_columns(*taken).to_native()


@dataclass(frozen=True)
class ReadColumn:
    """One column of X as the numbers that trees compare. Times are int64 nanoseconds."""

    reading: Column
    cells: Array
    is_missing: Array  # A category that the model never saw is missing too.

    @classmethod
    def of(cls, state: FittedState, features: Features, position: int) -> "ReadColumn":
        if _frames.is_sparse(features.data):
            cells = features.data.tocsc()[:, [position]].toarray().ravel()
            return cls(NUMBERS, cells, np.isnan(cells))
        if not state.is_native:  # Its members read X in their own way.
            features, position = Features(features.take_columns(np.array([position]))), 0
            features.learn([])
        cells = features.encoded_columns()[position][0]
        reading, is_missing = features.schema.get(position, NUMBERS), np.isnan(cells)
        if cells.dtype.kind == "m" or reading.kind in (Kind.timestamp, Kind.duration):
            cells = np.where(is_missing, np.zeros((), cells.dtype), cells).astype(np.int64)
        return cls(reading, cells, is_missing)

    @property
    def is_time(self) -> bool:
        return self.reading.kind in (Kind.timestamp, Kind.duration)

    @property
    def is_duration(self) -> bool:
        return self.reading.kind == Kind.duration

    @property
    def has_levels(self) -> bool:
        """Whether its values are categories, in an order or not."""
        return self.reading.is_categorical or has_names(self.reading)

    @cached_property
    def known(self) -> Array:
        return np.asarray(self.cells[~self.is_missing])

    def as_floats(self) -> Array:
        return np.where(self.is_missing, np.nan, self.cells)

    def as_user_values(self) -> Array:
        """Every cell as an object: a name, a time or a number, or NaN."""
        values = np.full(len(self.cells), np.nan, object)
        values[~self.is_missing] = list(readable(self.reading, self.known))
        return values


def has_names(reading: Column) -> bool:
    return reading.kind in (Kind.text, Kind.digits)


def readable(reading: Column, cells: Array) -> Array:
    """Known cells as a user knows them: names, or the local times of the column's zone."""
    if reading.kind == Kind.duration:
        return cells.astype(np.int64).view("m8[ns]")
    if reading.kind == Kind.timestamp:
        instants, zone = cells.astype(np.int64), reading.zone
        offsets = np.array(zone.offsets, np.int64)
        local = (
            instants
            + 10**9 * offsets[np.searchsorted(zone.transitions, instants // 10**9, "right")]
        )
        return np.asarray(local.view("M8[ns]"))
    if not has_names(reading):
        return cells
    distinct, inverse = np.unique(cells, return_inverse=True)
    names = [reading.name_of(cell) or f"{cell:.17g}" for cell in distinct.tolist()]
    return np.array(names, object)[inverse]
