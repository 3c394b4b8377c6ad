"""Fitting members that are not our trees, each on just the rows that it drew."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from bagwood._data import frames as _frames
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.generic import GenericMembers, in_order, indexable, mark
from bagwood._fitting.members import Members
from bagwood._fitting.provenance import FitSettings, Provenance
from bagwood._fitting.sampling import derive_seed
from bagwood._fitting.weights import by_label, weights_of
from bagwood._types import Array


@dataclass
class GenericFit:
    """The job of fitting clones of an estimator.

    As in scikit-learn, a classifier is given each label's position in the bag's classes.
    """

    uses_threads: ClassVar[bool] = False

    estimator: Any
    settings: FitSettings
    data: Dataset
    takes_weights: bool
    is_pairwise: bool  # X has a column for each training row, as a precomputed kernel does.

    def run(self, numbers: range, n_jobs: Any, verbose: int) -> list[tuple[Any, Array | None]]:
        self.data = replace(self.data, features=indexable(self.data.features))
        return list(in_order(self._fit_some, numbers, len(numbers), n_jobs, verbose))

    def collect(self, shares: list[list[tuple[Any, Array | None]]], numbers: range) -> Members:
        members, columns = zip(*(fitted for share in shares for fitted in share), strict=True)
        provenance = [Provenance(self.settings, *own) for own in zip(numbers, columns, strict=True)]
        for member, own in zip(members, provenance, strict=True):
            mark(member, own)
        return GenericMembers(members, provenance, self.data.targets.outputs)

    def _fit_some(self, numbers: Sequence[int]) -> list[tuple[Any, Array | None]]:
        """Each member, with its columns."""
        settings, data = self.settings, self.data
        assert settings.seed is not None
        sampler = settings.sampler()
        factors = sampler.weights_within_groups()
        if factors.size and not self.takes_weights:
            raise ValueError(
                "sample_weight varies within a group, which needs members that take sample_weight."
            )
        fitted = []
        for number in numbers:
            rows, weights = sampler.draw(number).astype(np.intp), {}
            if self.takes_weights:
                # A row stands once, so that a member's own folds cannot hold it on both sides.
                rows, counts = np.unique(rows, return_counts=True)
                weights = {"sample_weight": counts * factors[rows] if factors.size else counts}
            columns = Provenance(settings, number).columns(data.features.columns)
            columns = rows if self.is_pairwise else columns
            X = _frames.take_rows(data.features.take_columns(columns), rows)
            y = data.targets.squeezed[rows]
            params = {name: self._sample_of(value, rows) for name, value in data.params.items()}
            seed = derive_seed(settings.seed, "member", number)
            fitted.append((self._fit_one(seed, X, y, params | weights), columns))
        return fitted

    def _fit_one(self, seed: int, X: Any, y: Array, params: dict[str, Any]) -> Any:
        member = clone(self.estimator)
        parameters = member.get_params()
        changes: dict[str, Any] = {
            name: derive_seed(seed, name)
            for name in parameters
            if _last_part(name) == "random_state"
        }
        for classes in self.data.targets.classes:
            if len(seen := np.unique(y)) == 1:  # Most classifiers refuse such a sample.
                from sklearn.dummy import DummyClassifier

                return DummyClassifier().fit(np.zeros((len(y), 1)), y)
            changes |= _for_positions(parameters, classes, seen)
        if changes:
            member.set_params(**changes)
        member.fit(X, y, **params)
        for size in self.data.targets.sizes:
            if not set(getattr(member, "classes_", ())) <= set(range(size)):
                raise ValueError(
                    f"A member has the classes {member.classes_}, which are not those that the bag "
                    "fitted it on. A frozen or prefitted classifier cannot be bagged."
                )
        return member

    def _sample_of(self, value: Any, rows: Array) -> Any:
        has_rows = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        is_per_row = has_rows and _frames.count_rows(value) == self.settings.rows
        return _frames.take_rows(value, rows) if is_per_row else value


def _last_part(name: str) -> str:
    return name.rpartition("__")[2]


def _for_positions(parameters: dict[str, Any], classes: Array, seen: Array) -> dict[str, Any]:
    """Translate the parameters that speak of classes, for a member that has `seen` these ones."""
    translated = {name: _translated(name, own, classes, seen) for name, own in parameters.items()}
    return {name: own for name, own in translated.items() if own is not parameters[name]}


def _translated(name: str, value: Any, classes: Array, seen: Array) -> Any:
    part = _last_part(name)
    if part == "class_weight" and isinstance(value, dict):
        weights = weights_of(classes, by_label(value, classes))
        return dict(zip(seen.tolist(), weights[seen].tolist(), strict=True))
    if part in ("pos_label", "constant") and np.isscalar(value) and value in classes.tolist():
        return classes.tolist().index(value)
    if part in ("priors", "class_prior") and len(seen) < len(classes) == np.size(value):
        return np.take(value, seen) / np.take(value, seen).sum()
    if part in ("param_grid", "param_distributions"):  # The member is a search.
        if not isinstance(value, dict):
            return [_translated(name, grid, classes, seen) for grid in value]
        return value | {
            key: [_translated(key, choice, classes, seen) for choice in choices]
            for key, choices in value.items()
            if isinstance(choices, list | tuple)
        }
    return value
