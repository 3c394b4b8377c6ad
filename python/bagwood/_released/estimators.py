"""Estimators as releases 0.1 and 0.2 stored them (versions 1 and 2), in today's terms.

The classes here stand in for those that such pickles name, under the names that they had.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from bagwood import _core
from bagwood._data import json_values as _json
from bagwood._data.signature import Signature
from bagwood._fitting import catalog, generic
from bagwood._fitting import members as _members
from bagwood._fitting import provenance as _provenance
from bagwood._fitting import sampling as _sampling
from bagwood._fitting.member_list import members_of_list
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import FitSettings, Provenance
from bagwood._fitting.state import FittedState, set_state, task_of
from bagwood._inspection import tree_arrays as _tree_arrays
from bagwood._types import Array

# The parameters that were added since, with the values under which those models were fitted.
_ADDED = {"date_parts": False}

_RECIPE = ("seed", "rows", "targets_digest", "max_features", "replace_features", "lacks_weights")
_GONE = ("_badge", "_columns", "_labels", "_leaf_targets", "_members", "_state_version", "tree_")
_ROW_RESULTS = ("oob_prediction_", "oob_decision_function_")

Sampling = _sampling.Sampling


def added_parameters(names: Iterable[str]) -> dict[str, Any]:
    """Values for those of a class's parameters that it did not have."""
    return {name: _ADDED[name] for name in names if name in _ADDED}


class Recipe:
    template: Any
    sampling: Sampling | None
    given_columns: list[Array | None] | None = None

    @cached_property
    def settings(self) -> FitSettings:
        tree = self.template
        settings = catalog.tree_settings(tree) if catalog.is_tree(tree) else FitSettings()
        if self.given_columns is not None:
            return settings
        fields = {name: vars(self)[name] for name in _RECIPE if name in vars(self)}
        return replace(settings, sampling=self.sampling, **fields)


class Origin(NamedTuple):
    recipe: Recipe
    number: int

    def provenance(self) -> Provenance:
        given = self.recipe.given_columns
        return Provenance(self.recipe.settings, self.number, given[self.number] if given else None)


class Badge(NamedTuple):
    origin: Origin
    columns: Array | None
    tree: Any = None  # The `tree_` that the member was grown with.

    def provenance(self) -> Provenance:
        return self.origin.provenance()._replace(given_columns=self.columns)


class Members:
    """It has either a `list` of estimators, or a `forest` and its `origins`."""


class LeafTargets(NamedTuple):
    forest: _core.Forest
    data: bytes

    @classmethod
    def from_bytes(cls, forest: _core.Forest, data: bytes) -> "LeafTargets":
        return cls(forest, data)


def TreeArrays(
    forest: _core.Forest, n_features: int, n_classes: list[int], columns: Any = None
) -> _tree_arrays.TreeArrays:
    return _tree_arrays.TreeArrays(forest, Signature(n_features, None, columns or {}, [], False))


def upgrade_pickle(model: Any, old: dict[str, Any]) -> None:
    """Fill a new estimator from its pickled `__dict__`."""
    attributes = {name: value for name, value in old.items() if name not in _GONE}
    kind: type = type(model)
    vars(model).update(added_parameters(catalog.defaults(kind)) | attributes)
    if "n_outputs_" not in old:
        return
    outputs = old["n_outputs_"]
    classes = (
        [] if "classes_" not in old else [old["classes_"]] if outputs == 1 else old["classes_"]
    )
    columns = old.get("_columns", {})  # In version 1 they were all numbers.
    signature = Signature(old["n_features_in_"], old["_labels"], columns, list(classes), False)
    if "tree_" in old:
        members: _members.Members = _members_of_tree(model, old)
    else:
        members, signature = _members_of_ensemble(vars(old["_members"]), signature, outputs)
        members = members.with_provenance(_with_class_weight(members, old.get("class_weight")))
    state = FittedState(
        task_of(model),
        signature,
        _with_leaf_targets(members, old.get("_leaf_targets")),
        results={name: old[name] for name in ["oob_score_"] if name in old},
        row_results={name: old[name] for name in _ROW_RESULTS if name in old},
        is_member="_badge" in old and "feature_names_in_" not in old,
    )
    set_state(model, state)


def _members_of_tree(model: Any, old: dict[str, Any]) -> NativeMembers:
    badge = old.get("_badge")
    if badge and badge.tree is old["tree_"]:
        provenance = badge.provenance()
    else:
        provenance = Provenance(catalog.tree_settings(model), 0, badge.columns if badge else None)
    return NativeMembers(old["tree_"].forest, [provenance])


def _members_of_ensemble(
    stored: dict[str, Any], signature: Signature, outputs: int
) -> tuple[_members.Members, Signature]:
    if "list" not in stored:
        provenance = [origin.provenance() for origin in stored["origins"]]
        return NativeMembers(stored["forest"], provenance), signature
    known = {}
    for member in stored["list"]:
        if badge := vars(member).pop("_badge", None):
            generic.mark(member, badge.provenance())
            known[id(member)] = badge.provenance()
    return members_of_list(stored["list"], signature, outputs, known)


def _with_class_weight(members: _members.Members, class_weight: Any) -> list[Provenance]:
    """Only the ensemble had its class_weight, which the weights of its samples include."""
    upgraded = cache(lambda settings: replace(settings, class_weight=class_weight))
    return [one._replace(settings=upgraded(one.settings)) for one in members.provenance]


def _with_leaf_targets(members: _members.Members, old: LeafTargets | None) -> _members.Members:
    """They are void if `estimators_` was edited."""
    if old is None or old.forest.to_bytes() != members.forest.to_bytes():
        return members
    return NativeMembers(_core.with_stored_quantiles(members.forest, old.data), members.provenance)


def upgrade_record(old: dict[str, Any]) -> dict[str, Any]:
    """Bring the description of the estimator in a model file up to date."""
    estimator = _upgrade_description(old)
    class_weight = _json.decode(estimator["parameters"].get("class_weight"))
    runs = [_upgrade_run(run, class_weight) for run in old.get("members", [])]
    if "members" not in old:  # It is a lone tree.
        settings = catalog.tree_settings(catalog.build(estimator))
        runs = _provenance.to_plain([Provenance(settings)], with_weights=False)
    results = {"oob_score_": old["oob_score"]} if "oob_score" in old else {}
    return {"estimator": estimator, "members": _json.encode(runs, "A member"), "results": results}


def _upgrade_description(old: dict[str, Any]) -> dict[str, Any]:
    added = added_parameters(catalog.defaults(catalog.class_named(old["class"])))
    inner = {"estimator": _upgrade_description(old["estimator"])} if "estimator" in old else {}
    return {"class": old["class"], "parameters": added | old["parameters"], **inner}


def _upgrade_run(old: dict[str, Any], class_weight: Any) -> dict[str, Any]:
    tree = catalog.tree_settings(catalog.build(_upgrade_description(old["template"])))
    settings = {"tree_class": tree.tree_class, "tree": tree.tree}
    run = {"settings": settings, "first": old["first"], "count": old["count"]}
    if "columns" in old:
        columns = [None if own is None else np.array(own, np.intp) for own in old["columns"]]
        return run | {"columns": columns}
    settings |= {"class_weight": class_weight, **old["recipe"]}
    if "sampling" in old:
        settings["sampling"] = dict(zip(("max_samples", "replace"), old["sampling"], strict=True))
    return run
