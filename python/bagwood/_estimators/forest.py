"""Random forests and extra trees."""

from typing import Any, Self

from bagwood._data.features import Features
from bagwood._data.targets import Targets, read_groups, read_weights, with_class_weights
from bagwood._estimators.base import Classifier, Regressor
from bagwood._estimators.docs import with_parameters
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    Tree,
)
from bagwood._fitting.members import Recipe
from bagwood._fitting.out_of_bag import Metric
from bagwood._fitting.sampling import Sampling
from bagwood._inspection.tree_arrays import decision_paths
from bagwood._types import Array, Data, Floats, Seed


class Forest(Ensemble):
    _tree: type[Tree]

    estimator_params = (
        "criterion",
        "max_depth",
        "min_samples_split",
        "min_samples_leaf",
        "min_weight_fraction_leaf",
        "max_features",
        "max_leaf_nodes",
        "min_impurity_decrease",
        "ccp_alpha",
        "monotonic_cst",
        "categorical_features",
    )

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations, with gaps.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), default=None
            With `bootstrap`, each row's chance of being drawn; otherwise its weight in every tree.
            A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together, which keeps out-of-bag figures honest when
            rows repeat a customer or a patient.
        """
        self._check_parameters()
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError(
                "`max_sample` cannot be set if `bootstrap=False`. Either switch to "
                f"`bootstrap=True` or set `max_sample=None`. Got max_samples={self.max_samples!r}."
            )
        if not self.bootstrap and groups is not None:
            raise ValueError("groups needs bootstrap=True: otherwise every tree gets every row.")
        with self._all_or_nothing():
            features, targets = self._start_fit(X, y)
            sampling, weights = self._sampling(targets, sample_weight, groups)
            self.estimator_ = self.estimator
            recipe = Recipe(
                self._template(), self._seed(), features.rows, targets.digest(), sampling
            )
            balances = self._balances_samples() and sampling is not None
            self._grow_trees(recipe, features, targets, weights, balances)
            self._score_out_of_bag(recipe, features, targets)
            self._finish_fit(features, targets, weights)
        return self

    def _finish_fit(self, features: Features, targets: Targets, weights: Floats | None) -> None:
        """For a forest that keeps more than its trees."""

    def _template(self) -> Tree:
        return self._tree(**{name: getattr(self, name) for name in self.estimator_params})

    def _balances_samples(self) -> bool:
        class_weight = getattr(self, "class_weight", None)
        return isinstance(class_weight, str) and class_weight == "balanced_subsample"

    def _sampling(
        self, targets: Targets, sample_weight: Data, groups: Data
    ) -> tuple[Sampling | None, Floats | None]:
        rows = len(targets.encoded)
        class_weight = getattr(self, "class_weight", None)
        if self._balances_samples():
            class_weight = None if self.bootstrap else "balanced"
        weights = read_weights(sample_weight, rows)
        weights = with_class_weights(class_weight, targets, weights, balance_weights=True)
        if not self.bootstrap:
            return None, weights
        return Sampling(
            rows, self.max_samples, True, weights, read_groups(groups, "groups", rows)
        ), None

    @property
    def estimator(self) -> Tree:
        """The kind of tree."""
        return self._tree()

    def apply(self, X: Data) -> Array:
        """The leaf that each row reaches in each tree, of shape (n_rows, n_estimators)."""
        with self._match(X).table() as table:
            return self._trees().apply(table, self._threads())

    def decision_path(self, X: Data) -> tuple[Data, Array]:
        """A sparse matrix of rows by all the trees' nodes, and each tree's first column."""
        features = self._match(X)
        return decision_paths(self._trees(), features, self._threads())

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of a tree's decrease in impurity, averaged over the trees."""
        return self._current().importances(self._threads())


@with_parameters()
class RandomForestClassifier(Classifier, Forest):
    """Classification trees on bootstrap samples, whose splits each see a few features.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.95
    True
    """

    _tree = DecisionTreeClassifier

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        voting: str = "soft",
    ) -> None:
        self._keep_parameters(locals())


@with_parameters()
class RandomForestRegressor(Regressor, Forest):
    """Regression trees on bootstrap samples, whose splits each see `max_features` features.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import RandomForestRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = RandomForestRegressor(max_features="third", oob_score=True, random_state=0)
    >>> model.fit(X, y).oob_score_ > 0.4
    True
    """

    _tree = DecisionTreeRegressor

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())


@with_parameters()
class ExtraTreesClassifier(Classifier, Forest):
    """Classification trees that each try one random threshold for every drawn feature.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import ExtraTreesClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ExtraTreesClassifier(random_state=0).fit(X, y)
    >>> model.predict_proba(X[:2]).shape
    (2, 3)
    """

    _tree = ExtraTreeClassifier

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        voting: str = "soft",
    ) -> None:
        self._keep_parameters(locals())


@with_parameters()
class ExtraTreesRegressor(Regressor, Forest):
    """Regression trees that each try one random threshold for every drawn feature.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import ExtraTreesRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ExtraTreesRegressor(random_state=0).fit(X, y)
    >>> model.predict_members(X[:2]).shape
    (2, 100)
    """

    _tree = ExtraTreeRegressor

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())


FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
