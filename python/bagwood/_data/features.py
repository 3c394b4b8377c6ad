"""The user's X: its shape, its columns' names, and a view of it for the core."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._core import Kind, Table
from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data.cells import is_numeric, native
from bagwood._data.schema import NUMBERS, Column, Columns
from bagwood._data.values import CellError
from bagwood._types import Array, Data

# Up to this many rows, pandas gives a frame as Python objects sooner than it gives its columns.
_FEW_ROWS = 24

# A column's numbers, and for times with written offsets each row's offset from UTC.
Encoded = tuple[Array, Array | None]


class Features:
    """A matrix, sparse matrix or frame. Nothing is copied that the core can read where it lies.

    `schema` says how its cells become numbers. It is set by learn() or by matching().
    """

    def __init__(self, X: Data) -> None:
        self.names: tuple[Hashable, ...] | None = None
        X = _frames.as_frame(X)
        if _frames.is_frame(X):
            self.names = _frames.names_of(X)
        elif not _frames.is_sparse(X):
            X = _as_array(X)
        shape = X.shape
        if len(shape) != 2:
            raise ValueError(
                f"Expected 2D array for X, got {len(shape)}D input instead. Reshape your data "
                "with array.reshape(-1, 1) for one feature, or array.reshape(1, -1) for one row."
            )
        self.rows: int = shape[0]
        self.columns: int = shape[1]
        self.schema: Columns = {}
        self.threads = 1  # For reading its columns, counted as the core counts them.
        self.refuses_unknown = False  # Whether text that is no known category is an error.
        self._given = X
        self._is_pandas = self.names is not None and _frames.is_pandas(X)
        self._positions: list[int] | None = None  # Of its columns in `_given`, if they differ.
        self._known_names: Sequence[Hashable] | None = (
            None  # For errors, if X has no names of its own.
        )
        self._encoded: list[Encoded] | None = None

    @classmethod
    def matching(
        cls, X: Data, names: Sequence[Hashable] | None, size: int, schema: Columns, owner: str
    ) -> "Features":
        """X with the columns that a model was fitted on, in their order."""
        is_empty_list = isinstance(X, list | tuple) and not X
        features = cls(np.empty((0, size)) if is_empty_list else X)
        if names is not None and features.names is not None and features.names != names:
            features._positions = _find_names(names, features.names)
            features.names, features.columns = tuple(names), len(names)
        if features.columns != size:
            expected = "" if names is None or size > 20 else f" They are {list(names)}."
            raise ValueError(
                f"X has {features.columns} features, but {owner} is expecting {size} features as "
                f"input.{expected}"
            )
        features.schema = schema
        features._known_names = names
        return features

    @property
    def data(self) -> Data:
        """X in its own type, with just these columns."""
        return self._given if self._positions is None else self._chosen

    @cached_property
    def _chosen(self) -> Data:
        return _frames.take_columns(self._given, self._positions or ())

    def check_trainable(self) -> None:
        for size, unit, limit in (
            (self.rows, "sample", _core.MAX_ROWS),
            (self.columns, "feature", _core.MAX_COLUMNS),
        ):
            if size == 0:
                raise ValueError(
                    f"Found X with 0 {unit}(s) (shape={(self.rows, self.columns)}) while a minimum "
                    "of 1 is required."
                )
            if size > limit:
                raise ValueError(f"X has {size} {unit}s; the limit is {limit}.")
        if self.names is not None:
            _refuse_repeats(self.names, self.names)

    def learn(self, named: Sequence[int] | None, known: Columns | None = None) -> None:
        """Decide how each column is read, from all its cells.

        `named` are categorical whatever their type; with None, no column is. With a `known`
        schema, the columns keep their kinds and only gain categories.
        """
        if _frames.is_sparse(self.data):
            self.schema = known or dict.fromkeys(named or (), Column(is_categorical=True))
            return
        self.schema = {}
        special = {*(named or ()), *(known or ())}
        matrix = self._numeric_matrix()
        if matrix is not None and not special and not np.isnan(matrix[0]).any():
            return
        columns = self._columns()
        unread = [
            at
            for at, column in enumerate(columns)
            if at in special or not is_numeric(column) or column[0] != column[0]
        ]
        index_of = {at: index for index, at in enumerate(unread)}
        learned, encoded = _core.learn_columns(
            self._sources(columns, unread),
            self.rows,
            None if named is None else [index_of[at] for at in named],
            # An array of strings has no other way to hold numbers.
            self.names is None and self.data.dtype.kind in "UST",
            {} if known is None else {index_of[at]: known.get(at, NUMBERS) for at in unread},
            self.threads,
        )
        self._keep(columns, unread, encoded)
        self.schema = {at: one for at, one in zip(unread, learned, strict=True) if one != NUMBERS}

    def deciding_rows(self) -> Array:
        """For a table in parts: the few rows of this part that bear on how its columns are read."""
        rows = [0]
        if not _frames.is_sparse(self.data):
            for source in self._sources(self._columns(), range(self.columns)):
                rows += _core.deciding_rows(*source)
        return np.unique(rows)

    def encoded(self) -> "Features":
        """The same for the core, without the frame: less to send to another process."""
        light, matrix = copy(self), self._reads_as_matrix()
        vars(light).update(_given=self.data, _positions=None, _chosen=None, _blocks=[])
        if self._encoded is not None and matrix is None:
            vars(light).update(_given=None, _is_pandas=False)
        elif self.names is not None and matrix is not None:
            vars(light).update(_given=matrix, _is_pandas=False, names=None, _known_names=self.names)
            vars(light).update(_encoded=None)
        return light

    def take_columns(self, columns: Array | None) -> Data:
        if columns is None:
            return self.data
        if self.names is not None:
            return _frames.take_columns(self.data, columns.tolist())
        return self.data[:, columns]

    def encoded_columns(self) -> list[Encoded]:
        """Each column of a dense X as the trees see it."""
        if self._encoded is None:
            columns = self._objects_of_few_rows() or self._columns()
            unread = [
                at for at, one in enumerate(columns) if at in self.schema or not is_numeric(one)
            ]
            encoded = _core.encode_columns(
                self._sources(columns, unread),
                self.rows,
                [self.schema.get(at, NUMBERS) for at in unread],
                self.refuses_unknown,
                self.threads,
            )
            return self._keep(columns, unread, encoded)
        return self._encoded

    @contextmanager
    def table(self, *, for_training: bool = False) -> Iterator[Table]:
        """The core's view. Its errors about a column get that column's name."""
        is_sparse = _frames.is_sparse(self._given)
        table = self._sparse_table(for_training) if is_sparse else self._dense_table()
        try:
            yield table
        except ValueError as error:
            if not (hasattr(error, "column") and (self.names or self._known_names)):
                raise
            raise ValueError(f"{error} ({self._name(error.column)!r})") from None

    def _name(self, position: int) -> Hashable:
        names = self.names or self._known_names
        return names[position] if names else position

    @cached_property
    def _blocks(self) -> list[tuple[list[int], Array]]:
        return _frames.numeric_blocks(self.data) if self._is_pandas else []

    def _numeric_matrix(self) -> Array | None:
        if self.names is None:
            return self.data if self.data is not None and self.data.dtype.kind in "biuf" else None
        is_one = self._blocks and len(self._blocks[0][0]) == self.columns
        return self._blocks[0][1] if is_one else None

    def _reads_as_matrix(self) -> Array | None:
        if any(one.kind not in (Kind.number, None) for one in self.schema.values()):
            return None
        is_unread = self._encoded is None and self._is_pandas
        if is_unread and (matrix := _frames.small_matrix(self._given)) is not None:
            return matrix if self._positions is None else matrix[:, self._positions]
        return self._numeric_matrix()

    def _columns(self) -> list[Any]:
        """Each column in its library's own type, or as an array if that costs nothing."""
        if self.names is None:
            return list(self.data.T)
        if not self._is_pandas:
            return _frames.columns_of(self._given, self._positions or range(self.columns))
        columns: list[Any] = [None] * self.columns
        for positions, matrix in self._blocks:
            for position, column in zip(positions, matrix.T, strict=True):
                columns[position] = column
        others = [position for position, column in enumerate(columns) if column is None]
        for position, column in zip(others, _frames.columns_of(self.data, others), strict=True):
            columns[position] = column
        return columns

    def _objects_of_few_rows(self) -> list[Array] | None:
        if self.rows > _FEW_ROWS or not self._is_pandas:
            return None
        # An object does not show whether a reader converted its time to UTC, as a column does.
        if any(column.has_written_offsets for column in self.schema.values()):
            return None
        objects = self._given.to_numpy(object).T
        return list(objects if self._positions is None else objects[self._positions])

    def _sources(
        self, columns: list[Any], positions: Iterable[int]
    ) -> list[tuple[str, _core.Cells]]:
        sources = []
        for position in positions:
            subject = _cells.subject_of(self._name(position))
            try:
                sources.append((subject, _cells.read(columns[position])))
            except CellError as error:
                raise _cells.with_subject(subject, error) from None
        return sources

    def _keep(self, columns: list[Any], positions: list[int], read: list[Encoded]) -> list[Encoded]:
        """Keep what was read at these positions, beside the other columns, which are numeric."""
        found = dict(zip(positions, read, strict=True))
        self._encoded = [found.get(at) or (native(one), None) for at, one in enumerate(columns)]
        return self._encoded

    def _dense_table(self) -> Table:
        if (matrix := self._reads_as_matrix()) is not None:
            return Table.of_matrix(native(matrix))
        encoded = self.encoded_columns()
        table = Table.of_columns(tuple(numbers for numbers, _ in encoded), self.rows)
        for position, (_, offsets) in enumerate(encoded):
            if offsets is not None:
                table.set_utc_offsets(position, offsets)
        return table

    def _sparse_table(self, for_training: bool) -> Table:
        if self.data.dtype.kind == "c":
            raise ValueError("Complex data not supported in X.")
        for position, column in self.schema.items():
            if column.is_categorical or column.kind not in (Kind.number, None):
                raise SparseCategoriesError(
                    f"Categorical features not supported with sparse inputs: column "
                    f"{self._name(position)!r} of X is not plain numbers."
                )
        matrix = self.data.tocsc() if for_training else self.data.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy() if matrix is self.data else matrix
            matrix.sum_duplicates()
        arrays = native(matrix.data), matrix.indices, matrix.indptr
        return Table.of_sparse(*arrays, self.rows, self.columns, not for_training)


