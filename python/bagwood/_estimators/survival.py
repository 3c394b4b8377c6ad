"""Random survival forests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import Tags

from bagwood import _core
from bagwood._data.survival_targets import (
    SurvivalTargets,
    events_and_times,
    read_survival_targets,
)
from bagwood._data.targets import Targets, read_weights
from bagwood._data.times import read_times
from bagwood._estimators.decision_tree import DecisionTreeRegressor
from bagwood._estimators.forest import Forest
from bagwood._fitting.catalog import public
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.metrics import Scoring
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Regression, Task, Trainer
from bagwood._types import Array, Data, Floats, Seed
from bagwood._warnings import warn


class Survival(Regression):
    score_name = "Harrell's C"
    can_merge = False

    def read_targets(self, y: Data, rows: int, *, warn_of_column: bool = False) -> Targets:
        return read_survival_targets(y, rows)

    def trainer(self, table: _core.Table, targets: Targets) -> Trainer:
        events, times = events_and_times(targets)
        return partial(_core.train_survival, table, times, events)

    def own_metric(self) -> Callable[[Targets, Floats], float]:
        return _concordance


def _concordance(targets: Targets, risks: Floats, weights: Floats | None = None) -> float:
    events, times = events_and_times(targets)
    return _core.concordance_index(times, events, risks.ravel(), weights)


@dataclass(frozen=True, eq=False)
class SurvivalFunction:
    """One row's curve, which steps to each `y` at its `x`. Call it with a time or an array."""

    x: Floats
    y: Floats

    def __call__(self, times: Any) -> Any:
        return np.append(1.0, self.y)[np.searchsorted(self.x, times, "right")]


