"""A tree's splits, in words."""

import calendar
from functools import cache

import numpy as np

from bagwood._core import Kind
from bagwood._data.schema import NUMBERS, Column
from bagwood._data.signature import Signature
from bagwood._inspection.columns import readable
from bagwood._inspection.tree_arrays import TreeArrays
from bagwood._types import Array

_MOST_NAMED = 4  # Categories in a question.
_HALF_A_DAY = 43_200 * 10**9


class Questions:
    def __init__(self, nodes: TreeArrays, signature: Signature, names: Array) -> None:
        self._nodes, self._schema, self._names = nodes, signature.schema, names
        self._categories = cache(lambda: nodes.forest.shape().category_values())
        self._is_daily = cache(self._splits_between_days)

    def of(self, node: int) -> tuple[str, str]:
        """What an inner node reads, and what holds of the known values that go left."""
        position, threshold = int(self._nodes.feature[node]), self._nodes.threshold[node]
        column, name = self._schema.get(position, NUMBERS), str(self._names[position])
        if np.isnan(threshold):
            return name, self._subset(node, position, column)
        if part := str(self._nodes.part[node]):
            name = self._derived_name(node, name, part)
        if np.isinf(threshold):
            return name, "is known" if threshold > 0 else "is missing"
        if part == "sum":  # The name leaves the centres out.
            threshold += sum(centre * scale for _, centre, scale in self._nodes.terms(node))
        if part:
            return name, f"≤ {_derived_value(part, threshold)}"
        if column.kind in (Kind.timestamp, Kind.duration):
            return name, f"≤ {self._time(position, column, threshold)}"
        if column.kind == Kind.text:
            return name, f"≤ {readable(column, np.floor([threshold]))[0]}"
        return name, f"≤ {_number(threshold)}"

    def _derived_name(self, node: int, name: str, part: str) -> str:
        if part != "sum":
            return f"{name}: {part.replace('_', ' ')}"
        terms = (
            f"{'-' if scale < 0 else '+'} {abs(scale):.3g} {self._names[column]}"
            for column, _, scale in self._nodes.terms(node)
        )
        return "\n".join(terms).removeprefix("+ ")

    def _subset(self, node: int, position: int, column: Column) -> str:
        """Name the categories on the side that has fewer."""
        [left] = self._nodes.forest.left_categories([node])
        right = np.setdiff1d(self._categories()[position], left)
        is_left = len(left) <= len(right)
        side = np.asarray(left) if is_left else right
        if not len(side):
            return "is missing" if is_left else "is known"
        count = len(side) if len(side) <= _MOST_NAMED else _MOST_NAMED - 1
        names = readable(column, side[:count]).tolist()
        words = [f"{one:.15g}" if isinstance(one, float) else one for one in names]
        *others, last = words + [f"{len(side) - count:,} more"] * (len(side) > count)
        named = f"{', '.join(others)} or {last}" if others else last
        return f"is {'' if is_left else 'not '}{named}"

    def _time(self, position: int, column: Column, threshold: float) -> str:
        [time] = readable(column, np.array([threshold]))
        if column.kind == Kind.duration:
            return str(time.astype("m8[s]" if abs(threshold) >= 60e9 else "m8[us]").item())
        if self._is_daily(position):
            return str(time.astype("M8[D]"))
        # A threshold that float32 holds is the middle between two times only to some minutes.
        unit = "m" if np.float32(threshold) == threshold else "s"
        return str(time.astype(f"M8[{unit}]")).replace("T", " ")

    def _splits_between_days(self, position: int) -> bool:
        """Midway between two dates is noon or midnight, but for rounding and summer time."""
        thresholds = self._nodes.threshold[
            (self._nodes.feature == position) & (self._nodes.part == "")
        ]
        thresholds = thresholds[np.isfinite(thresholds)]
        times = readable(self._schema[position], thresholds).view(np.int64)
        errors = np.abs((times + _HALF_A_DAY // 2) % _HALF_A_DAY - _HALF_A_DAY // 2)
        rounding = 3 * np.abs(np.spacing(thresholds.astype(np.float32)))
        has_zone = (times != thresholds.astype(np.int64)).any()
        return bool((errors <= rounding + has_zone * 1800e9).all())


def _derived_value(part: str, threshold: float) -> str:
    if part == "sum":
        return _number(threshold)
    last = int(threshold)  # The greatest value that goes left.
    if part == "time_of_day":
        return f"{last // 3600:02}:{last // 60 % 60:02}:{last % 60:02}".removesuffix(":00")
    names = {"weekday": list(calendar.day_name), "month": list(calendar.month_name)}
    return names[part][last] if part in names else str(last)


def _number(value: float) -> str:
    return f"{value:,.1f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"
