"""Bagging and random forests with exact splits, behind scikit-learn's interface."""

from importlib.metadata import version

from bagwood._bagging import BaggingClassifier, BaggingRegressor
from bagwood._core import FormatError, InvalidParameterError, available_threads, instruction_set
from bagwood._ensemble import merge
from bagwood._forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from bagwood._sampling import bootstrap_sample
from bagwood._tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

__version__ = version("bagwood")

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
    "RandomForestClassifier",
    "RandomForestRegressor",
    "available_threads",
    "bootstrap_sample",
    "instruction_set",
    "merge",
]
