"""The y of a survival forest: for each row, whether it had its event, and a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagwood._data import frames as _frames
from bagwood._data.targets import Targets, as_columns, as_floats
from bagwood._data.times import as_days
from bagwood._types import Array, Data, Floats

_FORMS = (
    "y must be a structured array or a frame with two columns: an event, which is False where the "
    "row is censored, and a time"
)


@dataclass(frozen=True)
class SurvivalTargets(Targets):
    """`encoded` is one column of times, whose sign bit is set where the row is censored."""

    were_durations: bool = False  # If so, the times are days.

    @property
    def squeezed(self) -> Array:
        """The targets as scikit-survival's metrics take them."""
        records = np.empty(len(self.encoded), [("event", bool), ("time", np.float64)])
        records["event"], records["time"] = events_and_times(self)
        return records


def events_and_times(targets: Targets) -> tuple[Array, Floats]:
    return ~np.signbit(targets.encoded[:, 0]), np.abs(targets.encoded[:, 0])


def read_survival_targets(y: Data, rows: int) -> SurvivalTargets:
    """Find the event and the time, which may come in either order."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, np.ndarray) and y.dtype.names:
        columns = [one for name in y.dtype.names for one in as_columns(y[name], "y", rows)[0]]
    else:
        columns = as_columns(y, "y", rows)[0]
    if len(columns) != 2:
        raise ValueError(f"{_FORMS}. It has {len(columns)}.")
    arrays = [_frames.values_at(column, np.arange(rows)) for column in columns]
    days = list(map(as_days, arrays))
    numbers = [
        _as_numbers(column if own is None else own)
        for column, own in zip(columns, days, strict=True)
    ]

    def likeness_to_events(index: int) -> tuple[bool, bool]:
        values = numbers[index]
        are_flags = days[index] is None and bool(((values == 0) | (values == 1)).all())
        return are_flags, arrays[index].dtype == bool

    event = max((0, 1), key=likeness_to_events)
    if not likeness_to_events(event)[0]:
        seen = min((np.unique(values) for values in numbers), key=len)[:4].tolist()
        raise ValueError(
            f"{_FORMS}. Neither column holds only True and False, or 1 and 0: the likelier event "
            f"has {seen}. Compare it with the value that stands for the event."
        )
    if (times := numbers[1 - event]).min(initial=0) < 0:
        row = int((times < 0).argmax())
        raise ValueError(f"Input y has a negative time at row {row}: {times[row]}")
    encoded = np.copysign(times, numbers[event] - 0.5)[:, None]
    return SurvivalTargets(encoded, [], were_durations=days[1 - event] is not None)


def _as_numbers(column: Any) -> Floats:
    try:
        return as_floats(column, "y")
    except ValueError as error:
        problem = str(error).rstrip(".")
        raise ValueError(
            f"{problem}. Every row needs an event, True or False, and a finite time since its "
            "start; neither may be missing."
        ) from None
