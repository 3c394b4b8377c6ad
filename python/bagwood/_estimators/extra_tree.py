"""Single trees with random thresholds."""

from typing import Any

from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._fitting.catalog import public
from bagwood._types import Data, Seed


@public
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A classification tree that tries one random threshold for each drawn feature.

    Parameters
    ----------
    criterion : "gini", "entropy" or "log_loss", default="gini"
        The impurity that splits reduce. "log_loss" is another name for "entropy".
    splitter : "best" or "random", default="random"
        Try every threshold of a feature, or one at random.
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
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same tree on every machine.
    class_weight : dict, list of dicts, "balanced" or None, default=None
        A factor on the weights of each class's rows; a list has a dict for each output. "balanced"
        is inverse to the classes' numbers of rows.
    ccp_alpha : float, default=0.0
        Prune the subtrees that decrease impurity by at most this much for each added leaf.
    monotonic_cst : dict or array-like of -1, 0 or 1, or None, default=None
        Whether the prediction may only fall, is free, or may only rise with each feature. For two
        classes it acts on the second one's probability. A dict names just the constrained columns.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are split as subsets. Names, indices or a mask add other
        columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a column of dates can also be split by its weekday, month, day of the month, day of
        the year and time of day.

    Attributes
    ----------
    tree_ : TreeArrays
        The nodes, as scikit-learn's arrays.
    max_features_ : int
        The number of features that each split draws.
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

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import ExtraTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ExtraTreeClassifier(random_state=0).fit(X, y)
    >>> model.predict_proba(X[:2]).shape
    (2, 3)
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())


@public
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A regression tree that tries one random threshold for each drawn feature.

    Parameters
    ----------
    criterion : "squared_error", "absolute_error" or "poisson", default="squared_error"
        The loss that splits reduce.
    splitter : "best" or "random", default="random"
        Try every threshold of a feature, or one at random.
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
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same tree on every machine.
    ccp_alpha : float, default=0.0
        Prune the subtrees that decrease impurity by at most this much for each added leaf.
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
    tree_ : TreeArrays
        The nodes, as scikit-learn's arrays.
    max_features_ : int
        The number of features that each split draws.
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

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import ExtraTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ExtraTreeRegressor(max_depth=3).fit(X, y)
    >>> model.get_depth()
    3
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Seed = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Data = None,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())
