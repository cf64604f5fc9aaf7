"""Tables that are already in memory: data frames, arrays and Python's own containers."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from rulec.data.chunks import BATCH_ROWS, Chunk
from rulec.data.options import ReadOptions
from rulec.data.raw import Cells
from rulec.data.source import Source
from rulec.errors import RulecError

_KINDS = "give a file's path, a data frame, a 2-D array, a list of rows or a dict of columns"


class MemorySource(Source):
    def __init__(
        self,
        reading: ReadOptions,
        header: Iterable[object],
        rows: int,
        column: Callable[[int], Cells],
        name: str = "the table",
        top_rows: Sequence[Sequence[Any]] | None = None,
    ) -> None:
        super().__init__(name, reading, list(map(str, header)), top_rows)
        self._rows = rows
        self._column = column

    def _whole(self, positions: Sequence[int]) -> Chunk:
        columns = {at: self._column(at) for at in positions if at < len(self.header)}
        return Chunk(columns, self._rows)

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        whole = self._whole(positions).columns
        for start in range(0, max(self._rows, 1), BATCH_ROWS):
            end = min(start + BATCH_ROWS, self._rows)
            columns = {at: cells[start:end] for at, cells in whole.items()}
            yield Chunk(columns, end - start, end / max(self._rows, 1))


class _PandasSource(MemorySource):
    """Not through narwhals, which refuses repeated names and object columns of mixed kinds."""

    def __init__(self, frame: Any, reading: ReadOptions) -> None:
        super().__init__(
            reading, frame.columns, len(frame), lambda at: _pandas_cells(frame.iloc[:, at])
        )
        self._frame = frame

    def _whole(self, positions: Sequence[int]) -> Chunk:
        if 2 * len(positions) < len(self.header):  # Picking a column takes twice as long.
            return super()._whole(positions)
        wanted, every = set(positions), enumerate(self._frame.items())
        columns = {at: _pandas_cells(series) for at, (_, series) in every if at in wanted}
        return Chunk(columns, self._rows)


def memory_source(data: Any, reading: ReadOptions) -> Source:
    if _is_pandas(data, "DataFrame"):
        return _PandasSource(data, reading)
    if isinstance(data, pa.RecordBatchReader):
        data = data.read_all()
    if isinstance(data, pa.Table | pa.RecordBatch):
        return MemorySource(reading, data.schema.names, data.num_rows, data.column)
    if isinstance(data, np.ndarray):
        return _from_array(data, reading)
    if isinstance(data, Mapping):
        return _from_columns(data, reading)
    if isinstance(data, list | tuple | Iterator):
        return _from_rows(list(data), reading)
    return _from_other_frame(data, reading)


def _is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _pandas_cells(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return np.asarray(series.values)
    try:
        if isinstance(dtype, np.dtype):
            return pa.array(series.values, pa.large_string(), from_pandas=True)
        array = series.array
        cells = array.__arrow_array__() if hasattr(array, "__arrow_array__") else pa.array(series)
    except (pa.ArrowException, TypeError, UnicodeError):  # Not all text, or of a type of its own.
        return list(series)
    # Periods and intervals are known by how pandas prints them.
    stored = getattr(cells.type, "value_type", cells.type)
    return list(series) if isinstance(stored, pa.BaseExtensionType) else cells


def _from_other_frame(data: Any, reading: ReadOptions) -> Source:
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise RulecError(f"a {type(data).__name__} is not a table", _KINDS)
    names = frame.columns

    def cells(position: int) -> Cells:
        series = frame.get_column(names[position])
        return series.to_list() if series.dtype == nw.Object else series.to_arrow()

    return MemorySource(reading, names, len(frame), cells)


def _from_array(array: np.ndarray[Any, Any], reading: ReadOptions) -> Source:
    if array.dtype.names and array.ndim == 1:
        return _from_columns({name: array[name] for name in array.dtype.names}, reading)
    if array.ndim != 2:
        raise RulecError(f"an array of shape {array.shape} is not a table", _KINDS)
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    header = (f"x{position}" for position in range(array.shape[1]))
    return MemorySource(reading, header, len(array), lambda position: array[:, position])


def _from_columns(data: Mapping[Any, Any], reading: ReadOptions) -> Source:
    columns = [_column_cells(name, cells) for name, cells in data.items()]
    for name, cells in zip(data, columns, strict=True):
        if len(cells) != len(columns[0]):
            raise RulecError(
                f"column {name!r} has {len(cells):,} cells, but the first has {len(columns[0]):,}",
                "give every column the same length",
            )
    return MemorySource(reading, data, len(columns[0]) if columns else 0, columns.__getitem__)


def _column_cells(name: object, cells: Any) -> Cells:
    if _is_pandas(cells, "Series"):
        return _pandas_cells(cells)
    if (
        isinstance(cells, pa.Array | pa.ChunkedArray | np.ndarray)
        and getattr(cells, "ndim", 1) == 1
    ):
        return cells
    if isinstance(cells, str | bytes | Mapping | np.ndarray) or not isinstance(cells, Iterable):
        raise RulecError(
            f"{name!r} is not a column of cells",
            "give each name a list, or put a single row in a list: [row]",
        )
    return list(cells)


def _from_rows(rows: list[Any], reading: ReadOptions) -> Source:
    if all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        return MemorySource(reading, keys, len(rows), lambda at: [r.get(keys[at]) for r in rows])
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(rows[0]):
            raise RulecError(
                f"row {number} is not like the rows of a table",
                "make every row a dict, or every row a list of the same length",
            )
    header = getattr(rows[0], "_fields", None) or (f"x{at}" for at in range(len(rows[0])))
    return MemorySource(reading, header, len(rows), lambda at: [row[at] for row in rows])
