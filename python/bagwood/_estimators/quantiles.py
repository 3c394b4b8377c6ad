"""Quantile regression forests."""

from typing import Any

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._data.targets import Targets
from bagwood._estimators.docs import with_parameters
from bagwood._estimators.forest import RandomForestRegressor
from bagwood._inspection.out_of_bag import Training
from bagwood._types import Data, Floats


class LeafTargets:
    """The training targets in each leaf of a forest. A pickle holds the trees once."""

    def __init__(self, forest: _core.Forest, core: _core.QuantileForest) -> None:
        self.forest, self.core = forest, core

    @classmethod
    def from_bytes(cls, forest: _core.Forest, data: bytes) -> "LeafTargets":
        return cls(forest, _core.QuantileForest(forest, data))

    def __reduce__(self) -> tuple[Any, ...]:
        return LeafTargets.from_bytes, (self.forest, self.core.to_bytes())


@with_parameters()
class QuantileForestRegressor(RandomForestRegressor):
    """A random forest that keeps its training targets, and so gives quantiles and intervals.

    A row's distribution gives every tree the same weight, shared among the rows of the tree's
    sample that are in the same leaf (Meinshausen, 2006). `predict` is its mean.

    {parameters}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import QuantileForestRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = QuantileForestRegressor(random_state=0).fit(X[:300], y[:300])
    >>> low, high = model.predict_interval(X[300:], coverage=0.8).T
    >>> bool(0.7 < ((low <= y[300:]) & (y[300:] <= high)).mean() < 0.9)
    True
    """

    _can_merge = False
    _leaf_targets: LeafTargets | None = None

    def predict_quantiles(self, X: Data, quantiles: Any = (0.05, 0.5, 0.95)) -> Floats:
        """The least training target at which each row's distribution reaches each level.

        Returns
        -------
        An array of shape (n_rows, n_quantiles).
        """
        levels = [_parameters.real("quantiles", level) for level in np.ravel(quantiles).tolist()]
        with self._match(X).table() as table:
            return self._targets().core.predict(table, levels, self._threads())

    def predict_interval(self, X: Data, coverage: float = 0.9) -> Floats:
        """An interval for each row that holds this share of new targets, on average over the rows.

        It follows the row's own quantiles, so it is wider where the noise is. All are stretched by
        one factor, with which they cover that share of the out-of-bag rows.

        Returns
        -------
        An array of shape (n_rows, 2), with the lower and upper ends.
        """
        share = _parameters.real("coverage", coverage)
        with self._match(X).table() as table:
            return self._targets().core.predict_interval(table, share, self._threads())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _start_fit(self, X: Data, y: Data) -> tuple[Features, Targets]:
        features, targets = super()._start_fit(X, y)
        if targets.outputs > 1:
            raise ValueError(f"y should be a 1d array, got {targets.outputs} columns.")
        return features, targets

    def _finish_fit(self, features: Features, targets: Targets, weights: Floats | None) -> None:
        training = Training(self, features, targets)
        sampler = training.draws[0][0]
        if sampler is not None and training.weights is not None:
            within = sampler.weights_within_groups()
            weights = np.sign(training.weights) * (within if within.size else 1)
        with training.for_core(weights, check=bool(self.warm_start)) as data:
            forest = self._trees()
            self._leaf_targets = LeafTargets(
                forest, _core.QuantileForest(forest, data, self._threads())
            )

    def _targets(self) -> LeafTargets:
        forest, kept = self._trees(), self._leaf_targets
        if kept is not None and kept.forest is not forest:
            is_same = kept.forest.__reduce__()[1] == forest.__reduce__()[1]
            kept = self._leaf_targets = LeafTargets(forest, kept.core) if is_same else None
        if kept is None:
            raise ValueError(
                "estimators_ was edited, so the leaves' targets are unknown. Fit again."
            )
        return kept
