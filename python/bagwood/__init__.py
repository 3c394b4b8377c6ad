"""Bagging and random forests with exact splits, behind scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from bagwood._core import FormatError, InvalidParameterError, available_threads, instruction_set
from bagwood._core import __version__ as __version__
from bagwood._scorer import Scorer

if TYPE_CHECKING:
    from bagwood._bagging import BaggingClassifier, BaggingRegressor
    from bagwood._ensemble import merge
    from bagwood._explain import oob_curve, oob_permutation_importance
    from bagwood._files import load
    from bagwood._forest import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from bagwood._quantiles import QuantileForestRegressor
    from bagwood._sampling import bootstrap_sample
    from bagwood._sklearn import from_sklearn
    from bagwood._tree import (
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeClassifier,
        ExtraTreeRegressor,
    )
    from bagwood._variance import variance_decomposition

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "FormatError",
    "InvalidParameterError",
    "QuantileForestRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Scorer",
    "available_threads",
    "bootstrap_sample",
    "from_sklearn",
    "instruction_set",
    "load",
    "merge",
    "oob_curve",
    "oob_permutation_importance",
    "variance_decomposition",
]

# These load when first used, so that a service that only scores never imports scikit-learn.
_MODULES = {
    "_bagging": "BaggingClassifier BaggingRegressor",
    "_ensemble": "merge",
    "_explain": "oob_curve oob_permutation_importance",
    "_files": "load",
    "_forest": "ExtraTreesClassifier ExtraTreesRegressor RandomForestClassifier "
    "RandomForestRegressor",
    "_quantiles": "QuantileForestRegressor",
    "_sampling": "bootstrap_sample",
    "_sklearn": "from_sklearn",
    "_tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor",
    "_variance": "variance_decomposition",
}
_SUBMODULES = ("dask", "plot")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f"bagwood.{name}")
        for module, names in _MODULES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"bagwood.{module}"), name))
        raise AttributeError(f"module 'bagwood' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
