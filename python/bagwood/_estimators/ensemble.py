"""What forests and bags share: their members, warm starts, out-of-bag results and merging."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone

from bagwood import _core, _parameters
from bagwood._data import schema as _schema
from bagwood._data.features import Features
from bagwood._data.schema import Columns
from bagwood._data.targets import Targets
from bagwood._estimators.base import Model
from bagwood._estimators.tree import Tree
from bagwood._fitting import out_of_bag as _out_of_bag
from bagwood._fitting.generic import Panel
from bagwood._fitting.growth import Growth
from bagwood._fitting.members import Members, Origin, Recipe
from bagwood._fitting.sampling import Sampling
from bagwood._inspection.tree_arrays import padded
from bagwood._types import Array, Data, Floats

_OUT_OF_BAG = ("oob_score_", "oob_prediction_", "oob_decision_function_")


class Ensemble(MetaEstimatorMixin, Model):
    # Groups meant for a cross-validator reach `fit` only on request.
    __metadata_request__fit: ClassVar = {"groups": False}

    _takes_any_member = False
    _can_merge = True
    _members: Members | None = None

    # Set only for one fit: what shares out the members, and the columns and classes of the whole
    # data, of which the fit sees a part.
    _cluster: Callable[[Any, range], list[Any]] | None = None
    _agreed: tuple[Columns | None, list[Array]] | None = None

    @property
    def estimators_(self) -> list[Any]:
        """The fitted members. Editing or replacing the list changes the ensemble."""
        self._check_fitted()
        assert self._members is not None
        return self._members.as_list(self)

    @estimators_.setter
    def estimators_(self, members: Iterable[Any]) -> None:
        members = members if isinstance(members, list) else list(members)
        with self._all_or_nothing():
            if not self.__sklearn_is_fitted__():
                if not (members and isinstance(members[0], Tree)):
                    self._check_fitted()
                self._copy_schema(members[0])
            self._members = Members.of_list(members, self)

    @property
    def estimators_samples_(self) -> list[Array]:
        """The rows that each member drew, with repeats. They are drawn again on each access."""
        return self._current().samples()

    def predict_members(self, X: Data) -> Any:
        """Every member's own prediction.

        Returns
        -------
        For a regressor, an array of shape (n_rows, n_members) or (n_rows, n_members, n_outputs).
        For a classifier, probabilities of shape (n_rows, n_members, n_classes), or a list of them
        with several outputs.
        """
        features = self._match(X)
        if (forest := self._current().forest) is None:
            return self._by_output(np.stack(list(self._panel(features, {}).each()), axis=1))
        with features.table() as table:
            return self._by_output(forest.predict_members(table, self._threads()))

    def __len__(self) -> int:
        return len(self._current())

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def _current(self) -> Members:
        self._check_fitted()
        assert self._members is not None
        self._members.refresh(self)
        return self._members

    def _trees(self) -> _core.Forest:
        return self._current().trees()

    def _match(self, X: Data) -> Features:
        self._current()  # An edit of the members can add categories.
        return super()._match(X)

    def _sampling(
        self, targets: Targets, sample_weight: Data, groups: Data
    ) -> tuple[Sampling | None, Floats | None]:
        """How the members' rows are drawn, and their weights inside our trees."""
        raise NotImplementedError

    def _run(self, job: Any, numbers: range) -> list[Any]:
        """What job.run() gives for each share of the members, in order."""
        if self._cluster is not None:
            return self._cluster(job, numbers)
        return [job.run(numbers, self.n_jobs, self.verbose)]

    def _is_hard(self) -> bool:
        return self._classifies and _parameters.choice(
            "voting", self.voting, {"soft": False, "hard": True}
        )

    def _routed(self, method: str, params: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """For each of the members' methods, what a call's metadata gives it."""
        return {}

    def _panel(self, features: Features, params: dict[str, dict[str, Any]]) -> Panel:
        classes = self.classes_ if self._classifies else None
        width = self.n_classes_ if self._classifies else self.n_outputs_
        return Panel(self.estimators_, features, classes, width, params, self.n_jobs, self.verbose)

    def _average(self, X: Data, method: str, params: dict[str, Any]) -> Floats:
        features = self._match(X)
        routed = self._routed(method, params)
        if (forest := self._current().forest) is None:
            return self._panel(features, routed).average(self._is_hard())
        with features.table() as table:
            return forest.predict(table, self._is_hard(), self._threads())

    def _check_parameters(self) -> None:
        if not 1 <= _parameters.integer("n_estimators", self.n_estimators) <= _core.MAX_TREES:
            _parameters.refuse("n_estimators", f"from 1 to {_core.MAX_TREES}", self.n_estimators)
        if _parameters.integer("verbose", self.verbose) < 0:
            _parameters.refuse("verbose", "at least 0", self.verbose)
        _parameters.threads(self.n_jobs)
        _parameters.flag("warm_start", self.warm_start)
        self._is_hard()
        wants_score = callable(self.oob_score) or _parameters.flag("oob_score", self.oob_score)
        if not _parameters.flag("bootstrap", self.bootstrap) and wants_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True.")

    def _start_fit(self, X: Data, y: Data) -> tuple[Features, Targets]:
        """Reads the data. Members are kept only for a warm start."""
        features, targets = self._read_training_data(X, y, warn_of_column=True)
        if self._agreed is not None:
            targets = targets.among(self._agreed[1])
        if self.oob_score and targets.outputs > 1 and max(targets.sizes, default=0) > 2:
            raise ValueError(
                "The type of target cannot be used to compute OOB estimates: accuracy is not "
                "defined for several outputs with more than two classes."
            )
        for name in _OUT_OF_BAG:
            self.__dict__.pop(name, None)
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            self._members = None
            self._learn_schema(features, targets)
            return features, targets
        if features.columns != self.n_features_in_:
            raise ValueError(
                f"X has {features.columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input for a warm start."
            )
        self._check_same_outputs(targets.classes, targets.outputs, "the y of this warm start")
        return self._match(features.data), targets

    def _seed(self) -> int:
        """A warm start goes on with the same seed, unless an int names another."""
        if self._members is not None and not isinstance(self.random_state, Integral):
            for origin in reversed(self._current().origins):
                if origin is not None:
                    return origin.recipe.seed
        return _parameters.seed(self.random_state)

    def _numbers_to_add(self) -> range:
        origins = self._current().origins if self._members is not None else []
        if self.n_estimators < len(origins):
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={len(origins)} when warm_start==True"
            )
        if self.n_estimators == len(origins):
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warnings.warn(message, UserWarning, stacklevel=4)
        first = max([len(origins), *(origin.number + 1 for origin in origins if origin)])
        return range(first, first + self.n_estimators - len(origins))

    def _grow_trees(
        self,
        recipe: Recipe,
        features: Features,
        targets: Targets,
        weights: Floats | None,
        balance_classes: bool = False,
    ) -> None:
        _parameters.tree_options(recipe.template)  # A bad one is refused before any work.
        known = self._agreed[0] if self._agreed else None
        if self._members is not None:
            known = self._columns
        self._learn_columns(features, recipe.template, known)
        if self._members is not None:
            self._members = self._members.recoded(self._columns, features.schema)
        self._set_columns(features.schema)
        numbers = self._numbers_to_add()
        if not numbers:
            return
        growth = Growth(recipe, features.encoded(), targets, weights, balance_classes)
        forest = _core.Forest.merge(self._run(growth, numbers))
        grown = Members(forest, [Origin(recipe, number) for number in numbers])
        self._members = (
            grown if self._members is None else Members.join([self._members, grown], self)
        )

    def _score_out_of_bag(self, recipe: Recipe, features: Features, targets: Targets) -> None:
        if not self.oob_score:
            return
        assert recipe.sampling is not None
        members = self._current()
        for index, origin in enumerate(members.origins):
            if origin is None or origin.number != index or not origin.recipe.draws_like(recipe):
                raise ValueError(
                    "oob_score needs the members that a warm start keeps to be unedited, and "
                    "fitted on the same rows, weights, groups, max_samples and random_state."
                )
        if members.forest is None:
            [predictions] = self._panel(features, {}).out_of_bag(members.samples(), self._is_hard())
        else:
            sampler = recipe.sampling.sampler(recipe.seed)
            threads = self._threads()
            with features.table() as table:
                predictions = members.forest.predict_out_of_bag(
                    table, sampler, self._is_hard(), threads
                )

        metric = self.oob_score if callable(self.oob_score) else None
        self.oob_score_ = _out_of_bag.score(predictions, targets, recipe.sampling.weights, metric)
        if not self._classifies:
            self.oob_prediction_ = self._by_output(predictions)
        elif targets.outputs == 1:
            self.oob_decision_function_ = predictions
        else:
            self.oob_decision_function_ = np.moveaxis(padded(predictions, targets.sizes), 1, 2)


