"""Python values as JSON, with their types. Decoding builds plain data, and runs no code."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib.util import find_spec
from typing import Any
from uuid import UUID

import numpy as np

# For each type, by its tag: how to write a value, and how to read it back. Subclasses come first.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


def encode(value: Any, what: str) -> Any:
    """`what` names the value in an error."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "mM":
            return {"times": [value.dtype.str, value.astype(np.int64).tolist()]}
        is_plain = value.dtype.kind in "biuf" and value.dtype.itemsize <= 8
        dtype = value.dtype.str if is_plain else value.dtype.kind.replace("f", "d")
        cells = (value.astype(float) if dtype == "d" else value).tolist()
        return {"array": [dtype, cells if is_plain else encode(cells, what)]}
    if isinstance(value, np.datetime64 | np.timedelta64):
        return {"item": encode(np.array([value]), what)}
    if isinstance(value, np.generic):
        return encode(value.item(), what)
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list | range):
        return [encode(item, what) for item in value]
    if isinstance(value, tuple | dict):
        items = value if isinstance(value, tuple) else map(list, value.items())
        return {"tuple" if isinstance(value, tuple) else "dict": encode(list(items), what)}
    for tag, (kind, write, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    if type(value).__name__ == "Interval":  # From pandas.cut.
        return {"interval": encode([value.left, value.right, value.closed, str(value)], what)}
    if hasattr(value, "__array__"):
        return encode(np.asarray(value), what)
    raise TypeError(
        f"{what} is a {type(value).__name__}, which a model file cannot hold. Use a number or a "
        "string, or pickle the model."
    )


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    if tag == "times":
        return np.array(content[1], np.int64).astype(_dtype(content[0]))
    if tag == "array":
        cells = decode(content[1])
        if content[0] == "O":
            return np.fromiter(cells, object, len(cells))
        return np.array(cells, _dtype(content[0]))
    if tag == "item":
        return decode(content)[0]
    if tag == "interval":
        return _interval(*decode(content))
    if tag in ("tuple", "dict"):
        return (tuple if tag == "tuple" else dict)(decode(content))
    return _AS_TEXT[tag][2](content)


def _interval(left: Any, right: Any, closed: Any, text: str) -> Any:
    """A service that has no pandas gets its text."""
    if find_spec("pandas") is None:
        return text
    import pandas as pd

    ends = (
        pd.Timestamp(end)
        if isinstance(end, date)
        else pd.Timedelta(end)
        if isinstance(end, timedelta)
        else end
        for end in (left, right)
    )
    return pd.Interval(*ends, closed)


def _dtype(name: str) -> Any:
    if (dtype := np.dtype(name)).itemsize > 16:  # It would multiply the size of the file.
        raise ValueError(f"an array of {name}")
    return dtype
