"""What exports share: a model's trees as arrays of plain thresholds, or a refusal."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from bagwood import _core
from bagwood._fitting.state import FittedState
from bagwood._types import Array

Arrays = dict[str, Array]


def label_of(state: FittedState, position: int) -> str:
    return repr(state.signature.labels[position] if state.signature.labels else position)


def refuse_other_than_numbers(state: FittedState, target: str) -> None:
    for position, column in state.signature.schema.items():
        if column.is_categorical or column.kind not in (_core.Kind.number, None):
            what = "categories" if column.is_categorical or column.names else "dates or durations"
            raise ValueError(
                f"Column {label_of(state, position)} holds {what}, but an export to {target} takes "
                "plain numbers. Use Scorer, or fit on numbers."
            )


def refuse_fine_splits(
    state: FittedState,
    trees: Iterable[Arrays],
    is_too_fine: Callable[[Arrays], Array],
    share: float,
    why: str,
) -> None:
    """Refuses a column in which more than this share of the splits are too fine."""
    counts = np.zeros((2, state.signature.size), np.int64)
    for tree in trees:
        is_split = tree["children_left"] >= 0
        for count, chosen in zip(counts, (is_split, is_split & is_too_fine(tree)), strict=True):
            np.add.at(count, tree["feature"][chosen], 1)
    for position in np.flatnonzero(counts[1] > share * counts[0]).tolist():
        raise ValueError(
            f"Column {label_of(state, position)} has splits between values that {why}. Subtract an "
            "offset from it, or use Scorer."
        )


def arrays_of(state: FittedState, forest: _core.Forest) -> Iterator[Arrays]:
    """Values are nodes by width. Under hard voting a leaf's is its vote."""
    if not forest.is_mean_of_trees:
        raise TypeError(f"{state.name} cannot be exported: it is not the mean of its trees.")
    for index in range(len(forest)):
        tree = forest.member(index).node_arrays()
        tree["value"] = tree["value"].reshape(len(tree["feature"]), -1)
        if state.signature.is_hard:
            leaves = np.flatnonzero(tree["children_left"] < 0)
            ends = np.cumsum([len(classes) for classes in state.classes])
            for output in np.split(tree["value"], ends[:-1], axis=1):
                votes = output[leaves].argmax(axis=1)
                output[leaves] = 0
                output[leaves, votes] = 1
        yield tree
