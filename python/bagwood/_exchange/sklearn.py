"""Models from and to scikit-learn. Only this module touches its private names."""

from copy import deepcopy
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone
from sklearn.tree import _tree
from sklearn.utils.validation import check_is_fitted

from bagwood import _core, _parameters
from bagwood._data import cells as _cells
from bagwood._data import schema as _schema
from bagwood._data import values as _values
from bagwood._data.cells import naming
from bagwood._data.schema import Columns
from bagwood._data.signature import Signature
from bagwood._estimators.bagging import Bagging, BaggingClassifier, BaggingRegressor
from bagwood._estimators.base import Model
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.forest import FORESTS
from bagwood._estimators.tree import TREES, Tree
from bagwood._exchange import arrays as _export
from bagwood._fitting.members import Members, Origin, Recipe
from bagwood._inspection.tree_arrays import padded
from bagwood._types import Array

_THEIRS: dict[Any, Any] = {
    ours: getattr(sklearn.tree if ours in TREES else sklearn.ensemble, ours.__name__)
    for ours in (*TREES, *FORESTS, BaggingClassifier, BaggingRegressor)
}
_OURS = {theirs: ours for ours, theirs in _THEIRS.items()}

# The fields of their nodes that have other names than our arrays.
_FIELDS = {"left_child": "children_left", "right_child": "children_right"}
_RESULTS = ("oob_score_", "oob_prediction_", "oob_decision_function_")

# Values a few float32 steps apart meet by chance in any float64 column, about once in 10,000
# splits. A column that needs its precision, such as a date or an id, has far more such splits.
_MOST_FINE_SPLITS = 0.01


def from_sklearn(model: Any) -> Any:
    """A fitted scikit-learn tree, forest or bag of trees as a bagwood model that predicts the same.

    Like the original, it rounds every value to float32 before it compares it.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from bagwood import from_sklearn
    >>> X, y = load_wine(return_X_y=True)
    >>> original = RandomForestClassifier(10).fit(X, y)
    >>> bool((from_sklearn(original).predict(X) == original.predict(X)).all())
    True
    """
    ours = _twin(model, _OURS, "a tree, forest or bag of trees from scikit-learn")
    check_is_fitted(model)
    is_tree = isinstance(ours, Tree)
    members = [model] if is_tree else model.estimators_
    for member in members:
        if not is_tree and _OURS.get(type(member)) not in TREES:
            raise TypeError(f"The model's members are {type(member).__name__}, not trees.")
    outputs = members[0].n_outputs_
    classes = [] if not ours._classifies else [model.classes_] if outputs == 1 else model.classes_
    names = getattr(model, "feature_names_in_", None)
    labels = None if names is None else tuple(names.tolist())
    signature = Signature(model.n_features_in_, labels, {}, list(map(np.array, classes)), False)
    ours._set_signature(signature, outputs)

    # The trees of a bag encode their own categories, and those of a forest share the forest's.
    is_bag = isinstance(ours, Bagging)
    given = (
        [np.asarray(own) for own in model.estimators_features_] if is_bag else [None] * len(members)
    )
    shared = None if is_bag else _Categories(model, ours, None)
    categories = [
        shared or _Categories(member, ours, own) for member, own in zip(members, given, strict=True)
    ]
    ours._set_columns(_schema.unite([own.schema for own in categories], labels))
    forests = [
        _schema.recode(_import_tree(member, ours, own, columns), own.schema, ours._columns)
        for member, own, columns in zip(members, categories, given, strict=True)
    ]
    if is_tree:
        ours._adopt(forests[0])
        return ours

    template = _twin(members[0], _OURS, "a tree").set_params(random_state=None)
    recipe = Recipe.of_given(template, list(given))
    origins: list[Origin | None] = [Origin(recipe, number) for number in range(len(members))]
    ours._members = Members(_core.Forest.merge(forests), origins)
    ours.estimator_ = ours._member() if is_bag else ours.estimator
    _copy_results(model, ours)
    return ours


def to_sklearn(model: Model) -> Any:
    forest = model._trees()
    _export.refuse_other_than_numbers(model, "scikit-learn")
    trees = list(_export.arrays_of(model, forest))
    _export.refuse_fine_splits(
        model,
        trees,
        _needs_more_than_float32,
        _MOST_FINE_SPLITS,
        "float32 cannot tell apart, and scikit-learn rounds to float32",
    )
    theirs = _their_twin(model, model.n_features_in_)
    if "feature_names_in_" in vars(model):
        theirs.feature_names_in_ = model.feature_names_in_.copy()
    if isinstance(model, Tree):
        return _export_tree(model, trees[0], theirs, model._classes)

    assert isinstance(model, Ensemble)
    places = [np.arange(len(classes), dtype=float) for classes in model._classes]
    theirs.estimators_ = []
    for member in model._current().as_list(model):
        if isinstance(model, Bagging):  # It gives each member its own columns.
            [tree] = _export.arrays_of(model, member._trees())
        else:
            tree = trees[len(theirs.estimators_)]
        twin = _their_twin(
            member, member.n_features_in_ if isinstance(model, Bagging) else model.n_features_in_
        )
        theirs.estimators_.append(
            _export_tree(member, tree, twin.set_params(monotonic_cst=None), places)
        )
    theirs.n_estimators = len(forest)
    theirs.estimator_ = clone(theirs.estimators_[0]).set_params(random_state=None)
    _set_outputs(theirs, model._classes, model.n_outputs_)
    if isinstance(model, Bagging):
        theirs.estimators_features_ = model.estimators_features_
        theirs.estimators_ = [_with_integer_classes(member) for member in theirs.estimators_]
    _copy_results(model, theirs)
    return theirs


