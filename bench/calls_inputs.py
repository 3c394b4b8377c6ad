"""The inputs of calls.py, and how one call is timed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import harness

# (rows, columns, classes or 0) for synthetic data, or the name of a set, and the number of trees.
INPUTS: dict[str, tuple[Any, int]] = {
    "tiny": ((100, 8, 2), 100),
    "tiny values": ((100, 8, 0), 100),
    "segment": ("segment", 100),
    "bike_sharing": ("bike_sharing", 30),
    "wide": ((1500, 600, 4), 30),
    "large": ((300_000, 12, 3), 4),
    "some values": ((10_000, 12, 0), 8),
    "many values": ((100_000, 12, 0), 8),
}

# Each call's name and seconds. One that ends like ", by C" has the peers of the name before that.
Times = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Problem:
    X: Any
    y: Any
    trees: int

    @property
    def regresses(self) -> bool:
        return bool(self.y.dtype.kind == "f")

    def treatment(self) -> Any:
        return 1.0 * (np.random.default_rng(1).random(len(self.y)) < 0.5)

    def lifetimes(self) -> Any:
        """At most 100 distinct times, since scikit-survival keeps each of them in every node."""
        times = 1.0 + np.argsort(np.argsort(self.y)) * 100 // len(self.y)
        events = np.random.default_rng(2).random(len(times)) < 0.7
        return np.rec.fromarrays([events, times], names="event,time").view(np.ndarray)

    def dates(self) -> Any:
        minutes = np.random.default_rng(3).integers(10**6, size=len(self.y))
        return np.datetime64("2020-01-01T00:00:00") + minutes.astype("m8[m]")

    def words(self) -> Any:
        return np.char.add("level ", np.minimum(self.X[:, 0], 20).astype(int).astype(str))


def load(name: str, folder: Path | None) -> Problem:
    source, trees = INPUTS[name]
    if isinstance(source, str):
        data = datasets.load(source, folder)
        return Problem(data.X, data.y, trees)
    rows, columns, classes = source
    random = np.random.default_rng(0)
    X = random.lognormal(size=(rows, columns)).astype(np.float32)
    X[:, ::3] = np.floor(4 * X[:, ::3])
    y = np.log1p(X[:, 0]) * np.sin(X[:, 1]) + np.log(X[:, 2]) + 0.3 * random.normal(size=rows)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return Problem(X, y, trees)


def seconds(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    return harness.median_seconds(partial(call, *arguments, **keywords), budget=0.05)


def on_rows(name: str, call: Callable[..., Any], X: Any, *more: Any, by: str = "") -> Times:
    """Time a call on all the rows, and on the first alone."""
    route = by and f", by {by}"
    yield f"{name}{route}", seconds(call, X, *more)
    yield f"{name} of one row{route}", seconds(call, X[:1], *more)
