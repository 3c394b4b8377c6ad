"""Models as scikit-learn's own classes. This and its inverse touch scikit-learn's private names."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone
from sklearn.tree import _tree

from bagwood import _core, _parameters
from bagwood._exchange.exportable import refuse_column, refuse_kind
from bagwood._fitting import catalog
from bagwood._fitting.member_list import estimators_of
from bagwood._fitting.state import FittedState, state_of
from bagwood._fitting.task import padded
from bagwood._types import Array

Arrays = dict[str, Array]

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
# Whole numbers are often codes that many rows share, so there a split counts by its rows too.
_BY_CHANCE = 0.01


def to_sklearn(model: Any) -> Any:
    state = state_of(model)
    forest, features = state.forest, state.signature.size
    _require_plain_trees(model, state)
    trees = _arrays_of(state, forest)
    _require_float32_to_suffice(state, trees)
    theirs = _their_twin(model, features)
    for name, value in theirs.get_params().items():  # scikit-learn takes no constraints by name.
        if name.endswith("monotonic_cst") and isinstance(value, Mapping):
            directions = _parameters.constraints(value, state.signature.names, features)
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
            [tree] = _arrays_of(state, member.tree_.forest)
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
        # scikit-learn 1.10 reads these private attributes of its own when it predicts.
        twin.is_categorical_ = twin._categorical_encoder = twin._preprocessor = None  # noqa: SLF001
    twin.n_features_in_ = features
    return twin


def _with_integer_classes(member: Any) -> Any:
    if hasattr(member, "classes_"):
        member.classes_ = member.classes_.astype(np.intp)
    return member


def _require_plain_trees(model: Any, state: FittedState) -> None:
    shape = state.forest.shape()
    if shape.is_oblique():
        refuse_kind(state, "scikit-learn", "its oblique trees split on sums of columns")
    if not state.forest.is_mean_of_trees or not isinstance(model, tuple(THEIR_CLASSES)):
        refuse_kind(state, "scikit-learn", "scikit-learn has no such model")
    for index, column in state.signature.schema.items():
        if column.is_categorical or column.kind not in (_core.Kind.number, None):
            what = "categories" if column.is_categorical or column.names else "dates or durations"
            reason = f"holds {what}, but scikit-learn's trees take plain numbers"
            refuse_column(state, index, reason, "Encode it as numbers")
    for kind, [(index, _, _)] in shape.derived_features():
        refuse_column(state, index, f"is split by {kind}, which scikit-learn cannot compute")


def _arrays_of(state: FittedState, forest: _core.Forest) -> list[Arrays]:
    """Values are nodes by width. Under hard voting, a leaf's value is its vote."""
    trees = [forest.member(index).node_arrays() for index in range(len(forest))]
    for tree in trees:
        tree["value"] = tree["value"].reshape(len(tree["feature"]), -1)
        if state.signature.is_hard:
            leaves = np.flatnonzero(tree["children_left"] < 0)
            for output in np.split(tree["value"], np.cumsum(state.sizes)[:-1], axis=1):
                votes = output[leaves].argmax(axis=1)
                output[leaves] = 0
                output[leaves, votes] = 1
    return trees


def _require_float32_to_suffice(state: FittedState, trees: list[Arrays]) -> None:
    """A threshold that is no float32 lies between values that float32 may not tell apart."""
    splits, fine_splits, rows, rows_at_whole_numbers = counts = np.zeros((4, state.signature.size))
    for tree in trees:
        is_split = tree["children_left"] >= 0
        threshold, size = tree["threshold"][is_split], tree["n_node_samples"][is_split]
        with np.errstate(over="ignore"):
            is_fine = threshold.astype(np.float32) != threshold
            is_fine |= tree["threshold_remainder"][is_split] != 0
            is_whole = np.floor(2 * threshold) == 2 * threshold
        amounts = np.ones_like(size), is_fine, size, size * (is_fine & is_whole)
        for count, added in zip(counts, amounts, strict=True):
            np.add.at(count, tree["feature"][is_split], added)
    too_many = (fine_splits > _BY_CHANCE * splits) | (rows_at_whole_numbers > _BY_CHANCE * rows)
    for column in np.flatnonzero(too_many).tolist():
        refuse_column(
            state,
            column,
            "has splits between values that float32 cannot tell apart, and scikit-learn rounds to "
            "float32",
            "Subtract an offset from it",
        )


def _set_outputs(theirs: Any, classes: list[Array], outputs: int) -> None:
    theirs.n_outputs_ = outputs
    if classes:
        theirs.classes_ = classes[0].copy() if outputs == 1 else deepcopy(classes)
        theirs.n_classes_ = len(classes[0]) if outputs == 1 else np.array(list(map(len, classes)))


def _export_tree(ours: Any, arrays: Arrays, theirs: Any, classes: list[Array]) -> Any:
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
