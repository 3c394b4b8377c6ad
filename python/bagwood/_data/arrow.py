"""What Arrow's own functions refuse to do with the views of text that Polars gives it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagwood._types import Array

_FOR_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def without_views(array: Any) -> Any:
    plain = _FOR_VIEWS.get(str(array.type))
    return array if plain is None else array.cast(plain)


def values_at(column: Any, rows: Array) -> Array:
    """Of an array, or of a pandas column that holds one."""
    array = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)
    if pa.types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    values = without_views(array).take(rows)
    if pa.types.is_dictionary(values.type) and str(values.type.value_type) in _FOR_VIEWS:
        return np.array(values.to_pylist(), object)
    return np.asarray(values)


def take_rows(data: Any, rows: Array) -> Any:
    """Of a table, a batch or an array, in its own types."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return data.from_arrays([take_rows(one, rows) for one in data.columns], schema=data.schema)
    return without_views(data).take(rows).cast(data.type)