@public
class RandomSurvivalForest(Forest):
    """A random forest for the time until an event, which some rows have not yet had.

    Each split is the exact best by the log-rank scores of its node. Leaves keep their rows' times,
    and a row's curves come from the training rows that share its leaves (Ishwaran et al., 2008).

    `y` is scikit-survival's structured array, or a frame with two columns in either order: an
    event, which is False or 0 where the row is censored, and a time. Durations are read as days.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None sets no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows that a node needs to be split. A float is a fraction of all.
    min_samples_leaf : int or float, default=3
        The fewest distinct rows in a leaf. A float is a fraction of all. Where events are rare or
        the signal is weak, 10 to 30 often predicts better.
    min_weight_fraction_leaf : float, default=0.0
        The least share of a tree's weight in a leaf.
    max_features : int, float, "sqrt", "log2", "third" or None, default="sqrt"
        How many features each split draws. A float is a fraction, and None is all.
    max_leaf_nodes : int or None, default=None
        Grow the best split first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least decrease in the variance of the log-rank scores, times the node's share of the
        weight, that earns a split.
    bootstrap : bool, default=True
        Whether each tree's rows are drawn with replacement. Otherwise every tree gets every row.
    oob_score : bool or callable, default=False
        Whether to score each row by the trees that did not draw it. The score is Harrell's C, or
        that of a callable ``metric(y, risk)``, whose y has the fields "event" and "time".
    n_jobs : int or None, default=None
        The threads to use. None and -1 are every core that the process may use, and -2 is all but
        one. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    warm_start : bool, default=False
        Keep the trees that are there, and add more up to `n_estimators`. It needs the same `y`.
    max_samples : int, float or None, default=None
        The draws for each tree. A float is a fraction of the rows, or of the groups.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a date column can also be split by its weekday, month, day of the month, day of the
        year and time of day.

    Attributes
    ----------
    event_times_ : ndarray of shape (n_times,)
        The distinct times of the training events, ascending. The curves step only at these.
    time_unit_ : "days" or None
        It is "days" if the training times were durations, and None if they were numbers.
    estimators_ : list of trees
        The fitted members, each of which predicts a risk. Editing the list loses the curves.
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
        It is 1.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the variance of the leaves' risks. It favours columns with many
        values, which `oob_permutation_importance` does not.
    expected_value_ : ndarray of shape (1,)
        The risk from which `shap_values` start.
    oob_score_ : float
        The score of the out-of-bag risks, if `oob_score` was set.
    oob_prediction_ : ndarray of shape (n_rows,)
        Those risks. A row that every member drew has NaN.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from bagwood import RandomSurvivalForest
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"load": rng.choice(["light", "heavy"], 1000)})
    >>> life = rng.exponential(np.where(X["load"] == "heavy", 2, 10))
    >>> y = pd.DataFrame({"failed": life < 5, "years": np.minimum(life, 5)})
    >>> model = RandomSurvivalForest(random_state=0).fit(X, y)
    >>> model.predict_survival(pd.DataFrame({"load": ["light", "heavy"]}), [1, 4]).round(1)
    array([[0.9, 0.7],
           [0.6, 0.1]])
    """

    event_times_: Floats
    time_unit_: str | None
    oob_prediction_: Floats

    _tree = DecisionTreeRegressor
    _has_one_output = True

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Scoring = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())

    def predict(self, X: Data) -> Floats:
        """Predict each row's risk, which is higher where the event comes sooner.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,)
            A score from 0 to 1, for ranking rows: a leaf's chance of having had the event, averaged
            over `event_times_` and over the trees. For probabilities, use `predict_survival`.
        """
        return super().predict(X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Compute Harrell's C: how often the row that had its event first has the higher risk.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        y : structured array of shape (n_rows,) or frame of shape (n_rows, 2)
            The events and times, as for `fit`.
        sample_weight : array-like of shape (n_rows,), default=None
            A pair of rows weighs the product of their weights.

        Returns
        -------
        float
            1 is a perfect ranking, and 0.5 is chance. It is NaN, with a warning, if no row is known
            to have had its event before another.
        """
        risks = self.predict(X)
        targets = read_survival_targets(y, len(risks))
        index = _concordance(targets, risks, read_weights(sample_weight, len(risks)))
        if np.isnan(index):
            message = "Harrell's C is NaN, since no row of y has an event before another's time."
            warn(message)
        return index

    def predict_survival(self, X: Data, times: Data = None) -> Floats:
        """Predict each row's chance that its event has not come by each time.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        times : float or array-like of shape (n_times,), default=None
            In the unit of the training times, and in any order. None is `event_times_`.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            Kaplan-Meier estimates. Past the last training event they stay level.
        """
        return _curves(self.__bagwood_state__(), X, "survival", times)

    def predict_cumulative_hazard(self, X: Data, times: Data = None) -> Floats:
        """Predict the hazard that each row has built up by each time.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        times : float or array-like of shape (n_times,), default=None
            In the unit of the training times, and in any order. None is `event_times_`.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            Nelson-Aalen estimates. Past the last training event they stay level.
        """
        return _curves(self.__bagwood_state__(), X, "cumulative_hazard", times)

    def predict_survival_function(self, X: Data) -> list[SurvivalFunction]:
        """Predict whole curves as functions, as scikit-survival's wrappers for tuning need them.

        They hold a number for every row and event time. `predict_survival` needs far less memory.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        list of callables
            Each takes a time or an array of times, and has the curve's steps as `x` and `y`.
        """
        state = self.__bagwood_state__()
        curves, times = _curves(state, X, "survival", None), _core.event_times(state.forest)
        return [SurvivalFunction(times, curve) for curve in curves]

    def __bagwood_task__(self) -> Task:
        return Survival()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        has_times = state.forest.kind_name == "survival"
        times = {"event_times_": _core.event_times(state.forest)} if has_times else {}
        return {"time_unit_": None} | times | super()._attributes(state)

    def _finish(self, state: FittedState, settings: FitSettings, data: Dataset) -> FittedState:
        state, targets = super()._finish(state, settings, data), data.targets
        unit = "days" if isinstance(targets, SurvivalTargets) and targets.were_durations else None
        return replace(state, results={**state.results, "time_unit_": unit})


def _curves(state: FittedState, X: Data, name: str, times: Data) -> Array:
    if state.forest.kind_name != "survival":
        raise ValueError("estimators_ was edited, so the leaves' times are unknown. Fit again.")
    if times is None:
        times = _core.event_times(state.forest)
    takes_durations = state.results.get("time_unit_") is not None
    return state.query(X, name, read_times(times, takes_durations=takes_durations))
