"""The whole graph, and the outputs at its end."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from bagwood import _core
from bagwood._exchange.exportable import refuse_kind
from bagwood._exchange.to_onnx import ensembles
from bagwood._exchange.to_onnx.features import FeatureMatrix
from bagwood._exchange.to_onnx.graph import Graph
from bagwood._exchange.to_onnx.inputs import Inputs
from bagwood._exchange.to_onnx.nodes import Branches, FlatForest
from bagwood._fitting.state import FittedState
from bagwood._types import Array


def to_onnx(state: FittedState) -> Any:
    """Convert a fitted state to an `onnx.ModelProto`, as docs/exports.md describes it."""
    forest = state.forest
    scale = _core.softmax_scale(forest)
    if scale is None and not forest.is_mean_of_trees:
        refuse_kind(state, "ONNX", "its prediction is not a mean of its trees")
    if forest.kind_name == "survival":
        refuse_kind(state, "ONNX", "ONNX's trees cannot hold its survival curves")
    names = list(map(str, state.column_names()))
    inputs = Inputs(state.signature, names)
    graph = inputs.graph
    flat = FlatForest(forest, state.signature.is_hard)
    features = FeatureMatrix(state, flat, inputs)
    trees = Branches(flat, features.comparisons)
    sums, version = ensembles.add_sums(graph, features.tensor, trees, sum(state.sizes))
    predictions = graph.add("Div", sums, float(len(forest)))
    if scale is not None:
        predictions = graph.add("Softmax", graph.add("Mul", predictions, scale), axis=1)
    _add_outputs(graph, state, predictions)

    graph.proto.name = state.name
    return helper.make_model(
        graph.proto,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ensembles.DOMAIN, version)],
        ir_version=10,
        producer_name="bagwood",
        producer_version=_core.__version__,
    )


def _add_outputs(graph: Graph, state: FittedState, predictions: str) -> None:
    shape = ["rows"] if state.outputs == 1 else ["rows", state.outputs]
    if not state.classes:
        values = graph.add("Squeeze", predictions, [1]) if state.outputs == 1 else predictions
        graph.add_output("prediction", values, TensorProto.DOUBLE, shape)
        return
    chosen, start = [], 0
    for size in state.sizes:
        own = graph.add("Slice", predictions, [start], [start + size], [1])
        best = graph.add("ArgMax", own, axis=1, keepdims=int(state.outputs > 1))
        chosen.append(graph.add("Add", best, start))
        start += size
    labels = _labels(state)
    classes = graph.add("Gather", labels, graph.add("Concat", *chosen, axis=-1))
    graph.add_output("prediction", classes, helper.np_dtype_to_tensor_dtype(labels.dtype), shape)
    graph.add_output("probabilities", predictions, TensorProto.DOUBLE, ["rows", start])


def _labels(state: FittedState) -> Array:
    cells = [label for classes in state.classes for label in classes.tolist()]
    if all(isinstance(label, str) for label in cells):
        return np.array(cells, object)
    labels = np.array(cells)
    if labels.dtype.kind not in "biuf" or any(own.dtype.kind in "mM" for own in state.classes):
        raise ValueError(f"ONNX takes classes that are all text or all numbers, not {cells[:5]}.")
    return labels
