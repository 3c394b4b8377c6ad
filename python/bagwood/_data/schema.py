"""What a model knows of each column, and how cells become the numbers that the core reads."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from bagwood import _core
from bagwood._core import Kind
from bagwood._data import cells as _cells
from bagwood._data import values as _values
from bagwood._data.cells import Cells, ColumnError, Numbers
from bagwood._types import Array

_HOLDS = {
    Kind.number: "numbers",
    Kind.text: "text",
    Kind.timestamp: "dates",
    Kind.duration: "durations",
}


@dataclass(frozen=True)
class Column:
    kind: Kind | None = Kind.number  # None if it was all missing, so that any cells will do.
    is_categorical: bool = False
    names: tuple[str, ...] = ()  # Of text: sorted if it is categorical, and else in its own order.

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.kind, self.is_categorical, self.names)

    @cached_property
    def places(self) -> dict[str | None, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def _names_by_number(self) -> dict[float, list[str]]:
        found: dict[float, list[str]] = {}
        for name in self.names:
            if not np.isnan(number := _values.as_number(name)):
                found.setdefault(number, []).append(name)
        return found

    def encode(self, cells: Cells) -> Array:
        if isinstance(cells, Numbers) and cells.kind == self.kind:
            return cells.values
        rows = len(cells.values if isinstance(cells, Numbers) else cells.codes)
        if self.kind is None or (isinstance(cells, Numbers) and cells.are_all_missing()):
            return np.full(rows, np.nan, np.float32)
        if isinstance(cells, Numbers):
            if (cells.kind, self.kind) != (Kind.number, Kind.text):
                raise self._mismatch(cells.kind)
            cells = _cells.as_coded(cells)
        elif cells.declared and (self.kind != Kind.text or len(cells.distinct) > rows):
            cells = cells.used()
        return cells.spread(self._of_distinct(cells.distinct)).values

    def name_of(self, value: Any) -> str | None:
        """A reader may have made numbers of text such as "007"."""
        text = _values.as_text(value)
        if text is None or text in self.places or isinstance(value, str):
            return text
        alike = self._names_by_number.get(_values.as_number(text), [text])
        if len(alike) > 1 and abs(_values.as_number(text)) < 2**53:
            raise ColumnError(f"has the number {text}, which could be any of {alike}")
        return alike[0] if abs(_values.as_number(text)) < 2**53 else text

    def _of_distinct(self, distinct: Sequence[Any]) -> Numbers:
        if (kind := _values.kind_of(distinct)) is None:
            return Numbers(np.full(len(distinct), np.nan))
        found: Kind = kind
        if self.kind == Kind.text:
            names = list(map(self.name_of, distinct))
            places = np.array([self.places.get(name, np.nan) for name in names], np.float32)
            if found != Kind.text and np.isnan(places).all() and not self._names_by_number:
                raise self._mismatch(found)
            return Numbers(places)
        if self.kind == Kind.number and found == Kind.text and self.is_categorical:
            texts = map(_values.as_text, distinct)
            return Numbers(np.array([_values.as_number(text or "") for text in texts]))
        if self.kind == Kind.timestamp and found == Kind.text and _values.are_iso_dates(distinct):
            found = Kind.timestamp
        if found != self.kind:
            examples = (value for value in distinct if _values.kind_of([value]) == found)
            raise self._mismatch(found, next(examples, None))
        if found == Kind.number:
            return _values.as_numbers(distinct)
        return _values.as_times(distinct)

    def _mismatch(self, found: Kind, example: Any = None) -> ColumnError:
        assert self.kind is not None
        shown = "" if example is None else f" such as {example!r}"
        return ColumnError(
            f"holds {_HOLDS[found]}{shown}, but the model has {_HOLDS[self.kind]} there"
        )


NUMBERS = Column()
EMPTY = Column(None)

# By position, the columns that are not NUMBERS.
Columns: TypeAlias = dict[int, Column]


def learn(cells: Cells, is_named: bool, takes_categories: bool, known: Column = EMPTY) -> Column:
    """`is_named` by categorical_features. A column that is `known` only gains categories."""
    if known.kind is not None:
        if known.kind != Kind.text or not known.is_categorical:
            return known
        coded = _cells.as_coded(cells) if isinstance(cells, Numbers) else cells.used()
        known.encode(replace(coded, codes=np.arange(len(coded.distinct))))
        return _of_text([*known.names, *map(known.name_of, coded.distinct)])
    if isinstance(cells, Numbers):
        if cells.are_all_missing():
            return EMPTY
        if not is_named or cells.kind != Kind.number or _fit_doubles(cells):
            return Column(cells.kind, is_named)
        cells = _cells.as_coded(cells)
    if cells.declared == "ordered" and takes_categories and not is_named:
        names = map(_values.as_text, cells.distinct)
        return Column(
            Kind.text, False, tuple(dict.fromkeys(name for name in names if name is not None))
        )

    distinct = cells.used().distinct if cells.declared else cells.distinct
    is_category = is_named or (takes_categories and cells.declared is not None)
    kind = _values.kind_of(distinct)
    if kind is None:
        return EMPTY
    if kind == Kind.number and not is_named and set(map(type, distinct)) <= {bool}:
        return NUMBERS
    if kind == Kind.number and (not is_category or _fit_doubles(_values.as_numbers(distinct))):
        return Column(kind, is_category)
    if kind in (Kind.timestamp, Kind.duration):
        return Column(kind, is_named)
    if not is_category and _values.are_iso_dates(distinct):
        return Column(Kind.timestamp)
    if not takes_categories:
        raise ColumnError("is not numeric, and categorical_features is None")
    column = _of_text(map(_values.as_text, distinct))
    if not is_category:
        _values.refuse_disguise(column.names)
    return column


def unite(schemas: Sequence[Columns], labels: Sequence[Hashable] | None) -> Columns:
    """A schema that serves the models of all these."""
    united = schemas[0]
    for schema in schemas:
        if schema is united or schema == united:
            continue
        wider = {}
        for at in sorted(united.keys() | schema.keys()):
            with _cells.naming(labels[at] if labels else at):
                wider[at] = _unite_two(united.get(at, NUMBERS), schema.get(at, NUMBERS))
        united = {at: column for at, column in wider.items() if column != NUMBERS}
    return united


def _unite_two(first: Column, second: Column) -> Column:
    if first == second or EMPTY in (first, second):
        return second if first == EMPTY else first
    if all(one.kind == Kind.text and one.is_categorical for one in (first, second)):
        return _of_text(first.names + second.names)
    raise ColumnError("is of another kind, or has its categories in another order, in one model")


def recode(forest: _core.Forest, own: Columns, wider: Columns) -> _core.Forest:
    """The same trees for text that is coded by `wider`, which has all the categories of `own`."""
    changed = [
        position
        for position, column in own.items()
        if column.is_categorical and column is not wider[position] and column != wider[position]
    ]
    if not changed:
        return forest
    values = forest.shape().category_values()
    return forest.with_category_values(
        {
            at: [wider[at].places[own[at].names[int(code)]] for code in values[at].tolist()]
            for at in changed
            if at in values
        }
    )


def categorical(columns: Columns) -> list[int]:
    return [position for position, column in columns.items() if column.is_categorical]


def _fit_doubles(numbers: Numbers) -> bool:
    values = numbers.values
    if values.dtype.kind in "fm":
        return values.dtype.kind == "f"
    return max(-int(values.min(initial=0)), int(values.max(initial=0))) <= 2**53


def _of_text(names: Iterable[str | None]) -> Column:
    distinct = {name for name in names if name is not None}
    if len(distinct) > _core.MAX_CATEGORIES:
        raise ColumnError(f"has {len(distinct)} categories; the limit is {_core.MAX_CATEGORIES}")
    return Column(Kind.text, True, tuple(sorted(distinct)))
