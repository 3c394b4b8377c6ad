"""Python's rarer values, as the few types that the core reads itself."""

from datetime import time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

_NANOSECONDS = 10**9
_SMALL_SCALARS = {np.bool_, np.float32, np.int8, np.int16, np.int32, np.int64, np.uint8}


class CellError(ValueError):
    """What is wrong with a column, as the rest of a sentence. Its name is put in front later."""


class CellTypeError(CellError, TypeError):
    """Its cells are not single values."""


def not_single(what: object) -> CellTypeError:
    return CellTypeError(
        f"does not hold single values ({what}). Each argument must be a string, a date or a number"
    )


def as_ticks(times: Any) -> tuple[Any, int]:
    """NumPy's dates or durations as counts of ticks, and the nanoseconds in a tick."""
    kind, unit = times.dtype.kind, np.datetime_data(times.dtype)[0]
    if unit in "YM" and kind == "m":
        raise CellError("holds months or years, which have no fixed length")
    if unit in ("Y", "M", "generic", "ps", "fs", "as"):
        unit = "D" if unit in "YM" else "ns"
    ticks = times.astype(f"{kind}8[{unit}]", copy=False)
    return ticks, int(np.array(1, f"m8[{unit}]").astype("m8[ns]").view(np.int64))


def _time(kind: str, nanoseconds: int, name: str = "") -> tuple[str, int, int, str]:
    return kind, *divmod(nanoseconds, _NANOSECONDS), name


def _of_numpy_time(cell: Any) -> Any:
    if np.isnat(cell):
        return None
    ticks, tick = as_ticks(cell)
    return _time(
        "timestamp" if cell.dtype.kind == "M" else "duration", int(ticks.view("i8")) * tick
    )


def _of_number(cell: Any) -> Any:
    if isinstance(cell, Integral):
        if -(2**63) <= int(cell) < 2**63:
            return int(cell)
        cell = Decimal(int(cell))
    if not isinstance(cell, Decimal):
        return float(cell)
    return None if cell.is_nan() else ("decimal", 0, 0, str(cell))


def simplify(cell: Any) -> Any:
    """Convert a cell that is no str, float, date or small int.

    A time or a decimal becomes a tuple: its type, its seconds and nanoseconds, and its text.
    """
    if type(cell) in _SMALL_SCALARS:
        return cell.item()
    if type(cell).__name__ in ("NAType", "MaskedConstant"):
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return _of_numpy_time(cell)
    if isinstance(cell, Real | Decimal):
        return _of_number(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, time):
        seconds = 3600 * cell.hour + 60 * cell.minute + cell.second
        return timedelta(0, seconds, cell.microsecond) - (cell.utcoffset() or timedelta())
    if isinstance(cell, timedelta):  # pandas' own has nanoseconds.
        microseconds = (cell.days * 86400 + cell.seconds) * 10**6 + cell.microseconds
        return _time("duration", 1000 * microseconds + getattr(cell, "nanoseconds", 0))
    if type(cell).__name__ == "Period":
        kind, seconds, nanoseconds, _ = _of_numpy_time(cell.start_time.to_datetime64())
        return kind, seconds, nanoseconds, str(cell)
    if isinstance(cell, complex | np.complexfloating):
        raise CellTypeError("is complex. Complex data not supported")
    if isinstance(cell, tuple | frozenset) or type(cell).__hash__ is None:
        raise not_single(f"one is a {type(cell).__name__}")
    return str(cell)


def simplify_label(cell: Any) -> Any:
    """The same for a class or a group, which may be a tuple."""
    return repr(cell) if isinstance(cell, tuple) else simplify(cell)
