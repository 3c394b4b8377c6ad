"""Arrow's types that its own functions do not take, such as the text that Polars gives it."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bagwood._types import Array

_FOR_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def _without_views(array: Any) -> Any:
    return array.cast(_FOR_VIEWS.get(str(array.type), array.type))


def in_usual_type(array: Any) -> Any:
    """A chunked array's values. A time of day becomes a duration."""
    kind = array.type
    if pa.types.is_run_end_encoded(kind):
        return in_usual_type(pc.run_end_decode(array))
    if pa.types.is_time(kind):
        return array.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return array.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_dictionary(kind) and not kind.ordered:
        has_nulls = any(chunk.dictionary.null_count for chunk in array.chunks)
        return array.cast(kind.value_type).dictionary_encode() if has_nulls else array
    return _without_views(array)


def take_rows(data: Any, rows: Array) -> Any:
    """Of a table, a batch or an array, in its own types."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return data.from_arrays([take_rows(one, rows) for one in data.columns], schema=data.schema)
    return _without_views(data).take(rows).cast(data.type)
