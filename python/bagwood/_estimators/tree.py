"""Single trees."""

from typing import Any, ClassVar, Self

from sklearn.base import clone
from sklearn.utils import Bunch, metadata_routing

from bagwood import _core, _parameters
from bagwood._data import schema as _schema
from bagwood._data.targets import read_weights, with_class_weights
from bagwood._estimators.base import Classifier, Model, Regressor
from bagwood._estimators.docs import with_parameters
from bagwood._inspection.tree_arrays import TreeArrays, decision_paths
from bagwood._types import Array, Data, Floats, Seed

_NOT_METADATA = {"check_input": metadata_routing.UNUSED}


class Tree(Model):
    """`check_input` is accepted as in scikit-learn, but the checks are too cheap to leave out."""

    __metadata_request__fit: ClassVar = _NOT_METADATA
    __metadata_request__predict: ClassVar = _NOT_METADATA

    def fit(self, X: Data, y: Data, sample_weight: Data = None, check_input: bool = True) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations, with gaps.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), default=None
            A row of weight 0 is as good as absent.
        """
        options = _core.ForestOptions()
        options.tree = _parameters.tree_options(self)
        options.n_estimators = 1
        options.seed = _parameters.seed(self.random_state)
        features, targets = self._read_training_data(X, y, warn_of_column=False)
        weights = read_weights(sample_weight, features.rows)
        class_weight = getattr(self, "class_weight", None)
        weights = with_class_weights(class_weight, targets, weights, balance_weights=False)
        self._learn_columns(features, self)
        options.categorical_features = _schema.categorical(features.schema)
        threads = _parameters.threads_to_fit(None)
        with features.table(for_training=True) as table:
            forest = _core.train(
                table, targets.encoded, targets.sizes, options, None, weights, threads, None
            )
        with self._all_or_nothing():
            self._learn_schema(features, targets)
            self._adopt(forest)
        return self

    def _adopt(self, forest: _core.Forest) -> None:
        sizes = [len(classes) for classes in self._classes] or [1] * self.n_outputs_
        self.tree_ = TreeArrays(forest, self.n_features_in_, sizes, self._columns)
        amount = _parameters.feature_amount(self.max_features)
        self.max_features_ = amount.of(self.n_features_in_, "max_features")

    def _trees(self) -> _core.Forest:
        self._check_fitted()
        return self.tree_.forest

    def _average(self, X: Data, method: str, params: dict[str, Any]) -> Floats:
        with self._match(X).table() as table:
            return self.tree_.forest.predict(table, False, 0)

    def apply(self, X: Data, check_input: bool = True) -> Array:
        """The leaf that each row reaches, as an index into the arrays of `tree_`."""
        with self._match(X).table() as table:
            return self.tree_.forest.apply(table, 0)[:, 0]

    def decision_path(self, X: Data, check_input: bool = True) -> Data:
        """A sparse matrix of rows by nodes, with 1 where a row passes."""
        features = self._match(X)
        return decision_paths(self.tree_.forest, features, 0)[0]

    def get_depth(self) -> int:
        """The most splits from the root to a leaf."""
        self._check_fitted()
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        self._check_fitted()
        return self.tree_.n_leaves

    def cost_complexity_pruning_path(self, X: Data, y: Data, sample_weight: Data = None) -> Bunch:
        """The `ccp_alphas` at which the tree shrinks, and its leaves' total `impurities` then."""
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight=sample_weight)
        alphas, impurities = unpruned.tree_.forest.pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the decrease in impurity."""
        self._check_fitted()
        return self.tree_.compute_feature_importances()


@with_parameters()
class DecisionTreeClassifier(Classifier, Tree):
    """A classification tree with exact splits.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import DecisionTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = DecisionTreeClassifier(max_depth=3).fit(X, y)
    >>> model.get_depth()
    3
    """

    __metadata_request__predict_proba: ClassVar = _NOT_METADATA

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Data, check_input: bool = True) -> Array:
        """The most probable class of each row, or of each row and output."""
        return super().predict(X)

    def predict_proba(self, X: Data, check_input: bool = True) -> Any:
        """The classes' shares of each row's leaf; a list of them with several outputs."""
        return super().predict_proba(X)


@with_parameters()
class DecisionTreeRegressor(Regressor, Tree):
    """A regression tree with exact splits.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import DecisionTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = DecisionTreeRegressor(max_depth=3).fit(X, y)
    >>> model.get_depth()
    3
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Data, check_input: bool = True) -> Floats:
        """The value of each row's leaf: of shape (n_rows,), or (n_rows, n_outputs)."""
        return super().predict(X)


@with_parameters()
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A classification tree that tries one random threshold for each drawn feature.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import ExtraTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ExtraTreeClassifier(random_state=0).fit(X, y)
    >>> model.predict_proba(X[:2]).shape
    (2, 3)
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())


@with_parameters()
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A regression tree that tries one random threshold for each drawn feature.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import ExtraTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ExtraTreeRegressor(max_depth=3).fit(X, y)
    >>> model.get_depth()
    3
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())


# The exact classes that the core can grow as members of an ensemble.
TREES = (DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor)
