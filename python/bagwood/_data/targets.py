"""The user's y, sample_weight, class_weight and groups, as arrays that the core reads."""

import warnings
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from bagwood._core import InvalidParameterError
from bagwood._data import frames as _frames
from bagwood._types import Array, Data, Floats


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
    columns = _as_columns(y, "y", rows)
    if warn_of_column and len(columns) == 1 and np.asarray(y).ndim == 2:
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    if not classifies:
        return Targets(np.column_stack([_as_floats(column, "y") for column in columns]), [])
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
    weights = check_array(
        sample_weight,
        dtype=np.float64,
        ensure_all_finite=False,
        ensure_2d=False,
        copy=True,
        input_name="sample_weight",
    )
    if weights.ndim != 1:
        raise ValueError("Sample weights must be 1D array or scalar, but sample_weight is not.")
    return _as_floats(_as_columns(weights, "sample_weight", rows)[0], "sample_weight")


def read_groups(groups: Data, name: str, rows: int) -> Array | None:
    """A number for each distinct row of `groups`."""
    if groups is None:
        return None
    codes = [_encode(column, name)[1] for column in _as_columns(groups, name, rows)]
    if len(codes) == 1:
        return codes[0]
    return (
        np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel().astype(np.int32)
    )


def _as_columns(values: Data, name: str, rows: int) -> list[Array]:
    if _frames.is_frame(values):
        columns = list(_frames.columns(values))
    else:
        array = np.asarray(values)
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            array = np.ma.filled(values.astype(object), np.nan)
        elif isinstance(values, list | tuple) and array.dtype.kind == "U":
            # NumPy makes text of whatever stands among strings, NaN included.
            mixed = np.array(values, dtype=object)
            array = array if set(map(type, mixed.flat)) <= {str, np.str_} else mixed
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} should be a 1d array or 2d array, got shape {array.shape}.")
        columns = [array] if array.ndim == 1 else list(array.T)
    if not columns:
        raise ValueError(f"{name} has no columns.")
    if len(columns[0]) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {name} has "
            f"{len(columns[0])} rows, but {rows} were expected."
        )
    if any(column.dtype.kind == "c" for column in columns):
        raise ValueError(f"Complex data not supported in {name}.")
    return columns


def _as_floats(column: Array, name: str) -> Floats:
    if column.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations. Convert them to numbers.")
    try:
        floats = column.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        _refuse_gaps(column, name)
        raise ValueError(f"{name} is not numeric: {error}") from None
    if not np.isfinite(floats).all():
        _refuse_gaps(floats, name)
    return floats


def _problem_with(value: Any) -> str | None:
    is_equal_to_itself = value == value  # pandas' NA gives NA, which has no truth value.
    if (
        value is None
        or not isinstance(is_equal_to_itself, bool | np.bool_)
        or not is_equal_to_itself
    ):
        return "NaN"
    return "infinity" if isinstance(value, float | np.floating) and np.isinf(value) else None


def _refuse_gaps(column: Array, name: str) -> None:
    for row, value in enumerate(column):
        if problem := _problem_with(value):
            raise ValueError(f"Input {name} contains {problem} at row {row}.")


def _encode(column: Array, name: str) -> tuple[Array, Array]:
    """The distinct values in order, and each row's place among them."""
    kind = column.dtype.kind
    if kind in "biu" and column.min() >= 0 and column.max() < 2**16:
        indices = column.astype(np.intp, copy=False)
        present = np.bincount(indices) > 0
        places = np.cumsum(present, dtype=np.int32) - 1
        return np.flatnonzero(present).astype(column.dtype), places[indices]
    if kind not in "OUST":
        distinct = np.unique(column)
        if kind in "fmM" and not np.isfinite(distinct).all():
            _refuse_gaps(column, name)
        return distinct, np.searchsorted(distinct, column).astype(np.int32)

    # Hashing text is several times quicker than sorting it.
    values = column.tolist()
    try:
        found = set(values)
        if any(map(_problem_with, found)):
            _refuse_gaps(column, name)
        ordered = sorted(found)
    except TypeError as error:
        raise ValueError(
            f"Unknown label type: the values of {name} cannot be sorted: {error}"
        ) from None
    place = {label: index for index, label in enumerate(ordered)}
    distinct = np.empty(len(ordered), column.dtype)
    for label, index in place.items():
        distinct[index] = label
    return distinct, np.fromiter(map(place.__getitem__, values), np.int32, len(values))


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
        warnings.warn(message, UserWarning, stacklevel=5)
