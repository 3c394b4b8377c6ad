"""Models as ONNX graphs, on the TreeEnsemble operator of ai.onnx.ml 5, all in float64."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._exchange import arrays as _export
from bagwood._exchange.arrays import Arrays
from bagwood._fitting.state import FittedState
from bagwood._types import Array

try:
    from onnx import TensorProto, helper, numpy_helper
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("to_onnx needs the onnx package: bagwood's extra 'onnx'.") from error

_MOST_BYTES = 2**31 - 2**20  # Protocol Buffers' limit, less room for all but the trees.


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, name: str = "", **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)


def to_onnx(state: FittedState) -> Any:
    forest = state.forest
    _export.refuse_other_than_numbers(state, "ONNX")
    trees = list(_export.arrays_of(state, forest))
    _export.refuse_fine_splits(
        state, trees, lambda tree: tree["threshold_remainder"] != 0, 0, "float64 cannot tell apart"
    )
    graph = _Graph()
    rows = "X"
    if forest.shape().rounds_to_float:
        rows = graph.add(
            "Cast", graph.add("Cast", rows, to=TensorProto.FLOAT), to=TensorProto.DOUBLE
        )
    width = trees[0]["value"].shape[1]
    sums = graph.add(
        "TreeEnsemble", rows, domain="ai.onnx.ml", n_targets=width, **_attributes(trees)
    )
    count = np.array(float(len(trees)))
    shape = [None] if state.outputs == 1 else [None, state.outputs]

    if not state.classes:
        flat = graph.add("Squeeze", sums, np.array([1])) if state.outputs == 1 else sums
        outputs = [(graph.add("Div", flat, count, name="prediction"), TensorProto.DOUBLE, shape)]
    else:
        means = graph.add("Div", sums, count, name="probabilities")
        labels = _labels(state)
        ends = np.cumsum([len(classes) for classes in state.classes])
        places = []
        for start, end in zip([0, *ends], ends, strict=False):
            own = graph.add("Slice", means, np.array([start]), np.array([end]), np.array([1]))
            best = graph.add("ArgMax", own, axis=1, keepdims=int(state.outputs > 1))
            places.append(graph.add("Add", best, np.array(start)))
        graph.add("Gather", labels, graph.add("Concat", *places, axis=-1), name="prediction")
        kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        outputs = [("prediction", kind, shape), (means, TensorProto.DOUBLE, [None, width])]

    matrix = helper.make_tensor_value_info("X", TensorProto.DOUBLE, [None, state.signature.size])
    declared = [helper.make_tensor_value_info(*output) for output in outputs]
    return helper.make_model(
        helper.make_graph(graph.nodes, state.name, [matrix], declared, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)],
        ir_version=10,
        producer_name="bagwood",
        producer_version=_core.__version__,
    )


def _labels(state: FittedState) -> Array:
    cells = [label for classes in state.classes for label in classes.tolist()]
    if all(isinstance(label, str) for label in cells):
        return np.array(cells, object)
    labels = np.array(cells)
    if labels.dtype.kind not in "biuf" or any(own.dtype.kind in "mM" for own in state.classes):
        raise ValueError(f"ONNX takes classes that are all text or all numbers, not {cells[:5]}.")
    return labels


def _layers(tree: Arrays) -> Iterator[tuple[Array, Array, Array]]:
    """A leaf in ONNX adds to one column, so a tree is repeated for its leaves' second columns, etc.

    Each layer gives which nodes it splits, and each node's column and value as a leaf. Subtrees
    that have nothing more to add are cut off.
    """
    is_leaf = tree["children_left"] < 0
    nodes = np.arange(len(is_leaf))
    last = np.where(is_leaf, nodes, tree["children_right"])  # Of each subtree, in preorder.
    while not is_leaf[last].all():
        last = last[last]
    remaining = np.where(is_leaf[:, None], tree["value"], 0)
    while True:
        columns = (remaining != 0).argmax(axis=1)
        values = remaining[nodes, columns]
        so_far = np.cumsum(values != 0)
        splits = ~is_leaf & (so_far[last] > so_far)
        yield splits, columns, values
        remaining[nodes, columns] = 0
        if not remaining.any():
            return


def _attributes(trees: list[Arrays]) -> dict[str, Any]:
    parts: dict[str, list[Array]] = {}
    splits_so_far = leaves_so_far = 0
    for tree in trees:
        for is_split, columns, values in _layers(tree):
            splits = np.flatnonzero(is_split)
            left, right = tree["children_left"][splits], tree["children_right"][splits]
            if not splits.size:  # A tree needs a split, so both sides of one lead to the leaf.
                splits = left = right = np.array([0])
            leaves = np.unique(np.concatenate([left[~is_split[left]], right[~is_split[right]]]))
            numbers = np.zeros(len(is_split), np.int64)
            numbers[splits] = splits_so_far + np.arange(len(splits))
            numbers[leaves] = leaves_so_far + np.arange(len(leaves))
            layer = {
                "tree_roots": np.array([splits_so_far]),
                "nodes_featureids": np.maximum(tree["feature"][splits], 0),
                "nodes_splits": tree["threshold"][splits],
                "nodes_missing_value_tracks_true": tree["missing_go_to_left"][splits],
                "nodes_truenodeids": numbers[left],
                "nodes_trueleafs": ~is_split[left],
                "nodes_falsenodeids": numbers[right],
                "nodes_falseleafs": ~is_split[right],
                "leaf_targetids": columns[leaves],
                "leaf_weights": values[leaves],
            }
            for name, array in layer.items():
                parts.setdefault(name, []).append(array)
            splits_so_far += len(splits)
            leaves_so_far += len(leaves)
    if 30 * splits_so_far + 11 * leaves_so_far > _MOST_BYTES:
        raise ValueError(f"The model has {splits_so_far} splits, which is more than ONNX can hold.")
    attributes: dict[str, Any] = {
        "nodes_modes": numpy_helper.from_array(np.zeros(splits_so_far, np.uint8))
    }
    for name, arrays in parts.items():
        array = np.concatenate(arrays)
        is_real = array.dtype.kind == "f"
        attributes[name] = (
            numpy_helper.from_array(array) if is_real else array.astype(np.int64).tolist()
        )
    return attributes
