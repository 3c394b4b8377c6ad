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
from bagwood._data.targets import Targets, read_targets
from bagwood._estimators.ensemble import Ensemble
from bagwood._fitting import out_of_bag as _out_of_bag
from bagwood._fitting.members import Recipe
from bagwood._types import Data, Floats, Seed


class Training:
    """The data that an ensemble was fitted on, with each member's sample of it."""

    def __init__(
        self,
        model: Ensemble,
        features: Features,
        targets: Targets,
        sample_weight: Data = None,
        groups: Data = None,
    ) -> None:
        self.model, self.features, self.targets = model, features, targets
        self.weights: Floats | None = None  # Those of the draws.
        self.draws: list[tuple[_core.Sampler | None, int]] = []
        samplers: dict[Recipe, _core.Sampler | None] = {}
        for index, origin in enumerate(model._current().origins):
            if origin is None or origin.recipe.given_columns is not None:
                raise ValueError(
                    f"estimators_[{index}] was fitted elsewhere, so its sample is unknown."
                )
            if origin.recipe not in samplers:
                samplers[origin.recipe] = self._sampler(origin.recipe, sample_weight, groups)
            self.draws.append((samplers[origin.recipe], origin.number))

    @classmethod
    def read(cls, model: Any, X: Data, y: Data, sample_weight: Data, groups: Data) -> "Training":
        if not isinstance(model, Ensemble):
            raise TypeError(f"Expected one of bagwood's ensembles, got a {type(model).__name__}.")
        features = model._match(X)
        targets = read_targets(y, features.rows, classifies=model._classifies, warn_of_column=False)
        model._check_same_outputs(
            targets.classes, targets.outputs, "this y, which is not the training data,"
        )
        training = cls(model, features, targets, sample_weight, groups)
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
                _core.check_training_data(self.model._trees(), data, self.model._threads())
            yield data

    def _sampler(self, recipe: Recipe, sample_weight: Data, groups: Data) -> _core.Sampler | None:
        if recipe.rows != self.features.rows:
            raise ValueError(f"This is not the training data, which had {recipe.rows} rows.")
        if recipe.targets_digest != self.targets.digest():
            raise ValueError("This is not the training data: y differs, or is in another order.")
        if (sampling := recipe.sampling) is None:
            return None
        if recipe.lacks_weights or sample_weight is not None or groups is not None:
            given = self.model._sampling(self.targets, sample_weight, groups)[0]
            assert given is not None
            keeps_weights = sample_weight is None and not recipe.lacks_weights
            sampling = replace(
                sampling,
                weights=sampling.weights if keeps_weights else given.weights,
                groups=sampling.groups if groups is None else given.groups,
            )
        self.weights = sampling.weights
        return sampling.sampler(recipe.seed)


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
    with training.for_core(training.weights, check=True) as data:
        means, errors = _core.permutation_importances(
            model._trees(), data, n_repeats, seed, model._threads()
        )
    return Bunch(
        importances_mean=means, importances_std=errors, feature_names=model._column_names()
    )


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
    if model._current().forest is not None:
        with training.for_core(training.weights, check=True) as data:
            if not callable(model.oob_score):
                return _core.out_of_bag_curve(
                    model._trees(), data, model._is_hard(), model._threads()
                )

    rows = np.arange(training.features.rows)
    samples = [
        rows if sampler is None else sampler.draw(number) for sampler, number in training.draws
    ]
    metric = model.oob_score if callable(model.oob_score) else None
    scores = []
    for means in model._panel(training.features, {}).out_of_bag(
        samples, model._is_hard(), each=True
    ):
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
