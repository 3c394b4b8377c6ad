"""The user's X: its shape, its columns' labels, and a view of it for the core."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._core import Kind, Table
from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data import schema as _schema
from bagwood._data.cells import Cells, naming, native
from bagwood._data.schema import EMPTY, NUMBERS, Columns
from bagwood._types import Array, Data

_LEAST_THREADED_ROWS = 30_000


class Features:
    """A matrix, sparse matrix or frame. Nothing is copied that the core can read where it lies.

    `schema` says how its cells become numbers. It is set by learn() or by matching().
    """

    def __init__(self, X: Data) -> None:
        self.labels: tuple[Hashable, ...] | None = None
        X = _frames.as_frame(X)
        if _frames.is_frame(X):
            self.labels = _frames.labels(X)
        elif not _frames.is_sparse(X):
            X = _as_array(X)
        if len(X.shape) != 2:
            raise ValueError(
                f"Expected 2D array for X, got {len(X.shape)}D input instead. Reshape your data "
                "with array.reshape(-1, 1) for one feature, or array.reshape(1, -1) for one row."
            )
        self.data = X
        self.rows: int = X.shape[0]
        self.columns: int = X.shape[1]
        self.schema: Columns = {}
        self.threads = 1  # For reading its columns, counted as the core counts them.
        self._names: Sequence[Hashable] | None = None  # For errors, if X has no labels of its own.
        self._encoded: tuple[Array, ...] | None = None

    @classmethod
    def matching(
        cls, X: Data, labels: Sequence[Hashable] | None, size: int, schema: Columns, owner: str
    ) -> "Features":
        """X with the columns that a model was fitted on, in their order."""
        is_empty_list = isinstance(X, list | tuple) and not X
        features = cls(np.empty((0, size)) if is_empty_list else X)
        if labels is not None:
            features = features._in_order_of(labels)
        if features.columns != size:
            expected = "" if labels is None or size > 20 else f" They are {list(labels)}."
            raise ValueError(
                f"X has {features.columns} features, but {owner} is expecting {size} features as "
                f"input.{expected}"
            )
        features.schema = schema
        features._names = labels
        return features

    @property
    def names(self) -> Array | None:
        """The labels, if they are all strings."""
        if self.labels is None or not all(isinstance(label, str) for label in self.labels):
            return None
        return np.array(self.labels, dtype=object)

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
        if self.labels is not None:
            self._refuse_repeats(self.labels)

    def learn(self, named: Sequence[int] | None, known: Columns | None = None) -> None:
        """`named` are categorical whatever their type; with None, no column is."""
        if _frames.is_sparse(self.data):
            self.schema = known or dict.fromkeys(named or (), _schema.Column(is_categorical=True))
            return
        is_named = set(named or ())
        matrix = self._numeric_matrix()
        if matrix is not None and not is_named and not known and not np.isnan(matrix[0]).any():
            self.schema = {}
            return
        schema, special = {}, is_named | set(known or ())

        def learn(position: int, cells: Cells) -> Array:
            earlier = EMPTY if known is None else known.get(position, NUMBERS)
            column = _schema.learn(cells, position in is_named, named is not None, earlier)
            if column != NUMBERS:
                schema[position] = column
            return column.encode(cells)

        self._read(
            known or {}, learn, lambda at, column: at not in special and column[0] == column[0]
        )
        self.schema = dict(sorted(schema.items()))

    def encoded(self) -> "Features":
        """The same for the core, without the frame: less to send to another process."""
        light = copy(self)
        if self._encoded is not None and self._reads_as_matrix() is None:
            light.data, light._blocks = None, []
        elif self.labels is not None:
            light.data, light.labels, light._names = self._reads_as_matrix(), None, self.labels
            light._blocks, light._encoded = [], None
        return light

    def take_columns(self, columns: Array | None) -> Data:
        if columns is None:
            return self.data
        if self.labels is not None:
            return _frames.take_columns(self.data, columns.tolist())
        return self.data[:, columns]

    @contextmanager
    def table(self, *, for_training: bool = False) -> Iterator[Table]:
        """The core's view. Its errors about a column get that column's label."""
        is_sparse = _frames.is_sparse(self.data)
        table = self._sparse_table(for_training) if is_sparse else self._dense_table()
        try:
            yield table
        except ValueError as error:
            if not (hasattr(error, "column") and (self.labels or self._names)):
                raise
            raise ValueError(f"{error} ({self._label(error.column)!r})") from None

    def _label(self, position: int) -> Hashable:
        labels = self.labels or self._names
        return labels[position] if labels else position

    def _in_order_of(self, labels: Sequence[Hashable]) -> "Features":
        if self.labels is None or self.labels == labels:
            return self
        position = {label: index for index, label in enumerate(self.labels)}
        if missing := [label for label in labels if label not in position]:
            more = f" and {len(missing) - 10} more" if len(missing) > 10 else ""
            raise ValueError(
                "The feature names should match those that were passed during fit. "
                f"X lacks the columns {missing[:10]}{more}."
            )
        self._refuse_repeats(labels)
        return Features(_frames.take_columns(self.data, [position[label] for label in labels]))

    def _refuse_repeats(self, wanted: Sequence[Hashable]) -> None:
        times = Counter(self.labels)
        if repeated := [label for label in wanted if times[label] > 1]:
            raise ValueError(f"X has more than one column named {repeated[0]!r}.")

    @cached_property
    def _blocks(self) -> list[tuple[list[int], Array]]:
        return _frames.numeric_blocks(self.data)

    def _numeric_matrix(self) -> Array | None:
        if self.labels is None:
            return self.data if self.data is not None and self.data.dtype.kind in "biuf" else None
        is_one = self._blocks and len(self._blocks[0][0]) == self.columns
        return self._blocks[0][1] if is_one else None

    def _reads_as_matrix(self) -> Array | None:
        has_numbers = all(one.kind in (Kind.number, None) for one in self.schema.values())
        return self._numeric_matrix() if has_numbers else None

    def _read(
        self,
        known: Columns,
        read: Callable[[int, Cells], Array],
        is_plain: Callable[[int, Array], bool],
    ) -> None:
        """Encodes each column by read(), unless it is numbers for which is_plain() holds."""
        columns: list[Any] = [None] * self.columns
        if self.labels is None:
            columns = list(self.data.T)
        for positions, matrix in self._blocks:
            for position, column in zip(positions, matrix.T, strict=True):
                columns[position] = column
        others = [position for position, column in enumerate(columns) if column is None]
        for position, column in zip(others, _cells.columns_of(self.data, others), strict=True):
            columns[position] = column
        unread = []
        for position, column in enumerate(columns):
            is_vector = type(column) is np.ndarray and column.ndim == 1
            if is_vector and column.dtype.kind in "biuf" and is_plain(position, column):
                columns[position] = native(column)
            else:
                unread.append(position)

        def encode(position: int) -> None:
            column = columns[position]
            if self.labels is None and known.get(position, NUMBERS).kind == Kind.number:
                column = _parsed(column)
            with naming(self._label(position)):
                columns[position] = read(position, _cells.of_column(column))

        is_large = self.rows >= _LEAST_THREADED_ROWS and len(unread) > 1
        if not is_large or (threads := _core.count_threads(self.threads)) == 1:
            list(map(encode, unread))
        else:  # Arrow, Polars and NumPy release the GIL.
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(encode, unread))
        self._encoded = tuple(columns)

    def _dense_table(self) -> Table:
        if (matrix := self._reads_as_matrix()) is not None:
            return Table.of_matrix(native(matrix))
        if self._encoded is None:
            schema = self.schema
            self._read(
                schema,
                lambda at, cells: schema.get(at, NUMBERS).encode(cells),
                lambda at, _: at not in schema,
            )
        assert self._encoded is not None
        return Table.of_columns(self._encoded, self.rows)

    def _sparse_table(self, for_training: bool) -> Table:
        if self.data.dtype.kind == "c":
            raise ValueError("Complex data not supported in X.")
        for position, column in self.schema.items():
            if column.is_categorical or column.kind not in (Kind.number, None):
                raise SparseCategoriesError(
                    f"Categorical features not supported with sparse inputs: column "
                    f"{self._label(position)!r} of X is not plain numbers."
                )
        matrix = self.data.tocsc() if for_training else self.data.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy() if matrix is self.data else matrix
            matrix.sum_duplicates()
        arrays = native(matrix.data), matrix.indices, matrix.indptr
        return Table.of_sparse(*arrays, self.rows, self.columns, not for_training)


class SparseCategoriesError(ValueError, NotImplementedError):
    """scikit-learn raises the second."""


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


def _parsed(column: Array) -> Any:
    """An array has one type for all its columns, so text in one may stand for numbers."""
    if column.dtype.kind not in "OUST":
        return column
    if column.dtype.kind == "O" and {np.datetime64, np.timedelta64} & set(map(type, column)):
        return column
    try:
        floats = column.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return column
    return column if column.dtype.kind == "O" and (abs(floats) >= 2**53).any() else floats
