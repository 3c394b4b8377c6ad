"""A forest's nodes as arrays, before and after every split has become a plain comparison."""

from dataclasses import dataclass

import numpy as np

from bagwood import _core
from bagwood._types import Array

LEAF, BY_VALUE, BY_RANK, BY_SUBSET = range(4)


def starts_of(sizes: Array) -> Array:
    """Where each of these runs starts, if they lie end to end."""
    return np.asarray(np.cumsum(sizes) - sizes)


def indices_of(starts: Array, sizes: Array) -> Array:
    """All the indices in these runs, one run after another."""
    return np.asarray(np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum()))


class FlatForest:
    """All the trees' arrays end to end, as the C++ header flat_tree.hpp describes them."""

    def __init__(self, forest: _core.Forest, is_hard: bool) -> None:
        flat = [forest.flat_tree(index, is_hard) for index in range(len(forest))]
        sizes = np.array([len(arrays["rule"]) for arrays, _ in flat])

        def joined(name: str) -> Array:
            return np.concatenate([arrays.pop(name) for arrays, _ in flat])

        self.ranks = [ranks for _, ranks in flat]  # By tree, and then by feature.
        self.roots = starts_of(sizes)
        self.tree = np.repeat(np.arange(len(flat)), sizes)
        self.rule = joined("rule")
        self.right = joined("right") + self.roots[self.tree]
        self.feature = joined("feature")
        self.threshold = joined("threshold")
        self.remainder = joined("remainder")
        self.missing_left = joined("missing_left") != 0
        self.subset_size = joined("subset_size")
        self.subset_start = starts_of(self.subset_size)
        self.subsets = joined("subsets")
        self.prediction_size = joined("prediction_size")
        self.values = joined("values")
        self.value_indices = joined("value_indices")


@dataclass(frozen=True)
class Comparisons:
    """Whether a column of the feature matrix is at most a threshold. A split is one or several."""

    node: Array  # In the flat forest. A node's comparisons are adjacent.
    column: Array
    threshold: Array


class Branches:
    """Trees in which every inner node is one comparison, with a `true` and a `false` child.

    A split of several comparisons is a chain of nodes along their false branches, and they all
    share one true child. A tree of one leaf gets a root with that leaf on both sides.
    """

    def __init__(self, flat: FlatForest, comparisons: list[Comparisons]) -> None:
        counts = np.ones(len(flat.rule), np.int64)
        for some in comparisons:
            nodes, lengths = np.unique(some.node, return_counts=True)
            counts[nodes] = lengths
        self.has_chains = bool(counts.max() > 1)
        lone_leaves = flat.roots[flat.rule[flat.roots] == LEAF]
        counts[lone_leaves] = 3
        first = np.append(starts_of(counts), 0)
        source = np.repeat(np.arange(len(counts)), counts)

        # The categories in a subset go the other way than missing values do.
        is_subset = flat.rule == BY_SUBSET
        children = np.stack([first[1:], first[flat.right]])
        true, false = np.where(is_subset & flat.missing_left, children[::-1], children)
        continues = np.append(source[1:] == source[:-1], False)
        self.true = true[source]
        self.false = np.where(continues, np.arange(len(source)) + 1, false[source])
        self.missing_is_true = (flat.missing_left & ~is_subset)[source]
        self.is_leaf = (flat.rule == LEAF)[source]
        self.is_leaf[first[lone_leaves]] = False
        self.true[first[lone_leaves]] = first[lone_leaves] + 2

        self.column = np.zeros(len(source), np.int64)
        self.threshold = np.zeros(len(source))
        for some in comparisons:
            _, starts, owner = np.unique(some.node, return_index=True, return_inverse=True)
            at = first[some.node] + np.arange(len(some.node)) - starts[owner]
            self.column[at], self.threshold[at] = some.column, some.threshold

        self.roots = first[flat.roots]
        self.tree = flat.tree[source]
        self.value_count = np.where(self.is_leaf, flat.prediction_size[source], 0)
        self.first_value = starts_of(flat.prediction_size)[source]  # In the next two.
        self.values = flat.values
        self.value_indices = flat.value_indices
