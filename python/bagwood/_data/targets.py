"""The user's y, sample_weight and groups as arrays. The core reads them as it reads X."""

import zlib
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from bagwood import _core
from bagwood._core import InvalidParameterError, Kind
from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data.values import simplify_label
from bagwood._types import Array, Data, Floats
from bagwood._warnings import warn


@dataclass(frozen=True)
class Targets:
    """Rows by outputs: values, or each label's place in its output's `classes`."""

    encoded: Array
    classes: list[Array]

    @property
    def outputs(self) -> int:
        return int(self.encoded.shape[1])

    @property
    def sizes(self) -> list[int]:
        return [len(classes) for classes in self.classes]

    def digest(self) -> int:
        """Tells whether a later fit has the same rows."""
        return zlib.crc32(np.ascontiguousarray(self.encoded).data)

    @property
    def squeezed(self) -> Array:
        return self.encoded[:, 0] if self.outputs == 1 else self.encoded


def read_targets(y: Data, rows: int, *, classifies: bool, warn_of_column: bool) -> Targets:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if issparse(y):
        raise InvalidParameterError("sparse multilabel-indicator for y is not supported.")
    columns, is_table = as_columns(y, "y", rows)
    if warn_of_column and len(columns) == 1 and is_table:
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warn(message, DataConversionWarning)
    if not classifies:
        return Targets(np.column_stack([as_floats(column, "y") for column in columns]), [])
    classes, codes = zip(*(_encode(column, "y") for column in columns), strict=True)
    for labels in classes:
        _refuse_continuous(labels, rows)
    return Targets(np.column_stack(codes), list(classes))


def read_weights(sample_weight: Data, rows: int) -> Floats | None:
    """A copy, whose values the core checks."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        return np.full(rows, sample_weight, dtype=np.float64)
    if isinstance(sample_weight, np.ndarray) and sample_weight.ndim == 0:
        check_array(sample_weight, dtype=float, ensure_2d=False)  # It raises scikit-learn's error.
    columns, is_table = as_columns(sample_weight, "sample_weight", rows)
    if is_table:
        raise ValueError("Sample weights must be 1D array or scalar, but sample_weight is not.")
    return as_floats(columns[0], "sample_weight").copy()


def read_groups(groups: Data, name: str, rows: int) -> Array | None:
    """A number for each distinct row of `groups`."""
    if groups is None:
        return None
    codes = [_encode(column, name)[1] for column in as_columns(groups, name, rows)[0]]
    if len(codes) == 1:
        return codes[0]
    return (
        np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel().astype(np.int32)
    )


def as_columns(values: Data, name: str, rows: int) -> tuple[list[Any], bool]:
    """Split an argument into columns of this length, and say whether it had two dimensions."""
    if _frames.library_of(values) == "pyarrow":
        values = _frames.as_frame(values)
    is_table = _frames.is_frame(values)
    if is_table:
        columns = _frames.columns_of(values, range(values.shape[1]))
    elif _frames.library_of(values) and hasattr(values, "__len__"):
        is_plain = isinstance(getattr(values, "dtype", None), np.dtype)
        columns = [np.asarray(values) if is_plain else values]
    else:
        array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        if isinstance(values, list | tuple) and array.dtype.kind == "U":
            # NumPy makes text of whatever stands among strings, NaN included.
            mixed = np.array(values, dtype=object)
            array = array if set(map(type, mixed.flat)) <= {str, np.str_} else mixed
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} should be a 1d array or 2d array, got shape {array.shape}.")
        is_table = array.ndim == 2
        columns = list(array.T) if is_table else [array]
    if not columns:
        raise ValueError(f"{name} has no columns.")
    if len(columns[0]) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {name} has "
            f"{len(columns[0])} rows, but {rows} were expected."
        )
    return columns, is_table


def as_floats(column: Any, name: str) -> Floats:
    """Read one column of finite numbers. The result may be a view of it."""
    numbers = column if _cells.is_numeric(column) else _read_numbers(column, name)
    floats: Floats = numbers.astype(np.float64, copy=False)
    if not (is_finite := np.isfinite(floats)).all():
        row = int(is_finite.argmin())
        _refuse(name, "NaN" if np.isnan(floats[row]) else "infinity", row)
    return floats


def _read_numbers(column: Any, name: str) -> Array:
    with _cells.naming(name):
        sources = [(name, _cells.read(column))]
    [read], [(numbers, _)] = _core.learn_columns(sources, len(column), None, True, {}, 1)
    if read.kind in (Kind.timestamp, Kind.duration):
        raise ValueError(f"{name} holds dates or durations. Convert them to numbers.")
    if numbers.dtype.kind == "m":  # Large integers, among which NaT is missing.
        return np.where(np.isnat(numbers), np.nan, numbers.view(np.int64))
    return numbers


def _refuse(name: str, problem: str, row: int) -> NoReturn:
    note = " A null and empty text count as NaN." if problem == "NaN" else ""
    raise ValueError(f"Input {name} contains {problem} at row {row}.{note}")


def _encode(column: Any, name: str) -> tuple[Array, Array]:
    """The distinct values in order and in their own type, and each row's index among them."""
    is_small = type(column) is np.ndarray and column.dtype.kind in "biu"
    if is_small and column.min() >= 0 and column.max() < 2**16:  # Counting is quicker than hashing.
        indices = column.astype(np.intp, copy=False)
        present = np.bincount(indices) > 0
        ranks = np.cumsum(present, dtype=np.int32) - 1
        return np.flatnonzero(present).astype(column.dtype), ranks[indices]
    with _cells.naming(name):
        cells = _cells.read(column, simplify_label)
    indices, first_rows = _core.distinct_rows(name, cells)
    if indices.min(initial=0) < 0:
        _refuse(name, "NaN", int(indices.argmin()))
    values = _frames.values_at(column, first_rows.astype(np.intp))
    for row, value in zip(first_rows, values, strict=True) if values.dtype.kind in "fO" else ():
        if isinstance(value, float | np.floating) and np.isinf(value):
            _refuse(name, "infinity", row)
    try:
        distinct, order = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            f"Unknown label type: the values of {name} cannot be sorted: {error}"
        ) from None
    return distinct, order.astype(np.int32)[indices]


def _refuse_continuous(classes: Array, rows: int) -> None:
    if classes.dtype.kind in "fO":
        for label in classes.tolist():
            if isinstance(label, float | np.floating) and label % 1:
                raise ValueError(
                    f"Unknown label type: continuous. y has the value {label}, but a classifier "
                    "needs discrete classes. For numbers, use a regressor."
                )
    if rows > 20 and len(classes) > round(rows / 2):
        message = (
            "The number of unique classes is greater than 50% of the number of samples. "
            "Is y the target of a regression?"
        )
        warn(message)
