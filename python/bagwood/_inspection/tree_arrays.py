"""A fitted tree's `tree_`."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from bagwood._core import Forest
from bagwood._data.features import Features
from bagwood._data.schema import Columns
from bagwood._types import Array, Data, Floats

_ARRAYS = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
    "n_node_samples",
    "weighted_n_node_samples",
    "impurity",
    "value",
)


def decision_paths(forest: Forest, features: Features, threads: int) -> tuple[Data, Array]:
    """A sparse matrix of rows by nodes, and the column at which each tree starts."""
    with features.table() as table:
        nodes, row_starts, tree_starts = forest.decision_paths(table, threads)
    kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    shape = features.rows, tree_starts[-1]
    return kind((np.ones(len(nodes), np.intp), nodes, row_starts), shape=shape), tree_starts


def padded(side_by_side: Floats, sizes: list[int]) -> Floats:
    """Rows by outputs by the most classes, with 0 where an output has fewer."""
    stacked = np.zeros((len(side_by_side), len(sizes), max(sizes)))
    stacked[:, np.arange(max(sizes)) < np.array(sizes)[:, None]] = side_by_side
    return stacked


class TreeArrays:
    """scikit-learn's arrays for a tree, with an entry per node in preorder.

    They are made when first read, and are read-only: the tree is scored from a packed form, which
    an edit would not reach.

    Attributes
    ----------
    children_left, children_right : -1 at a leaf
    feature, threshold : a row goes left if its value is at most the threshold; -2 at a leaf
        The threshold is NaN where `left_categories` applies, in nanoseconds for times, and between
        places in the order for ordered categories.
    missing_go_to_left, n_node_samples, weighted_n_node_samples, impurity
    value : of shape (node_count, n_outputs, max_n_classes)
    """

    def __init__(
        self, forest: Forest, n_features: int, n_classes: list[int], columns: Columns | None = None
    ) -> None:
        self._columns = columns or {}
        self.forest = forest
        self.n_features = n_features
        self.n_classes = np.array(n_classes, dtype=np.intp)
        self.n_outputs = len(n_classes)
        self.max_n_classes = max(n_classes)
        self.node_count, self.max_depth = forest.tree_size()
        self.capacity = self.node_count
        self.n_leaves = (self.node_count + 1) // 2

    def __reduce__(self) -> tuple[Any, ...]:
        return TreeArrays, (self.forest, self.n_features, self.n_classes.tolist(), self._columns)

    def __getattr__(self, name: str) -> Array:
        if name not in _ARRAYS:
            raise AttributeError(f"'TreeArrays' object has no attribute {name!r}")
        return self._arrays[name]

    def __setattr__(self, name: str, value: object) -> None:
        if name in _ARRAYS:
            raise AttributeError(f"A tree's {name} is read-only.")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_ARRAYS]

    @cached_property
    def _arrays(self) -> dict[str, Array]:
        arrays = self.forest.node_arrays()
        arrays["value"] = padded(
            arrays["value"].reshape(self.node_count, -1), self.n_classes.tolist()
        )
        for array in arrays.values():
            array.flags.writeable = False
        return arrays

    def _match(self, X: Data) -> Features:
        return Features.matching(X, None, self.n_features, self._columns, "the tree")

    def left_categories(self, node: int) -> list[Any]:
        """The categories that a node sends left: their names, or numbers if they were numbers."""
        [values] = self.forest.left_categories([node])
        column = self._columns.get(int(self.feature[node]))
        return [column.names[int(value)] for value in values] if column and column.names else values

    def apply(self, X: Data) -> Array:
        """The leaf that each row reaches."""
        with self._match(X).table() as table:
            return self.forest.apply(table, 0)[:, 0]

    def predict(self, X: Data) -> Floats:
        """The `value` of each row's leaf, without the axis of outputs if there is one."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Data) -> Data:
        """A sparse matrix of rows by nodes, with 1 where a row passes."""
        return decision_paths(self.forest, self._match(X), 0)[0]

    def compute_feature_importances(self, normalize: bool = True) -> Floats:
        """Each feature's decrease in impurity, as a share of the total or as it is."""
        shares = self.forest.feature_importances(1)
        if normalize:
            return shares
        risks = self.impurity * (self.weighted_n_node_samples / self.weighted_n_node_samples[0])
        return shares * float(risks[0] - risks[self.children_left < 0].sum())

    def compute_node_depths(self) -> Array:
        """1 for the root."""
        depths = np.ones(self.node_count, np.int64)
        for node in np.flatnonzero(self.children_left >= 0):
            depths[[self.children_left[node], self.children_right[node]]] = depths[node] + 1
        return depths
