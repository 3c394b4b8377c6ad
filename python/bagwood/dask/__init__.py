"""Fitting and predicting on a Dask cluster. It needs bagwood's extra `dask`."""

from copy import copy
from typing import Any

import dask
import dask.array as da
import numpy as np

from bagwood import _parameters
from bagwood._data.signature import by_output, predictions
from bagwood._estimators.base import Model
from bagwood._estimators.ensemble import Ensemble
from bagwood._types import Array, Data
from bagwood.dask import _partitions, _shards
from bagwood.dask._cluster import Cluster

__all__ = ["fit", "predict", "predict_proba"]


def fit(
    model: Any,
    X: Data,
    y: Data,
    *,
    client: Any = None,
    n_shards: int | None = None,
    **fit_params: Any,
) -> Any:
    """Fit a model with its members shared out among the workers, and return it.

    Data that fits on each worker is sent once to each, and the model has the same bits as a local
    fit. A larger Dask array or frame is never gathered: its rows are dealt at random into shards,
    and each shard gets its share of the members.

    Parameters
    ----------
    model : a bagwood estimator
    X, y : data in memory, or Dask collections
    client : distributed.Client, default=None
        With None, Dask's current scheduler does the work.
    n_shards : int, default=None
        By default, the fewest with which a shard takes a quarter of a worker's memory or less.
    **fit_params
        For `model.fit`, such as `sample_weight` and `groups`.

    Examples
    --------
    >>> import bagwood.dask
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = bagwood.dask.fit(bagwood.RandomForestClassifier(random_state=0), X, y)
    >>> bagwood.dask.predict(model, X).compute().shape
    (178,)
    """
    if not isinstance(model, Model):
        raise TypeError(f"Expected one of bagwood's estimators, got a {type(model).__name__}.")
    if n_shards is not None and _parameters.integer("n_shards", n_shards) < 1:
        _parameters.refuse("n_shards", "None or at least 1", n_shards)
    cluster = Cluster(client)
    if dask.is_dask_collection(X) or (n_shards or 1) > 1:
        parts = _partitions.of(X)
        lengths, sizes = zip(
            *cluster.compute(list(map(dask.delayed(_partitions.measure), parts))), strict=True
        )
        shards = n_shards or -(-4 * sum(sizes) // cluster.memory())
        if shards > 1:
            return _shards.fit(model, parts, list(lengths), y, fit_params, shards, cluster)

    X, y, *values = (cluster.gathered(data) for data in (X, y, *fit_params.values()))
    fit_params = dict(zip(fit_params, values, strict=True))
    if not isinstance(model, Ensemble):
        return model.fit(X, y, **fit_params)
    model._cluster = lambda job, numbers: cluster.share_out(job, numbers, model.verbose)
    try:
        return model.fit(X, y, **fit_params)
    finally:
        del model._cluster


def predict(model: Any, X: Data) -> Any:
    """A lazy Dask array of the predictions, with a chunk for each partition of X."""
    model._check_fitted()
    example = predictions(np.zeros((0, _width(model))), model._classes)
    return _lazily(model, X, True, example)


def predict_proba(model: Any, X: Data) -> Any:
    """A lazy Dask array of a classifier's probabilities, or a list of them with several outputs."""
    model._check_fitted()
    if not model._classifies:
        raise AttributeError("The model is a regressor, so it has no probabilities.")
    side_by_side = _lazily(model, X, False, np.zeros((0, _width(model))))
    columns = by_output(np.arange(float(_width(model))), model._classes)
    if model.n_outputs_ == 1:
        return side_by_side
    return [side_by_side[:, int(own[0]) : int(own[-1]) + 1] for own in columns]


def _width(model: Model) -> int:
    return sum(map(len, model._classes)) or model.n_outputs_


def _score(model: Model, X: Data, wants_predictions: bool) -> Array:
    scores = model._average(X, "predict" if wants_predictions else "predict_proba", {})
    return predictions(scores, model._classes) if wants_predictions else scores


def _lazily(model: Model, X: Data, wants_predictions: bool, example: Array) -> Any:
    own = copy(model)  # A later fit does not reach it.
    if isinstance(own, Ensemble):
        own.n_jobs, own.verbose = 1, 0  # Dask gives each thread a partition.
    shared = Cluster(None).shared(own)
    parts = _partitions.of(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts)
    return da.concatenate(
        [
            da.from_delayed(
                dask.delayed(_score)(shared, part, wants_predictions),
                (length, *example.shape[1:]),
                meta=example,
            )
            for part, length in zip(parts, lengths, strict=True)
        ]
    )
