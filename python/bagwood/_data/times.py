"""The times of survival forests, which are numbers or durations. It needs only NumPy."""

from datetime import timedelta

import numpy as np

from bagwood import _parameters
from bagwood._types import Array, Data, Floats


def as_days(values: Array) -> Floats | None:
    """Durations in days, with NaN where one is missing. It is None for any other values."""
    if values.dtype == object and any(isinstance(one, timedelta) for one in values.flat):
        values = values.astype("m8[us]")
    if values.dtype.kind != "m":
        return None
    days: Floats = values / np.timedelta64(1, "D")
    return days


def read_times(times: Data, *, takes_durations: bool) -> list[float]:
    """The times at which a curve is wanted. The core checks their range."""
    values = np.atleast_1d(times)
    if values.ndim != 1:
        _parameters.refuse("times", "a time or a 1-D array of times", values.shape)
    if (days := as_days(values)) is None:
        if values.dtype.kind == "M":
            _parameters.refuse("times", "times since each row's start, not dates", times)
        return [_parameters.real("times", time) for time in values.tolist()]
    if not takes_durations:
        expected = "numbers in the unit of the training times (days, if those were durations)"
        _parameters.refuse("times", expected, times)
    return list(days)
