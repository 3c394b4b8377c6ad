"""Random forests and extra trees."""

from typing import Any, Self

from bagwood import _parameters
from bagwood._docs import with_parameters
from bagwood._ensemble import Ensemble
from bagwood._members import Recipe
from bagwood._model import Classifier, Regressor
from bagwood._out_of_bag import Metric
from bagwood._sampling import Sampling
from bagwood._targets import read_groups, read_weights, with_class_weights
from bagwood._tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    Tree,
)
from bagwood._tree_arrays import decision_paths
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
            Numbers, with NaN where one is missing.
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
            class_weight = getattr(self, "class_weight", None)
            per_sample = isinstance(class_weight, str) and class_weight == "balanced_subsample"
            if per_sample:
                class_weight = None if self.bootstrap else "balanced"
            weights = read_weights(sample_weight, features.rows)
            weights = with_class_weights(class_weight, targets, weights, balance_weights=True)
            sampling = None
            if self.bootstrap:
                numbers = read_groups(groups, "groups", features.rows)
                sampling = Sampling(features.rows, self.max_samples, True, weights, numbers)

            self.estimator_ = self.estimator
            tree = self._tree(**{name: getattr(self, name) for name in self.estimator_params})
            recipe = Recipe(tree, self._seed(), features.rows, targets.digest(), sampling)
            self._grow_trees(
                recipe,
                features,
                targets,
                weights=None if self.bootstrap else weights,
                balance_classes=per_sample and bool(self.bootstrap),
            )
            self._score_out_of_bag(recipe, features, targets)
        return self

    @property
    def estimator(self) -> Tree:
        """The kind of tree."""
        return self._tree()

    def apply(self, X: Data) -> Array:
        """The leaf that each row reaches in each tree, of shape (n_rows, n_estimators)."""
        with self._match(X).table() as table:
            return self._current().trees().apply(table, _parameters.threads(self.n_jobs))

    def decision_path(self, X: Data) -> tuple[Data, Array]:
        """A sparse matrix of rows by all the trees' nodes, and each tree's first column."""
        features = self._match(X)
        return decision_paths(self._current().trees(), features, _parameters.threads(self.n_jobs))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of a tree's decrease in impurity, averaged over the trees."""
        return self._current().importances(_parameters.threads(self.n_jobs))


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
        categorical_features: str | None = "from_dtype",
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
        categorical_features: str | None = "from_dtype",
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
        categorical_features: str | None = "from_dtype",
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
        categorical_features: str | None = "from_dtype",
    ) -> None:
        self._keep_parameters(locals())
