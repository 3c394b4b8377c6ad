"""Bags of any estimator. Trees grow in the core, and other members through joblib."""

import warnings
from typing import Any, Self

import numpy as np
import sklearn.tree
from sklearn import get_config
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from bagwood import _parameters
from bagwood._data.features import Features
from bagwood._data.targets import Targets, read_groups, read_weights, with_class_weights
from bagwood._estimators.base import Classifier, Regressor
from bagwood._estimators.docs import with_parameters
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.tree import TREES, DecisionTreeClassifier, DecisionTreeRegressor, Tree
from bagwood._fitting import generic as _foreign
from bagwood._fitting.members import Badge, Members, Origin, Recipe
from bagwood._fitting.out_of_bag import Metric
from bagwood._fitting.sampling import Sampling
from bagwood._types import Array, Data, Floats, Seed

# Our class for each class of tree that the core can grow.
TWINS = {kind: tree for tree in TREES for kind in (tree, getattr(sklearn.tree, tree.__name__))}

_MAX_FEATURES = (
    'int, float, "sqrt", "log2" or "third"',
    "How many columns each member is given. A float is a fraction.",
)


def _routes_metadata() -> bool:
    return bool(get_config()["enable_metadata_routing"])


class Bagging(Ensemble):
    _takes_any_member = True

    def fit(
        self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None, **params: Any
    ) -> Self:
        """Fit the members.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame reaches the members as a frame.
        y : array-like of shape (n_rows,), or (n_rows, n_outputs) for regression
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's chance of being drawn. A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together.
        **params
            Passed on to the members, where metadata routing is enabled.
        """
        self._check_parameters()
        member = self._member()
        if not (hasattr(member, "fit") and hasattr(member, "predict")) or isinstance(member, type):
            _parameters.refuse("estimator", "None or an instance with 'fit' and 'predict'", member)
        if self.warm_start and self.oob_score:
            raise ValueError("Out of bag estimate only available if warm_start=False.")
        if sample_weight is not None and not self.bootstrap:
            message = (
                f"When fitting {type(self).__name__} with sample_weight it is recommended to use "
                "bootstrap=True, got False. Weights only change which rows are drawn."
            )
            warnings.warn(message, UserWarning, stacklevel=2)
        if groups is not None and self._member_takes("groups") and _routes_metadata():
            params["groups"] = groups
        fit_params = self._routed("fit", params).get("fit", {})

        with self._all_or_nothing():
            features, targets = self._start_fit(X, y)
            if self._classifies and targets.outputs > 1:
                raise ValueError(f"y should be a 1d array, got {targets.outputs} columns.")
            tree = self._as_core_tree(member)
            sampling, in_trees = self._sampling(targets, sample_weight, groups)
            columns = (
                self.max_features,
                _parameters.flag("bootstrap_features", self.bootstrap_features),
            )
            self.estimator_ = member
            template = member if tree is None else tree
            recipe = Recipe(
                template, self._seed(), features.rows, targets.digest(), sampling, *columns
            )
            if tree is None:
                self._fit_foreign(recipe, features, targets, fit_params)
            else:
                self._grow_trees(recipe, features, targets, weights=in_trees)
            self._score_out_of_bag(recipe, features, targets)
        return self

    @property
    def estimators_features_(self) -> list[Array]:
        """The columns that each member is given. They follow any edit of `estimators_`."""
        drawn = self._current().columns(self.n_features_in_)
        return [np.arange(self.n_features_in_) if columns is None else columns for columns in drawn]

    @estimators_features_.setter
    def estimators_features_(self, columns: list[Array]) -> None:
        if not all(map(np.array_equal, columns, self.estimators_features_)):
            raise ValueError("estimators_features_ follows estimators_. Edit only that.")

    def get_metadata_routing(self) -> MetadataRouter:
        """How metadata reaches the members."""
        member = self._member()
        scoring = (
            _foreign.scoring_method(member, self._is_hard()) if self._classifies else "predict"
        )
        mapping = MethodMapping().add(caller="fit", callee="fit")
        for caller in ("predict", "predict_proba", "predict_log_proba"):
            mapping.add(caller=caller, callee=scoring)
        mapping.add(caller="decision_function", callee="decision_function")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=member, method_mapping=mapping)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        if self._as_core_tree(self._member()) is None:
            accepted = get_tags(self._member()).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = accepted.sparse, accepted.allow_nan
        return tags

    def _sampling(
        self, targets: Targets, sample_weight: Data, groups: Data
    ) -> tuple[Sampling, Floats | None]:
        rows = len(targets.encoded)
        tree = self._as_core_tree(self._member())
        chances = read_weights(sample_weight, rows)
        in_trees = None if tree is None else _class_weights(tree, targets)
        if in_trees is not None and not in_trees.all():  # The core draws no row of weight 0.
            chances = np.sign(in_trees) * (1 if chances is None else chances)
        numbers = read_groups(groups, "groups", rows)
        return Sampling(rows, self.max_samples, bool(self.bootstrap), chances, numbers), in_trees

    def _member(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        return DecisionTreeClassifier() if self._classifies else DecisionTreeRegressor()

    def _as_core_tree(self, member: Any) -> Tree | None:
        twin = TWINS.get(type(member))
        if twin is None or twin._classifies != self._classifies:
            return None
        if twin is not type(member) and not isinstance(member.criterion, str):
            return None  # It needs scikit-learn's own tree.
        return twin(**member.get_params(deep=False))

    def _member_takes(self, name: str) -> bool:
        if _routes_metadata():
            return bool(get_routing_for_object(self._member()).consumes("fit", [name]))
        return bool(has_fit_parameter(self._member(), name))

    def _routed(self, method: str, params: dict[str, Any]) -> dict[str, dict[str, Any]]:
        if not params:
            return {}
        if not _routes_metadata():
            raise ValueError(
                f"Passing extra keyword arguments to {type(self).__name__}.{method} is only "
                "supported if enable_metadata_routing=True, which you can set using "
                f"`sklearn.set_config`. Extra parameters passed are: {set(params)}"
            )
        return dict(process_routing(self, method, **params).estimator)

    def _fit_foreign(
        self, recipe: Recipe, features: Features, targets: Targets, params: dict[str, Any]
    ) -> None:
        numbers = self._numbers_to_add()
        job = _foreign.Fit(
            recipe, features, targets.squeezed, params, self._member_takes("sample_weight")
        )
        fitted = [member for share in self._run(job, numbers) for member in share]
        for number, member in zip(numbers, fitted, strict=True):
            member._badge = Badge(Origin(recipe, number), recipe.columns(number, features.columns))
        earlier = self.estimators_ if self._members is not None else []
        self._members = Members.of_list([*earlier, *fitted], self)


@with_parameters(max_features=_MAX_FEATURES)
class BaggingClassifier(Classifier, Bagging):
    """Classifiers fitted to random samples of the rows and columns, which vote.

    A member with no `predict_proba` gives all its probability to the class that it predicts.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import BaggingClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = BaggingClassifier(n_estimators=50, oob_score=True, random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float | str = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool | Metric = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        voting: str = "soft",
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Data, **params: Any) -> Array:
        """The most probable class of each row. `params` are routed to the members."""
        return self._predict(X, params)

    def predict_proba(self, X: Data, **params: Any) -> Floats:
        """Probabilities of shape (n_rows, n_classes). `params` are routed to the members."""
        return self._average(X, "predict_proba", params)

    def predict_log_proba(self, X: Data, **params: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return self._predict_log_proba(X, params)

    @available_if(lambda bag: hasattr(bag._member(), "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Data, **params: Any) -> Floats:
        """The members' mean decision function. A class is scored by the members that saw it."""
        panel = self._panel(self._match(X), self._routed("decision_function", params))
        return panel.decision_function()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = False
        return tags


@with_parameters(max_features=_MAX_FEATURES)
class BaggingRegressor(Regressor, Bagging):
    """Regressors fitted to random samples of the rows and columns, and averaged.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import BaggingRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = BaggingRegressor(max_features=4, random_state=0).fit(X, y)
    >>> model.estimators_features_[0].shape
    (4,)
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float | str = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool | Metric = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Data, **params: Any) -> Floats:
        """The members' mean prediction. `params` are routed to them."""
        return np.asarray(self._by_output(self._average(X, "predict", params)))


def _class_weights(tree: Tree, targets: Targets) -> Floats | None:
    """A member's own class_weight. As in scikit-learn, it may name classes by their places."""
    class_weight = getattr(tree, "class_weight", None)
    if isinstance(class_weight, dict) and not set(class_weight) <= set(targets.classes[0].tolist()):
        targets = Targets(targets.encoded, [np.arange(targets.sizes[0])])
    return with_class_weights(class_weight, targets, None, balance_weights=False)
