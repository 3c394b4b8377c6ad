"""Models from scikit-learn's own classes."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bagwood import _core
from bagwood._data import schema as _schema
from bagwood._data.schema import Columns
from bagwood._data.signature import Signature
from bagwood._exchange.to_sklearn import BAGS, FIELDS, THEIR_CLASSES, twin_of
from bagwood._fitting import catalog
from bagwood._fitting import columns as _columns
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import Provenance
from bagwood._fitting.state import FittedState, set_state, task_of
from bagwood._types import Array

_OUR_CLASSES = {theirs: ours for ours, theirs in THEIR_CLASSES.items()}
_ROW_RESULTS = ("oob_prediction_", "oob_decision_function_")


def convert(model: Any) -> Any:
    ours = twin_of(model, _OUR_CLASSES, "a tree, forest or bag of trees from scikit-learn")
    check_is_fitted(model)
    is_tree, is_bag = catalog.is_tree(ours), type(ours).__name__ in BAGS
    members = [model] if is_tree else model.estimators_
    for member in () if is_tree else members:
        if type(member) not in _OUR_CLASSES or type(member).__name__ not in catalog.TREES:
            raise TypeError(f"The model's members are {type(member).__name__}, not trees.")
    classes = getattr(model, "classes_", [])
    classes = classes if isinstance(classes, list) else [classes]
    names = getattr(model, "feature_names_in_", None)
    names = None if names is None else tuple(names.tolist())
    whole = Signature(model.n_features_in_, names, {}, list(map(np.array, classes)), False)

    # The trees of a bag encode their own categories, and those of a forest share the forest's.
    given = list(map(np.asarray, model.estimators_features_)) if is_bag else [None] * len(members)
    shared = None if is_bag else _Categories(model, whole, None)
    task, parts = task_of(ours), []
    for member, columns in zip(members, given, strict=True):
        categories = shared or _Categories(member, whole, columns)
        tree = _import_tree(member, task.criteria, whole, categories, columns)
        parts.append((tree, replace(whole, schema=categories.schema)))
    forest, signature = _columns.merge(parts, parts[0][1])

    template = twin_of(members[0], _OUR_CLASSES, "a tree").set_params(random_state=None)
    settings = catalog.tree_settings(template)
    provenance = [Provenance(settings, *own) for own in enumerate(given)]
    found = vars(model)
    state = FittedState(
        task,
        signature,
        NativeMembers(forest, provenance),
        results={name: found[name] for name in ["oob_score_"] if name in found},
        row_results={name: deepcopy(found[name]) for name in _ROW_RESULTS if name in found},
    )
    set_state(ours, state)
    return ours


class _Categories:
    """The categories of one of their encoders, as our schema and the numbers in our core."""

    def __init__(self, owner: Any, whole: Signature, columns: Array | None) -> None:
        self.schema: Columns = {}
        self.values: dict[int, list[float]] = {}
        self.codes: dict[int, Array] = {}  # By their feature: their code for each of our values.
        if columns is not None:
            unused = np.setdiff1d(np.arange(whole.size), columns).tolist()
            self.schema = dict.fromkeys(unused, _schema.EMPTY)
        encoder = getattr(owner, "_categorical_encoder", None)
        if encoder is None:
            return
        features = np.flatnonzero(owner.is_categorical_).tolist()
        for feature, listed in zip(features, encoder.categories_, strict=True):
            at = feature if columns is None else int(columns[feature])
            known = [value for value in listed.tolist() if value == value]  # They list NaN too.
            column, values = _schema.of_categories(known, whole.names[at] if whole.names else at)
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
    member: Any,
    criteria: Mapping[str, _core.Criterion],
    whole: Signature,
    categories: _Categories,
    columns: Array | None,
) -> _core.Forest:
    state = member.tree_.__getstate__()
    nodes, values = state["nodes"], state["values"]
    arrays = {FIELDS.get(field, field): nodes[field] for field in nodes.dtype.names}
    sizes = [len(classes) for classes in whole.classes]
    if columns is not None and sizes:  # A member can lack some of the bag's classes.
        arrays["value"] = np.zeros((len(nodes), sizes[0]))
        arrays["value"][:, member.classes_.astype(np.intp)] = values[:, 0]
    else:
        arrays["value"] = values[
            :, np.arange(values.shape[2]) < np.array(sizes or [1] * member.n_outputs_)[:, None]
        ]
    on_categories = np.isin(nodes["feature"], list(categories.codes)) & (nodes["left_child"] >= 0)
    goes_left = {
        index: _categories_going_left(nodes[index], categories.codes[nodes["feature"][index]])
        for index in np.flatnonzero(on_categories).tolist()
    }
    if columns is not None:
        arrays["feature"] = columns[np.maximum(nodes["feature"], 0)]
    criterion = criteria.get(member.criterion, next(iter(criteria.values())))
    shape = _core.Shape(whole.size, member.n_outputs_, sizes, True, categories.values)
    return _core.import_tree(arrays, goes_left, criterion, member.monotonic_cst is not None, shape)
