"""The arguments of one call to `fit`, once they are read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bagwood import _parameters
from bagwood._data.features import Features
from bagwood._data.targets import Targets
from bagwood._types import Array, Data, Floats


@dataclass(frozen=True)
class Dataset:
    features: Features
    targets: Targets
    weights: Floats | None = None  # sample_weight, times the estimator's class_weight.
    groups: Array | None = None
    params: dict[str, Any] = field(default_factory=dict)  # For the `fit` of generic members.


def read_features(X: Data, n_jobs: Any) -> Features:
    """Wrap X for training."""
    features = Features(X)
    features.check_trainable()
    features.threads = _parameters.threads(n_jobs)
    return features


def with_classes(targets: Targets, classes: list[Array], name: str) -> Targets:
    """Encode the targets by a model's classes, of which they may lack some."""
    if len(targets.classes) != len(classes):
        raise ValueError(f"The model has other outputs than {name}.")
    if not classes:
        return targets
    columns = []
    for known, own, codes in zip(classes, targets.classes, targets.encoded.T, strict=True):
        position = {label: index for index, label in enumerate(known.tolist())}
        if new := [label for label in own.tolist() if label not in position]:
            raise ValueError(f"The model has the classes {known}, but {name} has {new[0]!r}.")
        columns.append(np.array([position[label] for label in own.tolist()], np.int32)[codes])
    return Targets(np.column_stack(columns), classes)