def _twin(model: Any, twins: dict[Any, Any], expected: str) -> Any:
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


def _their_twin(model: Model, features: int) -> Any:
    twin = _twin(model, _THEIRS, "a bagwood model")
    if getattr(twin, "max_features", None) == "third" or (
        isinstance(model, Bagging) and isinstance(twin.max_features, str)
    ):
        twin.max_features = _parameters.feature_amount(twin.max_features).of(
            features, "max_features"
        )
    if isinstance(model, Bagging) and type(twin.estimator) in TREES:
        twin.estimator = _their_twin(twin.estimator, features)
        del twin.estimator.n_features_in_
    if hasattr(twin, "categorical_features"):
        twin.categorical_features = None
        twin.is_categorical_ = twin._categorical_encoder = twin._preprocessor = None
    twin.n_features_in_ = features
    return twin


def _copy_results(source: Any, target: Any) -> None:
    vars(target).update(
        {name: deepcopy(vars(source)[name]) for name in _RESULTS if name in vars(source)}
    )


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


def _export_tree(ours: Tree, arrays: _export.Arrays, theirs: Any, classes: list[Array]) -> Any:
    sizes = ours.tree_.n_classes
    nodes = np.zeros(len(arrays["feature"]), _tree.NODE_DTYPE)
    for field in nodes.dtype.names or ():
        nodes[field] = arrays.get(_FIELDS.get(field, field), 0)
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


class _Categories:
    """The categories of one of their encoders, as our schema and the numbers in our core."""

    def __init__(self, owner: Any, ours: Model, columns: Array | None) -> None:
        self.schema: Columns = {}
        self.values: dict[int, list[float]] = {}
        self.codes: dict[int, Array] = {}  # By their feature: their code for each of our values.
        if columns is not None:
            unused = np.setdiff1d(np.arange(ours.n_features_in_), columns).tolist()
            self.schema = dict.fromkeys(unused, _schema.EMPTY)
        encoder = getattr(owner, "_categorical_encoder", None)
        if encoder is None:
            return
        features = np.flatnonzero(owner.is_categorical_).tolist()
        for feature, listed in zip(features, encoder.categories_, strict=True):
            at = feature if columns is None else int(columns[feature])
            known = [
                value for value in listed.tolist() if value is None or not _values.is_missing(value)
            ]
            cells = _cells.Coded(np.arange(len(known)), known, "categories")
            with naming(ours._labels[at] if ours._labels else at):
                column = _schema.learn(cells, True, True)
                values = column.encode(cells)
                if len(set(values.tolist())) < len(known) or None in known:
                    raise _cells.ColumnError(
                        "has categories that bagwood does not tell apart, such as None and NaN"
                    )
            self.schema[at] = column
            self.codes[feature] = np.argsort(values)
            self.values[at] = np.sort(values).astype(float).tolist()


def _categories_going_left(node: Any, codes: Array) -> Array:
    """As scikit-learn 1.10 decides it: by a set of bits, or in extra trees by a hash."""
    bits, codes = node["left_cat_bitset"], codes.astype(np.uint32)
    if node["split_kind"] == 1:
        return np.asarray(bits[codes // 32] >> codes % 32 & 1)
    mixed = codes ^ bits[0]
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        mixed = (mixed ^ mixed >> shift) * np.uint32(factor)
    return np.asarray(mixed & 1)


def _import_tree(
    member: Any, ours: Model, categories: _Categories, columns: Array | None
) -> _core.Forest:
    state = member.tree_.__getstate__()
    nodes, values = state["nodes"], state["values"]
    arrays = {_FIELDS.get(field, field): nodes[field] for field in nodes.dtype.names}
    sizes = [len(classes) for classes in ours._classes]
    if isinstance(ours, Bagging) and sizes:  # A member can lack some of the bag's classes.
        arrays["value"] = np.zeros((len(nodes), sizes[0]))
        arrays["value"][:, member.classes_.astype(np.intp)] = values[:, 0]
    else:
        arrays["value"] = values[
            :, np.arange(values.shape[2]) < np.array(sizes or [1] * ours.n_outputs_)[:, None]
        ]
    on_categories = np.isin(nodes["feature"], list(categories.codes)) & (nodes["left_child"] >= 0)
    goes_left = {
        index: _categories_going_left(nodes[index], categories.codes[nodes["feature"][index]])
        for index in np.flatnonzero(on_categories).tolist()
    }
    if columns is not None:
        arrays["feature"] = columns[np.maximum(nodes["feature"], 0)]
    criteria = _parameters.criteria(ours._classifies)
    criterion = criteria.get(member.criterion, next(iter(criteria.values())))
    shape = _core.Shape(ours.n_features_in_, ours.n_outputs_, sizes, True, categories.values)
    return _core.import_tree(arrays, goes_left, criterion, member.monotonic_cst is not None, shape)
