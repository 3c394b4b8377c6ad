"""All that a fit leaves, as one immutable object. Everything that uses a model reads this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._data.frames import are_strings
from bagwood._data.signature import Signature, by_output, labels_at, predictions
from bagwood._fitting import columns as _columns
from bagwood._fitting.members import Batch, Members, NativeMembers
from bagwood._fitting.task import Task
from bagwood._types import Array, Data, Floats
from bagwood._warnings import warn


@dataclass(frozen=True, eq=False)
class FittedState:
    task: Task
    signature: Signature
    members: Members

    # Fitted attributes by their public names. A model file holds the first kind only.
    results: Mapping[str, Any] = field(default_factory=dict)
    row_results: Mapping[str, Any] = field(default_factory=dict)

    is_member: bool = False  # A tree that was taken from an ensemble.

    # These follow the estimator that holds the state, as does the signature's `is_hard`.
    name: str = "the model"
    n_jobs: Any = None
    verbose: int = 0

    @property
    def forest(self) -> _core.Forest:
        """All the trees. It raises TypeError if the members are generic."""
        return self.members.forest

    @cached_property
    def _has_unnamed_trees(self) -> bool:
        """If so, a plain matrix goes straight to the core: no warning or error needs a name."""
        return self.is_native and self.signature.names is None

    @cached_property
    def is_native(self) -> bool:
        return isinstance(self.members, NativeMembers)

    def require_trees(self, call: str) -> None:
        """Refuse a call by name unless every member is one of our trees."""
        if not self.is_native:
            raise TypeError(
                f"{call} needs every member of {self.name} to be one of bagwood's trees."
            )

    @property
    def classes(self) -> list[Array]:
        """The labels of each output. Only a classifier has any."""
        return self.signature.classes

    @property
    def outputs(self) -> int:
        return self.members.outputs

    @cached_property
    def sizes(self) -> list[int]:
        """How many numbers each output has in a prediction."""
        return [len(classes) for classes in self.classes] or [1] * self.outputs

    @property
    def threads(self) -> int:
        return _parameters.threads(self.n_jobs)

    @cached_property
    def feature_names(self) -> Array | None:
        """The columns' names, if they are all strings. As in scikit-learn, a member has none."""
        names = self.signature.names
        return np.array(names, object) if are_strings(names) and not self.is_member else None

    def column_names(self) -> Array:
        """The columns' names, or x0, x1 and so on."""
        names = self.signature.names or [f"x{index}" for index in range(self.signature.size)]
        return np.fromiter(names, object, len(names))

    def member_columns(self) -> list[Array]:
        """The columns that each member is given."""
        drawn = (member.columns(self.signature.size) for member in self.members.provenance)
        return [np.arange(self.signature.size) if own is None else own.copy() for own in drawn]

    def match(self, X: Data) -> Features:
        """Wrap X with the columns that the model was fitted on, in their order."""
        features = self.signature.match(X, self.name)
        features.threads = _parameters.threads(self.n_jobs, features.rows)
        if self.signature.names is None and are_strings(features.names):
            warn(f"X has feature names, but {self.name} was fitted without feature names")
        elif features.names is None and self.feature_names is not None and features.rows:
            message = (
                f"X does not have valid feature names, but {self.name} was fitted with feature "
                "names"
            )
            warn(message)
        return features

    def batch(self, features: Features, params: Mapping[str, Any] | None = None) -> Batch:
        width = sum(self.sizes)
        return Batch(features, self.signature, width, self.n_jobs, self.verbose, params or {})

    def average(self, X: Data, params: Mapping[str, Any] | None = None) -> Floats:
        """Predict rows by width: each output's value, or all the probabilities side by side."""
        if self._has_unnamed_trees and (signature := self.signature).takes_as_is(X):
            threads = _parameters.threads(self.n_jobs, len(X))
            return self.members.forest.predict(X, signature.is_hard, threads)
        return self.members.average(self.batch(self.match(X), params))

    def predict(self, X: Data, params: Mapping[str, Any] | None = None) -> Array:
        """Predict each row's values or classes, as users get them."""
        signature = self.signature
        if not (signature.classes and self.is_native):
            return predictions(self.average(X, params), signature.classes)
        predict = self.forest.predict_classes
        if self._has_unnamed_trees and signature.takes_as_is(X):
            indices = predict(X, signature.is_hard, _parameters.threads(self.n_jobs, len(X)))
        else:
            with (features := self.match(X)).table() as table:
                indices = predict(table, signature.is_hard, features.threads)
        return labels_at(indices, signature.classes)

    def query(self, X: Data, output: str, arguments: Sequence[float]) -> Floats:
        """Predict a further output of this kind of forest, by its name, as rows by numbers."""
        features = self.match(X)
        with features.table() as table:
            return self.forest.query(table, output, arguments, features.threads)

    def by_output(self, side_by_side: Floats) -> Floats | list[Floats]:
        """Shape predictions as users get them."""
        shaped: Floats | list[Floats] = by_output(side_by_side, self.classes)
        return shaped

    def member(self, index: int, task: Task) -> "FittedState":
        """One tree as a model of its own, which takes just the columns that it was given."""
        provenance = self.members.provenance[index]
        forest, signature = self.forest.member(index), self.signature.voting(is_hard=False)
        if (columns := provenance.columns(signature.size)) is not None:
            forest, signature = _columns.narrow(forest, signature, columns)
        members = NativeMembers(forest, [provenance._replace(given_columns=columns)])
        return FittedState(task, signature, members, is_member=True)

    def check_same_outputs(self, other: "FittedState", name: str) -> None:
        if other.outputs != self.outputs or len(other.classes) != len(self.classes):
            raise ValueError(f"The model has other outputs than {name}.")
        for own, theirs in zip(self.classes, other.classes, strict=True):
            if own is not theirs and own.tolist() != theirs.tolist():
                raise ValueError(f"The model has the classes {own}, but {name} has {theirs}.")


def _holder(model: Any) -> Any:
    """The layers below the estimators know one only by its three `__bagwood` methods."""
    if not hasattr(type(model), "__bagwood_state__"):
        raise TypeError(f"Expected one of bagwood's estimators, got a {type(model).__name__}.")
    return model


def state_of(model: object) -> FittedState:
    """The present state of a fitted estimator. Take it once in a call: a refit replaces it."""
    return cast(FittedState, _holder(model).__bagwood_state__())


def task_of(model: object) -> Task:
    """The task of an estimator, which need not be fitted."""
    return cast(Task, _holder(model).__bagwood_task__())


def set_state(model: object, state: FittedState) -> None:
    """Make an estimator the fitted model that the state describes, in one step."""
    _holder(model).__bagwood_adopt__(state)