AnEnsemble = TypeVar("AnEnsemble", bound=Ensemble)


def merge(models: Iterable[AnEnsemble]) -> AnEnsemble:
    """One ensemble with all the members of several that have the same columns and classes.

    It has the first one's class and parameters, and no out-of-bag results. Every member has one
    vote, and treats the categories that it never saw as missing. The models are not changed.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier, merge
    >>> X, y = load_wine(return_X_y=True)
    >>> parts = [RandomForestClassifier(10, random_state=seed).fit(X, y) for seed in range(3)]
    >>> merge(parts).n_estimators
    30
    """
    parts = list(models)
    if not parts:
        raise ValueError("There are no models to merge.")
    for index, part in enumerate(parts):
        if not isinstance(part, Ensemble):
            raise TypeError(
                f"models[{index}] is a {type(part).__name__}, not one of bagwood's ensembles."
            )
        part._check_fitted()
        if not part._can_merge:
            raise TypeError(f"models[{index}] is a {type(part).__name__}, which cannot be merged.")
        parts[0]._check_same_outputs(part._classes, part.n_outputs_, f"models[{index}]")
        own, first = ((model._labels or model.n_features_in_) for model in (part, parts[0]))
        if own != first:
            raise ValueError(
                f"models[{index}] has other columns than models[0]: {own}, not {first}."
            )

    merged: AnEnsemble = clone(parts[0])
    merged._copy_schema(parts[0])
    for name in ("feature_names_in_", "estimator_"):
        if name in vars(parts[0]):
            setattr(merged, name, vars(parts[0])[name])
    members = [deepcopy(part._current()) for part in parts]
    if all(own.forest is not None for own in members):
        merged._set_columns(_schema.unite([part._columns for part in parts], merged._labels))
        members = [
            own.recoded(part._columns, merged._columns)
            for own, part in zip(members, parts, strict=True)
        ]
        merged._members = Members.join(members, merged)
    else:
        listed = [
            member for own, part in zip(members, parts, strict=True) for member in own.as_list(part)
        ]
        merged._members = Members.of_list(listed, merged)
    merged.n_estimators = len(merged._members)
    return merged
