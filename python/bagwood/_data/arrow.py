"""What Arrow's own functions refuse to do with the views of text that Polars gives it."""

from typing import Any

import numpy as np
import pyarrow as pa

from bagwood._types import Array

_FOR_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def _without_views(array: Any) -> Any:
    return array.cast(_FOR_VIEWS.get(str(array.type), array.type))


def as_array(array: Any) -> Array:
    """Of an array that has no nulls."""
    if pa.types.is_dictionary(array.type) and str(array.type.value_type) in _FOR_VIEWS:
        return np.array(array.to_pylist(), object)
    return np.asarray(_without_views(array))


def take_rows(data: Any, rows: Array) -> Any:
    """Of a table, a batch or an array, in its own types."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return data.from_arrays([take_rows(one, rows) for one in data.columns], schema=data.schema)
    return _without_views(data).take(rows).cast(data.type)
