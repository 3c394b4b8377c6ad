"""What bags share. Trees grow in the core, and other members through joblib."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from bagwood import _parameters
from bagwood._data.signature import Signature
from bagwood._estimators.ensemble import Ensemble
from bagwood._fitting import catalog
from bagwood._fitting.context import Job
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.generic_fit import GenericFit
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.state import task_of
from bagwood._types import Array, Data
from bagwood._warnings import warn


def _routes_metadata() -> bool:
    return bool(get_config()["enable_metadata_routing"])


class Bag(Ensemble):
    estimator: Any
    max_features: float | str
    bootstrap_features: bool

    _takes_generic_members = True

    def fit(
        self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None, **params: Any
    ) -> Self:
        """Fit the members.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Anything that the members take. A frame reaches them as a frame.
        y : array-like of shape (n_rows,), or (n_rows, n_outputs) for regression
            The values or labels to predict.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's chance of being drawn. A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together.
        **params : dict
            They are passed on to the members, where metadata routing is enabled.

        Returns
        -------
        self
            The fitted estimator.
        """
        if sample_weight is not None and not self.bootstrap:
            message = (
                f"When fitting {type(self).__name__} with sample_weight it is recommended to use "
                "bootstrap=True, got False. Weights only change which rows are drawn."
            )
            warn(message)
        if groups is not None and _routes_metadata() and self._member_takes("groups"):
            params["groups"] = groups
        self._fit(X, y, sample_weight, groups, self._routed("fit", params).get("fit"))
        return self

    def predict(self, X: Data, **params: Any) -> Array:
        """Predict each row's value or class, from the mean of the members' predictions.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        **params : dict
            They are passed on to the members, where metadata routing is enabled.

        Returns
        -------
        ndarray of shape (n_rows,), or (n_rows, n_outputs) with several outputs
            A classifier gives the most probable class, and a tie goes to the first.
        """
        return self.__bagwood_state__().predict(X, self._routed("predict", params))

    @property
    def estimators_features_(self) -> list[Array]:
        """The columns that each member is given. They follow any edit of `estimators_`."""
        return self.__bagwood_state__().member_columns()

    @estimators_features_.setter
    def estimators_features_(self, columns: list[Array]) -> None:
        if not all(map(np.array_equal, columns, self.estimators_features_)):
            raise ValueError("estimators_features_ follows estimators_. Edit only that.")

    def get_metadata_routing(self) -> MetadataRouter:
        """Tell scikit-learn how metadata reaches the members."""
        mapping = MethodMapping().add(caller="fit", callee="fit")
        for caller in ("predict", "predict_proba", "predict_log_proba"):
            mapping.add(caller=caller, callee=self._scoring_method())
        mapping.add(caller="decision_function", callee="decision_function")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=self._unfitted_member(), method_mapping=mapping)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        if self._as_tree() is None:
            own, accepted = tags.input_tags, get_tags(self.estimator).input_tags
            own.sparse, own.allow_nan = accepted.sparse, accepted.allow_nan
            own.pairwise = accepted.pairwise
        return tags

    def _scoring_method(self) -> str:
        return "predict"

    def _as_tree(self) -> object:
        """The member as one of our trees, or None if the core cannot grow it."""
        tree = catalog.twin_of_tree(self._unfitted_member())
        return tree if tree is not None and task_of(tree) == self.__bagwood_task__() else None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        member = self._unfitted_member()
        if not (hasattr(member, "fit") and hasattr(member, "predict")) or isinstance(member, type):
            _parameters.refuse("estimator", "None or an instance with 'fit' and 'predict'", member)
        if self.warm_start and self.oob_score:
            raise ValueError("Out of bag estimate only available if warm_start=False.")

    def _settings(self) -> FitSettings:
        tree = self._as_tree()
        return replace(
            FitSettings() if tree is None else catalog.tree_settings(tree),
            max_features=self.max_features,
            replace_features=_parameters.flag("bootstrap_features", self.bootstrap_features),
        )

    def _job(self, settings: FitSettings, signature: Signature, data: Dataset) -> Job:
        if settings.tree:
            return super()._job(settings, signature, data)
        member = self.estimator
        is_pairwise = hasattr(member, "__sklearn_tags__") and get_tags(member).input_tags.pairwise
        return GenericFit(member, settings, data, self._member_takes("sample_weight"), is_pairwise)

    def _member_takes(self, name: str) -> bool:
        if _routes_metadata():
            return bool(get_routing_for_object(self._unfitted_member()).consumes("fit", [name]))
        return bool(has_fit_parameter(self._unfitted_member(), name))

    def _routed(self, method: str, params: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """For each of the members' methods, what a call's metadata gives it."""
        if not params:
            return {}
        if not _routes_metadata():
            raise ValueError(
                f"Passing extra keyword arguments to {type(self).__name__}.{method} is only "
                "supported if enable_metadata_routing=True, which you can set using "
                f"`sklearn.set_config`. Extra parameters passed are: {set(params)}"
            )
        return dict(process_routing(self, method, **params).estimator)
