"""Each library's way to score a saved scikit-learn forest: a batch, and one row."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import harness
from datasets import Dataset

Score = Callable[[Any], Any]

# TL2cgen's C takes GCC about a minute for this many nodes.
_MOST_COMPILED_NODES = 60_000


def prepare(library: str, folder: Path, train: Dataset, threads: int) -> tuple[Score, Score] | None:
    """Both give values or probabilities, and take a float32 matrix; ours takes a 1-D row."""
    forest = pickle.loads((folder / "model.pickle").read_bytes())
    method = "predict_proba" if hasattr(forest, "classes_") else "predict"
    if library == "bagwood":
        import bagwood

        scorer = bagwood.Scorer(folder / "model.bagwood")
        return lambda X: getattr(scorer, method)(X, threads), getattr(scorer, f"{method}_row")
    if library == "scikit-learn":
        alone = pickle.loads(pickle.dumps(forest)).set_params(n_jobs=1)
        return lambda X: getattr(forest if len(X) > 1000 else alone, method)(X), getattr(
            alone, method
        )
    if library == "oneDAL":  # It scores only forests of its own.
        kind = harness.estimator_class(library, type(forest).__name__)
        if kind is None:
            return None
        settings = {name: getattr(forest, name) for name in ("max_depth", "max_features")}
        own = kind(100, n_jobs=threads, random_state=0, **settings).fit(train.X, train.y)
        return getattr(own, method), getattr(own, method)
    if library == "onnxruntime":
        graph = _as_onnx(forest)
        return _session(graph, threads), _session(graph, 1)

    import treelite

    model = treelite.sklearn.import_model(forest)
    if library == "Treelite":
        return (
            lambda X: treelite.gtil.predict(model, X, nthread=threads),
            lambda X: treelite.gtil.predict(model, X, nthread=1),
        )
    if sum(tree.tree_.node_count for tree in forest) > _MOST_COMPILED_NODES:
        return None
    import tl2cgen

    compiled = folder / "model.so"
    tl2cgen.export_lib(model, "gcc", compiled, params={"parallel_comp": 2 * threads})
    batch, row = (tl2cgen.Predictor(compiled, nthread=count) for count in (threads, 1))
    return lambda X: batch.predict(tl2cgen.DMatrix(X)), lambda X: row.predict(tl2cgen.DMatrix(X))


def _session(graph: bytes, threads: int) -> Score:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options)
    return lambda X: session.run(None, {"X": X})[0]


def _as_onnx(forest: Any) -> bytes:
    """In float32, on the operator that converters use. Of two classes, it gives the second's."""
    from onnx import TensorProto, helper

    lists: dict[str, list[Any]] = {}
    for number, tree in enumerate(member.tree_ for member in forest):
        is_leaf = tree.children_left < 0
        values = tree.value[:, 0, 1:] if tree.max_n_classes == 2 else tree.value[:, 0]
        is_listed = values != 0
        is_listed[~is_listed.any(axis=1), 0] = True  # onnxruntime misreads a leaf with no weight.
        leaves, targets = np.nonzero(is_leaf[:, None] & is_listed)
        nearest = tree.threshold.astype(np.float32)
        for name, array in {
            "nodes_treeids": np.full(tree.node_count, number),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_featureids": np.maximum(tree.feature, 0),
            "nodes_values": np.where(
                nearest > tree.threshold, np.nextafter(nearest, -np.inf), nearest
            ),
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_truenodeids": np.maximum(tree.children_left, 0),
            "nodes_falsenodeids": np.maximum(tree.children_right, 0),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": leaves,
            "target_ids": targets,
            "target_weights": values[leaves, targets] / len(forest),
        }.items():
            lists.setdefault(name, []).extend(array.tolist())
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["X"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=values.shape[1],
        **lists,
    )
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])] for name in "Xy"]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(
        helper.make_graph([node], "forest", *ends), opset_imports=opsets, ir_version=8
    )
    return bytes(model.SerializeToString())
