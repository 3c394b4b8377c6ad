"""One column of any frame or array, in one of a few plain forms. No row is looped over."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bagwood._core import Kind
from bagwood._data import frames as _frames
from bagwood._types import Array, Data

GAP = np.iinfo(np.int64).min


class ColumnError(ValueError):
    """What is wrong with a column. Whoever knows its label puts that in front."""


class ColumnTypeError(ColumnError, TypeError):
    """Its cells are not single values."""


@contextmanager
def naming(label: Hashable) -> Iterator[None]:
    try:
        yield
    except ColumnError as error:
        kind = type(error) if isinstance(error, TypeError) else ValueError
        raise kind(f"Column {label!r} of X {error}.") from None


@dataclass(frozen=True)
class Numbers:
    """As the core reads them. Integers with gaps are held as durations, so a gap is NaT."""

    values: Array
    kind: Kind = Kind.number

    def is_missing(self) -> Array:
        values = self.values
        return np.asarray(np.isnat(values) if values.dtype.kind == "m" else values != values)

    def are_all_missing(self) -> bool:
        return bool(Numbers(self.values[:1]).is_missing().all() and self.is_missing().all())


@dataclass(frozen=True)
class Coded:
    """Each row's place among the distinct values, or -1 for a gap. Values can be gaps too."""

    codes: Array
    distinct: list[Any]
    declared: Literal["categories", "ordered"] | None = None

    def used(self) -> "Coded":
        """Without the values that no row has."""
        is_used = np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.distinct) + 1) > 0
        if is_used[1:].all():
            return self
        places = np.append(np.cumsum(is_used[1:]) - 1, -1)
        distinct = [self.distinct[place] for place in np.flatnonzero(is_used[1:]).tolist()]
        return Coded(places[self.codes], distinct, self.declared)

    def spread(self, numbers: Numbers) -> Numbers:
        """From a number for each distinct value to one for each row."""
        values = numbers.values
        if values.dtype.kind in "iu":
            if self.codes.min(initial=0) >= 0:
                return Numbers(values[self.codes], numbers.kind)
            return with_gaps(np.append(values, values.dtype.type(0))[self.codes], self.codes < 0)
        gap = np.array(["NaT" if values.dtype.kind == "m" else "nan"], values.dtype)
        return Numbers(np.concatenate([values, gap])[self.codes], numbers.kind)


Cells = Numbers | Coded


def native(numbers: Array) -> Array:
    kind, size = numbers.dtype.kind, numbers.dtype.itemsize
    if kind == "b":
        return numbers.view(np.uint8)
    if kind == "f" and size not in (4, 8):
        return numbers.astype(np.float32 if size < 4 else np.float64)
    return numbers if numbers.dtype.isnative else numbers.astype(numbers.dtype.newbyteorder())


def with_gaps(numbers: Array, is_gap: Array) -> Numbers:
    least, greatest = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    if max(-least, greatest) <= 2**53:
        return Numbers(np.where(is_gap, np.nan, numbers))
    if least == GAP or greatest >= 2**63:
        raise ColumnError("has gaps among integers of 64 bits. Subtract an offset from it")
    return Numbers(np.where(is_gap, GAP, numbers.astype(np.int64)).view("m8[ns]"))


def of_times(times: Array) -> Numbers:
    """Nanoseconds: whole ones within 292 years of 0, which for dates is 1970, and else floats."""
    kind = Kind.timestamp if times.dtype.kind == "M" else Kind.duration
    unit = np.datetime_data(times.dtype)[0]
    if unit in "YM" and kind == Kind.duration:
        raise ColumnError("holds months or years, which have no fixed length")
    usual = {"Y": "D", "M": "D", "generic": "ns", "ps": "ns", "fs": "ns", "as": "ns"}.get(
        unit, unit
    )
    ticks = times.astype(f"{times.dtype.kind}8[{usual}]", copy=False).view(np.int64)
    length = int(np.array(1, f"m8[{usual}]").astype("m8[ns]").view(np.int64))
    if length > 1:
        is_gap = ticks == GAP
        fits = int(abs(ticks).max(initial=0)) * length < 2**63  # The least int64 stays negative.
        if not fits:
            return Numbers(np.where(is_gap, np.nan, ticks * float(length)), kind)
        ticks = np.where(is_gap, GAP, ticks * length)
    return Numbers(ticks.view("m8[ns]"), kind)


def of_objects(values: Sequence[Any]) -> Coded:
    try:
        places = dict.fromkeys(values, 0)
    except TypeError as error:
        raise _not_single(error) from None
    distinct = list(places)
    places.update(zip(distinct, range(len(distinct)), strict=True))
    return Coded(np.fromiter(map(places.__getitem__, values), np.intp, len(values)), distinct)


def of_array(values: Array) -> Cells:
    kind = values.dtype.kind
    if values.ndim != 1:
        raise _not_single(values.shape)
    if kind in "biuf" and not hasattr(values, "mask"):
        return Numbers(native(values))
    if kind in "mM":
        return of_times(values)
    if kind == "c":
        raise ColumnError("is complex. Complex data not supported")
    return of_objects(values.tolist())


