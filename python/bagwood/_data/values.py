"""What a column's distinct Python values mean: numbers, times or text."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from bagwood._core import Kind
from bagwood._data.cells import GAP, ColumnError, ColumnTypeError, Numbers, of_times, with_gaps

_NUMBERS = (Real, Decimal, np.bool_)
_KINDS = (
    ((timedelta, time, np.timedelta64), Kind.duration),
    ((date, np.datetime64), Kind.timestamp),
    (_NUMBERS, Kind.number),
)
_EPOCH = datetime(1970, 1, 1)

_CLOCK = r"([T ,]+\d\d?:\d\d.*)?"
_ISO_DATE = rf"\s*\d{{4}}-\d\d-\d\d{_CLOCK}\s*"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = rf"\d\d?[-/.]\d\d?[-/.]|\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? "
_ANY_DATE = rf"\s*(\d{{4}}[-/.]\d\d?[-/.]\d\d?|({_DAY_AND_MONTH})(\d\d){{1,2}}){_CLOCK}\s*"
_DIGITS = r"(\d+|\d{1,3}([,.'\s]\d{2,3})+)([.,]\d*)?|[.,]\d+"
_ANY_NUMBER = rf"[-+(\N{{MINUS SIGN}}$€£¥\s]*({_DIGITS})([eE][-+]?\d+)?[-)%$€£\s]*"


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ == "NAType":
        return True
    return value.is_nan() if isinstance(value, Decimal) else bool(value != value)


def kind_of(values: Sequence[Any]) -> Kind | None:
    """Text if they are mixed, and None if all are missing."""
    kinds = set()
    for one_type in set(map(type, values)):
        if issubclass(one_type, tuple | frozenset | complex):
            raise ColumnTypeError(f"holds a {one_type.__name__}, not a string, date or real number")
        if not all(is_missing(value) for value in values if type(value) is one_type):
            kinds.add(
                next((kind for types, kind in _KINDS if issubclass(one_type, types)), Kind.text)
            )
    return Kind.text if len(kinds) > 1 else next(iter(kinds), None)


def as_text(value: Any) -> str | None:
    """The name of a category, which is the same for 3, 3.0 and "3". None for a gap."""
    if type(value) is str:
        return value
    if is_missing(value):
        return None
    if issubclass(type(value), _NUMBERS) and type(value) not in (bool, np.bool_):
        is_whole = np.isfinite(float(value)) and value == int(value)
        return str(int(value) if is_whole else float(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str.__str__(value) if isinstance(value, str) else str(value)


def as_number(text: str) -> float:
    """NaN if it is none."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def as_numbers(values: Sequence[Any]) -> Numbers:
    """Of values that are numbers or gaps. No two are merged."""
    if not all(issubclass(one, _NUMBERS) for one in set(map(type, values))):
        values = [value if isinstance(value, _NUMBERS) else np.nan for value in values]
    try:
        floats = np.array(values, np.float64)
    except OverflowError:
        raise ColumnError("has a number that is too large for a float") from None
    is_gap = np.isnan(floats)
    large = [values[place] for place in np.flatnonzero(abs(floats) >= 2**53).tolist()]
    if any(isinstance(one, Integral | Decimal) and float(one) != one for one in large):
        integers = np.array(
            [
                0 if gap or value % 1 else int(value)
                for value, gap in zip(values, is_gap, strict=True)
            ]
        )
        if integers.dtype.kind in "iu" and (is_gap | (integers == floats)).all():
            return with_gaps(integers, is_gap) if is_gap.any() else Numbers(integers)
    if len(np.unique(floats[~is_gap])) < len(values) - is_gap.sum():
        raise ColumnError("has numbers that neither float64 nor int64 can tell apart. Round them")
    return Numbers(floats)


def _nanoseconds(value: Any) -> int:
    """A time with no zone is taken as UTC, and a time of day as a duration since midnight."""
    if is_missing(value):
        return GAP
    if isinstance(value, np.datetime64 | np.timedelta64):
        converted = of_times(np.array([value])).values
        return int((converted.view(np.int64) if converted.dtype.kind == "m" else converted)[0])
    finer = getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0)  # pandas has them.
    if isinstance(value, str):
        value = datetime.fromisoformat(value.strip())
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value)
    if isinstance(value, datetime):
        value = value - (_EPOCH if value.utcoffset() is None else _EPOCH.replace(tzinfo=UTC))
    elif isinstance(value, date):
        value = value - _EPOCH.date()
    return int(((value.days * 86400 + value.seconds) * 10**6 + value.microseconds) * 1000 + finer)


def as_times(values: Sequence[Any]) -> Numbers:
    """Of dates, durations, text in ISO 8601 and gaps."""
    ticks = list(map(_nanoseconds, values))
    if all(GAP <= tick < 2**63 for tick in ticks):
        return Numbers(np.array(ticks, np.int64).view("m8[ns]"))
    return Numbers(np.array([np.nan if tick == GAP else float(tick) for tick in ticks]))


def are_iso_dates(values: Sequence[Any]) -> bool:
    pattern = re.compile(_ISO_DATE)
    try:
        return all(
            pattern.fullmatch(value) and datetime.fromisoformat(value.strip())
            if isinstance(value, str)
            else isinstance(value, date) or is_missing(value)
            for value in values
        )
    except ValueError:
        return False


def refuse_disguise(texts: Sequence[str]) -> None:
    """Numbers and dates that a reader left as text would lose their order without a word.

    Plain digits throughout are taken for codes, such as ids and postcodes.
    """
    sample = texts[:: len(texts) // 1000 + 1]
    for what, pattern in (("dates", _ANY_DATE), ("numbers", _ANY_NUMBER)):
        alike = list(filter(re.compile(pattern).fullmatch, sample))
        others = sorted(set(sample) - set(alike))
        if len(alike) < 10 or len(others) > max(3, len(sample) // 10):
            continue
        if odd := others or [text for text in alike if not text.isdigit()]:
            raise ColumnError(
                f"is text, but looks like {what} ({alike[0]!r}, {odd[-1]!r}). Convert it, "
                "or make it a category or name it in categorical_features"
            )
