"""Some rows of a source, as it holds them and once they are typed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from rulec.data.arrays import text_array, to_arrow
from rulec.data.raw import Cells, Native, raw_column
from rulec.data.table import Table
from rulec.model.cells import read_text
from rulec.threads import column_threads, thread_count

BATCH_ROWS = 1 << 17


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows, with their columns by position."""

    columns: Mapping[int, Cells]
    rows: int
    fraction: float | None = None

    @classmethod
    def of(
        cls, table: pa.Table | pa.RecordBatch, positions: Iterable[int], fraction: float | None
    ) -> "Chunk":
        return cls(dict(zip(positions, table.columns, strict=True)), table.num_rows, fraction)

    @classmethod
    def joining(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        columns = {at: _joined([each.columns[at] for each in chunks]) for at in chunks[0].columns}
        return cls(columns, sum(each.rows for each in chunks))

    def thread_count(self, asked: int | None = None) -> int:
        return column_threads(thread_count(asked, self.rows * len(self.columns)), self.rows)

    def as_arrow(self, positions: Iterable[int], names: Sequence[str]) -> pa.Table:
        columns = [_as_arrow(self.columns[position]) for position in positions]
        return pa.Table.from_arrays(columns, names=list(names))


@dataclass(frozen=True, eq=False)
class Batch:
    table: Table
    fraction: float | None  # How much of the source has been read, if that is known.
    _header: Sequence[str]
    _chunk: Chunk

    @cached_property
    def raw(self) -> pa.Table:
        """The user's own cells, under the user's own names."""
        return self._chunk.as_arrow(range(len(self._header)), self._header)


def _joined(parts: list[Any]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    tables = [pa.Table.from_arrays([part], names=["cells"]) for part in parts]
    return pa.concat_tables(tables, promote_options="permissive").column(0)


def _as_arrow(cells: Cells) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM":
        raw = raw_column(cells)
        assert isinstance(raw, Native)
        return to_arrow(raw.values, raw.blank)
    if isinstance(cells, np.ndarray | list):
        return text_array(list(map(read_text, cells)))
    return cells
