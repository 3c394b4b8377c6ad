"""The user's X: its shape, its columns' labels, and a view of it for the core."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral

import numpy as np
from scipy.sparse import issparse

from bagwood import _frames
from bagwood._core import Table
from bagwood._types import Array, Data


class Features:
    """A matrix, sparse matrix or frame. Nothing is copied that the core can read where it lies."""

    def __init__(self, X: Data) -> None:
        self.labels: tuple[Hashable, ...] | None = None
        if _frames.is_frame(X):
            self.labels = _frames.labels(X)
        elif not issparse(X):
            X = _as_array(X)
        if len(X.shape) != 2:
            raise ValueError(
                f"Expected 2D array for X, got {len(X.shape)}D input instead. Reshape your data "
                "with array.reshape(-1, 1) for one feature, or array.reshape(1, -1) for one row."
            )
        self.data = X
        self.rows: int = X.shape[0]
        self.columns: int = X.shape[1]

    @property
    def names(self) -> Array | None:
        """The labels, if they are all strings."""
        if self.labels is None or not all(isinstance(label, str) for label in self.labels):
            return None
        return np.array(self.labels, dtype=object)

    def check_trainable(self) -> None:
        for size, unit in ((self.rows, "sample"), (self.columns, "feature")):
            if size == 0:
                raise ValueError(
                    f"Found X with 0 {unit}(s) (shape={(self.rows, self.columns)}) while a minimum "
                    "of 1 is required."
                )
        if self.labels is not None:
            self._refuse_repeats(self.labels)

    def in_order_of(self, labels: Sequence[Hashable]) -> "Features":
        """A frame's columns with these labels."""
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

    def take_columns(self, columns: Array | None) -> Data:
        if columns is None:
            return self.data
        if self.labels is not None:
            return _frames.take_columns(self.data, columns.tolist())
        return self.data[:, columns]

    @contextmanager
    def table(self, *, for_training: bool = False) -> Iterator[Table]:
        """The core's view. Its errors about a column get that column's label."""
        table = self._sparse_table(for_training) if issparse(self.data) else self._dense_table()
        try:
            yield table
        except ValueError as error:
            if self.labels is None or not hasattr(error, "column"):
                raise
            raise ValueError(f"{error} ({self.labels[error.column]!r})") from None

    def _refuse_repeats(self, wanted: Sequence[Hashable]) -> None:
        times = Counter(self.labels)
        if repeated := [label for label in wanted if times[label] > 1]:
            raise ValueError(f"X has more than one column named {repeated[0]!r}.")

    def _dense_table(self) -> Table:
        matrix = self.data if self.labels is None else _frames.as_one_matrix(self.data)
        if matrix is not None and matrix.dtype.kind in "biuf":
            return Table.of_matrix(_as_native(matrix))
        columns = _frames.columns(self.data) if matrix is None else matrix.T
        labels = self.labels or range(self.columns)
        return Table.of_columns(tuple(map(_as_numbers, columns, labels)), self.rows)

    def _sparse_table(self, for_training: bool) -> Table:
        if self.data.dtype.kind == "c":
            raise ValueError("Complex data not supported in X.")
        matrix = self.data.tocsc() if for_training else self.data.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy() if matrix is self.data else matrix
            matrix.sum_duplicates()
        arrays = _as_native(matrix.data), matrix.indices, matrix.indptr
        return Table.of_sparse(*arrays, self.rows, self.columns, not for_training)


def _as_array(X: Data) -> Array:
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        return np.ma.filled(X.astype(X.dtype if X.dtype.kind == "f" else object), np.nan)
    array = np.asarray(X)
    # NumPy gives a list one type, which makes text of numbers and rounds large integers.
    if isinstance(X, list | tuple) and (
        array.dtype.kind == "U" or (array.dtype.kind == "f" and (abs(array) >= 2**53).any())
    ):
        return np.array(X, dtype=object)
    return array


def _as_native(numbers: Array) -> Array:
    kind, size = numbers.dtype.kind, numbers.dtype.itemsize
    if kind == "b":
        return numbers.view(np.uint8)
    if kind == "f" and size not in (4, 8):
        return numbers.astype(np.float32 if size < 4 else np.float64)
    return numbers if numbers.dtype.isnative else numbers.astype(numbers.dtype.newbyteorder())


def _as_numbers(column: Array, label: Hashable) -> Array:
    kind = column.dtype.kind
    if kind in "biuf":
        return _as_native(column)
    if kind == "c":
        raise ValueError(f"Complex data not supported, in column {label!r} of X.")
    if kind in "mM":
        raise ValueError(
            f"Column {label!r} of X holds dates or durations. Convert them to numbers."
        )
    try:
        floats = column.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        problem = TypeError if isinstance(error, TypeError) else ValueError
        raise problem(f"Column {label!r} of X is not numeric: {error}") from None
    large = column[abs(floats) >= 2**53]
    if all(not isinstance(value, Integral) or float(value) == int(value) for value in large):
        return floats
    integers = np.array(column.tolist())
    if integers.dtype.kind not in "iu":
        raise ValueError(
            f"Column {label!r} of X has integers that float64 cannot tell apart, among gaps or "
            "fractions. Subtract an offset from it, or fill its gaps."
        )
    return integers
