"""Forests that tune themselves."""

from typing import Any, Self

from bagwood import _core, _parameters
from bagwood._estimators.base import Classifier, Regressor
from bagwood._estimators.base_ensemble import BaseEnsemble
from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._fitting import tuning
from bagwood._fitting.catalog import public
from bagwood._fitting.metrics import Scoring
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Task
from bagwood._types import Data, Floats, Seed


class AutoForest(BaseEnsemble):
    scoring: Scoring | None
    oblique: bool
    monotonic_cst: Data
    categorical_features: Any
    date_parts: bool

    trials_: tuning.Trials
    feature_importances_: Floats

    _has_one_output = True

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, groups: Data = None) -> Self:
        """Try several sorts of tree, and grow the best blend of them.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : array-like of shape (n_rows,)
            The values or labels to predict. Several outputs are refused.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts, in the trees and in the loss. A row of weight 0 is as good as
            absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are held out together, so the model is tuned for new groups. Give
            them when rows repeat a customer or a patient, or for rows in time, a week or a month.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        settings = self._settings()
        if isinstance(preset := settings.class_weight, str) and preset != "balanced":
            _parameters.refuse("class_weight", "None, 'balanced' or a dict", preset)
        data = self._read(X, y, sample_weight, groups, settings)
        oblique = _parameters.flag("oblique", self.oblique)
        task, seed = self.__bagwood_task__(), _parameters.seed(self.random_state)
        state = tuning.search(task, settings, data, self.n_estimators, self.scoring, oblique, seed)
        self.__bagwood_adopt__(state)
        if self.verbose:
            print(tuning.describe(state.results["trials_"]))
        return self


@public
class AutoForestClassifier(AutoForest, Classifier):
    """A classifier that chooses, blends and calibrates its own trees.

    It grows a few small forests and a few short runs of boosted trees, and measures each on rows
    that it did not see. Those that help are grown in full and joined into one model, whose trees
    add up to a score for each class. The softmax of the scores is the probabilities, and SHAP
    values add up to the scores. With two classes, the first scores 0 and the second the log-odds.

    Parameters
    ----------
    n_estimators : int, default=300
        The most trees in the result. More are slower, and a little more accurate.
    scoring : str or callable, default=None
        What the choices are judged by, and what `oob_score_` reports. It is the name of one of
        scikit-learn's scorers, such as "neg_log_loss" or "roc_auc", or a function of the true and
        the predicted labels that is higher for a better model. None judges by the Brier score.
    oblique : bool, default=False
        Whether to try splits on sums of numeric columns, which suit strongly correlated
        measurements. A result that has such splits gives no SHAP values.
    class_weight : dict or "balanced", default=None
        Multiplies the weight of each class's rows. The probabilities are then calibrated for the
        weighted classes, and not for their true shares.
    monotonic_cst : dict or array-like of shape (n_features,), default=None
        With two classes: 1 where the second's probability may only rise with a column, -1 where it
        may only fall, and 0 for no constraint. A dict names the columns.
    categorical_features : array-like or "from_dtype", default="from_dtype"
        The columns to split as categories, as in `RandomForestClassifier`.
    date_parts : bool, default=True
        Whether a date may also be split by its weekday, month, day and time of day.
    n_jobs : int, default=None
        The number of threads. None uses every core. The result does not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine.
    verbose : int, default=0
        With 1, `fit` prints the trials.

    Attributes
    ----------
    trials_ : dict of lists
        A table, ready for `pandas.DataFrame`, with a row for each trial and a last one for the
        result. It has each trial's `method` and settings, its `loss` on held-out rows, its `weight`
        in the blend, how many `trees` of the result are of its sort, and a `note` on the outcome.
    oob_score_ : float
        The accuracy, or the `scoring`, on training rows that were held out of the trials. No
        row helps to choose the blend that predicts it.
    link_ : "softmax" or "identity"
        How the sum of the trees becomes probabilities. It is "identity" where one plain forest was
        kept, as on too few rows to choose on.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of what the splits gained on the training rows.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    n_features_in_, feature_names_in_, is_categorical_
        As in `Estimator`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import AutoForestClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = AutoForestClassifier(random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.9, len(model) <= 300
    (True, True)
    """

    _tree = DecisionTreeClassifier

    link_: str

    def __init__(
        self,
        n_estimators: int = 300,
        *,
        scoring: Scoring | None = None,
        oblique: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())

    def __bagwood_task__(self) -> Task:
        return tuning.TunedClassification()

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        link = "identity" if _core.softmax_scale(state.forest) is None else "softmax"
        return super()._attributes(state) | {"link_": link}


@public
class AutoForestRegressor(AutoForest, Regressor):
    """A regressor that chooses, blends and calibrates its own trees.

    It grows a few small forests and a few short runs of boosted trees, and measures each on rows
    that it did not see. Those that help are grown in full and joined into one model, which predicts
    the mean target.

    Parameters
    ----------
    n_estimators : int, default=300
        The most trees in the result. More are slower, and a little more accurate.
    scoring : str or callable, default=None
        What the choices are judged by, and what `oob_score_` reports. It is the name of one of
        scikit-learn's scorers, such as "neg_mean_absolute_error", or a function of the true and the
        predicted values that is higher for a better model. None judges by the squared error.
    oblique : bool, default=False
        Whether to try splits on sums of numeric columns, which suit strongly correlated
        measurements. A result that has such splits gives no SHAP values.
    monotonic_cst : dict or array-like of shape (n_features,), default=None
        1 where the prediction may only rise with a column, -1 where it may only fall, and 0 for no
        constraint. A dict names the columns.
    categorical_features : array-like or "from_dtype", default="from_dtype"
        The columns to split as categories, as in `RandomForestRegressor`.
    date_parts : bool, default=True
        Whether a date may also be split by its weekday, month, day and time of day.
    n_jobs : int, default=None
        The number of threads. None uses every core. The result does not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine.
    verbose : int, default=0
        With 1, `fit` prints the trials.

    Attributes
    ----------
    trials_ : dict of lists
        A table, ready for `pandas.DataFrame`, with a row for each trial and a last one for the
        result. It has each trial's `method` and settings, its `loss` on held-out rows, its `weight`
        in the blend, how many `trees` of the result are of its sort, and a `note` on the outcome.
    oob_score_ : float
        The R², or the `scoring`, on training rows that were held out of the trials. No
        row helps to choose the blend that predicts it.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of what the splits gained on the training rows.
    n_features_in_, feature_names_in_, is_categorical_
        As in `Estimator`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from bagwood import AutoForestRegressor
    >>> X, y = make_friedman1(500, random_state=0)
    >>> model = AutoForestRegressor(random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.85, model.trials_["method"][-1]
    (True, 'result')
    """

    _tree = DecisionTreeRegressor

    def __init__(
        self,
        n_estimators: int = 300,
        *,
        scoring: Scoring | None = None,
        oblique: bool = False,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())

    def __bagwood_task__(self) -> Task:
        return tuning.TunedRegression()
