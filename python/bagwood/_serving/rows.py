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
    names, size = signature.names, signature.size
    named = _frames.named_cells(row)
    if named is None and (isinstance(row, str | bytes | set) or getattr(row, "ndim", 1) != 1):
        raise ValueError("A row is a 1-D array, a sequence or a dict. For a batch, use predict.")
    if named is None and names and hasattr(row, "iloc") and names[0] in row:
        named = row  # A series' default index is names too, if they are the model's.
    if names is not None and named is not None:
        if missing := [name for name in names if name not in named]:
            raise ValueError(f"The row lacks the columns {missing[:10]}.")
        refuse_shifted(names, list(named.keys()))
        return [named[name] for name in names]
    if isinstance(row, Mapping):
        raise ValueError("The model was fitted without column names, so a row is a sequence.")
    is_masked = isinstance(row, np.ndarray) and hasattr(row, "mask")
    cells = row.tolist() if is_masked else list(row)
    if len(cells) != size:
        expected = "" if names is None or size > 20 else f": {list(names)}"
        raise ValueError(
            f"The row has {len(cells)} values, but the model has {size} columns{expected}."
        )
    return cells


def blame(signature: Signature, position: int, error: BaseException) -> None:
    """Raise an error about a cell again, with its column's name."""
    if isinstance(error, CellError):
        name = signature.names[position] if signature.names else position
        raise _cells.with_subject(_cells.subject_of(name), error) from None
