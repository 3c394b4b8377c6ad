"""The public classes by name, and estimators as plain descriptions.

The estimators enter themselves here, so the layers below them can build one without importing it.
"""

from functools import cache
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from bagwood._data import json_values as _json
from bagwood._fitting.provenance import FitSettings

AClass = TypeVar("AClass", bound=type)

TREES = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
)

# These and scikit-learn's trees are the only classes that a model file can name.
_CLASSES: dict[str, type] = {}


def public(kind: AClass) -> AClass:
    """Register a class that `bagwood` exports. Pickles and files then name it as users do."""
    kind.__module__ = "bagwood"
    _CLASSES[kind.__name__] = kind
    return kind


def class_named(name: str) -> Any:
    if (tree := name.removeprefix("sklearn.")) != name and tree in TREES:
        import sklearn.tree

        return getattr(sklearn.tree, tree)
    return _CLASSES[name]


def _name_of(kind: type) -> str | None:
    name = kind.__name__
    if _CLASSES.get(name) is kind:
        return name
    return f"sklearn.{name}" if name in TREES and class_named(f"sklearn.{name}") is kind else None


def is_tree(estimator: object) -> bool:
    """Whether it is exactly one of our trees. A subclass may behave in its own way."""
    kind = type(estimator)
    return kind.__name__ in TREES and _CLASSES.get(kind.__name__) is kind


def twin_of_tree(estimator: Any) -> Any:
    """Our tree for one of ours or scikit-learn's, or None if the core cannot grow the estimator."""
    if is_tree(estimator):
        return estimator
    if type(estimator).__name__ not in TREES or _name_of(type(estimator)) is None:
        return None
    twin = _CLASSES[type(estimator).__name__]
    return twin(**estimator.get_params()) if isinstance(estimator.criterion, str) else None


@cache
def defaults(kind: type) -> dict[str, Any]:
    """The parameters of a class's constructor, with their defaults."""
    return {name: parameter.default for name, parameter in signature(kind).parameters.items()}


def _storable(estimator: object) -> tuple[str, dict[str, Any]]:
    """The nearest named class, and its parameters apart from callables and random generators."""
    for kind in type(estimator).__mro__:
        if name := _name_of(kind):
            values = {key: getattr(estimator, key, own) for key, own in defaults(kind).items()}
            return name, {
                key: value
                for key, value in values.items()
                if not (callable(value) or isinstance(value, np.random.RandomState))
            }
    raise TypeError(f"A model file cannot hold a {type(estimator).__name__}. Pickle the model.")


def tree_settings(tree: object, class_weight: object = None) -> FitSettings:
    """The settings of members like this tree. `class_weight` is their ensemble's."""
    name, parameters = _storable(tree)
    return FitSettings(name, defaults(_CLASSES[name]) | parameters, class_weight=class_weight)


def describe(estimator: object) -> dict[str, Any]:
    """An estimator's class and parameters, for JSON. A subclass is described as its base."""
    name, parameters = _storable(estimator)
    description: dict[str, Any] = {"class": name}
    if parameters.get("estimator") is not None:
        description["estimator"] = describe(parameters.pop("estimator"))
    encoded = {key: _json.encode(own, f"The '{key}' parameter") for key, own in parameters.items()}
    if name not in _CLASSES:  # Another release of scikit-learn may lack some of the parameters.
        usual = defaults(class_named(name))
        encoded = {key: own for key, own in encoded.items() if repr(own) != repr(usual[key])}
    return description | {"parameters": encoded}


def build(description: dict[str, Any]) -> Any:
    """The unfitted estimator that describe() described."""
    parameters = {name: _json.decode(value) for name, value in description["parameters"].items()}
    if "estimator" in description:
        parameters["estimator"] = build(description["estimator"])
    return class_named(description["class"])(**parameters)
