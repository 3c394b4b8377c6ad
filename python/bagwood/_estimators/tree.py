"""What single trees share."""

from typing import Any, ClassVar, Self

from scipy.sparse import csr_array, csr_matrix
from sklearn.base import clone
from sklearn.utils import Bunch, metadata_routing

from bagwood import _parameters
from bagwood._data.targets import read_weights
from bagwood._estimators.base import Estimator, TreeParameters
from bagwood._fitting import catalog
from bagwood._fitting import columns as _columns
from bagwood._fitting.dataset import read_features
from bagwood._fitting.growth import forest_options
from bagwood._fitting.member_list import note_refit
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import Provenance
from bagwood._fitting.state import FittedState
from bagwood._fitting.weights import with_class_weights
from bagwood._inspection.tree_arrays import TreeArrays, decision_paths
from bagwood._types import Array, Data, Floats

NOT_METADATA = {"check_input": metadata_routing.UNUSED}


class Tree(TreeParameters, Estimator):
    __metadata_request__fit: ClassVar = NOT_METADATA
    __metadata_request__predict: ClassVar = NOT_METADATA

    splitter: str
    tree_: TreeArrays
    max_features_: int

    def fit(self, X: Data, y: Data, sample_weight: Data = None, check_input: bool = True) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The values or labels to predict.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's weight. A row of weight 0 is as good as absent.
        check_input : bool, default=True
            It is accepted as in scikit-learn, and has no effect.

        Returns
        -------
        self
            The fitted estimator.
        """
        task, settings = self.__bagwood_task__(), catalog.tree_settings(self)
        _parameters.tree_options(settings.tree, task.criteria)  # It is refused before any work.
        seed, features = _parameters.seed(self.random_state), read_features(X, None)
        targets = task.read_targets(y, features.rows)
        weights = read_weights(sample_weight, features.rows)
        class_weight = settings.tree.get("class_weight")
        weights = with_class_weights(class_weight, targets, weights, balance_weights=False)
        signature = _columns.learn(features, targets.classes, settings.tree)
        options = forest_options(task, settings.tree, signature, seed, range(1))
        with features.table(for_training=True) as table:
            forest = task.trainer(table, targets)(options, None, weights, features.threads, None)

        # A member of a bag that is fitted again on as many columns keeps those of the bag.
        earlier, columns = self._state, None
        if earlier and earlier.signature.size == signature.size:
            columns = earlier.members.provenance[0].given_columns
        members = NativeMembers(forest, [Provenance(settings, 0, columns)])
        self.__bagwood_adopt__(FittedState(task, signature, members))
        return self

    def predict(self, X: Data, check_input: bool = True) -> Array:
        """Predict each row's value or class, from the leaf that it reaches.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        check_input : bool, default=True
            It is accepted as in scikit-learn, and has no effect.

        Returns
        -------
        ndarray of shape (n_rows,), or (n_rows, n_outputs) with several outputs
            A classifier gives the most probable class, and a tie goes to the first.
        """
        return self.__bagwood_state__().predict(X)

    def apply(self, X: Data, check_input: bool = True) -> Array:
        """Find the leaf that each row reaches.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        check_input : bool, default=True
            It is accepted as in scikit-learn, and has no effect.

        Returns
        -------
        ndarray of shape (n_rows,)
            Indices into the arrays of `tree_`.
        """
        state = self.__bagwood_state__()
        with state.match(X).table() as table:
            return state.forest.apply(table, state.threads)[:, 0]

    def decision_path(self, X: Data, check_input: bool = True) -> csr_matrix | csr_array:
        """Find the nodes that each row passes.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        check_input : bool, default=True
            It is accepted as in scikit-learn, and has no effect.

        Returns
        -------
        sparse matrix of shape (n_rows, n_nodes)
            It has 1 where a row passes a node.
        """
        state = self.__bagwood_state__()
        return decision_paths(state.forest, state.match(X), state.threads)[0]

    def get_depth(self) -> int:
        """Give the greatest number of splits from the root to a leaf."""
        return self.__bagwood_state__().forest.tree_size()[1]

    def get_n_leaves(self) -> int:
        """Give the number of leaves."""
        return (self.__bagwood_state__().forest.tree_size()[0] + 1) // 2

    def cost_complexity_pruning_path(self, X: Data, y: Data, sample_weight: Data = None) -> Bunch:
        """Find the values of `ccp_alpha` at which a tree on this data would shrink.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The values or labels to predict.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's weight.

        Returns
        -------
        Bunch
            `ccp_alphas` has those values in rising order, and `impurities` the leaves' total
            impurity at each.
        """
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight=sample_weight)
        alphas, impurities = unpruned.tree_.forest.pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the decrease in impurity."""
        return self.__bagwood_state__().members.feature_importances(1)

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        tree = state.members.provenance[0].settings.tree
        amount, shape = _parameters.feature_amount(tree["max_features"]), state.forest.shape()
        features = max(shape.split_features() - len(shape.id_columns), 1)
        return super()._attributes(state) | {
            "tree_": TreeArrays(state.forest, state.signature),
            "max_features_": amount.of(features, "max_features"),
        }

    def _publish(self, attributes: dict[str, Any]) -> None:
        is_refit = self.__sklearn_is_fitted__()
        super()._publish(attributes)
        if is_refit:
            note_refit()
