"""Permutation importances on out-of-bag rows."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from bagwood import _core, _parameters
from bagwood._data import frames as _frames
from bagwood._fitting.metrics import Metric, Scoring, metric_for, negated_brier_score
from bagwood._fitting.out_of_bag import OutOfBagScorer
from bagwood._inspection.columns import positions_of, with_columns_of
from bagwood._inspection.curve import or_nan
from bagwood._inspection.training import Training
from bagwood._types import Array, Data, Floats, Seed

_BATCHES = 24

# Each row also trained the members that score the others, so part of the luck of the rows counts
# twice; cpp/src/explain/permutation.cpp explains. Here that part is the unshuffled prediction,
# which is about half of a difference's variance.
_VARIANCE_FOR_TRAINING = 1.5


def oob_permutation_importance(
    model: Any,
    X: Data,
    y: Data,
    *,
    scoring: Scoring | None = None,
    features: Mapping[Hashable, Any] | Iterable[Hashable] | None = None,
    n_repeats: int = 1,
    random_state: Seed = None,
    sample_weight: Data = None,
    groups: Data = None,
) -> Bunch:
    """Measure how much worse out-of-bag rows are predicted when a column is shuffled among them.

    Unlike `feature_importances_`, this gives nothing to a column for its mere number of values.
    Every row that has a weight counts alike. A row that the data repeats is out of bag only where
    its copies are too.

    Parameters
    ----------
    model : fitted ensemble with `bootstrap=True`, or a Pipeline that ends in one
        With a Pipeline, the columns are those that reach the ensemble.
    X, y : the training data
        Other data is refused.
    scoring : str or callable, default=None
        None takes the mean over the trees of the rise in each one's Brier score, or the fall in its
        R². One of scikit-learn's scorer names, a scorer, or ``metric(y, prediction)`` takes the
        fall in that score of the whole ensemble's out-of-bag prediction. The whole ensemble is
        also scored if its members are not plain trees, and a survival forest by Harrell's C.
    features : dict or list, default=None
        The columns to measure, by name or position. A dict such as ``{"place": ["lat", "lon"]}``
        names sets of columns that are shuffled together. None is every column on its own.
    n_repeats : int, default=1
        The number of shuffles.
    random_state : int, RandomState or None, default=None
        Fixes the shuffles.
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As given to `fit`. A model that came from a file needs them again.

    Returns
    -------
    sklearn.utils.Bunch
        `feature_names`, `importances_mean` and `importances_std` have an entry for each column or
        set. The last is one standard error, over both the rows and the trees. They are NaN, with a
        warning, if too few rows are out of bag. `measure` says in words what was measured.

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
    _parameters.integer("n_repeats", n_repeats, 1)
    training = Training.read("oob_permutation_importance", model, X, y, sample_weight, groups)
    return importances_of(training, scoring, features, n_repeats, _parameters.seed(random_state))


def importances_of(
    training: Training, scoring: Scoring | None, features: Any, repeats: int, seed: int
) -> Bunch:
    state = training.state
    names, sets = _column_sets(features, training.names)
    metric = metric_for(scoring, state.task, "scoring")
    change = f"fall in {metric.name}"
    if scoring is None and state.classes:
        metric, change = Metric("Brier score", negated_brier_score), "rise in Brier score"
    scorer = training.scorer(metric)
    if scoring is None and training.averages_trees and not state.forest.shape().is_oblique():
        means, errors = _of_each_tree(training, scorer, sets, repeats, seed)
        change = change.replace(" in ", " in a tree's ", 1)
    else:
        every_column = [[position] for position in range(len(names))]
        means, errors = _of_the_ensemble(training, scorer, sets or every_column, repeats, seed)
    return Bunch(
        importances_mean=means, importances_std=errors, feature_names=names, measure=change
    )


def _column_sets(features: Any, names: Array) -> tuple[Array, list[list[int]]]:
    """The results' names, and their columns. No sets stands for every column on its own."""
    if features is None:
        return names, []
    if isinstance(features, Mapping):
        titles = np.fromiter(features, object, len(features))
        sets = [positions_of(columns, names, "features") for columns in features.values()]
    else:
        positions = positions_of(features, names, "features")
        titles, sets = names[positions], [[position] for position in positions]
    if not (sets and all(sets)):
        _parameters.refuse("features", "some columns, or a dict of lists of columns", features)
    return titles, sets


def _of_each_tree(
    training: Training, scorer: OutOfBagScorer, sets: list[list[int]], repeats: int, seed: int
) -> tuple[Floats, Floats]:
    state = training.state
    with training.for_core(training.units) as data:
        found = _core.permutation_importances(
            state.forest, data, repeats, seed, sets, state.threads
        )
        if np.isnan(found[0]).all():
            scorer.warn(_core.Coverage(data, state.threads), "every importance")
    return found


def _of_the_ensemble(
    training: Training, scorer: OutOfBagScorer, sets: list[list[int]], repeats: int, seed: int
) -> tuple[Floats, Floats]:
    state, X = training.state, training.features.data
    unshuffled = training.predict(training.features)
    if not (coverage := scorer.coverage(unshuffled)).is_enough:
        scorer.warn(coverage, "every importance")
        return np.full(len(sets), np.nan), np.full(len(sets), np.nan)
    random, rows = np.random.default_rng(seed), scorer.scored_rows(unshuffled)
    parts, variance_factor = _parts(training, rows, random)

    def scores(predictions: Floats) -> Floats:
        of_parts = (or_nan(scorer.score_rows, predictions, part) for part in parts)
        return np.array([scorer.score_rows(predictions, rows), *of_parts])

    before, falls = scores(unshuffled), np.zeros((len(sets), 1 + len(parts)))
    for _ in range(repeats):
        order = np.arange(training.features.rows)
        order[rows] = random.permutation(rows)
        donors = _frames.take_rows(X, order)
        for fall, positions in zip(falls, sets, strict=True):
            mixed = with_columns_of(X, donors, positions)
            predictions = training.predict(state.signature.match(mixed, state.name))
            if not np.array_equal(predictions, unshuffled, equal_nan=True):
                fall += (before - scores(predictions)) / repeats
    spreads = np.ma.masked_invalid(falls[:, 1:]).var(axis=1, ddof=1).filled(np.nan)
    return falls[:, 0], np.sqrt(spreads * variance_factor * _VARIANCE_FOR_TRAINING)


def _parts(
    training: Training, rows: Array, random: np.random.Generator
) -> tuple[list[Array], float]:
    """Parts of the rows, and the factor from the variance of their scores to that of the whole's.

    Units are dealt into batches. Large batches are the parts. A small one would give a poor score,
    so then each part is all but one batch, as in the jackknife.
    """
    units = rows if training.units is None else training.units[rows]
    distinct, numbers = np.unique(units, return_inverse=True)
    count = min(_BATCHES, len(distinct))
    batches = (random.permutation(len(distinct)) % count)[numbers]
    targets = training.targets
    rarest = np.bincount(targets.encoded[rows, 0]).min() if targets.classes else len(rows)
    if len(distinct) >= 200 * count and rarest >= 25 * count:
        return [rows[batches == batch] for batch in range(count)], 1 / count
    return [rows[batches != batch] for batch in range(count)], (count - 1) ** 2 / count
