"""Bagging and random forests with exact splits, behind scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from bagwood import _released  # noqa: F401
from bagwood._core import FormatError, InvalidParameterError, available_threads, instruction_set
from bagwood._core import __version__ as __version__
from bagwood._serving.scorer import Scorer

if TYPE_CHECKING:
    from bagwood._estimators.bagging import BaggingClassifier, BaggingRegressor
    from bagwood._estimators.ensemble import merge
    from bagwood._estimators.forest import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from bagwood._estimators.quantiles import QuantileForestRegressor
    from bagwood._estimators.tree import (
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeClassifier,
        ExtraTreeRegressor,
    )
    from bagwood._exchange.files import load
    from bagwood._exchange.sklearn import from_sklearn
    from bagwood._fitting.sampling import bootstrap_sample
    from bagwood._inspection.out_of_bag import oob_curve, oob_permutation_importance
    from bagwood._inspection.variance import variance_decomposition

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
    "_estimators.bagging": "BaggingClassifier BaggingRegressor",
    "_estimators.ensemble": "merge",
    "_inspection.out_of_bag": "oob_curve oob_permutation_importance",
    "_exchange.files": "load",
    "_estimators.forest": "ExtraTreesClassifier ExtraTreesRegressor RandomForestClassifier "
    "RandomForestRegressor",
    "_estimators.quantiles": "QuantileForestRegressor",
    "_fitting.sampling": "bootstrap_sample",
    "_exchange.sklearn": "from_sklearn",
    "_estimators.tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier "
    "ExtraTreeRegressor",
    "_inspection.variance": "variance_decomposition",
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
