"""What a kind of forest learns. A new kind derives from one of these classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from bagwood import _core
from bagwood._core import Criterion
from bagwood._data.features import Features
from bagwood._data.signature import by_output
from bagwood._data.targets import Targets, read_targets
from bagwood._types import Array, Data, Floats

Progress = Callable[[int], object] | None
# It takes the options, the sampling, the weights inside the trees, the threads and the progress.
Trainer = Callable[
    [_core.ForestOptions, _core.Sampling | None, Floats | None, int, Progress], _core.Forest
]


def padded(side_by_side: Floats, sizes: list[int]) -> Floats:
    """Reshape to rows by outputs by the most classes, with 0 where an output has fewer."""
    shape = len(side_by_side), len(sizes), max(sizes)
    if min(sizes) == max(sizes):
        return side_by_side.reshape(shape)
    stacked = np.zeros(shape)
    stacked[:, np.arange(max(sizes)) < np.array(sizes)[:, None]] = side_by_side
    return stacked


@dataclass(frozen=True)
class Task:
    """How targets are read and trees are grown. It travels to workers, so it must pickle."""

    criteria: ClassVar[Mapping[str, Criterion]]  # The first is the default.
    score_name: ClassVar[str]
    leaves_rows_out: ClassVar[bool] = True  # If not, out-of-bag results need further fits.
    can_merge: ClassVar[bool] = True  # Whether forests of different rows add up to one model.
    reads_by_column: ClassVar[bool] = (
        True  # Whether the trainer takes a sparse table as CSC or CSR.
    )
    has_out_of_bag_score: ClassVar[bool] = True  # Whether y can tell how good a prediction is.

    def read_targets(self, y: Data, rows: int, *, warn_of_column: bool = False) -> Targets:
        """Check and encode the user's y."""
        raise NotImplementedError

    def trainer(self, table: _core.Table, targets: Targets) -> Trainer:
        """The core's function that grows trees on this data."""
        return partial(_core.train, table, targets.encoded, targets.sizes)

    def default_groups(self, features: Features, targets: Targets) -> Array | None:
        """The rows that are drawn together when the user gives no groups."""
        return None

    def own_metric(self) -> Callable[[Targets, Floats], float] | None:
        """The score of rows by width predictions, unless `score_name` is accuracy or R²."""
        return None

    def out_of_bag_attributes(self, predictions: Floats, targets: Targets) -> dict[str, Any]:
        """Name and shape the out-of-bag predictions as the estimator shows them."""
        return {"oob_prediction_": by_output(predictions, [])}


class Regression(Task):
    criteria: ClassVar[Mapping[str, Criterion]] = {
        "squared_error": Criterion.squared_error,
        "absolute_error": Criterion.absolute_error,
        "poisson": Criterion.poisson,
    }
    score_name = "R²"

    def read_targets(self, y: Data, rows: int, *, warn_of_column: bool = False) -> Targets:
        return read_targets(y, rows, classifies=False, warn_of_column=warn_of_column)


class Classification(Task):
    criteria: ClassVar[Mapping[str, Criterion]] = {
        "gini": Criterion.gini,
        "entropy": Criterion.entropy,
        "log_loss": Criterion.entropy,
    }
    score_name = "accuracy"

    def read_targets(self, y: Data, rows: int, *, warn_of_column: bool = False) -> Targets:
        return read_targets(y, rows, classifies=True, warn_of_column=warn_of_column)

    def out_of_bag_attributes(self, predictions: Floats, targets: Targets) -> dict[str, Any]:
        if targets.outputs > 1:
            predictions = np.moveaxis(padded(predictions, targets.sizes), 1, 2)
        return {"oob_decision_function_": predictions}
