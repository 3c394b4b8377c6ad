"""Keeps importable the private modules that the pickles of earlier releases name."""

import sys
from importlib import import_module
from types import ModuleType

_MOVED = {
    "_bagging": "_estimators.bagging",
    "_forest": "_estimators.forest",
    "_members": "_fitting.members",
    "_quantiles": "_estimators.quantiles",
    "_sampling": "_fitting.sampling",
    "_schema": "_data.schema",
    "_scorer": "_serving.scorer",
    "_signature": "_data.signature",
    "_tree": "_estimators.tree",
    "_tree_arrays": "_inspection.tree_arrays",
    "_variance": "_inspection.variance",
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        module = _MOVED[self.__name__.removeprefix("bagwood.")]
        return getattr(import_module(f"bagwood.{module}"), name)


sys.modules.update({f"bagwood.{name}": _MovedModule(f"bagwood.{name}") for name in _MOVED})
