"""A model's columns, by position. The rules by which they are read are the core's."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from bagwood import _core
from bagwood._core import Column as Column
from bagwood._core import Kind
from bagwood._data import cells as _cells
from bagwood._types import Array

NUMBERS = Column()
EMPTY = Column(None)  # It was all missing, so any cells will do.

# The columns that are not NUMBERS.
Columns: TypeAlias = dict[int, Column]


def unite(schemas: Sequence[Columns], names: Sequence[Hashable] | None) -> Columns:
    """A schema that serves the models of all these."""
    distinct = list({id(schema): schema for schema in schemas}.values())
    if len(distinct) == 1:
        return distinct[0]
    united = {
        position: _core.unite_columns(
            [schema.get(position, NUMBERS) for schema in distinct],
            _cells.subject_of(names[position] if names else position),
        )
        for position in sorted(set().union(*distinct))
    }
    return {position: column for position, column in united.items() if column != NUMBERS}


def recode(forest: _core.Forest, own: Columns, wider: Columns) -> _core.Forest:
    """The same trees for text that is encoded by `wider`, which has all the categories of `own`."""
    pairs = {at: (column, wider[at]) for at, column in own.items() if column.is_categorical}
    return forest if own is wider else _core.recode(forest, pairs)


def of_categories(values: Sequence[Any], name: Hashable) -> tuple[Column, Array]:
    """A column with exactly these categories, and the number that stands for each."""
    subject = _cells.subject_of(name)
    are_names = bool(values) and all(isinstance(value, str) for value in values)
    known = {0: Column(Kind.text, True, sorted(values))} if are_names else {}
    with _cells.naming(subject):
        sources = [(subject, _cells.read(values))]
    [column], [(numbers, _)] = _core.learn_columns(sources, len(values), [0], False, known, 1)
    if len(np.unique(numbers[numbers == numbers])) < len(values):
        raise ValueError(
            f"{subject} has categories that bagwood does not tell apart, such as None and NaN."
        )
    return column, numbers
