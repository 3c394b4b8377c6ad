"""Forests whose predictions have standard errors: honest regression, and treatment effects."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from sklearn.utils import Tags

from bagwood import _core, _parameters
from bagwood._data.targets import as_columns, as_floats
from bagwood._estimators.base import Regressor
from bagwood._estimators.base_ensemble import BaseEnsemble
from bagwood._estimators.decision_tree import DecisionTreeRegressor
from bagwood._fitting import columns as _columns
from bagwood._fitting import out_of_bag as _out_of_bag
from bagwood._fitting.catalog import public
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.growth import forest_options, progress_bar
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.metrics import Scoring
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Regression, Task
from bagwood._types import Data, Floats, Seed


class HonestRegression(Regression):
    can_merge = False
    leaves_rows_out = False


class EffectEstimation(HonestRegression):
    has_out_of_bag_score = False


class LittleBags(BaseEnsemble):
    """What both kinds share. Their trees come in pairs, so there is no list of them to edit."""

    oob_prediction_: Floats
    oob_std_: Floats

    _tree = DecisionTreeRegressor
    _has_one_output = True

    def predict_std(self, X: Data) -> Floats:
        """Estimate the standard error of each row's prediction.

        It tells how far the prediction would move with another training set of the same size. A
        95% confidence interval is the prediction plus or minus 1.96 standard errors.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,)
            The standard errors. With too few trees they are too large, on the whole.
        """
        return self.__bagwood_state__().query(X, "std", [])[:, 0]

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the differences between leaves, on the rows that filled them."""
        state = self.__bagwood_state__()
        return state.members.feature_importances(state.threads)

    def __bagwood_task__(self) -> Task:
        return HonestRegression()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _grow(self, data: Dataset, treatment: Floats | None, *, out_of_bag: bool) -> FittedState:
        settings, count = self._settings(), self.n_estimators
        task, seed = self.__bagwood_task__(), _parameters.seed(self.random_state)
        signature = _columns.learn(data.features, [], settings.tree)
        with (
            data.features.table(for_training=True) as table,
            progress_bar(count, self.verbose) as progress,
        ):
            forest, found = _core.train_honestly(
                table,
                data.targets.squeezed,
                treatment,
                forest_options(task, settings.tree, signature, seed, range(count)),
                data.weights,
                data.groups,
                out_of_bag,
                data.features.threads,
                progress,
            )
        # Importances and the report fit again on parts of these rows.
        sampling = Sampling(data.features.rows, None, False, data.weights, data.groups)
        members = NativeMembers.numbered(forest, settings.on(data.targets, sampling))
        by_row = {name: value for name, value in found.items() if isinstance(value, np.ndarray)}
        results = {name: value for name, value in found.items() if name not in by_row}
        return FittedState(task, signature, members, results, by_row)


