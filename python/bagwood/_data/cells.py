"""One column of any frame or array, handed to the core as buffers or as Python objects."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bagwood._core import Cells
from bagwood._data import frames as _frames
from bagwood._data.values import CellError, as_ticks, not_single, simplify
from bagwood._data.zones import zone_of
from bagwood._types import Array

Simplify = Callable[[Any], Any]


def subject_of(name: Hashable) -> str:
    """What an error about a column of X starts with."""
    return f"Column {name!r} of X"


def with_subject(subject: str, error: CellError) -> ValueError:
    return (type(error) if isinstance(error, TypeError) else ValueError)(f"{subject} {error}.")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise with_subject(subject, error) from None


def is_numeric(column: Any) -> bool:
    """Whether it is a plain vector of numbers, which needs no reading."""
    return type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "biuf"


def native(numbers: Array) -> Array:
    """Numbers in a type that the core reads where it lies."""
    kind, size = numbers.dtype.kind, numbers.dtype.itemsize
    if kind == "b":
        return numbers.view(np.uint8)
    if kind == "f" and size not in (4, 8):
        return numbers.astype(np.float32 if size < 4 else np.float64)
    return numbers if numbers.dtype.isnative else numbers.astype(numbers.dtype.newbyteorder())


def read(column: Any, simplify: Simplify = simplify) -> Cells:
    """Wrap one column: an array, a sequence, or a series of any frame library."""
    if isinstance(column, np.ndarray):
        return _of_array(column, simplify)
    if isinstance(column, _frames.Incomplete):
        raise CellError(f"is not in row {column.first_lacking}")
    if isinstance(column, Sequence):
        return _of_objects(column, simplify)
    library = _frames.library_of(column)
    if library == "pandas":
        return _of_pandas(getattr(column, "array", column), simplify)
    if library == "pyarrow":
        return _of_arrow(column, simplify)
    if library == "polars" and column.dtype.is_object():
        return _of_objects(column.to_list(), simplify)
    if library == "polars":
        return Cells.of_arrow(column.__arrow_c_stream__(), zone_of)
    if (series := _frames.wrapped(column)) is not column:
        return _of_arrow(series.to_arrow(), simplify)
    return _of_array(np.asarray(column), simplify)


def _of_objects(values: Sequence[Any], simplify: Simplify) -> Cells:
    return Cells.of_objects(np.fromiter(values, object, len(values)), simplify, zone_of)


def _of_times(times: Array, zone: Any = None) -> Cells:
    ticks, tick = as_ticks(times)
    return Cells.of_times(
        ticks.view("m8[ns]"), times.dtype.kind == "M", tick, zone and zone_of(zone)
    )


def _of_array(values: Array, simplify: Simplify) -> Cells:
    kind = values.dtype.kind
    if values.ndim != 1:
        raise not_single(f"its shape is {values.shape}")
    if kind == "c":
        raise CellError("is complex. Complex data not supported")
    if hasattr(values, "mask"):
        data, mask = np.ma.getdata(values), np.ma.getmaskarray(values)
        if kind in "biuf":
            return Cells.of_numbers(native(data), mask)
        return _of_objects(
            [None if masked else one for one, masked in zip(data, mask, strict=True)], simplify
        )
    if kind in "biuf":
        return Cells.of_numbers(native(values), None)
    if kind in "mM":
        return _of_times(values)
    return Cells.of_objects(values.astype(object, copy=False), simplify, zone_of)


def _of_pandas(array: Any, simplify: Simplify) -> Cells:
    import pandas as pd

    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories.to_numpy(object)
        return Cells.of_categories(array.codes, categories, bool(dtype.ordered), simplify, zone_of)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _of_arrow(array.__arrow_array__(), simplify)
    if isinstance(dtype, pd.PeriodDtype):
        return _of_times(array.to_timestamp(how="start").to_numpy())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _of_times(array.tz_convert(None).to_numpy(), dtype.tz)
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        numbers, is_missing = array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna()
        return Cells.of_numbers(native(numbers), is_missing if is_missing.any() else None)
    return _of_array(np.asarray(array), simplify)


def _of_arrow(array: Any, simplify: Simplify) -> Cells:
    import pyarrow as pa

    from bagwood._data.arrow import without_views

    array = without_views(array)  # pyarrow 19 crashes when it exports some views.
    chunked = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    is_dictionary = pa.types.is_dictionary(array.type)
    if not isinstance(array.type.value_type if is_dictionary else array.type, pa.BaseExtensionType):
        return Cells.of_arrow(chunked.__arrow_c_stream__(), zone_of)
    # Only the library that defines an extension type, such as pandas' periods, knows its values.
    if "pandas." not in str(array.type):
        return _of_objects(chunked.to_pylist(), simplify)
    if not is_dictionary:
        return _of_pandas(chunked.to_pandas().array, simplify)
    import pandas as pd

    parts = [
        pd.Categorical.from_codes(
            chunk.indices.fill_null(-1), chunk.dictionary.to_pandas(), array.type.ordered
        )
        for chunk in chunked.chunks
    ]
    return _of_pandas(pd.api.types.union_categoricals(parts or [pd.Categorical([])]), simplify)
