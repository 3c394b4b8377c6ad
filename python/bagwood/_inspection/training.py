"""The data that an ensemble was fitted on, given again, with each member's sample of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from bagwood import _core
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._data.targets import Targets, read_groups
from bagwood._fitting.dataset import with_classes
from bagwood._fitting.generic import GenericMembers
from bagwood._fitting.metrics import Metric, labels_of
from bagwood._fitting.out_of_bag import OutOfBagScorer
from bagwood._fitting.provenance import FitSettings, known_seed
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState, state_of
from bagwood._fitting.weights import ensemble_weights
from bagwood._types import Array, Data, Floats
from bagwood._warnings import warn

# A sampler, or None if the member had every row, and the member's number.
Draw = tuple[_core.Sampler | None, int]


class OtherDataError(ValueError):
    """X and y are not those that the model was fitted on."""


def last_step(model: Any) -> Any:
    """The estimator that a pipeline ends in, or else the model itself."""
    while isinstance(model, Pipeline):
        model = model[-1]
    return model


def through_pipeline(model: Any, X: Data) -> tuple[Any, Data, Array | None]:
    """The last step, X as that step gets it, and the names that earlier steps give its columns."""
    names = None
    while isinstance(model, Pipeline):
        if len(model) > 1:
            X = model[:-1].transform(X)
            given, names = names, None
            with suppress(AttributeError):  # Some step does not name its output.
                names = model[:-1].get_feature_names_out(given)
        model = model[-1]
    return model, X, names


class Training:
    method = "out-of-bag"  # How a row is kept from the members that predict it.

    def __init__(
        self,
        state: FittedState,
        features: Features,
        targets: Targets,
        sample_weight: Data = None,
        groups: Data = None,
    ) -> None:
        self.state, self.features, self.targets = state, features, targets
        self.names = state.column_names()
        self.weights: Floats | None = None  # These two are those of the draws.
        self.groups: Array | None = None
        self.draws: list[Draw] = []
        self._draw_again(sample_weight, groups)

    def _draw_again(self, sample_weight: Data, groups: Data) -> None:
        samplers: dict[FitSettings, _core.Sampler | None] = {}
        for index, member in enumerate(self.state.members.provenance):
            settings, seed = member.settings, known_seed(member, index)
            if settings not in samplers:
                samplers[settings] = self._sampler(settings, seed, sample_weight, groups)
            self.draws.append((samplers[settings], member.number))

    @classmethod
    def read(
        cls, call: str, model: Any, X: Data, y: Data, sample_weight: Data, groups: Data
    ) -> "Training":
        """Read a user's arguments to the function `call`, and refuse any but the training data."""
        ensemble, transformed, names = through_pipeline(model, X)
        if not hasattr(ensemble, "n_estimators"):
            raise TypeError(
                f"{call} needs one of bagwood's ensembles, got {type(ensemble).__name__}."
            )
        state = state_of(ensemble)
        if not state.task.has_out_of_bag_score:
            raise TypeError(f"{call} cannot score {state.name}: what it predicts is not observed.")
        features = state.match(transformed)
        targets = state.task.read_targets(y, features.rows)
        targets = with_classes(targets, state.classes, "this y, which is not the training data,")
        training: Training
        if state.task.leaves_rows_out:
            training = cls(state, features, targets, sample_weight, groups)
            if all(sampler is None for sampler, _ in training.draws):
                raise ValueError("No member left any row out. Fit with bootstrap=True.")
            if state.is_native:
                training.check_features(is_transformed=transformed is not X)
        else:
            training = CrossValidation(ensemble, features, targets, sample_weight, groups)
        if names is not None and state.signature.names is None:
            training.names = names
        return training

    @property
    def has_curve(self) -> bool:
        """Whether the first few members are a model of the same kind."""
        return not self.state.is_native or self.state.forest.is_mean_of_trees

    @property
    def averages_trees(self) -> bool:
        """Whether the core's scores of single trees, and of their running mean, apply."""
        state = self.state
        return state.is_native and state.forest.is_mean_of_trees and not state.task.own_metric()

    def scorer(self, metric: Metric) -> OutOfBagScorer:
        return OutOfBagScorer(metric, self.targets, self.weights)

    @cached_property
    def units(self) -> Array | None:
        """A number that the rows of a group, or a row and its copies, share. None if none do."""
        if self.groups is not None:
            return self.groups
        features = self.features if self.state.is_native else _as_numbers(self.features)
        if features is None:
            return None
        with features.table() as table:
            units, unhandled = _core.find_copies(
                table, self.targets.encoded, self.targets.sizes, self.state.threads
            )
        if unhandled > features.rows / 2:  # Fewer are usually the commonest patterns.
            message = (
                f"{unhandled:,} rows stand more than six times each, so members have nearly always "
                "seen their copies. Out-of-bag scores are then too high, and useless columns can "
                "look useful. Drop the repeats, or pass groups to fit."
            )
            warn(message)
        return units if len(units) else None

    @cached_property
    def scored_units(self) -> Array | None:
        """The units for `oob_score_` and its curve, or None if rows are scored one by one.

        A few copies move no score. Nor do a few units that every member drew from, so those are
        parted, and their rows keep a prediction.
        """
        if self.groups is not None or (units := self.units) is None:
            return None
        rows = np.arange(len(units))
        if np.mean(units != rows) <= 0.02:
            return None
        lacks_vote = np.isnan(self.predict(self.features)[:, 0])
        if self.weights is not None:
            lacks_vote &= self.weights > 0
        return np.where(lacks_vote, rows, units) if lacks_vote.mean() <= 0.1 else units

    def out_of_bag(self) -> Floats:
        """The predictions behind `oob_score_`. The members must be those of one sampling."""
        predictions = self.state.members.out_of_bag(self.state.batch(self.features))
        if (units := self.scored_units) is not None:
            rows = slice(None) if self.weights is None else self.weights > 0
            predictions[rows] = self._predict(self.features, units)[rows]
        return predictions

    @contextmanager
    def for_core(
        self, units: Array | None = None, features: Features | None = None
    ) -> Iterator[_core.TrainingData]:
        with (features or self.features).table() as table:
            yield self._with_draws(table, self.draws, units)

    def predict(self, features: Features) -> Floats:
        """Predict some version of each row by the members that left out its whole unit, or NaN."""
        return self._predict(features, self.units)

    def _predict(self, features: Features, units: Array | None) -> Floats:
        state = self.state
        if isinstance(state.members, GenericMembers):
            samples = self._seen_rows(units)
            [means] = state.members.running_means(state.batch(features), samples, each=False)
            return means
        with self.for_core(units, features) as data:
            hard = state.signature.is_hard
            return _core.predict_out_of_bag(state.forest, data, hard, state.threads)

    def running_predictions(self, units: Array | None) -> Iterator[Floats]:
        """The out-of-bag predictions of the first member, the first two, and so on."""
        state = self.state
        if isinstance(state.members, GenericMembers):
            batch = state.batch(self.features)
            yield from state.members.running_means(batch, self._seen_rows(units), each=True)
            return
        total = np.zeros((self.features.rows, sum(state.sizes)))
        votes = np.zeros((self.features.rows, 1))
        with self.features.table() as table:
            for index, draw in enumerate(self.draws):
                data = self._with_draws(table, [draw], units)
                tree, hard = state.forest.member(index), state.signature.is_hard
                own = _core.predict_out_of_bag(tree, data, hard, state.threads)
                has_vote = ~np.isnan(own[:, :1])
                total += np.where(has_vote, own, 0)
                votes += has_vote
                yield total / np.where(votes > 0, votes, np.nan)

    def _with_draws(
        self, table: _core.Table, draws: list[Draw], units: Array | None
    ) -> _core.TrainingData:
        targets = self.targets
        return _core.TrainingData(table, targets.encoded, targets.sizes, draws, self.weights, units)

    def _seen_rows(self, units: Array | None) -> list[Array]:
        """For each member, the rows that it drew, and any others of their units."""
        rows = np.arange(self.features.rows)
        drawn = [
            rows if sampler is None else sampler.draw(number) for sampler, number in self.draws
        ]
        return drawn if units is None else [rows[np.isin(units, units[own])] for own in drawn]

    def check_features(self, *, is_transformed: bool = False) -> None:
        """Refuse an X that does not fill the leaves of a few trees as in training."""
        with self.for_core() as data:
            try:
                _core.check_training_data(self.state.forest, data, self.state.threads)
            except ValueError as error:
                if "not the training data" not in str(error):
                    raise
                note = ". A step such as TargetEncoder gives other rows in fit than afterwards."
                raise OtherDataError(f"{error}{note if is_transformed else ''}") from None

    def _sampler(
        self, settings: FitSettings, seed: int, sample_weight: Data, groups: Data
    ) -> _core.Sampler | None:
        if settings.rows != self.features.rows:
            raise OtherDataError(f"This is not the training data, which had {settings.rows} rows.")
        if settings.targets_digest != self.targets.digest():
            raise OtherDataError(
                "This is not the training data: y differs, or is in another order."
            )
        if (sampling := settings.sampling) is None:
            return None
        if settings.lacks_weights or sample_weight is not None or groups is not None:
            weights = ensemble_weights(
                self.targets, sample_weight, settings.class_weight, settings.tree
            )
            numbers = read_groups(groups, "groups", settings.rows)
            if numbers is None:
                numbers = sampling.groups
            if numbers is None and settings.lacks_weights:
                numbers = self._default_groups(sampling, weights, seed)
            keeps_weights = sample_weight is None and not settings.lacks_weights
            sampling = replace(
                sampling,
                weights=sampling.weights if keeps_weights else weights,
                groups=numbers,
            )
        self.weights, self.groups = sampling.weights, sampling.groups
        return sampling.sampler(seed)

    def _default_groups(
        self, sampling: Sampling, weights: Floats | None, seed: int
    ) -> Array | None:
        """Those that a fit chooses, unless the model is from a release that chose none.

        A file does not say which, but only the true samples fill the first tree's leaves.
        """
        state = self.state
        if (groups := state.task.default_groups(self.features, self.targets)) is None:
            return None
        sampler = replace(sampling, weights=weights).sampler(seed)
        draws: list[Draw] = [(sampler, state.members.provenance[0].number)]
        with self.features.table() as table, suppress(ValueError):
            data = _core.TrainingData(
                table, self.targets.encoded, self.targets.sizes, draws, weights, None
            )
            _core.check_training_data(state.forest.member(0), data, state.threads)
            return None
        return groups


