"""Why averaging helps, and how far it can."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from bagwood import _parameters
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._data.targets import read_groups, read_weights
from bagwood._fitting.catalog import public
from bagwood._fitting.context import FitContext, fitting
from bagwood._fitting.state import task_of
from bagwood._types import Array, Data, Seed

_MOST_PROBES = 2000


@public
@dataclass(frozen=True)
class VarianceDecomposition:
    """The variance of a prediction over training sets of `n_train` rows, averaged over points.

    Attributes
    ----------
    member_variance : float
        The variance of one member. A classifier's is summed over its probabilities.
    correlation : float
        Between two members that were fitted on the same training set.
    n_train : int
        The number of rows in each of those training sets.

    Examples
    --------
    >>> from bagwood import VarianceDecomposition
    >>> float(VarianceDecomposition(8.0, 0.25, 1000).ensemble_variance(3))
    4.0
    """

    member_variance: float
    correlation: float
    n_train: int

    def ensemble_variance(self, n: Any) -> Any:
        """Give the variance of the mean of some members.

        Parameters
        ----------
        n : float or array-like
            The number of members, which may be infinite.

        Returns
        -------
        float or ndarray
            It has the shape of `n`.
        """
        if not (np.asarray(n) >= 1).all():
            _parameters.refuse("n", "at least 1", n)
        return self.member_variance * (self.correlation + (1 - self.correlation) / np.asarray(n))


def variance_decomposition(
    estimator: Any,
    X: Data,
    y: Data,
    *,
    n_splits: int = 5,
    random_state: Seed = None,
    sample_weight: Data = None,
    groups: Data = None,
) -> VarianceDecomposition:
    """Estimate a member's variance, and the correlation that more members cannot remove.

    The rows are dealt at random into `n_splits` training sets and a part, of at most 2,000 rows,
    on which the members predict. A copy of the estimator is fitted on each set. An analysis of
    variance then parts the spread within a copy from that between the copies. So the result speaks
    for training sets of about `len(X) / n_splits` rows, not for all of X.

    Parameters
    ----------
    estimator : any of bagwood's ensembles, with at least two members
        It is not changed, and need not be fitted.
    X, y : the data
    n_splits : int, default=5
        The number of training sets.
    random_state : int, RandomState or None, default=None
        Fixes the dealing and the fits.
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As for `fit`. A group stays within one part.

    Returns
    -------
    VarianceDecomposition

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from bagwood import RandomForestRegressor, variance_decomposition
    >>> X, y = make_friedman1(1200, noise=1, random_state=0)
    >>> found = variance_decomposition(RandomForestRegressor(), X, y, random_state=0)
    >>> bool(found.ensemble_variance(100) < found.member_variance / 4)
    True
    """
    if not hasattr(estimator, "predict_members"):
        raise TypeError(f"Expected one of bagwood's ensembles, got a {type(estimator).__name__}.")
    if not task_of(estimator).has_out_of_bag_score:
        name = type(estimator).__name__
        raise TypeError(f"variance_decomposition needs targets, which {name} does not predict.")
    for name, value in (("n_splits", n_splits), ("n_estimators", estimator.n_estimators)):
        _parameters.integer(name, value, 2)
    features = Features(X)
    targets = task_of(estimator).read_targets(y, features.rows)
    weights = read_weights(sample_weight, features.rows)
    numbers = read_groups(groups, "groups", features.rows)
    random = np.random.RandomState(_parameters.seed(random_state))
    probes, *parts = _deal(features.rows, weights, numbers, n_splits, random)

    means, spreads = [], []
    for rows in parts:
        model = clone(estimator).set_params(
            oob_score=False, warm_start=False, random_state=random.randint(2**31)
        )
        with fitting(model, FitContext(classes=targets.classes)):
            model.fit(
                _frames.take_rows(features.data, rows),
                _frames.take_rows(y, rows),
                None if weights is None else weights[rows],
                groups=None if numbers is None or not model.bootstrap else numbers[rows],
            )
        members = model.predict_members(_frames.take_rows(features.data, probes))
        members = np.concatenate(members, axis=-1) if isinstance(members, list) else members
        means.append(members.mean(axis=1))
        spreads.append(members.var(axis=1, ddof=1).sum() / len(probes))

    within = float(np.mean(spreads))
    # A copy's mean still has some of its members' own noise.
    between = np.var(means, axis=0, ddof=1).sum() / len(probes) - within / estimator.n_estimators
    shared = max(float(between), 0.0)
    total = shared + within
    return VarianceDecomposition(
        total, shared / total if total else 0.0, round(np.mean(list(map(len, parts))))
    )


def _deal(
    rows: int,
    weights: Array | None,
    groups: Array | None,
    splits: int,
    random: np.random.RandomState,
) -> list[Array]:
    """The rows to predict, and then the training sets."""
    present = np.arange(rows) if weights is None else np.flatnonzero(weights)
    distinct, units = np.unique(present if groups is None else groups[present], return_inverse=True)
    if len(distinct) <= splits:
        _parameters.refuse("n_splits", f"below the {len(distinct)} rows or groups", splits)
    held_out = max(
        1, min(len(distinct) // (splits + 1), _MOST_PROBES * len(distinct) // len(present))
    )
    positions = random.permutation(len(distinct))[units]
    part = np.where(positions < held_out, 0, 1 + positions % splits)
    return [present[part == index] for index in range(splits + 1)]
