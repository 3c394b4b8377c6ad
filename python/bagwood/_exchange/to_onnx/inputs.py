"""A graph's inputs, and the way from them to the numbers that the model's trees compare."""

from collections import Counter
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from bagwood._core import Kind
from bagwood._data.signature import Signature
from bagwood._exchange.to_onnx.graph import Graph
from bagwood._types import Array

NOT_A_TIME = np.iinfo(np.int64).min

_TYPES: dict[Kind | None, Any] = {
    Kind.text: TensorProto.STRING,
    Kind.digits: TensorProto.STRING,
    Kind.timestamp: TensorProto.INT64,
    Kind.duration: TensorProto.INT64,
}


class Inputs:
    """One matrix `X` if every column holds plain numbers, and otherwise a vector for each."""

    def __init__(self, signature: Signature, names: list[str]) -> None:
        self._schema = signature.schema
        self._names = names
        self._cells: dict[int, str] = {}
        self._spelled: dict[int, tuple[str, Array]] = {}
        self.is_matrix = not any(
            column.is_categorical or column.kind in _TYPES for column in self._schema.values()
        )
        self.graph = Graph(["X"] if self.is_matrix else names)
        declared = self.graph.proto.input
        if self.is_matrix:
            declared.append(
                helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", len(names)])
            )
            return
        for name, count in Counter(names).items():
            if count > 1 or not name:
                raise ValueError(
                    f"Column {name!r} cannot be an input of an ONNX graph, which needs a name that "
                    "is not empty and that no other column has. Rename it and fit again."
                )
        for column, name in enumerate(names):
            declared.append(helper.make_tensor_value_info(name, self._type_of(column), ["rows"]))

    def _type_of(self, column: int) -> Any:
        kind = self._schema[column].kind if column in self._schema else Kind.number
        return _TYPES.get(kind, TensorProto.DOUBLE)

    def is_time(self, column: int) -> bool:
        return bool(self._type_of(column) == TensorProto.INT64)

    def cells(self, column: int) -> str:
        """A vector: int64 for a column of times, and otherwise float64 with NaN for missing."""
        if self._type_of(column) != TensorProto.STRING:
            return self._names[column]
        if column not in self._cells:
            self._cells[column] = self._read_text(column)
        return self._cells[column]

    def matrix(self, columns: list[int]) -> str:
        """The cells of these columns as a float64 matrix."""
        graph = self.graph
        if self.is_matrix:
            is_whole = columns == list(range(len(self._names)))
            return "X" if is_whole else graph.add("Gather", "X", columns, axis=1)
        vectors = [
            self.unless_missing(column, self.cells(column))
            if self.is_time(column)
            else self.cells(column)
            for column in columns
        ]
        return graph.add("Concat", *(graph.add("Unsqueeze", one, [1]) for one in vectors), axis=1)

    def unless_missing(self, column: int, integers: str) -> str:
        """The integers as float64, with NaN where a column of times is missing."""
        is_missing = self.graph.add("Equal", self.cells(column), NOT_A_TIME)
        return self.graph.add("Where", is_missing, np.nan, self.graph.doubles(integers))

    def category_numbers(self, column: int, values: Array) -> str:
        """Each cell's index in the ascending `values`, or their count if it is none of them."""
        graph = self.graph
        if self._schema[column].kind == Kind.text:  # Its spellings can be looked up here and now.
            index, spelled = self._spellings(column)
            found = np.where(
                np.isin(spelled, values), np.searchsorted(values, spelled), len(values)
            )
            return graph.add("Gather", found, index)
        cells, numbers = self.cells(column), graph.constant(len(values))
        if self.is_time(column):
            return graph.index_in(values.astype(np.int64), cells, numbers)
        if (values != np.floor(values)).any():  # A fraction is one category in either width.
            narrow = graph.rounded_to_float32(cells)
            with np.errstate(over="ignore"):
                near = graph.index_in(values.astype(np.float32).astype(float), cells, numbers)
            is_whole = graph.add("Equal", graph.add("Floor", narrow), narrow)
            numbers = graph.add("Where", is_whole, numbers, graph.index_in(values, narrow, near))
        return graph.index_in(values, cells, numbers)

    def _spellings(self, column: int) -> tuple[str, Array]:
        """Each cell's index among a column's spellings, and their numbers. Index 0 is any other."""
        if column not in self._spelled:
            spellings = self._schema[column].spellings()
            keys = np.array([b"", *(spelling.encode() for spelling in spellings)], object)
            self.graph.reserve(sum(map(len, keys)) + 8 * len(keys))
            index = self.graph.add(
                "LabelEncoder",
                self._names[column],
                domain="ai.onnx.ml",
                keys_strings=keys,
                values_int64s=np.arange(len(keys)),
                default_int64=0,
            )
            self._spelled[column] = index, np.array([np.nan, *spellings.values()])
        return self._spelled[column]

    def _read_text(self, column: int) -> str:
        graph, text = self.graph, self._names[column]
        index, numbers = self._spellings(column)
        known = graph.add("Gather", numbers, index)
        if self._schema[column].kind != Kind.digits:
            return known
        # Digits that training did not have still have a place in the column's numeric order.
        is_digits = graph.add("RegexFullMatch", text, pattern="0*[0-9]{1,16}")
        digits = graph.add("Where", is_digits, text, np.array(str(2**53), object))
        number = graph.doubles(digits)
        is_new = graph.add("And", graph.add("Equal", index, 0), graph.add("Less", number, 2.0**53))
        return graph.add("Where", is_new, number, known)
