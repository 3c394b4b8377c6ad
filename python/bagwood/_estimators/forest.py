"""What every forest of our own trees shares."""

from typing import ClassVar, Self

from scipy.sparse import csr_array, csr_matrix

from bagwood._estimators.base import TreeParameters
from bagwood._estimators.base_ensemble import TREE_PARAMETERS
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.tree import Tree
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.weights import is_preset
from bagwood._inspection.tree_arrays import decision_paths
from bagwood._types import Array, Data, Floats


class Forest(TreeParameters, Ensemble):
    _tree: ClassVar[type[Tree]]

    estimator_params = TREE_PARAMETERS

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The values or labels to predict.
        sample_weight : array-like of shape (n_rows,), default=None
            With `bootstrap`, each row's chance of being drawn; otherwise its weight in every tree.
            A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together, which keeps out-of-bag figures honest when
            rows repeat a customer or a patient.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(X, y, sample_weight, groups)
        return self

    def apply(self, X: Data) -> Array:
        """Find the leaf that each row reaches in each tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows, n_estimators)
            Indices into the arrays of each tree's `tree_`.
        """
        state = self.__bagwood_state__()
        with state.match(X).table() as table:
            return state.forest.apply(table, state.threads)

    def decision_path(self, X: Data) -> tuple[csr_matrix | csr_array, Array]:
        """Find the nodes that each row passes in each tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        indicator : sparse matrix of shape (n_rows, n_nodes)
            It has a column for each node of each tree, with 1 where a row passes.
        starts : ndarray of shape (n_estimators + 1,)
            The nodes of tree i are the columns from `starts[i]` up to `starts[i + 1]`.
        """
        state = self.__bagwood_state__()
        return decision_paths(state.forest, state.match(X), state.threads)

    @property
    def estimator(self) -> Tree:
        """An unfitted tree of the kind that the forest grows."""
        return self._tree()

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of a tree's decrease in impurity, averaged over the trees."""
        state = self.__bagwood_state__()
        return state.members.feature_importances(state.threads)

    def _unfitted_member(self) -> Tree:
        return self.estimator

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError(
                "`max_sample` cannot be set if `bootstrap=False`. Either switch to "
                f"`bootstrap=True` or set `max_sample=None`. Got max_samples={self.max_samples!r}."
            )

    def _settings(self) -> FitSettings:
        class_weight = getattr(self, "class_weight", None)
        if is_preset(class_weight, "balanced_subsample") and not self.bootstrap:
            class_weight = "balanced"
        return self._tree_settings(self.estimator_params, class_weight)

    def _sampling(self, data: Dataset) -> Sampling | None:
        if not self.bootstrap and data.groups is not None:
            raise ValueError("groups needs bootstrap=True: otherwise every tree gets every row.")
        return super()._sampling(data) if self.bootstrap else None
