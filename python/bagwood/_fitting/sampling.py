"""Bootstrap samples, for ensembles and on their own. The core's sampler draws them all."""

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from bagwood import _core, _parameters
from bagwood._data import frames as _frames
from bagwood._data.targets import read_groups
from bagwood._types import Array, Data, Floats, Seed


def derive_seed(seed: int, *purpose: int | str) -> int:
    """A 31-bit seed for one purpose. It is a hash, so seeds derived in turn never line up."""
    return int.from_bytes(blake2b(repr((seed, *purpose)).encode(), digest_size=4).digest()) >> 1


@dataclass(frozen=True, eq=False)
class Sampling:
    """How an ensemble's rows are drawn. It is kept so that any sample can be drawn again."""

    rows: int
    max_samples: float | None
    replace: bool
    weights: Floats | None = None
    groups: Array | None = None
    strata: Array | None = None

    def for_core(self) -> _core.Sampling:
        size = _parameters.amount("max_samples", self.max_samples)
        return _core.Sampling(self.rows, size, self.replace, self.weights, self.groups, self.strata)

    def sampler(self, seed: int) -> _core.Sampler:
        return _core.Sampler(self.for_core(), seed)

    def sharing_arrays_with(self, earlier: "Sampling") -> "Sampling":
        """Use the earlier one's arrays where they are equal, so that warm starts keep one copy."""
        same_weights = np.array_equal(self.weights, earlier.weights)  # type: ignore[arg-type]
        same_groups = np.array_equal(self.groups, earlier.groups)  # type: ignore[arg-type]
        return replace(
            self,
            weights=earlier.weights if same_weights else self.weights,
            groups=earlier.groups if same_groups else self.groups,
        )

    def is_like(self, other: "Sampling") -> bool:
        mine, theirs = vars(self), vars(other)
        same_kind = type(self.max_samples) is type(other.max_samples)
        return same_kind and all(np.array_equal(mine[name], theirs[name]) for name in mine)


def bootstrap_sample(
    *arrays: Data,
    n_samples: int | None = None,
    groups: Data = None,
    stratify: Data = None,
    random_state: Seed = None,
) -> Data:
    """Draw rows with replacement: the same rows from each argument, in its own type.

    Parameters
    ----------
    *arrays : arrays, lists, series, frames or sparse matrices
        They must all have the same number of rows.
    n_samples : int, default=None
        The number of draws: of rows, or of groups if there are any. None is as many as there are.
    groups : array-like of shape (n_rows,), default=None
        Rows with one value are drawn together, so the sample's length can vary.
    stratify : array-like of shape (n_rows,), default=None
        Each value gets its share of the draws. A group must lie within one value.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same sample on every machine.

    Returns
    -------
    sample, or list of samples
        The sample of the one argument, or a list with a sample of each.

    Examples
    --------
    >>> from bagwood import bootstrap_sample
    >>> letters, numbers = bootstrap_sample(list("abcd"), [0, 1, 2, 3], random_state=0)
    >>> ["abcd"[number] for number in numbers] == letters
    True
    """
    if not arrays:
        raise TypeError("bootstrap_sample needs at least one array.")
    rows, *others = lengths = [_frames.count_rows(array) for array in arrays]
    if any(length != rows for length in others):
        raise ValueError(f"Found input variables with inconsistent numbers of samples: {lengths}.")
    if rows == 0:
        raise ValueError("There are no rows to draw from.")
    if n_samples is not None:
        _parameters.integer("n_samples", n_samples, 1, _core.MAX_ROWS)
    sampling = Sampling(
        rows,
        n_samples,
        replace=True,
        groups=read_groups(groups, "groups", rows),
        strata=read_groups(stratify, "stratify", rows),
    )
    sampler = sampling.sampler(_parameters.seed(random_state))
    drawn = sampler.draw(0).astype(np.intp)
    samples = [_frames.take_rows(array, drawn) for array in arrays]
    return samples[0] if len(samples) == 1 else samples
