"""Dask arrays, frames and series as lists of delayed partitions."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.utils import key_split

from bagwood._data import frames as _frames
from bagwood._types import Data
from bagwood._warnings import warn
from bagwood.dask._cluster import as_one_key


def of(data: Data, *, alone: bool = False) -> list[Any]:
    """The partitions of a collection. Data in memory is one partition.

    Unless it is used `alone`, its graph is not optimised. That would give X and y each a shuffle of
    its own, and a shuffle puts rows in another order each time that it runs.
    """
    if isinstance(data, da.Array):
        whole_rows = data.rechunk({1: -1}) if data.ndim == 2 and data.numblocks[1] > 1 else data
        return list(whole_rows.to_delayed(optimize_graph=alone).ravel())
    if isinstance(data, Delayed):
        return [data]
    if dask.is_dask_collection(data):
        return list(data.to_delayed(optimize_graph=alone))
    return [as_one_key(data)]


def check_same_shuffles(parts: dict[str, list[Any]]) -> None:
    """Refuse arguments that Dask would put in different orders.

    Its shuffle through files, the default without a client, gives a new order on every run. Of
    a merge that was persisted, only the name is left, and some merges keep their order.
    """
    shuffles = {
        name: {key[0] for key in own[0].dask if key_split(key) == "diskshuffle"}
        for name, own in parts.items()
    }
    for name, own in shuffles.items():
        if own != shuffles["X"]:
            raise ValueError(
                f"X and {name} would not have their rows in one order, since Dask shuffles them "
                "apart. Pass columns of one Dask frame, without `.values` or `.compute()`, or "
                "persist that frame first."
            )
    steps = {name: {_step(key) for key in own[0].dask} for name, own in parts.items()}
    for name, own in steps.items():
        is_apart = len(parts[name]) == len(parts["X"]) > 1 and own.isdisjoint(steps["X"])
        if is_apart and any("merge" in step for step in own | steps["X"]):
            warn(
                f"X and {name} seem to have been persisted apart after a merge, which can leave "
                "their rows in different orders. Persist one frame, and pass its columns."
            )


def _step(key: Any) -> str:
    return str(key[0] if isinstance(key, tuple) else key)


def check_same_order(rows: dict[str, Data]) -> None:
    """Refuse pandas partitions whose indexes show the same rows in different orders."""
    indexes = {name: data.index for name, data in rows.items() if hasattr(data, "iloc")}
    if (first := indexes.pop("X", None)) is None:
        return
    for name, index in indexes.items():
        if not index.equals(first) and index.sort_values().equals(first.sort_values()):
            raise ValueError(
                f"X and {name} have the same index in different orders, as when they are persisted "
                "apart after a shuffle. Persist one frame, and pass its columns."
            )


def measure(part: Data) -> tuple[int, int]:
    """Its rows and its bytes."""
    return _frames.count_rows(part), int(dask.sizeof.sizeof(part))


def joined(pieces: list[Data]) -> Data:
    pieces = [piece for piece in pieces if _frames.count_rows(piece)] or pieces[:1]
    if len(pieces) == 1:
        return pieces[0]
    if hasattr(pieces[0], "iloc"):
        import pandas as pd

        if all(np.all(piece.dtypes == pieces[0].dtypes) for piece in pieces):
            return pd.concat(pieces, ignore_index=True)
        from dask.dataframe.dispatch import concat  # It unites the partitions' categories.

        return concat(pieces, ignore_index=True)
    if _frames.is_sparse(pieces[0]):
        from scipy.sparse import vstack

        return vstack(pieces)
    return (np.ma if any(map(np.ma.isMaskedArray, pieces)) else np).concatenate(pieces)


def _rows_between(part: Data, start: int, end: int) -> Data:
    return _frames.take_rows(part, np.arange(start, end))


def aligned(parts: list[Any], own: list[int], lengths: list[int]) -> list[Any]:
    """Cut partitions that have their `own` lengths into ones of these `lengths`."""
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
