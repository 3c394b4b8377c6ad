"""Estimators in model files. The core writes the trees and names, and this adds the rest."""

import json
import os
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn.tree
from sklearn.base import BaseEstimator

from bagwood import _core
from bagwood._data import json_values as _json
from bagwood._data.signature import Signature, reading_attachment
from bagwood._estimators.bagging import TWINS, Bagging, BaggingClassifier, BaggingRegressor
from bagwood._estimators.base import Model
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.forest import FORESTS, RandomForestClassifier, RandomForestRegressor
from bagwood._estimators.quantiles import LeafTargets, QuantileForestRegressor
from bagwood._estimators.tree import TREES, Tree
from bagwood._fitting.members import Members, Origin, Recipe, badge_of
from bagwood._fitting.sampling import Sampling
from bagwood._types import Path

_ESTIMATOR = "python.estimator"
_QUANTILES = "quantiles"

# The only classes that a file can name.
_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (*TREES, *FORESTS, BaggingClassifier, BaggingRegressor, QuantileForestRegressor)
} | {f"sklearn.{tree.__name__}": getattr(sklearn.tree, tree.__name__) for tree in TREES}
_NAMES = {kind: name for name, kind in _CLASSES.items()}


def save(model: Model, path: Path) -> None:
    signature, forest = model._signature(), model._trees()
    record = _describe(model)
    if isinstance(model, Ensemble):
        record["members"] = _describe_members(model)
        if "oob_score_" in vars(model):
            record["oob_score"] = _json.encode(model.oob_score_, "oob_score_")
    attachments = signature.types() | {_ESTIMATOR: json.dumps(record).encode()}
    if isinstance(model, QuantileForestRegressor):
        attachments[_QUANTILES] = model._targets().core.to_bytes()
    signature.to_model(forest, attachments).save(os.fspath(path))


def load(path: Path) -> Any:
    """The estimator that `save` wrote to a file. Loading runs no code from it.

    A model that C++ saved comes back as a random forest. A damaged file, a newer version or some
    other file raises `FormatError`, which says which.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from bagwood import RandomForestRegressor, load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.bagwood")
    ...     RandomForestRegressor(10).fit([[0], [1]], [0, 1]).save(path)
    ...     load(path)
    RandomForestRegressor(n_estimators=10)
    """
    saved = _core.Model.load(os.fspath(path), False)
    signature, forest = Signature.of_model(saved), saved.forest()
    attached, quantiles = saved.attachment(_ESTIMATOR), saved.attachment(_QUANTILES)
    with reading_attachment():
        record = {} if attached is None else json.loads(attached)
        if attached is not None:
            model = _build(record)
        elif signature.classes:
            model = RandomForestClassifier(
                len(forest), voting="hard" if signature.is_hard else "soft"
            )
        else:
            model = (QuantileForestRegressor if quantiles else RandomForestRegressor)(len(forest))
        if model._classifies != bool(signature.classes):
            raise ValueError("an estimator of another kind than its trees")
        model._set_signature(signature, forest.shape().outputs)
        if isinstance(model, Tree):
            model._adopt(forest)
            return model

        if record:
            origins = [
                origin for run in record["members"] for origin in _build_run(run, len(forest))
            ]
        else:
            recipe = Recipe.of_given(model._template(), [None] * len(forest))
            origins = [Origin(recipe, number) for number in range(len(forest))]
        if len(origins) != len(forest):
            raise ValueError("the wrong number of members")
        model._members = Members(forest, list(origins))
        model.estimator_ = model._member() if isinstance(model, Bagging) else model.estimator
        if "oob_score" in record:
            model.oob_score_ = _json.decode(record["oob_score"])
    if isinstance(model, QuantileForestRegressor):
        model._leaf_targets = LeafTargets.from_bytes(forest, quantiles or b"")
    return model


def _describe(estimator: BaseEstimator) -> dict[str, Any]:
    """A subclass is saved as the class that it derives from, and a default is left out."""
    kind = next((kind for kind in type(estimator).__mro__ if kind in _NAMES), None)
    if kind is None:
        raise TypeError(f"A model file cannot hold a {type(estimator).__name__}. Pickle the model.")
    record: dict[str, Any] = {"class": _NAMES[kind], "parameters": {}}
    for name, default in kind().get_params(deep=False).items():
        value = getattr(estimator, name, default)
        if isinstance(value, BaseEstimator):
            record[name] = _describe(value)
        elif not (callable(value) or isinstance(value, np.random.RandomState)):
            encoded = _json.encode(value, f"The '{name}' parameter")
            if type(encoded) is not type(default) or encoded != default:
                record["parameters"][name] = encoded
    return record


def _build(record: dict[str, Any]) -> Any:
    parameters = {name: _json.decode(value) for name, value in record["parameters"].items()}
    if "estimator" in record:
        parameters["estimator"] = _build(record["estimator"])
    return _CLASSES[record["class"]](**parameters)


def _describe_members(model: Ensemble) -> list[dict[str, Any]]:
    """Runs of members that have one recipe and neighbouring numbers."""
    runs: list[dict[str, Any]] = []
    expected = None
    for index, origin in enumerate(model._current().origins):
        if origin is None:
            member = model.estimators_[index]
            badge = badge_of(member)
            origin = Origin(Recipe.of_given(member, [badge.columns if badge else None]), 0)
        recipe, number = origin
        if origin != expected:
            runs.append(_describe_recipe(recipe) | {"first": number, "count": 0})
        runs[-1]["count"] += 1
        if recipe.given_columns is not None:
            columns = recipe.given_columns[number]
            runs[-1].setdefault("columns", []).append(None if columns is None else columns.tolist())
        expected = Origin(recipe, number + 1)
    return runs


def _describe_recipe(recipe: Recipe) -> dict[str, Any]:
    record: dict[str, Any] = {"template": _describe(recipe.template)}
    if recipe.given_columns is not None:
        return record
    fields = ("seed", "rows", "targets_digest", "max_features", "replace_features", "lacks_weights")
    record["recipe"] = {name: _json.encode(getattr(recipe, name), name) for name in fields}
    if (sampling := recipe.sampling) is not None:
        record["sampling"] = _json.encode([sampling.max_samples, sampling.replace], "max_samples")
        record["recipe"]["lacks_weights"] |= not (
            sampling.weights is None and sampling.groups is None
        )
    return record


def _build_run(run: dict[str, Any], most: int) -> list[Origin]:
    template = _build(run["template"])
    if type(template) not in TWINS or not 0 < run["count"] <= most:
        raise ValueError("members that are not its trees")
    if "columns" in run:
        columns = [None if own is None else np.array(own, np.intp) for own in run["columns"]]
        recipe = Recipe.of_given(template, columns)
        return [Origin(recipe, number) for number in range(len(columns))]
    recipe = Recipe(template, sampling=None, **run["recipe"])
    if "sampling" in run:
        recipe = replace(recipe, sampling=Sampling(recipe.rows, *run["sampling"]))
    return [Origin(recipe, run["first"] + place) for place in range(run["count"])]
