"""The single rows that the core does not read itself. It reads lists, tuples, dicts and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data.features import refuse_shifted
from bagwood._data.signature import Signature
from bagwood._data.values import CellError


def as_list(signature: Signature, row: Any) -> list[Any]:
    """A row's cells, in the order of the model's columns."""
    labels, size = signature.labels, signature.size
    named = _frames.named_cells(row)
    if named is None and (isinstance(row, str | bytes | set) or getattr(row, "ndim", 1) != 1):
        raise ValueError("A row is a 1-D array, a sequence or a dict. For a batch, use predict.")
    if named is None and labels and hasattr(row, "iloc") and labels[0] in row:
        named = row  # A series' default index is names too, if they are the model's.
    if labels is not None and named is not None:
        if missing := [label for label in labels if label not in named]:
            raise ValueError(f"The row lacks the columns {missing[:10]}.")
        refuse_shifted(labels, list(named.keys()))
        return [named[label] for label in labels]
    if isinstance(row, Mapping):
        raise ValueError("The model was fitted without column names, so a row is a sequence.")
    is_masked = isinstance(row, np.ndarray) and hasattr(row, "mask")
    cells = row.tolist() if is_masked else list(row)
    if len(cells) != size:
        expected = "" if labels is None or size > 20 else f": {list(labels)}"
        raise ValueError(
            f"The row has {len(cells)} values, but the model has {size} columns{expected}."
        )
    return cells


def blame(signature: Signature, position: int, error: BaseException) -> None:
    """Raise an error about a cell again, with its column's label."""
    if isinstance(error, CellError):
        label = signature.labels[position] if signature.labels else position
        raise _cells.with_subject(_cells.subject_of(label), error) from None
