"""Giving results about columns in the order of the caller's frame."""

from collections.abc import Hashable, Sequence

import numpy as np

from bagwood._data import frames as _frames
from bagwood._types import Data, Floats


def given_names(X: Data) -> Sequence[Hashable] | None:
    """The names of all the columns of X, whether or not a model uses them."""
    frame = _frames.as_frame(X)
    return _frames.names_of(frame) if _frames.is_frame(frame) else None


def in_given_order(
    values: Floats,
    own: Sequence[Hashable] | None,
    given: Sequence[Hashable] | None,
    axes: Sequence[int] = (1,),
) -> Floats:
    """Reorder axes from the model's `own` columns to the `given` ones. Any other column gets 0."""
    if own is None or given is None or tuple(given) == tuple(own):
        return values
    position = {name: index for index, name in enumerate(own)}
    order = np.array([position.get(name, -1) for name in given])
    for axis in axes:
        values = values.take(order, axis=axis)
        np.moveaxis(values, axis, 0)[order < 0] = 0
    return values
