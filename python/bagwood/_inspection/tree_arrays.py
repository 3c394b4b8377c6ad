"""A fitted tree's `tree_`."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from bagwood._core import Forest
from bagwood._data.features import Features
from bagwood._data.plain import trees_from_plain, trees_to_plain
from bagwood._data.signature import Signature
from bagwood._fitting.catalog import public
from bagwood._fitting.task import padded
from bagwood._types import Array, Data, Floats

_ARRAYS = (
    "children_left",
    "children_right",
    "feature",
    "part",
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
    shape = features.rows, tree_starts[-1]
    if shape[1] < 2**31:  # SciPy would narrow them too, but only after searching them twice.
        nodes = nodes.astype(np.int32)
    kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    return kind((np.ones(len(nodes), np.intp), nodes, row_starts), shape=shape), tree_starts


@public
class TreeArrays:
    """A fitted tree's `tree_`: scikit-learn's arrays, with an entry for each node in preorder.

    The arrays are made when first read, and are read-only: the tree is scored from a packed form,
    which an edit would not reach.

    Attributes
    ----------
    node_count, n_leaves, max_depth : int
        The tree's size.
    children_left, children_right : ndarray of shape (node_count,)
        Each node's children, or -1 at a leaf.
    feature, threshold : ndarray of shape (node_count,)
        A row goes left if its value of the feature is at most the threshold. Both are -2 at a
        leaf. The threshold is NaN where `left_categories` applies, is in nanoseconds for times,
        and lies between positions in the order for ordered categories.
    part : ndarray of shape (node_count,)
        What a node reads from its feature, and so what the threshold applies to. It is "" for the
        value itself. For dates it may be "weekday" (0 for Monday), "month", "day_of_month",
        "day_of_year" (each from 1) or "time_of_day" (in seconds), and for text of digits
        "numeric_order". It is "sum" at an oblique split: see `terms`.
    missing_go_to_left : ndarray of shape (node_count,)
        Whether a missing value goes left.
    n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
        The number of distinct training rows in each node, and their total weight.
    impurity : ndarray of shape (node_count,)
        Each node's impurity, by the tree's criterion.
    value : ndarray of shape (node_count, n_outputs, max_n_classes)
        Each node's prediction: a value, or the classes' shares.

    Examples
    --------
    >>> from bagwood import DecisionTreeRegressor
    >>> nodes = DecisionTreeRegressor().fit([[0], [1]], [5, 7]).tree_
    >>> nodes.value.ravel().tolist()
    [6.0, 5.0, 7.0]
    """

    def __init__(self, forest: Forest, signature: Signature) -> None:
        self._signature = signature
        self.forest = forest
        self.n_features = signature.size
        self.n_outputs = (shape := forest.shape()).outputs
        sizes = shape.classes or [1] * self.n_outputs
        self.n_classes = np.array(sizes, np.intp)
        self.max_n_classes = max(sizes)
        self.node_count, self.max_depth = forest.tree_size()
        self.capacity = self.node_count
        self.n_leaves = (self.node_count + 1) // 2

    def __getstate__(self) -> dict[str, Any]:
        return trees_to_plain(self.forest, self._signature)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        TreeArrays.__init__(self, *trees_from_plain(stored))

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
        if derived := self.forest.shape().derived_features():
            arrays["derived"] = numbers = np.maximum(arrays["feature"] - self.n_features + 1, 0)
            columns = np.array([0, *(terms[0][0] for _, terms in derived)])
            arrays["feature"] = np.where(numbers > 0, columns[numbers], arrays["feature"])
            arrays["part"] = np.array(["", *(kind for kind, _ in derived)])[numbers]
        else:
            arrays["part"] = np.zeros(self.node_count, "U1")
        arrays["value"] = padded(
            arrays["value"].reshape(self.node_count, -1), self.n_classes.tolist()
        )
        for array in arrays.values():
            array.setflags(write=False)
        return arrays

    def _match(self, X: Data) -> Features:
        return replace(self._signature, names=None).match(X, "the tree")

    def left_categories(self, node: int) -> list[Any]:
        """List the categories that a node sends left.

        Parameters
        ----------
        node : int
            An index into the arrays.

        Returns
        -------
        list
            Their names, or numbers if they were numbers. It is empty at any other kind of node.
        """
        [values] = self.forest.left_categories([node])
        column = self._signature.schema.get(int(self.feature[node]))
        names = [column.name_of(value) if column else None for value in values]
        return [value if name is None else name for name, value in zip(names, values, strict=True)]

    def apply(self, X: Data) -> Array:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Its columns are taken by position.

        Returns
        -------
        ndarray of shape (n_rows,)
            Indices into the arrays.
        """
        with self._match(X).table() as table:
            return self.forest.apply(table, 0)[:, 0]

    def terms(self, node: int) -> list[tuple[int, float, float]]:
        """Give the sum that an oblique split compares with its threshold.

        Parameters
        ----------
        node : int
            An index into the arrays.

        Returns
        -------
        list of (column, centre, scale)
            The sum is that of ``(X[:, column] - centre) * scale``, rounded to float32. The node's
            `feature` is the first of these columns. The list is empty at any other node.
        """
        if self.part[node] != "sum":
            return []
        return self.forest.shape().derived_features()[int(self._arrays["derived"][node]) - 1][1]

    def predict(self, X: Data) -> Floats:
        """Give the `value` of each row's leaf.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Its columns are taken by position.

        Returns
        -------
        ndarray of shape (n_rows, n_outputs, max_n_classes)
            With one output, that axis is left out.
        """
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Data) -> Data:
        """Find the nodes that each row passes through.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Its columns are taken by position.

        Returns
        -------
        sparse matrix of shape (n_rows, node_count)
            It has 1 where a row passes.
        """
        return decision_paths(self.forest, self._match(X), 0)[0]

    def compute_feature_importances(self, normalize: bool = True) -> Floats:
        """Add up the decrease in impurity at each column's splits.

        Parameters
        ----------
        normalize : bool, default=True
            Whether to give shares of the total.

        Returns
        -------
        ndarray of shape (n_features,)
            They are all 0 if no split decreased it.
        """
        shares = self.forest.feature_importances(1)
        if normalize:
            return shares
        risks = self.impurity * (self.weighted_n_node_samples / self.weighted_n_node_samples[0])
        return shares * float(risks[0] - risks[self.children_left < 0].sum())

    def compute_node_depths(self) -> Array:
        """Count the nodes on the path to each node.

        Returns
        -------
        ndarray of shape (node_count,)
            It is 1 for the root.
        """
        depths = np.ones(self.node_count, np.int64)
        for node in np.flatnonzero(self.children_left >= 0):
            depths[[self.children_left[node], self.children_right[node]]] = depths[node] + 1
        return depths
