"""What a model takes and gives, and how a model file records that. It needs only NumPy."""

import json
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagwood import _core
from bagwood._core import FormatError
from bagwood._data import json_values as _json
from bagwood._data.features import Features
from bagwood._data.schema import Columns
from bagwood._types import Array, Data, Floats

# What C++ has no place for: the Python types of column names and classes. The stored key of the
# names is "labels".
TYPES = "python.types"
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


@contextmanager
def reading_attachment() -> Iterator[None]:
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise FormatError(f"The model is damaged: its description has {error!r}") from None


def by_output(side_by_side: Floats, classes: Sequence[Array]) -> Any:
    """As users get it: split into a list for a classifier, with one output unwrapped."""
    if not classes:
        return side_by_side[..., 0] if side_by_side.shape[-1] == 1 else side_by_side
    if len(classes) == 1:
        return side_by_side
    return np.split(side_by_side, np.cumsum([len(own) for own in classes])[:-1], axis=-1)


def predictions(side_by_side: Floats, classes: Sequence[Array]) -> Array:
    """The values, or the most probable classes. A tie goes to the first."""
    scores = by_output(side_by_side, classes)
    if not classes:
        return np.asarray(scores)
    each = scores if len(classes) > 1 else [scores]
    return labels_at(np.stack([one.argmax(axis=1) for one in each], axis=1), classes)


def labels_at(indices: Array, classes: Sequence[Array]) -> Array:
    """The labels of classes that are numbered within each output, as rows by outputs."""
    if len(classes) == 1:
        return np.asarray(classes[0].take(indices[:, 0]))
    columns = [own.take(one) for own, one in zip(classes, indices.T, strict=True)]
    is_mixed = len({column.dtype.kind for column in columns}) > 1
    return np.stack(columns, axis=1, dtype=object if is_mixed else None)


def outlier_labels(decisions: Floats) -> Array:
    """-1 for an outlier and 1 for an inlier, from an isolation forest's decision function."""
    return np.where(decisions < 0, -1, 1)


@dataclass(frozen=True)
class Signature:
    size: int
    names: tuple[Hashable, ...] | None
    schema: Columns
    classes: list[Array]
    is_hard: bool

    def match(self, X: Data, owner: str) -> Features:
        """Wrap X with the model's columns, in their order. `owner` names the model in errors."""
        return Features.matching(X, self.names, self.size, self.schema, owner)

    def takes_as_is(self, X: Data) -> bool:
        """Whether X is a matrix of floats that needs neither matching nor reading."""
        is_floats = type(X) is np.ndarray and X.dtype in _FLOATS
        return is_floats and not self.schema and X.shape[1:] == (self.size,)

    def voting(self, *, is_hard: bool) -> "Signature":
        return self if is_hard == self.is_hard else replace(self, is_hard=is_hard)

    def categorical(self) -> list[int]:
        """The positions of the columns that are split as subsets."""
        return [position for position, column in self.schema.items() if column.is_categorical]

    def to_model(self, forest: _core.Forest, attachments: dict[str, bytes]) -> _core.Model:
        names = list(map(str, self.names)) if self.names else [""] * self.size * bool(self.schema)
        classes = [str(label) for own in self.classes for label in own.tolist()]
        return _core.Model(forest, names, self.schema, classes, self.is_hard, attachments)

    def types(self) -> dict[str, bytes]:
        """The attachment from which of_model() gives this back."""
        are_strings = self.names and all(type(name) is str for name in self.names)
        types = {
            "labels": "names" if are_strings else _json.encode(self.names, "A column's name"),
            "classes": _json.encode(self.classes, "A class"),
        }
        return {TYPES: json.dumps(types).encode()}

    @classmethod
    def of_model(cls, model: _core.Model) -> "Signature":
        with reading_attachment():
            return cls._read(model)

    @classmethod
    def _read(cls, model: _core.Model) -> "Signature":
        shape = model.forest().shape()
        stored = model.names()
        if (attached := model.attachment(TYPES)) is None:  # It was saved by C++.
            names = tuple(stored) if stored and all(stored) else None
            texts, ends = model.class_names(), np.cumsum(shape.classes).tolist()
            classes = [
                np.array(texts[end - size : end], object) if texts else np.arange(size)
                for size, end in zip(shape.classes, ends, strict=True)
            ]
        else:
            types = json.loads(attached)
            names = tuple(stored) if types["labels"] == "names" else _json.decode(types["labels"])
            classes = _json.decode(types["classes"])
        if [own.shape for own in classes] != [(size,) for size in shape.classes] or (
            names is not None and len(set(names)) != shape.features
        ):
            raise ValueError("the wrong number of classes or column names")
        return cls(shape.features, names, model.columns(), classes, model.is_hard())
