"""The operator that adds up the trees' predictions, as a float64 matrix of rows by width.

TreeEnsemble is the current one, and gives float64. But onnxruntime copies a subtree for each of its
parents there, which takes exponential time on trees with chains. Those use the older
TreeEnsembleRegressor, which lets nodes share a true child.
"""

from collections import defaultdict

import numpy as np
from onnx import numpy_helper

from bagwood._exchange.to_onnx.graph import Graph
from bagwood._exchange.to_onnx.nodes import Branches, indices_of
from bagwood._types import Array

DOMAIN = "ai.onnx.ml"


def add_sums(graph: Graph, features: str, trees: Branches, width: int) -> tuple[str, int]:
    """Return the sums, and the version of DOMAIN that has their operator."""
    if trees.has_chains:
        return _add_regressor(graph, features, trees, width), 3
    return _add_ensemble(graph, features, trees, width), 5


def _most_values_below(trees: Branches) -> Array:
    """For each node, the most values that any leaf under it has, and at least 1."""
    splits = np.flatnonzero(~trees.is_leaf)
    parent = np.arange(len(trees.is_leaf))
    parent[trees.true[splits]] = parent[trees.false[splits]] = splits
    most = np.maximum(trees.value_count, 1)
    raised = np.flatnonzero(most > 1)
    while raised.size:
        raised = raised[most[raised] > most[parent[raised]]]
        np.maximum.at(most, parent[raised], most[raised])
        raised = np.unique(parent[raised])
    return np.asarray(most)


def _add_ensemble(graph: Graph, features: str, trees: Branches, width: int) -> str:
    """A leaf here has one value, so a tree is repeated for its leaves' second values, and so on.

    Each such layer has only the splits that lead to a value.
    """
    most = _most_values_below(trees)
    splits, roots = np.flatnonzero(~trees.is_leaf), trees.roots
    graph.reserve(41 * int(most[splits].sum()))
    values, value_indices = np.append(trees.values, 0), np.append(trees.value_indices, 0)
    parts: dict[str, list[Array]] = defaultdict(list)
    split_count = leaf_count = 0
    for layer in range(most.max()):
        splits, roots = splits[most[splits] > layer], roots[most[roots] > layer]
        parts["splits"].append(splits)
        parts["roots"].append(split_count + np.searchsorted(splits, roots))
        parts["trees"].append(trees.tree[roots])
        for side, children in (("true", trees.true[splits]), ("false", trees.false[splits])):
            is_leaf = trees.is_leaf[children] | (most[children] <= layer)
            ids = split_count + np.searchsorted(splits, children)
            leaves = children[is_leaf]
            ids[is_leaf] = leaf_count + np.arange(len(leaves))
            has_value = trees.value_count[leaves] > layer
            parts["values"].append(np.where(has_value, trees.first_value[leaves] + layer, -1))
            parts[f"{side}_ids"].append(ids)
            parts[f"{side}_is_leaf"].append(is_leaf)
            leaf_count += len(leaves)
        split_count += len(splits)
    joined = {name: np.concatenate(arrays) for name, arrays in parts.items()}
    roots = joined["roots"][np.argsort(joined["trees"], kind="stable")]  # As the model adds them.

    # Splits and leaves are numbered apart, but onnxruntime before 1.24 takes a root for a leaf if
    # its children have the same number. A copy of the leaf has a number that no split has.
    clashing = roots[joined["true_ids"][roots] == joined["false_ids"][roots]]
    copied = joined["values"][joined["true_ids"][clashing]]
    for side in ("true", "false"):
        is_leaf = joined[f"{side}_is_leaf"][clashing]
        joined[f"{side}_ids"][clashing[is_leaf]] = leaf_count + np.flatnonzero(is_leaf)
    leaves, splits = np.append(joined["values"], copied), joined["splits"]
    return graph.add(
        "TreeEnsemble",
        features,
        domain=DOMAIN,
        n_targets=width,
        tree_roots=roots,
        nodes_modes=numpy_helper.from_array(np.zeros(split_count, np.uint8)),
        nodes_featureids=trees.column[splits],
        nodes_splits=numpy_helper.from_array(trees.threshold[splits]),
        nodes_missing_value_tracks_true=trees.missing_is_true[splits],
        nodes_truenodeids=joined["true_ids"],
        nodes_trueleafs=joined["true_is_leaf"],
        nodes_falsenodeids=joined["false_ids"],
        nodes_falseleafs=joined["false_is_leaf"],
        leaf_targetids=value_indices[leaves],
        leaf_weights=numpy_helper.from_array(values[leaves]),
    )


def _add_regressor(graph: Graph, features: str, trees: Branches, width: int) -> str:
    """This operator gives float32, so each value is cut into digits, which are added up apart.

    The digits are so short that a float32 holds their sum over all the trees exactly.
    """
    bits = max(24 - len(trees.roots).bit_length(), 1)
    leaves = np.repeat(np.arange(len(trees.is_leaf)), trees.value_count)
    entries = indices_of(trees.first_value, trees.value_count)
    rest, indices = trees.values[entries], trees.value_indices[entries]
    if not len(rest):  # The operator needs at least one.
        leaves, rest, indices = np.flatnonzero(trees.is_leaf)[:1], np.zeros(1), np.zeros(1, int)
    graph.reserve(42 * len(trees.is_leaf))
    units: list[float] = []
    parts = []
    while len(rest):
        exponent = max(int(np.frexp(np.abs(rest).max())[1]) - bits, -1074)
        digits = np.trunc(np.ldexp(rest, -exponent))
        kept = (digits != 0) | (rest == 0)
        graph.reserve(16 * int(kept.sum()))
        parts.append((leaves[kept], len(units) * width + indices[kept], digits[kept]))
        units.append(2.0**exponent)
        rest = rest - digits * units[-1]
        leaves, indices, rest = leaves[rest != 0], indices[rest != 0], rest[rest != 0]
    leaves, targets, digits = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(leaves, kind="stable")

    root = trees.roots[trees.tree]
    ids = np.arange(len(root)) - root
    sums = graph.add(
        "TreeEnsembleRegressor",
        features,
        domain=DOMAIN,
        n_targets=len(units) * width,
        nodes_treeids=trees.tree,
        nodes_nodeids=ids,
        nodes_modes=np.array([b"BRANCH_LEQ", b"LEAF"], object)[trees.is_leaf.astype(np.intp)],
        nodes_featureids=trees.column,
        nodes_values_as_tensor=numpy_helper.from_array(trees.threshold),
        nodes_missing_value_tracks_true=trees.missing_is_true,
        nodes_truenodeids=np.where(trees.is_leaf, 0, trees.true - root),
        nodes_falsenodeids=np.where(trees.is_leaf, 0, trees.false - root),
        target_treeids=trees.tree[leaves[order]],
        target_nodeids=ids[leaves[order]],
        target_ids=targets[order],
        target_weights=digits[order],
    )
    by_digit = graph.add("Reshape", graph.doubles(sums), [0, len(units), width])
    scaled = graph.add("Mul", by_digit, np.array(units)[:, None])
    return graph.add("ReduceSum", scaled, [1], keepdims=0)
