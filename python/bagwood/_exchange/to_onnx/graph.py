"""Builds a graph one operator at a time. A tensor is known by its name."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from bagwood._types import Array

_MOST_BYTES = 2**31 - 2**20  # The limit of Protocol Buffers, less room for small parts.


class Graph:
    """Its own names never equal the inputs', which are the user's."""

    def __init__(self, input_names: Iterable[str]) -> None:
        self.proto = helper.make_graph([], "", [], [])
        self._input_names = set(input_names)
        self._small_constants: dict[tuple[str, tuple[int, ...], bytes], str] = {}
        self._bytes = 0

    def _free_name(self, name: str) -> str:
        while name in self._input_names:
            name += "_"
        return name

    def reserve(self, size: int) -> None:
        """Count bytes that are about to be added, and refuse more than a file can hold."""
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            raise ValueError(
                "The model would take more than the 2 GiB that an ONNX graph can hold. Fit fewer "
                "or smaller trees, or use Scorer."
            )

    def add(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add an operator and return its output. An input that is not a name is a constant."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = self._free_name(f"{operator.lower()}_{len(self.proto.node)}")
        node = self.proto.node.add(op_type=operator, domain=domain, input=names, output=[output])
        for name, value in attributes.items():
            if isinstance(value, np.ndarray):  # The helper would look at every element's type.
                _fill_list(node.attribute.add(name=name), value)
            else:
                node.attribute.append(helper.make_attribute(name, value))
        return output

    def add_output(self, name: str, tensor: str, element_type: int, shape: Sequence[Any]) -> None:
        name = self._free_name(name)
        self.proto.node.add(op_type="Identity", input=[tensor], output=[name])
        self.proto.output.append(helper.make_tensor_value_info(name, element_type, shape))

    def constant(self, value: Any) -> str:
        """Python's integers become int64, and its floats float64."""
        array = np.asarray(value)
        name = self._free_name(f"constant_{len(self.proto.initializer)}")
        if array.dtype != object and array.nbytes < 2**17:
            key = (array.dtype.str, array.shape, array.tobytes())
            if (earlier := self._small_constants.setdefault(key, name)) != name:
                return earlier
        self.reserve(array.nbytes)
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return name

    def doubles(self, tensor: str) -> str:
        return self.add("Cast", tensor, to=TensorProto.DOUBLE)

    def rounded_to_float32(self, doubles: str) -> str:
        return self.doubles(self.add("Cast", doubles, to=TensorProto.FLOAT))

    def divide_down(self, integers: str, divisor: int) -> str:
        """Round toward minus infinity, where Div rounds toward 0."""
        is_negative = self.add("Cast", self.add("Less", integers, 0), to=TensorProto.INT64)
        quotient = self.add("Div", self.add("Add", integers, is_negative), divisor)
        return self.add("Sub", quotient, is_negative)

    def count_below(self, ascending: Array, values: str) -> str:
        """For each value, how many of the int64 or float64 in `ascending` are less than it."""
        steps = max(len(ascending), 1).bit_length()
        greatest = np.inf if ascending.dtype.kind == "f" else np.iinfo(np.int64).max
        padded = np.full(2**steps, greatest, ascending.dtype)
        padded[1 : len(ascending) + 1] = ascending
        table, count = self.constant(padded), self.constant(0)
        for step in reversed(range(steps)):
            more = self.add("Add", count, 2**step)
            is_below = self.add("Less", self.add("Gather", table, more), values)
            count = self.add("Where", is_below, more, count)
        return count

    def index_in(self, ascending: Array, values: str, otherwise: str) -> str:
        """Each value's index in `ascending`, or the entry of `otherwise` if it is not there."""
        index = self.count_below(ascending[:-1], values)
        is_there = self.add("Equal", self.add("Gather", ascending, index), values)
        return self.add("Where", is_there, index, otherwise)


def _fill_list(attribute: Any, values: Array) -> None:
    if values.dtype.kind == "f":
        attribute.type, field = AttributeProto.FLOATS, attribute.floats
    elif values.dtype == object:
        attribute.type, field = AttributeProto.STRINGS, attribute.strings
    else:
        attribute.type, field = AttributeProto.INTS, attribute.ints
        values = values.astype(np.int64)
    field.extend(values.tolist())
