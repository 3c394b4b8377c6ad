"""Models as scikit-learn's own classes. This and its inverse touch scikit-learn's private names."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone
from sklearn.tree import _tree

from bagwood import _parameters
from bagwood._exchange import arrays as _export
from bagwood._fitting import catalog
from bagwood._fitting.member_list import estimators_of
from bagwood._fitting.state import state_of
from bagwood._fitting.task import padded
from bagwood._types import Array

BAGS = ("BaggingClassifier", "BaggingRegressor")
_FORESTS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
THEIR_CLASSES: dict[Any, Any] = {
    catalog.class_named(name): getattr(
        sklearn.tree if name in catalog.TREES else sklearn.ensemble, name
    )
    for name in (*catalog.TREES, *_FORESTS, *BAGS)
}

# The fields of their nodes that have other names than our arrays.
FIELDS = {"left_child": "children_left", "right_child": "children_right"}

# Values a few float32 steps apart meet by chance in any float64 column, about once in 10,000
# splits. A column that needs its precision, such as a date or an id, has far more such splits.
_MOST_FINE_SPLITS = 0.01


def to_sklearn(model: Any) -> Any:
    state = state_of(model)
    forest, features = state.forest, state.signature.size
    if forest.shape().is_oblique():
        raise ValueError(
            "An oblique forest splits on sums of columns, which scikit-learn's trees cannot. Use "
            "Scorer, or fit a forest that is not oblique."
        )
    _export.refuse_other_than_numbers(state, "scikit-learn")
    trees = list(_export.arrays_of(state, forest))
    _export.refuse_fine_splits(
        state,
        trees,
        _needs_more_than_float32,
        _MOST_FINE_SPLITS,
        "float32 cannot tell apart, and scikit-learn rounds to float32",
    )
    theirs = _their_twin(model, features)
    for name, value in theirs.get_params().items():  # scikit-learn takes no constraints by name.
        if name.endswith("monotonic_cst") and isinstance(value, Mapping):
            directions = _parameters.constraints(value, state.signature.labels, features)
            theirs.set_params(**{name: directions})
    if state.feature_names is not None:
        theirs.feature_names_in_ = state.feature_names.copy()
    if type(theirs).__name__ in catalog.TREES:
        return _export_tree(model, trees[0], theirs, state.classes)

    is_bag = type(theirs).__name__ in BAGS
    positions = [np.arange(len(classes), dtype=float) for classes in state.classes]
    theirs.estimators_ = []
    for member, tree in zip(estimators_of(state), trees, strict=True):
        if is_bag:  # It gives each member its own columns.
            [tree] = _export.arrays_of(state, member.tree_.forest)
        twin = _their_twin(member, member.n_features_in_ if is_bag else features)
        theirs.estimators_.append(
            _export_tree(member, tree, twin.set_params(monotonic_cst=None), positions)
        )
    theirs.n_estimators = len(forest)
    theirs.estimator_ = clone(theirs.estimators_[0]).set_params(random_state=None)
    _set_outputs(theirs, state.classes, state.outputs)
    if is_bag:
        theirs.estimators_features_ = model.estimators_features_
        theirs.estimators_ = [_with_integer_classes(member) for member in theirs.estimators_]
    vars(theirs).update(deepcopy({**state.results, **state.row_results}))
    return theirs


def twin_of(model: Any, twins: dict[Any, Any], expected: str) -> Any:
    """An unfitted model of the matching class, with the parameters that both have."""
    kind = next((twins[kind] for kind in type(model).__mro__ if kind in twins), None)
    if kind is None:
        raise TypeError(f"Expected {expected}, got a {type(model).__name__}.")
    twin = kind()
    for name in twin.get_params(deep=False):
        value = getattr(model, name, getattr(twin, name))
        setattr(twin, name, clone(value, safe=False))
    if getattr(twin, "criterion", None) == "friedman_mse":
        twin.criterion = "squared_error"
    return twin


def _their_twin(model: Any, features: int) -> Any:
    twin = twin_of(model, THEIR_CLASSES, "a model that scikit-learn also has")
    is_bag = type(twin).__name__ in BAGS
    if getattr(twin, "max_features", None) == "third" or (
        is_bag and isinstance(twin.max_features, str)
    ):
        twin.max_features = _parameters.feature_amount(twin.max_features).of(
            features, "max_features"
        )
    if is_bag and catalog.is_tree(twin.estimator):
        twin.estimator = _their_twin(twin.estimator, features)
        del twin.estimator.n_features_in_
    if hasattr(twin, "categorical_features"):
        twin.categorical_features = None
        twin.is_categorical_ = twin._categorical_encoder = twin._preprocessor = None
    twin.n_features_in_ = features
    return twin


def _with_integer_classes(member: Any) -> Any:
    if hasattr(member, "classes_"):
        member.classes_ = member.classes_.astype(np.intp)
    return member


def _needs_more_than_float32(tree: _export.Arrays) -> Array:
    with np.errstate(over="ignore"):
        is_rounded = tree["threshold"].astype(np.float32) != tree["threshold"]
    return np.asarray(is_rounded | (tree["threshold_remainder"] != 0))


def _set_outputs(theirs: Any, classes: list[Array], outputs: int) -> None:
    theirs.n_outputs_ = outputs
    if classes:
        theirs.classes_ = classes[0].copy() if outputs == 1 else deepcopy(classes)
        theirs.n_classes_ = len(classes[0]) if outputs == 1 else np.array(list(map(len, classes)))


def _export_tree(ours: Any, arrays: _export.Arrays, theirs: Any, classes: list[Array]) -> Any:
    sizes = ours.tree_.n_classes
    nodes = np.zeros(len(arrays["feature"]), _tree.NODE_DTYPE)
    for field in nodes.dtype.names or ():
        nodes[field] = arrays.get(FIELDS.get(field, field), 0)
    shape = [theirs.n_features_in_, sizes, ours.n_outputs_]
    if hasattr(_tree.Tree, "_n_categories"):
        nodes["split_kind"] = np.where(nodes["left_child"] < 0, -1, 0)
        shape.append(np.full(theirs.n_features_in_, -1, np.intp))
    theirs.tree_ = _tree.Tree(*shape)
    theirs.tree_.__setstate__(
        {
            "max_depth": ours.tree_.max_depth,
            "node_count": len(nodes),
            "nodes": nodes,
            "values": padded(arrays["value"], sizes.tolist()),
        }
    )
    theirs.max_features_ = ours.max_features_
    _set_outputs(theirs, classes, ours.n_outputs_)
    return theirs