def as_coded(numbers: Numbers) -> Coded:
    values = numbers.values
    distinct, codes = np.unique(
        values.view(np.int64) if values.dtype.kind == "m" else values, return_inverse=True
    )
    return Coded(np.where(numbers.is_missing(), -1, codes), distinct.tolist()).used()


def columns_of(frame: Data, positions: Sequence[int]) -> list[Any]:
    """Plain numbers in pandas come as arrays, and the rest as series."""
    if not positions:
        return []
    if isinstance(frame, _frames.NamedColumns):
        columns = list(frame.values())
        return [columns[position] for position in positions]
    if not _frames.is_pandas(frame):
        columns = list(_frames.wrapped(frame).iter_columns())
        return [columns[position] for position in positions]
    if len(positions) == frame.shape[1]:
        found = [series for _, series in frame.items()]
    else:
        found = [frame.iloc[:, position] for position in positions]
    is_plain = [isinstance(series.dtype, np.dtype) and series.dtype.kind != "O" for series in found]
    return [
        series.values if plain else series for series, plain in zip(found, is_plain, strict=True)
    ]


def of_column(column: Any) -> Cells:
    """Of an array, a list or a series."""
    if isinstance(column, np.ndarray):
        return of_array(column)
    if isinstance(column, _frames.Incomplete):
        raise ColumnError(f"is not in row {column.first_lacking}")
    if isinstance(column, list | tuple | range):
        return of_objects(column)
    return _of_pandas(column) if hasattr(column, "iloc") else _of_narwhals(_frames.wrapped(column))


def _not_single(what: object) -> ColumnTypeError:
    return ColumnTypeError(
        f"does not hold single values ({what}). Each argument must be a string, a date or a number"
    )


def _of_pandas(series: Any) -> Cells:
    import pandas as pd

    dtype, array = series.dtype, series.array
    if isinstance(dtype, pd.CategoricalDtype):
        declared: Any = "ordered" if dtype.ordered else "categories"
        return Coded(array.codes, dtype.categories.tolist(), declared)
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        return _of_narwhals(_frames.wrapped(pa.table({"": pa.array(array)})[0]))
    if isinstance(dtype, pd.PeriodDtype):
        return of_times(series.dt.start_time.to_numpy())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return of_times(array.tz_convert(None).to_numpy())
    if dtype.kind != "O" and isinstance(dtype, np.dtype | pd.SparseDtype):
        return of_array(series.to_numpy())
    if dtype.kind == "f":
        return of_array(array.to_numpy(dtype.numpy_dtype, na_value=np.nan))
    if dtype.kind in "biu":
        filled = native(array.to_numpy(dtype.numpy_dtype, na_value=0))
        return with_gaps(filled, array.isna()) if series.hasnans else Numbers(filled)
    try:
        codes, distinct = array.factorize()
    except TypeError as error:
        raise _not_single(error) from None
    return Coded(codes, np.asarray(distinct, object).tolist())


def _of_narwhals(series: Any) -> Cells:
    import narwhals.stable.v2 as nw

    if series.implementation.is_pyarrow():
        from bagwood._data import arrow as _arrow

        series = _frames.wrapped(_arrow.in_usual_type(series.to_native()))
    elif series.dtype == nw.Time:
        series = series.cast(nw.Duration("ns"))
    dtype = series.dtype
    if dtype.is_nested():
        raise _not_single(dtype)
    if series.null_count() == len(series) and dtype not in (nw.Categorical, nw.Enum):
        return Numbers(np.full(len(series), np.nan, np.float32))
    if dtype == nw.Datetime and dtype.time_zone is not None:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        floats = series.cast(nw.Float64)
        if floats.n_unique() == series.n_unique() and floats.abs().max() < 2**53:
            return of_array(floats.to_numpy())
        return of_objects(series.to_list())
    if dtype == nw.Boolean or dtype.is_integer():
        if not series.null_count():
            return of_array(series.to_numpy())
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return with_gaps(native(filled.to_numpy()), series.is_null().to_numpy())
    if dtype.is_float() or dtype in (nw.Date, nw.Datetime, nw.Duration):
        return of_array(series.to_numpy())
    if dtype == nw.Categorical and series.implementation.is_pyarrow():
        array = series.to_native().combine_chunks()
        declared: Any = "ordered" if array.type.ordered else "categories"
        codes = array.indices.cast("int64").fill_null(-1).to_numpy()
        return Coded(codes, array.dictionary.to_pylist(), declared)
    if dtype in (nw.Object, nw.Unknown):
        return of_objects(series.to_list())
    declared = "ordered" if dtype == nw.Enum else "categories" if dtype == nw.Categorical else None
    distinct = (
        list(dtype.categories) if dtype == nw.Enum else series.drop_nulls().unique().to_list()
    )
    if not distinct:
        return Coded(np.full(len(series), -1), [], declared)
    codes = series.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
    return Coded(codes.fill_null(-1).to_numpy(), distinct, declared)
