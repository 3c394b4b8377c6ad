"""The features that a forest derives from its columns, computed as the core computes them."""

import numpy as np

from bagwood._core import TimeZone
from bagwood._exchange.to_onnx.graph import Graph
from bagwood._exchange.to_onnx.inputs import Inputs

# The terms of a sum, each with its column, its centre and its scale.
Terms = list[tuple[int, float, float]]

CALENDAR_PARTS = ("weekday", "month", "day_of_month", "day_of_year", "time_of_day")

_DAY = 86_400

# The day on which each month starts, over all the years that an int64 of nanoseconds reaches.
_MONTH_STARTS = (
    np.arange("1677-01", "2263-01", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
)


def calendar_parts(inputs: Inputs, column: int, zone: TimeZone, wanted: list[str]) -> list[str]:
    """A vector for each of these parts of a column of times."""
    graph = inputs.graph
    instants = graph.divide_down(inputs.cells(column), 10**9)
    transitions, offsets = np.array(zone.transitions, np.int64), np.array(zone.offsets, np.int64)
    offset = graph.add("Gather", offsets, graph.count_below(transitions - 1, instants))
    seconds = graph.add("Add", instants, offset)
    days = graph.divide_down(seconds, _DAY)
    parts = {}
    if "time_of_day" in wanted:
        parts["time_of_day"] = graph.add("Mod", seconds, _DAY)
    if "weekday" in wanted:
        parts["weekday"] = graph.add("Mod", graph.add("Add", days, 3), 7)  # Day 0 was a Thursday.
    if set(wanted) - parts.keys():
        months = graph.count_below(_MONTH_STARTS[1:] - 1, days)
        in_year = graph.add("Mod", months, 12)
        parts["month"] = graph.add("Add", in_year, 1)
        parts["day_of_month"] = _day_since(graph, days, months)
        parts["day_of_year"] = _day_since(graph, days, graph.add("Sub", months, in_year))
    return [inputs.unless_missing(column, parts[name]) for name in wanted]


def _day_since(graph: Graph, days: str, months: str) -> str:
    """Count days from 1 at the start of these months."""
    return graph.add("Sub", days, graph.add("Gather", _MONTH_STARTS - 1, months))


def numeric_order(inputs: Inputs, column: int) -> str:
    """A vector of the numbers that a column of digits spells. Its other categories have none."""
    graph, cells = inputs.graph, inputs.cells(column)
    numbers = graph.add("Where", graph.add("Less", cells, 0.0), np.nan, cells)
    return graph.rounded_to_float32(numbers)


def sums(inputs: Inputs, features: list[Terms]) -> str:
    """A matrix of these sums, which all have the same number of terms."""
    graph = inputs.graph
    sources, centres, scales = np.moveaxis(np.array(features), 2, 0)
    columns = np.unique(sources)
    indices = np.asarray(np.searchsorted(columns, sources))
    cells = inputs.matrix(columns.astype(int).tolist())
    total = graph.constant(0.0)
    for term in range(indices.shape[1]):
        own = graph.add("Gather", cells, indices[:, term], axis=1)
        scaled = graph.add("Mul", graph.add("Sub", own, centres[:, term]), scales[:, term])
        total = graph.add("Add", total, scaled)
    most = float(np.finfo(np.float32).max)
    for is_beyond, bound in (("Greater", most), ("Less", -most)):  # Clip may not keep NaN.
        total = graph.add("Where", graph.add(is_beyond, total, bound), bound, total)
    return graph.rounded_to_float32(total)
