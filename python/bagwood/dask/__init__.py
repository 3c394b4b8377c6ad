"""Fitting and predicting on a Dask cluster. It needs bagwood's extra `dask`."""

from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from distributed import Client

from bagwood import _parameters
from bagwood._estimators.base import Estimator
from bagwood._fitting.context import FitContext, fitting
from bagwood._fitting.state import set_state, state_of, task_of
from bagwood._types import Array, Data
from bagwood.dask import _partitions, _shards
from bagwood.dask._cluster import Cluster

__all__ = ["fit", "predict", "predict_proba"]

AnEstimator = TypeVar("AnEstimator", bound=Estimator)

_PER_ROW = ("y", "sample_weight", "groups", "treatment")


def fit(
    model: AnEstimator,
    X: Data,
    y: Data,
    *,
    client: Client | None = None,
    n_shards: int | None = None,
    **fit_params: Any,
) -> AnEstimator:
    """Fit a model with its members shared out among the workers, and return it.

    Data that fits on each worker is sent once to each, and the model is identical to a local one.
    A larger Dask array or frame is never gathered: its rows are dealt at random into shards, and
    each shard gets its share of the members.

    Parameters
    ----------
    model : estimator
        Any of bagwood's estimators. It is fitted in place.
    X : array, frame or Dask collection of shape (n_rows, n_features)
        The training rows.
    y : array-like or Dask collection of shape (n_rows,) or (n_rows, n_outputs)
        Their targets, in the same order. Its partitions need not be those of X.
    client : distributed.Client, default=None
        With None, Dask's current scheduler does the work.
    n_shards : int, default=None
        By default, the fewest with which a shard takes a quarter of a worker's memory or less.
    **fit_params : dict
        Further arguments for `model.fit`, such as `sample_weight` and `groups`.

    Returns
    -------
    estimator
        The model, now fitted.

    Examples
    --------
    >>> import bagwood.dask
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = bagwood.dask.fit(bagwood.RandomForestClassifier(random_state=0), X, y)
    >>> bagwood.dask.predict(model, X).compute().shape
    (178,)
    """
    task_of(model)  # It refuses other models than ours.
    if n_shards is not None and _parameters.integer("n_shards", n_shards) < 1:
        _parameters.refuse("n_shards", "None or at least 1", n_shards)
    cluster, arguments = Cluster(client), {"X": X, "y": y, **fit_params}
    parts = {
        name: _partitions.of(data)
        for name, data in arguments.items()
        if name == "X"
        or dask.is_dask_collection(data)
        or (name in _PER_ROW and not _is_scalar(data))
    }
    _partitions.check_same_shuffles(parts)
    if n_shards != 1 and (n_shards or dask.is_dask_collection(X)):
        measure = dask.delayed(_partitions.measure)
        [found] = cluster.compute({name: list(map(measure, own)) for name, own in parts.items()})
        shards = n_shards or -(-4 * sum(size for _, size in found["X"]) // cluster.memory())
        if shards > 1:
            lengths = {name: [rows for rows, _ in own] for name, own in found.items()}
            others = {name: value for name, value in fit_params.items() if name not in parts}
            _shards.fit(model, parts, lengths, others, shards, cluster)
            return model

    lazy = {name: own for name, own in parts.items() if dask.is_dask_collection(arguments[name])}
    [pieces] = cluster.compute(lazy)
    for partition in zip(*pieces.values(), strict=False):
        _partitions.check_same_order(dict(zip(pieces, partition, strict=True)))
    arguments |= {name: _partitions.joined(pieces.pop(name)) for name in lazy}
    local: Any = model
    context = FitContext(lambda job, numbers: cluster.share_out(job, numbers, local.verbose))
    with fitting(model, context):
        local.fit(arguments.pop("X"), arguments.pop("y"), **arguments)
    return model


def predict(model: Estimator, X: Data) -> da.Array:
    """Predict lazily, with a task for each partition of X.

    Parameters
    ----------
    model : estimator
        A fitted model. It is sent once to each worker, and a later fit does not affect the result.
    X : array, frame or Dask collection of shape (n_rows, n_features)
        The rows to score.

    Returns
    -------
    dask.array.Array of shape (n_rows,) or (n_rows, n_outputs)
        What `model.predict` gives, with a chunk for each partition.

    Examples
    --------
    >>> import bagwood.dask
    >>> import dask.array as da
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = bagwood.RandomForestClassifier(10).fit(X, y)
    >>> bagwood.dask.predict(model, da.from_array(X, chunks=(100, -1))).chunks
    ((100, 78),)
    """
    return _lazily(model, "predict", X)


def predict_proba(model: Estimator, X: Data) -> da.Array | list[da.Array]:
    """Predict a classifier's probabilities lazily, with a task for each partition of X.

    Parameters
    ----------
    model : estimator
        A fitted classifier. It is sent once to each worker, and a later fit does not reach it.
    X : array, frame or Dask collection of shape (n_rows, n_features)
        The rows to score.

    Returns
    -------
    dask.array.Array of shape (n_rows, n_classes)
        What `model.predict_proba` gives. Several outputs give a list of such arrays.

    Examples
    --------
    >>> import bagwood.dask
    >>> import dask.array as da
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = bagwood.RandomForestClassifier(10).fit(X, y)
    >>> bagwood.dask.predict_proba(model, da.from_array(X, chunks=(100, -1))).chunks
    ((100, 78), (3,))
    """
    sizes = list(map(len, state_of(model).classes))
    if not sizes:
        raise AttributeError("The model is a regressor, so it has no probabilities.")
    side_by_side = _lazily(model, "predict_proba", X)
    if len(sizes) == 1:
        return side_by_side
    ends = np.cumsum(sizes).tolist()
    return [side_by_side[:, end - size : end] for size, end in zip(sizes, ends, strict=True)]


def _is_scalar(data: Data) -> bool:
    return data is None or np.isscalar(data)


def _score(model: Estimator, method: str, X: Data) -> Array:
    scores = getattr(model, method)(X)
    return np.hstack(scores) if isinstance(scores, list) else np.asarray(scores)


def _lazily(model: Estimator, method: str, X: Data) -> da.Array:
    state, own = state_of(model), copy(model)
    if hasattr(own, "n_jobs"):
        own.set_params(n_jobs=1, verbose=0)  # Dask gives each thread a partition.
    set_state(own, replace(state, row_results={}))
    example, shared = _score(own, method, []), Cluster(None).shared(own)
    parts = _partitions.of(X, alone=True)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
    score = dask.delayed(_score)
    return da.concatenate(
        [
            da.from_delayed(score(shared, method, part), (length, *example.shape[1:]), meta=example)
            for part, length in zip(parts, lengths, strict=True)
        ]
    )