@public
class HonestForestRegressor(LittleBags, Regressor):
    """A regression forest whose predictions have standard errors.

    Each pair of trees draws half of the rows. A tree chooses its splits on one half of that, and
    fills its leaves from the other (Athey, Tibshirani and Wager, 2019). A random forest usually
    predicts a little better, so choose this one when you need to know how certain a mean is.

    Parameters
    ----------
    n_estimators : int, default=2000
        The number of trees. Standard errors need far more of them than predictions do.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None sets no limit.
    min_samples_leaf : int or float, default=5
        The fewest rows in a leaf, among the quarter of the rows that a tree splits on. A float is
        a fraction of all the rows.
    max_features : int, float, "sqrt", "log2", "third" or None, default=1.0
        How many features each split draws. A float is a fraction, and None is all.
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
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a date can also be split by its weekday, month, day of the month, day of the year
        and time of day.

    Attributes
    ----------
    oob_score_ : float
        The score of the out-of-bag predictions, if `oob_score` was set.
    oob_prediction_ : ndarray of shape (n_rows,)
        Those predictions. A row of weight 0 has NaN.
    oob_std_ : ndarray of shape (n_rows,)
        Their standard errors.
    expected_value_ : ndarray of shape (1,)
        The prediction from which `shap_values` start.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the differences between leaves.
    n_features_in_ : int
        The number of columns in the training data.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, after a fit on a frame whose column names are all strings.
    is_categorical_ : ndarray of shape (n_features_in_,), or None
        Which columns are split as categories, or None if none is.

    Examples
    --------
    >>> import numpy as np
    >>> from bagwood import HonestForestRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((1000, 3))
    >>> model = HonestForestRegressor(500, random_state=0).fit(X, X[:, 0] + rng.normal(size=1000))
    >>> middle = [[0.5, 0.5, 0.5]]
    >>> abs(model.predict(middle) - 0.5) < 1.96 * model.predict_std(middle)
    array([ True])
    """

    oob_score: bool | Scoring

    def __init__(
        self,
        n_estimators: int = 2000,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float = 5,
        max_features: float | str | None = 1.0,
        oob_score: bool | Scoring = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : array-like of shape (n_rows,)
            The values to predict.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's weight in every mean, as in a survey. A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together, and standard errors are clustered by it. Give
            it when rows share a customer, a school or a village. Without it, exact copies of a
            row are treated as one group.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        data = self._read(X, y, sample_weight, groups, self._settings())
        state = self._grow(data, None, out_of_bag=bool(self.oob_score))
        if self.oob_score:
            predictions = state.row_results["oob_prediction_"][:, None]
            score = _out_of_bag.score_of(state.task, data, predictions, self.oob_score)
            state = replace(state, results={"oob_score_": score})
        self.__bagwood_adopt__(state)
        return self


@public
class CausalForest(LittleBags):
    """A forest that estimates how the effect of a treatment varies from row to row.

    `predict` gives the change in y that one more unit of treatment would cause, and `predict_std`
    its standard error. The forest first removes from y and the treatment what X predicts of them,
    by out-of-bag forests of its own, and then grows honest trees (Athey, Tibshirani and Wager,
    2019). The effects are causal only if X holds everything that sways both the treatment and y,
    and nothing that the treatment itself changed.

    Parameters
    ----------
    n_estimators : int, default=2000
        The number of trees. Standard errors need far more of them than effects do.
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None sets no limit.
    min_samples_leaf : int or float, default=5
        A leaf needs as many rows as would hold this many of the rarer arm, or with a dose twice
        this many, among the quarter of the rows that a tree splits on. A float is a fraction of
        all the rows.
    max_features : int, float, "sqrt", "log2", "third" or None, default=1.0
        How many features each split draws. A float is a fraction, and None is all.
    n_jobs : int or None, default=None
        The threads to use. None and -1 are every core that the process may use, and -2 is all but
        one. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a date can also be split by its weekday, month, day of the month, day of the year
        and time of day.

    Attributes
    ----------
    average_effect_ : float
        The weighted mean effect over the training rows. It is doubly robust: right if either the
        outcomes or the treatments are modelled well.
    average_effect_std_ : float
        Its standard error, clustered by `groups` if there were any.
    oob_prediction_ : ndarray of shape (n_rows,)
        Each training row's effect, by the trees that did not draw it. Use it, and not `predict`,
        for the training rows. A row of weight 0 has NaN.
    oob_std_ : ndarray of shape (n_rows,)
        The standard errors of those effects.
    expected_treatment_ : ndarray of shape (n_rows,)
        Each training row's treatment as X predicts it, out of bag. For 0 and 1, it is the
        propensity score.
    expected_outcome_ : ndarray of shape (n_rows,)
        Likewise its y.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each feature's share of the differences between leaves.
    n_features_in_ : int
        The number of columns in the training data.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, after a fit on a frame whose column names are all strings.
    is_categorical_ : ndarray of shape (n_features_in_,), or None
        Which columns are split as categories, or None if none is.

    Examples
    --------
    >>> import numpy as np
    >>> from bagwood import CausalForest
    >>> rng = np.random.default_rng(0)
    >>> X, treated = rng.random((2000, 3)), rng.random(2000) < 0.5
    >>> y = X[:, 1] + treated * np.where(X[:, 0] > 0.5, 2, 0) + rng.normal(0, 0.5, 2000)
    >>> model = CausalForest(200, random_state=0).fit(X, y, treatment=treated)
    >>> abs(model.predict([[0.2, 0.5, 0.5], [0.8, 0.5, 0.5]]).round())
    array([0., 2.])
    >>> round(model.average_effect_)
    1
    """

    __metadata_request__fit: ClassVar = {"groups": False, "treatment": True}

    average_effect_: float
    average_effect_std_: float
    expected_treatment_: Floats
    expected_outcome_: Floats

    def __init__(
        self,
        n_estimators: int = 2000,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float = 5,
        max_features: float | str | None = 1.0,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self, X: Data, y: Data, sample_weight: Data = None, *, treatment: Data, groups: Data = None
    ) -> Self:
        """Estimate the effects.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            What was known of each row before its treatment: numbers, text, categories, dates and
            durations. Any value may be missing.
        y : array-like of shape (n_rows,)
            The outcomes, as numbers or booleans.
        treatment : array-like of shape (n_rows,)
            Whether each row was treated, as booleans or two numbers, or else its dose.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's weight in every mean, as in a survey. A row of weight 0 is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together, and standard errors are clustered by it. Give
            it when rows share a customer, a school or a village. Without it, exact copies of a
            row are treated as one group.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the treatment is constant, or if X all but determines it, so that treated and
            untreated rows do not overlap.
        """
        self._check_parameters()
        data = self._read(X, y, sample_weight, groups, self._settings())
        doses = _read_treatment(treatment, data.features.rows)
        with _naming_chief_column(data.features.names):
            state = self._grow(data, doses, out_of_bag=True)
        self.__bagwood_adopt__(state)
        return self

    def __bagwood_task__(self) -> Task:
        return EffectEstimation()

    @property
    def expected_value_(self) -> NoReturn:
        """A causal forest has none, since its effects are not sums over its trees."""
        raise AttributeError("CausalForest has no SHAP values, and so no expected_value_.")


@contextmanager
def _naming_chief_column(names: Sequence[Any] | None) -> Iterator[None]:
    """The core's error about overlap knows only the column's position."""
    try:
        yield
    except ValueError as error:
        if names and (found := re.search(r"chiefly its column (\d+)", str(error))):
            named = f"chiefly its column {names[int(found[1])]!r}"
            raise ValueError(str(error).replace(found[0], named)) from None
        raise


def _read_treatment(treatment: Data, rows: int) -> Floats:
    if treatment is None:
        raise ValueError("CausalForest needs a treatment for each row, but treatment is None.")
    columns, _ = as_columns(treatment, "treatment", rows)
    if len(columns) > 1:
        raise ValueError(f"treatment should be one column, got {len(columns)}.")
    try:
        return as_floats(columns[0], "treatment")
    except ValueError as error:
        advice = "Give booleans, such as `arm == 'drug'`, or numbers."
        raise ValueError(f"{str(error).rstrip('.')}. {advice}") from None
