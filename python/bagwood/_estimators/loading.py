"""Estimators that come from model files and from scikit-learn."""

import json
import os
from collections.abc import Callable
from typing import Any

from bagwood import _core
from bagwood._data.plain import check_version
from bagwood._data.signature import Signature, reading_attachment
from bagwood._estimators.auto_forest import AutoForestClassifier
from bagwood._estimators.base import Estimator
from bagwood._estimators.decision_tree import DecisionTreeClassifier, DecisionTreeRegressor
from bagwood._estimators.honest import CausalForest, HonestForestRegressor
from bagwood._estimators.isolation import IsolationForest
from bagwood._estimators.oblique import ObliqueForestClassifier, ObliqueForestRegressor
from bagwood._estimators.quantiles import QuantileForestRegressor
from bagwood._estimators.random_forest import RandomForestClassifier, RandomForestRegressor
from bagwood._estimators.survival import RandomSurvivalForest
from bagwood._exchange import files as _files
from bagwood._fitting import catalog
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.state import FittedState, set_state, task_of
from bagwood._released.estimators import upgrade_record
from bagwood._types import Path

# The class for each kind of forest without classes that C++ saves. Each takes a number of trees.
_REGRESSORS: dict[str, Callable[[int], Estimator]] = {
    "plain": RandomForestRegressor,
    "quantiles": QuantileForestRegressor,
    "honest": HonestForestRegressor,
    "causal": CausalForest,
    "survival": RandomSurvivalForest,
    "isolation": lambda trees: IsolationForest(n_estimators=trees),
}


def load(path: Path) -> Estimator:
    """Open the estimator that `save` wrote to a file. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path-like
        A model file that this or an earlier release wrote, in Python or C++.

    Returns
    -------
    Estimator
        A fitted model of the class that was saved. One that C++ saved is a forest of its kind.

    Raises
    ------
    FormatError
        If the file is damaged, is of a newer version or is not a model. The message says which.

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
    if (attached := saved.attachment(_files.ESTIMATOR)) is None:
        return _from_cpp(saved)
    with reading_attachment():
        record = json.loads(attached)
        version = int(record.get("version", 2))
    check_version(version)
    with reading_attachment():
        model: Estimator = _files.restore(saved, upgrade_record(record) if version < 3 else record)
    return model


def _from_cpp(saved: _core.Model) -> Estimator:
    """Open a model that has no estimator as the forest that is most like it."""
    forest, signature = saved.forest(), Signature.of_model(saved)
    count, is_oblique = len(forest), forest.shape().is_oblique()
    model: Estimator
    if forest.kind_name == "softmax":
        model = AutoForestClassifier(count)
    elif signature.classes:
        kind = ObliqueForestClassifier if is_oblique else RandomForestClassifier
        model = kind(count, voting="hard" if signature.is_hard else "soft")
    elif is_oblique and forest.kind_name == "plain":
        model = ObliqueForestRegressor(count)
    else:
        model = _REGRESSORS[forest.kind_name](count)
    grown = DecisionTreeClassifier if signature.classes else DecisionTreeRegressor
    settings = catalog.tree_settings(grown(max_features=model.get_params().get("max_features")))
    members = NativeMembers.numbered(forest, settings)
    set_state(model, FittedState(task_of(model), signature, members))
    return model


def from_sklearn(model: Any) -> Estimator:
    """Convert a fitted scikit-learn model to a bagwood model that predicts the same.

    Like the original, the result rounds every value to float32 before it compares it.

    Parameters
    ----------
    model : estimator
        A fitted tree, random forest, extra-trees ensemble or bag of trees. It is not changed.

    Returns
    -------
    Estimator
        A fitted model of bagwood's class of the same name.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from bagwood import from_sklearn
    >>> X, y = load_wine(return_X_y=True)
    >>> original = RandomForestClassifier(10).fit(X, y)
    >>> bool((from_sklearn(original).predict(X) == original.predict(X)).all())
    True
    """
    from bagwood._exchange.from_sklearn import convert  # It imports much of scikit-learn.

    converted: Estimator = convert(model)
    return converted