class SparseCategoriesError(ValueError, NotImplementedError):
    """scikit-learn raises the second."""


def _find_names(wanted: Sequence[Hashable], names: Sequence[Hashable]) -> list[int]:
    """Find a model's columns among a frame's."""
    position = {name: index for index, name in enumerate(names)}
    if missing := [name for name in wanted if name not in position]:
        more = f" and {len(missing) - 10} more" if len(missing) > 10 else ""
        raise ValueError(
            "The feature names should match those that were passed during fit. "
            f"X lacks the columns {missing[:10]}{more}."
        )
    if len(position) < len(names):
        _refuse_repeats(wanted, names)
    refuse_shifted(wanted, names)
    return [position[name] for name in wanted]


def refuse_shifted(wanted: Sequence[Hashable], names: Sequence[Hashable]) -> None:
    """Labels such as 0, 1, 2 are only positions, so an extra column may have moved them all."""
    extra = len(names) > len(wanted) and _core.next_default_name(list(map(str, wanted)))
    if extra and extra in map(str, names):
        raise ValueError(
            f"X has {len(names)} features, but the model has {len(wanted)}. Their names are only "
            "positions, so they cannot tell which are extra. Pass just the model's columns."
        )


def _refuse_repeats(wanted: Sequence[Hashable], names: Sequence[Hashable]) -> None:
    times = Counter(names)
    if repeated := [name for name in wanted if times[name] > 1]:
        raise ValueError(f"X has more than one column named {repeated[0]!r}.")


def _as_array(X: Data) -> Array:
    if type(X) is np.ndarray:
        return X
    if hasattr(X, "mask") and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        return np.ma.filled(X.astype(X.dtype if X.dtype.kind == "f" else object), np.nan)
    array = np.asarray(X)
    # NumPy gives a list one type, which makes text of numbers and rounds large integers.
    if isinstance(X, list | tuple) and (
        array.dtype.kind == "U" or (array.dtype.kind == "f" and (abs(array) >= 2**53).any())
    ):
        return np.array(X, dtype=object)
    return array
