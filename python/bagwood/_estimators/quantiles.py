"""Quantile regression forests."""

from dataclasses import replace
from typing import Any

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._data.targets import Targets
from bagwood._estimators.random_forest import RandomForestRegressor
from bagwood._fitting.catalog import public
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Regression, Task
from bagwood._inspection.training import Training
from bagwood._types import Array, Data, Floats


class QuantileRegression(Regression):
    can_merge = False

    def default_groups(self, features: Features, targets: Targets) -> Array | None:
        """A row's copies, if many rows have some. Otherwise few trees would leave them all out."""
        with features.table() as table:
            groups = _core.group_copies(table, targets.encoded, features.threads)
        copies = np.count_nonzero(groups != np.arange(len(groups)))
        return groups if copies > len(groups) / 50 else None


@public
class QuantileForestRegressor(RandomForestRegressor):
    """A random forest that keeps its training targets, and so gives quantiles and intervals.

    A row's distribution gives every tree the same weight, shared among the rows of the tree's
    sample that are in the same leaf (Meinshausen, 2006). `predict` is its mean. If many rows have
    exact copies and `fit` gets no `groups`, each row is drawn together with its copies.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : "squared_error", "absolute_error" or "poisson", default="squared_error"
        The loss that splits reduce.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None sets no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows that a node needs to be split. A float is a fraction of all.
    min_samples_leaf : int or float, default=1
        The fewest distinct rows in a leaf. A float is a fraction of all.
    min_weight_fraction_leaf : float, default=0.0
        The least share of a tree's weight in a leaf.
    max_features : int, float, "sqrt", "log2", "third" or None, default=1.0
        How many features each split draws. A float is a fraction, and None is all.
    max_leaf_nodes : int or None, default=None
        Grow the best split first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity, times the node's share of the weight, that earns a split.
    bootstrap : bool, default=True
        Whether each tree's rows are drawn with replacement. Otherwise every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row by the trees that did not draw it. The score is R², or one of
        scikit-learn's scorer names, or a callable ``metric(y, prediction)``.
    n_jobs : int or None, default=None
        The threads to use. None and -1 are every core that the process may use, and -2 is all but
        one. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    warm_start : bool, default=False
        Keep the trees that are there, and add more up to `n_estimators`.
    ccp_alpha : float, default=0.0
        Prune the subtrees that decrease impurity by at most this much for each added leaf.
    max_samples : int, float or None, default=None
        The draws for each tree. A float is a fraction of the rows, or of the groups.
    monotonic_cst : dict or array-like of -1, 0 or 1, or None, default=None
        For each feature, whether the prediction may only fall, is free, or may only rise with it.
        A dict names just the constrained columns.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a column of dates can also be split by its weekday, month, day of the month, day of
        the year and time of day.

    Attributes
    ----------
    estimators_ : list of trees
        The fitted members. Editing the list changes the model.
    estimator_ : estimator
        An unfitted member.
    estimators_samples_ : list of ndarray
        The rows that each member drew, with repeats.
    n_features_in_ : int
        The number of columns in the training data.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, after a fit on a frame whose column names are all strings.
    is_categorical_ : ndarray of shape (n_features_in_,), or None
        Which columns are split as categories, or None if none is.
    is_id_ : ndarray of shape (n_features_in_,)
        Which of the columns were set aside as ids, since nearly every record has its own value.
    n_outputs_ : int
        The number of columns in the training target.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the decrease in impurity.
    expected_value_ : ndarray of shape (n_outputs_,)
        The prediction from which `shap_values` start.
    oob_score_ : float
        The score of the out-of-bag predictions, if `oob_score` was set.
    oob_prediction_ : ndarray of shape (n_rows,) or (n_rows, n_outputs_)
        Those predictions. A row that every member drew has NaN.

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

    _has_one_output = True

    def predict_quantiles(self, X: Data, quantiles: Any = (0.05, 0.5, 0.95)) -> Floats:
        """Predict quantiles of each row's distribution of the target.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        quantiles : float or array-like of shape (n_quantiles,), default=(0.05, 0.5, 0.95)
            The levels, from 0 to 1.

        Returns
        -------
        ndarray of shape (n_rows, n_quantiles)
            The least training target at which a row's distribution reaches each level.
        """
        levels = _parameters.reals("quantiles", quantiles)
        return self._with_leaf_targets().query(X, "quantiles", levels)

    def predict_interval(self, X: Data, coverage: float = 0.9) -> Floats:
        """Predict intervals that hold a given share of new targets, on average over the rows.

        An interval follows the row's own quantiles, so it is wider where the noise is. All are
        widened or narrowed alike, until they cover that share of the out-of-bag rows.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        coverage : float, default=0.9
            The share of targets to hold. It takes at least `coverage / (1 - coverage)` rows.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.
        """
        share = _parameters.real("coverage", coverage)
        return self._with_leaf_targets().query(X, "interval", [share])

    def __bagwood_task__(self) -> Task:
        return QuantileRegression()

    def _sampling(self, data: Dataset) -> Sampling | None:
        if self.bootstrap and data.groups is None:
            groups = self.__bagwood_task__().default_groups(data.features, data.targets)
            data = replace(data, groups=groups)
        return super()._sampling(data)

    def _finish(self, state: FittedState, settings: FitSettings, data: Dataset) -> FittedState:
        training = Training(state, data.features, data.targets)
        sampler, weights = training.draws[0][0], data.weights
        if sampler is not None and training.weights is not None:
            within = sampler.weights_within_groups()
            weights = np.sign(training.weights) * (within if within.size else 1)
        training.weights = weights
        if self.warm_start:
            training.check_features()
        with training.for_core(training.groups) as core_data:
            forest = _core.with_quantiles(state.forest, core_data, state.threads)
        state = replace(state, members=NativeMembers(forest, state.members.provenance))
        return super()._finish(state, settings, data)

    def _with_leaf_targets(self) -> FittedState:
        state = self.__bagwood_state__()
        if state.forest.kind_name != "quantiles":
            raise ValueError(
                "estimators_ was edited, so the leaves' targets are unknown. Fit again."
            )
        return state