class CrossValidation(Training):
    """For a model with no out-of-bag rows. Models fitted without some rows predict those."""

    method = "cross-validated"
    _FOLDS = 5

    def __init__(
        self, model: Any, features: Features, targets: Targets, sample_weight: Data, groups: Data
    ) -> None:
        super().__init__(state_of(model), features, targets, sample_weight, groups)
        settings = {"verbose": 0, "class_weight": None, "random_state": 0}
        own = model.get_params()
        self._unfitted = clone(model).set_params(**{k: v for k, v in settings.items() if k in own})

    @property
    def has_curve(self) -> bool:
        return False

    @property
    def averages_trees(self) -> bool:
        return False

    def predict(self, features: Features) -> Floats:
        predictions = np.full((features.rows, sum(self.state.sizes)), np.nan)
        for rows, state in self._folds:
            predictions[rows] = state.average(_frames.take_rows(features.data, rows))
        return predictions

    def _draw_again(self, sample_weight: Data, groups: Data) -> None:
        settings = self.state.members.provenance[0].settings
        if settings.sampling is None:
            raise ValueError("The model was not fitted in Python, so it cannot be fitted again.")
        if settings.lacks_weights and sample_weight is groups is settings.class_weight is None:
            raise OtherDataError("Pass sample_weight or groups again: a file leaves them out.")
        self._sampler(settings, 0, sample_weight, groups)  # It checks y, and sets the weights.

    @cached_property
    def _folds(self) -> list[tuple[Array, FittedState]]:
        """Each fold's rows, and the model that was fitted without them."""
        count = self.features.rows
        weights = np.ones(count) if self.weights is None else self.weights
        units = np.arange(count) if self.units is None else self.units
        order = np.random.default_rng(0).permutation(np.unique(units[weights > 0]))
        X, y, folds = self.features.data, labels_of(self.targets), []
        for fold in range(min(self._FOLDS, len(order)) if len(order) > 1 else 0):
            is_out = np.isin(units, order[fold :: self._FOLDS])
            model = self._unfitted.fit(X, y, np.where(is_out, 0, weights), groups=self.groups)
            folds.append((np.flatnonzero(is_out), state_of(model)))
        return folds


def _as_numbers(features: Features) -> Features | None:
    """X as our trees would read it, or None if only the members' own code can read it."""
    own = Features(features.data)
    try:
        own.learn([])
    except (TypeError, ValueError):
        return None
    return own
