"""The matrix that ONNX's tree operators read, in which every split is a plain comparison.

Their own test of membership is of no use: onnxruntime 1.21 copies a subtree for each member.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from bagwood._core import TimeZone
from bagwood._exchange.exportable import refuse_column
from bagwood._exchange.to_onnx import derived
from bagwood._exchange.to_onnx.inputs import NOT_A_TIME, Inputs
from bagwood._exchange.to_onnx.nodes import (
    BY_RANK,
    BY_SUBSET,
    BY_VALUE,
    Comparisons,
    FlatForest,
    indices_of,
)
from bagwood._fitting.state import FittedState
from bagwood._types import Array

# A subset is tested this many categories at a time, and each pattern of them is a column.
_CATEGORIES_AT_A_TIME = 4

_BEYOND_NANOSECONDS = "has times beyond the years 1677 to 2262, which int64 nanoseconds cannot hold"


class FeatureMatrix:
    """Adds the matrix to the graph, as `tensor`, and finds the `comparisons` of every split."""

    def __init__(self, state: FittedState, flat: FlatForest, inputs: Inputs) -> None:
        self._state, self._flat, self._inputs, self._graph = state, flat, inputs, inputs.graph
        self._blocks: list[str] = []
        self._width = 0
        self.comparisons: list[Comparisons] = []

        shape = self._shape = state.forest.shape()
        by_value = dict(self._nodes_by_feature(BY_VALUE))
        columns = [feature for feature in by_value if feature < shape.features]
        numbers = [column for column in columns if not inputs.is_time(column)]
        self._add_numbers(list(range(shape.features)) if inputs.is_matrix else numbers, by_value)
        for column in filter(inputs.is_time, columns):
            self._add_times(column, by_value[column])
        self._add_derived(by_value)

        categories = shape.category_values()
        for rule, add in ((BY_RANK, self._add_ranks), (BY_SUBSET, self._add_subsets)):
            for column, nodes in self._nodes_by_feature(rule):
                values = categories[column]
                if inputs.is_time(column) and np.abs(values).max() >= 2**63:
                    refuse_column(state, column, _BEYOND_NANOSECONDS)
                add(column, nodes, inputs.category_numbers(column, values), len(values))

        if not self._blocks:  # No tree has a split, but the operator counts rows by its input.
            self._add_block(inputs.matrix([0]), 1)
        is_whole = len(self._blocks) == 1
        self.tensor = (
            self._blocks[0] if is_whole else self._graph.add("Concat", *self._blocks, axis=1)
        )

    def _nodes_by_feature(self, rule: int) -> Iterator[tuple[int, Array]]:
        nodes = np.flatnonzero(self._flat.rule == rule)
        nodes = nodes[np.argsort(self._flat.feature[nodes], kind="stable")]
        features, starts = np.unique(self._flat.feature[nodes], return_index=True)
        return zip(features.tolist(), np.split(nodes, starts)[1:], strict=True)

    def _add_block(self, matrix: str, width: int) -> int:
        """Return the index of its first column."""
        self._blocks.append(matrix)
        self._width += width
        return self._width - width

    def _add_vectors(self, vectors: list[str]) -> int:
        first = self._width
        for vector in vectors:
            self._add_block(self._graph.add("Unsqueeze", vector, [1]), 1)
        return first

    def _keep_thresholds(self, features: list[int], first: int, by_value: dict[int, Array]) -> None:
        """Point the splits on these features at the columns from `first` on."""
        used = [(at, by_value[own]) for at, own in enumerate(features, first) if own in by_value]
        if used:
            nodes = np.concatenate([own for _, own in used])
            columns = np.repeat([at for at, _ in used], [len(own) for _, own in used])
            self.comparisons.append(Comparisons(nodes, columns, self._flat.threshold[nodes]))

    def _add_numbers(self, columns: list[int], by_value: dict[int, Array]) -> None:
        for column in columns:
            if column in by_value and self._flat.remainder[by_value[column]].any():
                refuse_column(
                    self._state,
                    column,
                    "has splits between values that float64 cannot tell apart",
                    "Subtract an offset from it",
                )
        if columns:
            block = self._inputs.matrix(columns)
            if self._shape.rounds_to_float:
                block = self._graph.rounded_to_float32(block)
            first = self._add_block(block, len(columns))
            self._keep_thresholds(columns, first, by_value)

    def _add_times(self, column: int, nodes: Array) -> None:
        """A float64 cannot hold every time, so a time becomes its rank among the thresholds."""
        high, low = self._flat.threshold[nodes], self._flat.remainder[nodes]
        is_finite = np.isfinite(high)
        if (np.abs(high[is_finite]) >= 2**63).any():
            refuse_column(self._state, column, _BEYOND_NANOSECONDS)
        # A high part that is not whole is too small for the low part to take it past an integer.
        whole = np.where(is_finite, np.floor(high), 0)
        floors = whole.astype(np.int64) + np.where(whole == high, np.floor(low), 0).astype(np.int64)
        floors[high == -np.inf], floors[high == np.inf] = NOT_A_TIME, -1 - NOT_A_TIME
        thresholds, ranks = np.unique(floors, return_inverse=True)
        below = self._graph.count_below(thresholds, self._inputs.cells(column))
        at = self._add_vectors([self._inputs.unless_missing(column, below)])
        self.comparisons.append(Comparisons(nodes, np.full(len(nodes), at), ranks))

    def _add_derived(self, by_value: dict[int, Array]) -> None:
        sums: dict[int, dict[int, derived.Terms]] = defaultdict(dict)  # By their number of terms.
        calendars: dict[int, dict[int, str]] = defaultdict(dict)  # By their column.
        for index, (kind, terms) in enumerate(self._shape.derived_features(), self._shape.features):
            if index not in by_value:
                continue
            column = terms[0][0]
            if kind == "sum":
                sums[len(terms)][index] = terms
            elif kind in derived.CALENDAR_PARTS:
                calendars[column][index] = kind
            elif kind == "numeric_order":
                first = self._add_vectors([derived.numeric_order(self._inputs, column)])
                self._keep_thresholds([index], first, by_value)
            else:
                refuse_column(self._state, column, f"is split by {kind}, which ONNX cannot compute")
        for alike in sums.values():
            block = derived.sums(self._inputs, list(alike.values()))
            self._keep_thresholds(list(alike), self._add_block(block, len(alike)), by_value)
        for column, parts in calendars.items():
            vectors = derived.calendar_parts(
                self._inputs, column, self._zone_of(column, list(parts)), list(parts.values())
            )
            self._keep_thresholds(list(parts), self._add_vectors(vectors), by_value)

    def _zone_of(self, column: int, features: list[int]) -> TimeZone:
        """The one zone in which these calendar parts of the column are taken."""
        if not self._inputs.is_time(column):
            refuse_column(self._state, column, "has calendar parts, but is not known to hold times")
        zones = [self._shape.zone_of(feature) for feature in features]
        tables = {(tuple(zone.transitions), tuple(zone.offsets)) for zone in zones}
        if len(tables) > 1 or self._state.signature.schema[column].has_mixed_offsets:
            refuse_column(
                self._state,
                column,
                "has calendar parts in several zones, but an ONNX input gives only the instant",
                "Convert it to one zone",
            )
        return zones[0]

    def _add_table(self, table: Array, numbers: str) -> int:
        """Add each category's row of the table. The last row is for missing values."""
        block = self._graph.doubles(self._graph.add("Gather", table, numbers))
        return self._add_block(block, table.shape[1])

    def _add_ranks(self, column: int, nodes: Array, numbers: str, categories: int) -> None:
        """Each tree has its own order of the categories, which becomes a column."""
        trees, own = np.unique(self._flat.tree[nodes], return_inverse=True)
        table = np.full((categories + 1, len(trees)), np.nan, np.float32)
        for index, tree in enumerate(trees.tolist()):
            table[:-1, index] = self._flat.ranks[tree][column]
        columns = self._add_table(table, numbers) + own
        self.comparisons.append(Comparisons(nodes, columns, self._flat.threshold[nodes]))

    def _add_subsets(self, _column: int, nodes: Array, numbers: str, categories: int) -> None:
        """A pattern's column is 0 for the categories in it, and 1 for all other cells."""
        step = _CATEGORIES_AT_A_TIME
        groups = categories // step + 1
        sizes = self._flat.subset_size[nodes]
        members = self._flat.subsets[indices_of(self._flat.subset_start[nodes], sizes)]
        # Every node tests at least one pattern, even if its subset is empty.
        keys = np.append(
            np.repeat(nodes, sizes) * groups + members // step, nodes[sizes == 0] * groups
        )
        tested, owner = np.unique(keys, return_inverse=True)
        bits = np.bincount(owner[: len(members)], 1 << members % step, len(tested)).astype(np.int64)
        patterns, own = np.unique((tested % groups) << step | bits, return_inverse=True)

        table = np.ones((groups * step, len(patterns)), np.uint8)
        for bit in range(step):
            rows = (patterns >> step) * step + bit
            table[rows, np.arange(len(patterns))] = ~patterns >> bit & 1
        columns = self._add_table(table[: categories + 1], numbers) + own
        self.comparisons.append(Comparisons(tested // groups, columns, np.full(len(own), 0.5)))
