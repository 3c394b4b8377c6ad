"""Random forests."""

from typing import Any

from bagwood._estimators.base import Classifier, Regressor
from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._estimators.forest import Forest
from bagwood._fitting.catalog import public
from bagwood._fitting.metrics import Scoring
from bagwood._types import Data, Floats, Seed


@public
class RandomForestClassifier(Classifier, Forest):
    """Classification trees on bootstrap samples, whose splits each see a few features.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : "gini", "entropy" or "log_loss", default="gini"
        The impurity that splits reduce. "log_loss" is another name for "entropy".
    max_depth : int or None, default=None
        The most splits from the root to a leaf. None sets no limit.
    min_samples_split : int or float, default=2
        The fewest distinct rows that a node needs to be split. A float is a fraction of all.
    min_samples_leaf : int or float, default=1
        The fewest distinct rows in a leaf. A float is a fraction of all.
    min_weight_fraction_leaf : float, default=0.0
        The least share of a tree's weight in a leaf.
    max_features : int, float, "sqrt", "log2", "third" or None, default="sqrt"
        How many features each split draws. A float is a fraction, and None is all.
    max_leaf_nodes : int or None, default=None
        Grow the best split first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least decrease in impurity, times the node's share of the weight, that earns a split.
    bootstrap : bool, default=True
        Whether each tree's rows are drawn with replacement. Otherwise every tree gets every row.
    oob_score : bool, str or callable, default=False
        Whether to score each row by the trees that did not draw it. The score is accuracy, or one
        of scikit-learn's scorer names, or a callable ``metric(y, prediction)``.
    n_jobs : int or None, default=None
        The threads to use. None and -1 are every core that the process may use, and -2 is all but
        one. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    warm_start : bool, default=False
        Keep the trees that are there, and add more up to `n_estimators`.
    class_weight : dict, list of dicts, "balanced", "balanced_subsample" or None, default=None
        A factor on the weights of each class's rows; a list has a dict for each output. "balanced"
        evens out the classes in the whole data, and "balanced_subsample" within each tree's sample.
    ccp_alpha : float, default=0.0
        Prune the subtrees that decrease impurity by at most this much for each added leaf.
    max_samples : int, float or None, default=None
        The draws for each tree. A float is a fraction of the rows, or of the groups.
    monotonic_cst : dict or array-like of -1, 0 or 1, or None, default=None
        Whether the prediction may only fall, is free, or may only rise with each feature. For two
        classes it acts on the second one's probability. A dict names just the constrained columns.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a column of dates can also be split by its weekday, month, day of the month, day of
        the year and time of day.
    voting : "soft" or "hard", default="soft"
        Average the trees' probabilities, or count their votes. With votes, `predict_proba` gives
        each class's share of them.

    Attributes
    ----------
    estimators_ : list of trees
        The fitted members. Editing the list changes the model.
    estimator_ : estimator
        An unfitted member.
    estimators_samples_ : list of ndarray
        The rows that each member drew, with repeats.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the probabilities. Several outputs give a list of them.
    n_classes_ : int
        The number of classes. Several outputs give a list.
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
    expected_value_ : ndarray of shape (n_classes,)
        The prediction from which `shap_values` start.
    oob_score_ : float
        The score of the out-of-bag predictions, if `oob_score` was set.
    oob_decision_function_ : ndarray of shape (n_rows, n_classes)
        Those probabilities. A row that every member drew has NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    >>> model.oob_score_ > 0.95
    True
    """

    class_weight: Any
    voting: str
    oob_decision_function_: Floats

    _tree = DecisionTreeClassifier

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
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
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
        voting: str = "soft",
    ) -> None:
        self._keep_parameters(locals())


@public
class RandomForestRegressor(Regressor, Forest):
    """Regression trees on bootstrap samples, whose splits each see `max_features` features.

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
    >>> from bagwood import RandomForestRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = RandomForestRegressor(max_features="third", oob_score=True, random_state=0)
    >>> model.fit(X, y).oob_score_ > 0.4
    True
    """

    oob_prediction_: Floats

    _tree = DecisionTreeRegressor

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Scoring = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())
