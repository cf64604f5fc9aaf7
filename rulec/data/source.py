"""What all sources of data share: typing their columns, and saying where a fault is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from rulec.data.arrays import Mask
from rulec.data.chunks import Batch, Chunk
from rulec.data.column_names import ColumnNames
from rulec.data.declared import BadCell, ColumnReader
from rulec.data.inference import infer_column, infer_target
from rulec.data.layout import SAMPLE_ROWS, cell_text, is_total
from rulec.data.limits import check_columns
from rulec.data.options import ReadOptions
from rulec.data.raw import Raw, Unreadable, raw_column
from rulec.data.table import Column, Table
from rulec.errors import Place, RulecError
from rulec.messages import notice, notices_held
from rulec.model.cells import decimal_mark
from rulec.model.types import Type
from rulec.threads import in_threads

_Read = TypeVar("_Read")


class Source(ABC):
    """A table that has been opened but not yet read."""

    # Whether the format has no types, so that numbers and booleans can only be spelled out.
    spelled = False
    rows_known: int | None = None  # How many rows there are, where the format tells.
    separator = ","

    def __init__(
        self,
        name: str,
        reading: ReadOptions,
        header: Sequence[str],
        top_rows: Sequence[Sequence[Any]] | None = None,
    ) -> None:
        """`top_rows` are the first rows of a file that a person may have laid out."""
        check_columns(len(header), name)
        self.name = name
        self.reading = reading
        self.header = tuple(header)
        self._top_rows = top_rows
        self._columns = ColumnNames(header, top_rows, name)
        self._positions = self._columns.positions
        self.names = tuple(self._positions)

    @abstractmethod
    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        """Every row, in at least one chunk of bounded size."""

    def start_reading(self) -> None:  # noqa: B027
        """Where the format allows, read the first batches while the caller does other work."""

    def _whole(self, positions: Sequence[int]) -> Chunk:
        return Chunk.joining(list(self._chunks(positions)))

    def _place(self, row: int) -> Place:
        """Where a data row stands, counting them from 0."""
        return Place(self.name)

    def find(self, name: object) -> str:
        """The column of that name, or the only one that differs just in letter case or spacing."""
        return self._columns.find(str(name))

    def infer(
        self,
        columns: Iterable[str] | None = None,
        types: Mapping[str, Type] | None = None,
        target: str | None = None,
        threads: int | None = None,
    ) -> Table:
        """Read for learning: work out the types that are not given, and trim text.

        The cells of rows without a target are blanked, so that notes and totals shape no type.
        """
        declared = {self.find(name): Type(type) for name, type in (types or {}).items()}
        names = list(self.names if columns is None else map(self.find, columns))
        target = None if target is None else self.find(target)
        names = list(dict.fromkeys(names if target is None else [*names, target]))
        needed = names if self._top_rows is None else [*names, *self.names[:1]]
        chunk = self._whole(sorted({self._positions[name] for name in needed} or {0}))
        if not chunk.rows:
            raise RulecError("the table has no rows", "add some below the header", Place(self.name))

        def column(name: str, unused: Mask | None) -> Column:
            raw = raw_column(chunk.columns[self._positions[name]])
            if unused is not None:
                raw = raw.blanked(unused)
            reader = ColumnReader(name, self.reading, self._doubted, True, name == target)
            if name in declared:
                return reader.read(raw, declared[name])
            if name == target:
                return infer_target(raw, reader, self.spelled)
            return infer_column(raw, reader)

        typed: dict[str, Column] = {}
        unused = self._totals_row(chunk)
        if target is not None:
            typed[target] = self._located(target, 0, column, target, unused)
            unused = missing if (missing := typed[target].missing()).any() else None
        inputs = [name for name in names if name != target]
        notices: dict[str, list[str]] = {name: [] for name in inputs}

        def input_column(name: str) -> Column:
            with notices_held(notices[name]):
                return self._located(name, 0, column, name, unused)

        found = in_threads(input_column, inputs, chunk.thread_count(threads))
        typed.update(zip(inputs, found, strict=True))
        for text in chain.from_iterable(notices.values()):
            notice(text)
        return Table({name: typed[name] for name in names}, chunk.rows, self.name)

    def read(
        self,
        types: Mapping[str, Type],
        target: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Table:
        """Read for scoring: as declared, with text untouched but for the `target`'s.

        `columns` gives the column of each name that has another in the data.
        """
        positions = self._columns.match(types, columns or {})
        chunk = self._whole(sorted({*positions.values()} or {0}))
        readers = {name: self._reader(name, target) for name in types}
        return self._table(chunk, 0, types, positions, readers)

    def batches(
        self,
        types: Mapping[str, Type],
        target: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Iterator[Batch]:
        """What `read` gives, in bounded memory. There is always at least one batch."""
        positions = self._columns.match(types, columns or {})
        readers = {name: self._reader(name, target) for name in types}
        for name, reader in readers.items():
            reader.whole = partial(self._raw_batches, positions[name])
        start = 0
        for chunk in self._chunks(range(len(self.header))):
            table = self._table(chunk, start, types, positions, readers)
            yield Batch(table, chunk.fraction, self.header, chunk)
            start += chunk.rows

    def cell_batches(self, names: Sequence[str]) -> Iterator[tuple[pa.Table, float | None]]:
        """The user's own cells in these columns, each batch with the fraction that is read."""
        positions = [self._positions[name] for name in names]
        for chunk in self._chunks(sorted(positions)):
            yield chunk.as_arrow(positions, names), chunk.fraction

    @cached_property
    def _doubted(self) -> bool:
        rows = (self._top_rows or ())[:SAMPLE_ROWS]
        texts = {cell for row in rows for cell in row if isinstance(cell, str)}
        suspect = self.separator == ";" or any("," in text for text in texts)
        return suspect and decimal_mark((), texts, self.separator) == "?"

    def _reader(self, name: str, target: str | None) -> ColumnReader:
        return ColumnReader(name, self.reading, self._doubted, name == target, name == target)

    def _raw_batches(self, position: int) -> Iterator[Raw]:
        return (raw_column(chunk.columns[position]) for chunk in self._chunks([position]))

    def _table(
        self,
        chunk: Chunk,
        start: int,
        types: Mapping[str, Type],
        positions: Mapping[str, int],
        readers: Mapping[str, ColumnReader],
    ) -> Table:
        def raw(name: str) -> Raw:
            return self._located(name, start, raw_column, chunk.columns[positions[name]])

        # The readers stay in this thread, since they may go back to the source.
        raws = in_threads(raw, types, chunk.thread_count())
        typed = {
            name: self._located(name, start, readers[name].read, each, types[name])
            for name, each in zip(types, raws, strict=True)
        }
        return Table(typed, chunk.rows, self.name)

    def _located(self, name: str, start: int, read: Callable[..., _Read], *given: Any) -> _Read:
        try:
            return read(*given)
        except BadCell as fault:
            row = start + fault.row
            problem = f"column {name!r}, row {row + 1}: {fault.problem}"
            raise RulecError(problem, fault.fix, self._place(row)) from None
        except Unreadable as kind:
            raise kind.error(name, self.name) from None

    def _totals_row(self, chunk: Chunk) -> Mask | None:
        """The last row, if a sheet's first column calls it, and only it, a total."""
        if self._top_rows is None or not self.names:
            return None
        first = raw_column(chunk.columns[self._positions[self.names[0]]][-1000:]).coded()
        by_code = [*map(cell_text, first.cells), ""]
        labels = [by_code[code] for code in first.codes.tolist()]
        last = max((index for index, label in enumerate(labels) if label), default=0)
        if not is_total(labels[last]) or labels.count(labels[last]) > 1:
            return None
        row = chunk.rows - len(labels) + last
        notice(f"The last row ({self._place(row)}) is a total ({labels[last]!r}), and is not data.")
        totals: Mask = np.arange(chunk.rows) == row
        return totals
