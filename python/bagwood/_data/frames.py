"""The few things done to data frames: pandas directly, and the others through Narwhals.

Only pandas has names that are not strings, and columns that may share one. Nothing but NumPy is
imported until it is needed.
"""

import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from bagwood._types import Array, Data

_ROUNDED = np.float64(2**53)  # From here on, a float64 cannot hold every integer.


class NamedColumns(dict[Hashable, Any]):
    """A dict of arrays or lists, as a frame."""

    @property
    def shape(self) -> tuple[int, int]:
        lengths: dict[int, Hashable] = {}
        for name, cells in self.items():
            if isinstance(cells, str) or not hasattr(cells, "__len__"):
                raise ValueError(f"X[{name!r}] is one value, but a dict X holds whole columns.")
            lengths.setdefault(len(cells), name)
        if len(lengths) > 1:
            raise ValueError(f"The columns {list(lengths.values())} of X differ in length.")
        return next(iter(lengths), 0), len(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """For the members of a bag that are not bagwood's."""
        return np.array(list(self.values()), dtype).T


class Incomplete(list[Any]):
    """A column that some rows of a list lack. It is an error only to read it."""

    first_lacking: int


def named_cells(row: Any) -> Mapping[Hashable, Any] | None:
    """A row's cells by name, if it has names of its own."""
    if isinstance(row, Mapping):
        return row
    names: Any = ()
    if isinstance(row, np.void):
        names = row.dtype.names or ()
    elif hasattr(row, "iloc"):
        names = () if row.ndim != 1 or type(row.index).__name__ == "RangeIndex" else row.index
    elif not any(name.startswith("_") for name in getattr(row, "_fields", "_")):
        names = row._fields  # A named tuple has "_1" for a name that it could not keep.
    return dict(zip(names, row, strict=True)) if len(names) else None


def _of_named_rows(rows: Sequence[Any]) -> NamedColumns:
    named = [named_cells(row) or {} for row in rows]
    frame = NamedColumns()
    for name in dict.fromkeys(chain.from_iterable(named)):
        try:
            frame[name] = [row[name] for row in named]
        except KeyError:
            frame[name] = column = Incomplete([None] * len(named))
            column.first_lacking = [name in row for row in named].index(False)
    return frame


def as_frame(data: Data) -> Data:
    """Other holders of named columns as frames, and anything else as it is."""
    if isinstance(data, np.ndarray):
        names = data.dtype.names
        return NamedColumns({name: data[name] for name in names}) if names else data
    if is_pandas(data):
        return data
    if isinstance(data, Mapping) and not is_sparse(data):
        return NamedColumns(data)
    if isinstance(data, list | tuple):
        return _of_named_rows(data) if data and named_cells(data[0]) else data
    is_batch = hasattr(type(data), "__arrow_c_stream__") and hasattr(type(data), "columns")
    if is_batch and not is_frame(data):  # Such as a record batch, or a relation of DuckDB.
        import pyarrow as pa

        return pa.table(data)
    if isinstance(data, _if_imported("polars", "LazyFrame") or ()):
        raise TypeError("X is a LazyFrame. Call its collect().")
    return data


def _if_imported(module: str, name: str) -> Any:
    """None also while another thread is still importing it."""
    return getattr(sys.modules.get(module), name, None)


def library_of(data: Data) -> str:
    """Which of pandas, polars and pyarrow its class comes from, if any."""
    kind: type = type(data)
    return _library_of_class(kind)


@lru_cache
def _library_of_class(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def is_sparse(data: Data) -> bool:
    issparse = _if_imported("scipy.sparse", "issparse")
    return bool(issparse and issparse(data))


def is_pandas(data: Data) -> bool:
    return isinstance(data, _if_imported("pandas", "DataFrame") or ())


def is_frame(data: Data) -> bool:
    if isinstance(data, (np.ndarray, list, tuple)):
        return False
    if is_pandas(data) or isinstance(data, NamedColumns):
        return True
    if is_sparse(data):
        return False
    from narwhals.dependencies import is_into_dataframe

    return is_into_dataframe(data)


def wrapped(data: Data) -> Any:
    """A frame or series in Narwhals, or else the data as it is."""
    import narwhals.stable.v2 as nw

    return nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)


def names_of(frame: Data) -> tuple[Hashable, ...]:
    if is_pandas(frame):
        return tuple(frame.columns.tolist())
    if isinstance(frame, NamedColumns):
        return tuple(frame)
    # Narwhals does not take an Arrow table with a name twice, even in a column that is not used.
    if hasattr(frame, "column_names"):
        return tuple(frame.column_names)
    return tuple((frame if library_of(frame) == "polars" else wrapped(frame)).columns)


def are_strings(names: Sequence[Hashable] | None) -> bool:
    """Whether scikit-learn would take these names as feature names."""
    return names is not None and all(isinstance(name, str) for name in names)


def take_columns(frame: Data, positions: Sequence[int]) -> Data:
    """A column that is taken again gets a name of its own: "age", then "age#2"."""
    known = names_of(frame)
    chosen = [known[position] for position in positions]
    names: Sequence[Hashable] = chosen
    if len(set(positions)) < len(positions):
        names = _numbered(chosen) if are_strings(chosen) else range(len(chosen))
    if is_pandas(frame):
        taken = frame.iloc[:, list(positions)]
        return taken if names is chosen else taken.set_axis(names, axis=1)
    if isinstance(frame, NamedColumns):
        return NamedColumns(zip(names, map(frame.get, chosen), strict=True))
    if hasattr(frame, "column_names"):
        return frame.select(list(positions)).rename_columns(list(map(str, names)))
    table = wrapped(frame)
    return table.select(
        table.get_column(str(old)).alias(str(new)) for old, new in zip(chosen, names, strict=True)
    ).to_native()


def _numbered(chosen: Sequence[Hashable]) -> list[str]:
    times: dict[Hashable, int] = {}
    numbered = []
    for name in chosen:
        times[name] = times.get(name, 0) + 1
        numbered.append(f"{name}#{times[name]}" if times[name] > 1 else str(name))
    return numbered


def small_matrix(frame: Data) -> Array | None:
    """A pandas frame of numbers as one matrix, if that is quicker than its columns, and exact."""
    if (rows := len(frame)) > 4000:
        return None
    may_round: Any = slice(None)
    if rows > 100:  # Asking for the types now costs less than making objects of the cells in vain.
        kinds = [one.kind if isinstance(one, np.dtype) else "O" for one in frame.dtypes.tolist()]
        if not set(kinds) <= set("iuf"):
            return None
        may_round = np.array(kinds) != "f"
    matrix: Array = frame.to_numpy()
    is_exact = matrix.dtype.kind in "biuf" and not (abs(matrix[:, may_round]) >= _ROUNDED).any()
    return matrix if is_exact else None


def numeric_blocks(frame: Data) -> list[tuple[list[int], Array]]:
    """Some of a pandas frame's plain numeric columns: their positions and matrix, for each type.

    A frame of one type is usually one matrix already. Otherwise the columns are copied, where that
    is quicker than making a series of each.
    """
    rows, size = frame.shape
    by_type: dict[Any, list[int]] = {}
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            by_type.setdefault(dtype, []).append(position)
    return [
        (own, (frame if len(own) == size else frame.take(own, axis=1)).to_numpy())
        for own in by_type.values()
        if len(own) == size or (len(own) > 6 and rows <= 10_000)
    ]


def columns_of(frame: Data, positions: Sequence[int]) -> list[Any]:
    """These columns, each in its library's own type. pandas' plain numbers come as arrays."""
    if not positions:
        return []
    if is_pandas(frame):
        if len(positions) == frame.shape[1]:
            found = [series for _, series in frame.items()]
        else:
            found = [frame.iloc[:, position] for position in positions]
        return [one.values if isinstance(one.dtype, np.dtype) else one.array for one in found]
    if isinstance(frame, NamedColumns):
        columns = list(frame.values())
    elif library_of(frame) == "pyarrow":
        columns = frame.columns
    elif library_of(frame) == "polars":
        columns = frame.get_columns()
    else:
        columns = [series.to_native() for series in wrapped(frame).iter_columns()]
    return [columns[position] for position in positions]


def values_at(column: Data, rows: Array) -> Array:
    """These cells of a column, in the nearest of NumPy's types."""
    if (
        library_of(column) == "pyarrow"
        or type(getattr(column, "dtype", 0)).__name__ == "ArrowDtype"
    ):
        from bagwood._data import arrow as _arrow

        return _arrow.values_at(column, rows)
    values = take_rows(column, rows)
    if library_of(values) == "polars" and str(values.dtype).endswith("Int128"):
        return np.array(values.to_list())
    return np.asarray(values)


def count_rows(data: Data) -> int:
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def take_rows(data: Data, rows: Array) -> Data:
    """These rows of an array, list, series, frame or sparse matrix, in its own type."""
    if isinstance(data, np.ndarray):
        return data.take(rows, axis=0) if data.flags.c_contiguous else data[rows]
    if hasattr(data, "iloc") or library_of(data) == "pandas":
        return data.take(rows)
    if isinstance(data, NamedColumns):
        return NamedColumns({name: take_rows(cells, rows) for name, cells in data.items()})
    if is_sparse(data):
        return (
            data[rows]
            if data.format in ("csr", "csc")
            else data.tocsr()[rows].asformat(data.format)
        )
    if type(data).__module__ == "pyarrow.lib":
        from bagwood._data import arrow as _arrow

        return _arrow.take_rows(data, rows)
    if (table := wrapped(data)) is not data:
        return table[rows].to_native()
    if isinstance(data, list | tuple):
        return type(data)(data[row] for row in rows)
    return data.take(rows) if hasattr(data, "take") else np.asarray(data)[rows]
