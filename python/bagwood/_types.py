"""Names for the annotations."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = "int | np.random.RandomState | None"
Path: TypeAlias = str | PathLike[str]

# What users pass as data: arrays, lists, frames, series and sparse matrices.
Data: TypeAlias = Any
