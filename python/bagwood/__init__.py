"""Bagging and random forests with exact splits, behind scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from bagwood import _released, _threads  # noqa: F401
from bagwood._core import FormatError, InvalidParameterError, available_threads, instruction_set
from bagwood._core import __version__ as __version__
from bagwood._serving.scorer import Scorer

if TYPE_CHECKING:
    from bagwood._api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "AutoForestClassifier",
    "AutoForestRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "CausalForest",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "Estimator",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "FormatError",
    "HonestForestRegressor",
    "InvalidParameterError",
    "IsolationForest",
    "ObliqueForestClassifier",
    "ObliqueForestRegressor",
    "QuantileForestRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "Report",
    "Scorer",
    "TreeArrays",
    "VarianceDecomposition",
    "available_threads",
    "bootstrap_sample",
    "from_sklearn",
    "instruction_set",
    "load",
    "merge",
    "oob_curve",
    "oob_permutation_importance",
    "partial_dependence",
    "report",
    "similar_rows",
    "variance_decomposition",
]

_threads.register_with_threadpoolctl()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load the rest when first used, so that a service never has to import scikit-learn."""
        if name in ("dask", "plot"):
            return import_module(f"bagwood.{name}")
        if name in __all__:
            return globals().setdefault(name, getattr(import_module("bagwood._api"), name))
        raise AttributeError(f"module 'bagwood' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
