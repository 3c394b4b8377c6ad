"""Bags of any classifier or regressor."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from bagwood._estimators.bag import Bag
from bagwood._estimators.base import Classifier, Regressor
from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._fitting.catalog import public
from bagwood._fitting.generic import GenericMembers, scoring_method
from bagwood._fitting.member_list import estimators_of
from bagwood._fitting.metrics import Scoring
from bagwood._types import Data, Floats, Seed


@public
class BaggingClassifier(Bag, Classifier):
    """Classifiers fitted to random samples of the rows and columns, which vote.

    A member with no `predict_proba` gives all its probability to the class that it predicts. One
    whose sample has a single class always predicts that class.

    Parameters
    ----------
    estimator : estimator or None, default=None
        The member to clone, or None for a decision tree. Each clone is fitted on just the rows that
        it drew. Its `class_weight` may use the labels of y.
    n_estimators : int, default=10
        The number of members.
    max_samples : int, float or None, default=None
        The draws for each member. A float is a fraction of the rows, or of the groups.
    max_features : int, float, "sqrt", "log2" or "third", default=1.0
        How many columns each member is given. A float is a fraction.
    bootstrap : bool, default=True
        Whether each member's rows are drawn with replacement.
    bootstrap_features : bool, default=False
        Whether each member's columns are drawn with replacement.
    oob_score : bool, str or callable, default=False
        Whether to score each row by the members that did not draw it. The score is accuracy, or one
        of scikit-learn's scorer names, or a callable ``metric(y, prediction)``.
    warm_start : bool, default=False
        Keep the members that are there, and add more up to `n_estimators`.
    n_jobs : int or None, default=None
        The threads to use: -1 is all, -2 all but one. For trees, None is every core that the
        process may use; for other members it has joblib's meaning. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    voting : "soft" or "hard", default="soft"
        Average the members' probabilities, or count their votes. With votes, `predict_proba` gives
        each class's share of them.

    Attributes
    ----------
    estimators_ : list of estimators
        The fitted members. Editing the list changes the model.
    estimator_ : estimator
        An unfitted member.
    estimators_samples_ : list of ndarray
        The rows that each member drew, with repeats.
    estimators_features_ : list of ndarray
        The columns that each member is given.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the probabilities.
    n_classes_ : int
        The number of classes.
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
    expected_value_ : ndarray of shape (n_classes,)
        The prediction from which `shap_values` start. Only a bag of trees has it.
    oob_score_ : float
        The score of the out-of-bag predictions, if `oob_score` was set.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        Those probabilities. A row that every member drew has NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import BaggingClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = BaggingClassifier(n_estimators=50, oob_score=True, random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.9
    True
    """

    voting: str
    oob_decision_function_: Floats

    _has_one_output = True

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float | str = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool | Scoring = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        voting: str = "soft",
    ) -> None:
        self._keep_parameters(locals())

    def predict_proba(self, X: Data, **params: Any) -> Floats:
        """Predict each row's probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        **params : dict
            They are passed on to the members, where metadata routing is enabled.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The members' mean probabilities, or shares of their votes, in the order of `classes_`.
        """
        return self.__bagwood_state__().average(X, self._routed("predict_proba", params))

    def predict_log_proba(self, X: Data, **params: Any) -> Floats:
        """Predict the natural logarithm of each row's probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        **params : dict
            They are passed on to the members, where metadata routing is enabled.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            It is -inf where the probability is 0.
        """
        shares = self.__bagwood_state__().average(X, self._routed("predict_log_proba", params))
        with np.errstate(divide="ignore"):
            return np.log(shares)

    @available_if(lambda bag: hasattr(bag.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Data, **params: Any) -> Floats:
        """Average the members' decision functions. It exists only if the members have one.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.
        **params : dict
            They are passed on to the members, where metadata routing is enabled.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or (n_rows,) with two classes
            Each class is scored by the members whose samples held it.
        """
        state = self.__bagwood_state__()
        members = GenericMembers(estimators_of(state), state.members.provenance, state.outputs)
        routed = self._routed("decision_function", params)
        return members.decision_function(state.batch(state.match(X), routed))

    def _unfitted_member(self) -> Any:
        return DecisionTreeClassifier() if self.estimator is None else self.estimator

    def _scoring_method(self) -> str:
        return scoring_method(self._unfitted_member(), self._is_hard())


@public
class BaggingRegressor(Bag, Regressor):
    """Regressors fitted to random samples of the rows and columns, and averaged.

    Parameters
    ----------
    estimator : estimator or None, default=None
        The member to clone, or None for a decision tree. Each clone is fitted on just the rows that
        it drew.
    n_estimators : int, default=10
        The number of members.
    max_samples : int, float or None, default=None
        The draws for each member. A float is a fraction of the rows, or of the groups.
    max_features : int, float, "sqrt", "log2" or "third", default=1.0
        How many columns each member is given. A float is a fraction.
    bootstrap : bool, default=True
        Whether each member's rows are drawn with replacement.
    bootstrap_features : bool, default=False
        Whether each member's columns are drawn with replacement.
    oob_score : bool, str or callable, default=False
        Whether to score each row by the members that did not draw it. The score is R², or one of
        scikit-learn's scorer names, or a callable ``metric(y, prediction)``.
    warm_start : bool, default=False
        Keep the members that are there, and add more up to `n_estimators`.
    n_jobs : int or None, default=None
        The threads to use: -1 is all, -2 all but one. For trees, None is every core that the
        process may use; for other members it has joblib's meaning. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.

    Attributes
    ----------
    estimators_ : list of estimators
        The fitted members. Editing the list changes the model.
    estimator_ : estimator
        An unfitted member.
    estimators_samples_ : list of ndarray
        The rows that each member drew, with repeats.
    estimators_features_ : list of ndarray
        The columns that each member is given.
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
    expected_value_ : ndarray of shape (n_outputs_,)
        The prediction from which `shap_values` start. Only a bag of trees has it.
    oob_score_ : float
        The score of the out-of-bag predictions, if `oob_score` was set.
    oob_prediction_ : ndarray of shape (n_rows,) or (n_rows, n_outputs_)
        Those predictions. A row that every member drew has NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import BaggingRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = BaggingRegressor(max_features=4, random_state=0).fit(X, y)
    >>> model.estimators_features_[0].shape
    (4,)
    """

    oob_prediction_: Floats

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float | str = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool | Scoring = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self._keep_parameters(locals())

    def _unfitted_member(self) -> Any:
        return DecisionTreeRegressor() if self.estimator is None else self.estimator
