"""Dask arrays, frames and series as lists of delayed partitions."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from bagwood._data import frames as _frames
from bagwood._types import Data
from bagwood.dask._cluster import Cluster, as_one_key


def of(data: Data) -> list[Any]:
    """Data in memory is one partition."""
    if isinstance(data, da.Array):
        whole_rows = data.rechunk({1: -1}) if data.ndim == 2 and data.numblocks[1] > 1 else data
        return list(whole_rows.to_delayed().ravel())
    return list(data.to_delayed()) if dask.is_dask_collection(data) else [as_one_key(data)]


def measure(part: Data) -> tuple[int, int]:
    """Its rows and its bytes."""
    return _frames.count_rows(part), int(dask.sizeof.sizeof(part))


def joined(pieces: list[Data]) -> Data:
    pieces = [piece for piece in pieces if _frames.count_rows(piece)] or pieces[:1]
    if hasattr(pieces[0], "iloc"):
        import pandas as pd

        return pd.concat(pieces, ignore_index=True)
    if _frames.is_sparse(pieces[0]):
        from scipy.sparse import vstack

        return vstack(pieces)
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _rows_between(part: Data, start: int, end: int) -> Data:
    return _frames.take_rows(part, np.arange(start, end))


def aligned(data: Data, name: str, lengths: list[int], cluster: Cluster) -> list[Any]:
    """Partitions of these lengths, whatever its own are."""
    parts = of(data)
    own = cluster.compute(list(map(dask.delayed(_frames.count_rows), parts)))
    if sum(own) != sum(lengths):
        raise ValueError(f"X has {sum(lengths)} rows, but {name} has {sum(own)}.")
    if own == lengths:
        return parts
    starts = np.cumsum([0, *own])
    found = []
    for end, length in zip(np.cumsum(lengths).tolist(), lengths, strict=True):
        bounds = np.clip([[end - length], [end]] - starts[:-1], 0, own).T.tolist()
        wanted = [index for index, (low, high) in enumerate(bounds) if low < high] or [0]
        found.append(
            dask.delayed(joined)(
                [dask.delayed(_rows_between)(parts[index], *bounds[index]) for index in wanted]
            )
        )
    return found
