"""The parts of docstrings that several estimators share."""

from collections.abc import Callable
from inspect import cleandoc, signature
from textwrap import fill, indent
from typing import TypeVar

T = TypeVar("T", bound=type)

_PARAMETERS = {
    "estimator": ("estimator", "The member to clone, or None for a decision tree."),
    "n_estimators": ("int", "The number of members."),
    "criterion": (
        "str",
        'The impurity that splits reduce: "gini", "entropy" or its synonym "log_loss" for classes; '
        '"squared_error", "absolute_error" or "poisson" for values.',
    ),
    "splitter": ('"best" or "random"', "Try every threshold of a feature, or one at random."),
    "max_depth": ("int or None", "The most splits from the root to a leaf."),
    "min_samples_split": (
        "int or float",
        "The fewest distinct rows to split, or a fraction of all.",
    ),
    "min_samples_leaf": (
        "int or float",
        "The fewest distinct rows in a leaf, or a fraction of all.",
    ),
    "min_weight_fraction_leaf": ("float", "The least share of a tree's weight in a leaf."),
    "max_features": (
        'int, float, "sqrt", "log2", "third" or None',
        "How many features each split draws. A float is a fraction, and None is all.",
    ),
    "max_leaf_nodes": ("int or None", "Grow the best split first, up to this many leaves."),
    "min_impurity_decrease": (
        "float",
        "The least decrease in impurity, times the node's share of the weight, that earns a split.",
    ),
    "ccp_alpha": ("float", "Prune subtrees that decrease impurity by at most this per added leaf."),
    "monotonic_cst": (
        "array-like of -1, 0 or 1, or None",
        "Whether the prediction may only fall, is free, or may only rise with each feature. For "
        "two classes it acts on the second one's probability.",
    ),
    "categorical_features": (
        '"from_dtype", array-like or None',
        "Text and unordered categories are split as subsets. Names, indices or a mask add other "
        "columns, such as integer codes. With None, no column is, and text is refused.",
    ),
    "class_weight": (
        'dict, list of dicts, "balanced" or None',
        "A factor on each class's rows; a list has one for each output. Forests also take "
        '"balanced_subsample", which evens out the classes within each tree\'s sample.',
    ),
    "bootstrap": ("bool", "Whether each member's rows are drawn with replacement."),
    "bootstrap_features": ("bool", "Whether each member's columns are drawn with replacement."),
    "max_samples": (
        "int, float or None",
        "The draws for each member. A float is a fraction of the rows, or of the groups.",
    ),
    "oob_score": (
        "bool or callable",
        "Score each row by the members that did not draw it: accuracy, R², or "
        "``metric(y, prediction)``, where classes are given by their place in `classes_`.",
    ),
    "voting": (
        '"soft" or "hard"',
        "Average the members' probabilities, or count their votes. With votes, `predict_proba` "
        "gives each class's share of them.",
    ),
    "warm_start": ("bool", "Keep the members that are there, and add more up to `n_estimators`."),
    "n_jobs": (
        "int or None",
        "The threads to use: -1 is all, -2 all but one. For trees, None is every core that the "
        "process may use; for other members it has joblib's meaning. Results do not depend on it.",
    ),
    "random_state": ("int, RandomState or None", "An int gives the same model on every machine."),
    "verbose": ("int", "Above 0, report progress."),
}


def with_parameters(**particular: tuple[str, str]) -> Callable[[T], T]:
    """Fills in a class docstring's {parameters} from its constructor's signature."""

    def fill_in(estimator: T) -> T:
        entries = []
        for name, parameter in signature(estimator).parameters.items():
            kind, meaning = particular.get(name) or _PARAMETERS[name]
            entries += [
                f"{name} : {kind}, default={parameter.default!r}",
                indent(fill(meaning, 84), "    "),
            ]
        section = "\n".join(["Parameters", "----------", *entries])
        estimator.__doc__ = cleandoc(estimator.__doc__ or "").replace("{parameters}", section)
        return estimator

    return fill_in
