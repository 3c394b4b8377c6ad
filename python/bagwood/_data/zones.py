"""Python's time zones as tables of offsets, which a model can store."""

from bisect import bisect_left
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bagwood._core import TimeZone
from bagwood._data.values import CellError

# From before the first standard time, in 1840, to the last that nanoseconds can count, in 2262.
_FIRST, _LAST = -4_102_444_800, 9_223_000_000
# No zone has changed its offset and changed it back within this many seconds.
_STEP = 6 * 86400


def zone_of(zone: tzinfo | str) -> TimeZone:
    """Tabulate a zone, or the one that Arrow names so."""
    return _tabulate(_Named(zone))


class _Named:
    """A zone that is hashed by its name, since some are not hashable themselves."""

    def __init__(self, zone: tzinfo | str) -> None:
        self.zone, self.name = zone, str(zone)

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Named) and other.name == self.name


def _find(name: str) -> tzinfo:
    try:
        if name == "UTC" or name[0] in "+-":
            offset = datetime.strptime(name.replace("UTC", "Z"), "%z").utcoffset()
            assert offset is not None
            return timezone(offset, name)
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        raise CellError(f"is in the zone {name!r}, which Python's zoneinfo does not know") from None


@lru_cache(maxsize=64)
def _tabulate(named: _Named) -> TimeZone:
    zone = _find(named.zone) if isinstance(named.zone, str) else named.zone
    epoch = datetime(1970, 1, 1, tzinfo=zone)

    def offset_at(instant: int) -> int:
        # Unlike fromtimestamp(), this takes times before 1970 on Windows too.
        offset = zone.fromutc(epoch + timedelta(seconds=instant)).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    transitions, offsets = [], [offset_at(_FIRST)]
    for end in () if isinstance(zone, timezone) else range(_FIRST + _STEP, _LAST, _STEP):
        start = end - _STEP
        while offset_at(end) != offsets[-1]:
            span = range(start, end + 1)
            start += bisect_left(span, True, key=lambda instant: offset_at(instant) != offsets[-1])
            transitions.append(start)
            offsets.append(offset_at(start))
    return TimeZone(named.name, transitions, offsets)
