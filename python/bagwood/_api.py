"""The public names that need scikit-learn. `bagwood` imports this when one is first used."""

# ruff: noqa: F401
from bagwood._estimators.auto_forest import AutoForestClassifier, AutoForestRegressor
from bagwood._estimators.bagging import BaggingClassifier, BaggingRegressor
from bagwood._estimators.base import Estimator
from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._estimators.extra_tree import ExtraTreeClassifier, ExtraTreeRegressor
from bagwood._estimators.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
from bagwood._estimators.honest import CausalForest, HonestForestRegressor
from bagwood._estimators.isolation import IsolationForest
from bagwood._estimators.loading import from_sklearn, load
from bagwood._estimators.merging import merge
from bagwood._estimators.oblique import ObliqueForestClassifier, ObliqueForestRegressor
from bagwood._estimators.quantiles import QuantileForestRegressor
from bagwood._estimators.random_forest import RandomForestClassifier, RandomForestRegressor
from bagwood._estimators.survival import RandomSurvivalForest
from bagwood._fitting.sampling import bootstrap_sample
from bagwood._inspection.curve import oob_curve
from bagwood._inspection.dependence import partial_dependence
from bagwood._inspection.importance import oob_permutation_importance
from bagwood._inspection.similarity import similar_rows
from bagwood._inspection.tree_arrays import TreeArrays
from bagwood._inspection.variance import VarianceDecomposition, variance_decomposition
from bagwood._report import Report, report
