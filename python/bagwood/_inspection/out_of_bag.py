"""What an ensemble's out-of-bag rows say about its features and its size."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._data.targets import Targets, read_groups
from bagwood._fitting import out_of_bag as _out_of_bag
from bagwood._fitting.dataset import with_classes
from bagwood._fitting.provenance import FitSettings, known_seed
from bagwood._fitting.state import FittedState, state_of
from bagwood._fitting.weights import ensemble_weights
from bagwood._types import Data, Floats, Seed


class Training:
    """The data that an ensemble was fitted on, with each member's sample of it."""

    def __init__(
        self,
        state: FittedState,
        features: Features,
        targets: Targets,
        sample_weight: Data = None,
        groups: Data = None,
    ) -> None:
        self.state, self.features, self.targets = state, features, targets
        self.weights: Floats | None = None  # Those of the draws.
        self.draws: list[tuple[_core.Sampler | None, int]] = []
        samplers: dict[FitSettings, _core.Sampler | None] = {}
        for index, member in enumerate(state.members.provenance):
            settings, seed = member.settings, known_seed(member, index)
            if settings not in samplers:
                samplers[settings] = self._sampler(settings, seed, sample_weight, groups)
            self.draws.append((samplers[settings], member.number))

    @classmethod
    def read(cls, model: Any, X: Data, y: Data, sample_weight: Data, groups: Data) -> "Training":
        if not hasattr(model, "predict_members"):
            raise TypeError(f"Expected one of bagwood's ensembles, got a {type(model).__name__}.")
        state = state_of(model)
        features = state.match(X, stacklevel=4)
        targets = state.task.read_targets(y, features.rows)
        targets = with_classes(targets, state.classes, "this y, which is not the training data,")
        training = cls(state, features, targets, sample_weight, groups)
        if all(sampler is None for sampler, _ in training.draws):
            raise ValueError("No member left any row out. Fit with bootstrap=True.")
        return training

    @contextmanager
    def for_core(self, weights: Floats | None, check: bool) -> Iterator[_core.TrainingData]:
        with self.features.table() as table:
            data = _core.TrainingData(
                table, self.targets.encoded, self.targets.sizes, self.draws, weights
            )
            if check:
                _core.check_training_data(self.state.forest, data, self.state.threads)
            yield data

    def _sampler(
        self, settings: FitSettings, seed: int, sample_weight: Data, groups: Data
    ) -> _core.Sampler | None:
        if settings.rows != self.features.rows:
            raise ValueError(f"This is not the training data, which had {settings.rows} rows.")
        if settings.targets_digest != self.targets.digest():
            raise ValueError("This is not the training data: y differs, or is in another order.")
        if (sampling := settings.sampling) is None:
            return None
        if settings.lacks_weights or sample_weight is not None or groups is not None:
            weights = ensemble_weights(
                self.targets, sample_weight, settings.class_weight, settings.tree
            )
            numbers = read_groups(groups, "groups", settings.rows)
            keeps_weights = sample_weight is None and not settings.lacks_weights
            sampling = replace(
                sampling,
                weights=sampling.weights if keeps_weights else weights,
                groups=sampling.groups if groups is None else numbers,
            )
        self.weights = sampling.weights
        return sampling.sampler(seed)


def oob_permutation_importance(
    model: Any,
    X: Data,
    y: Data,
    *,
    n_repeats: int = 1,
    random_state: Seed = None,
    sample_weight: Data = None,
    groups: Data = None,
) -> Bunch:
    """How far a tree's score on its own out-of-bag rows falls when a column is shuffled among them.

    The score is accuracy or R², and as in `oob_score_` every row with weight counts alike. Unlike
    `feature_importances_`, this gives nothing to a column for its mere number of values.

    Parameters
    ----------
    model : a fitted forest or bag of trees, with `bootstrap=True`
    X, y : the training data
        Other data is refused.
    n_repeats : int, default=1
        The shuffles for each tree.
    random_state : int, RandomState or None, default=None
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As given to `fit`. A model that came from a file needs them again.

    Returns
    -------
    A Bunch with an entry per column in each of `feature_names`, `importances_mean` (over the
    trees) and `importances_std` (the standard error of that mean).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import RandomForestRegressor, oob_permutation_importance
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = RandomForestRegressor(random_state=0).fit(X, y)
    >>> found = oob_permutation_importance(model, X, y, random_state=0)
    >>> sorted(found.feature_names[found.importances_mean.argsort()[-2:]])
    ['bmi', 's5']
    """
    if _parameters.integer("n_repeats", n_repeats) < 1:
        _parameters.refuse("n_repeats", "at least 1", n_repeats)
    seed = _parameters.seed(random_state)
    training = Training.read(model, X, y, sample_weight, groups)
    state = training.state
    with training.for_core(training.weights, check=True) as data:
        means, errors = _core.permutation_importances(
            state.forest, data, n_repeats, seed, state.threads
        )
    return Bunch(importances_mean=means, importances_std=errors, feature_names=state.column_names())


def oob_curve(
    model: Any, X: Data, y: Data, *, sample_weight: Data = None, groups: Data = None
) -> Floats:
    """The out-of-bag score of the first member, the first two, and so on.

    Each is on the rows that some of those members left out, and the last is `oob_score_`. The
    parameters are those of `oob_permutation_importance`, but the members may be of any kind.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier, oob_curve
    >>> X, y = load_wine(return_X_y=True)
    >>> model = RandomForestClassifier(50, oob_score=True, random_state=0).fit(X, y)
    >>> curve = oob_curve(model, X, y)
    >>> curve.shape, bool(curve[-1] == model.oob_score_)
    ((50,), True)
    """
    training = Training.read(model, X, y, sample_weight, groups)
    state = training.state
    if state.is_native:
        with training.for_core(training.weights, check=True) as data:
            if not callable(model.oob_score):
                return _core.out_of_bag_curve(
                    state.forest, data, state.signature.is_hard, state.threads
                )

    rows = np.arange(training.features.rows)
    samples = [
        rows if sampler is None else sampler.draw(number) for sampler, number in training.draws
    ]
    metric = model.oob_score if callable(model.oob_score) else None
    scores = []
    for means in state.members.running_means(state.batch(training.features), samples, each=True):
        with warnings.catch_warnings(action="ignore"):  # Early on, most rows have no vote.
            scores.append(
                _out_of_bag.score(
                    means,
                    training.targets,
                    None if training.weights is None else np.sign(training.weights),
                    metric,
                )
            )
    return np.array(scores)
