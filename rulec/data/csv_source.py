"""CSV files: read by Arrow alone for as long as they are regular, and mended from there on."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa

from rulec.data.chunks import BATCH_ROWS, Chunk
from rulec.data.csv_arrow import Block, has_line_breaks, is_regular, parsed_file
from rulec.data.csv_dialect import find_table
from rulec.data.csv_mending import mended_blocks
from rulec.data.layout import report_skipped
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.errors import Place
from rulec.files import FilePath
from rulec.threads import read_ahead

_HEAD_START_BLOCKS = 8


class _Irregular(Exception):
    """The file has more in it than a header and rows of one line and one width."""


class CsvSource(Source):
    spelled = True

    def __init__(self, path: FilePath, name: str, reading: ReadOptions) -> None:
        self._csv = find_table(path, name, reading)
        self.separator = self._csv.file.separator
        self._may_be_regular = not self._csv.file.spaced
        self._reported: set[int] = set()  # Skipped lines, which a second reading meets again.
        self._started: Iterator[Block] | None = None
        super().__init__(name, reading, self._csv.header, self._csv.top_rows)

    def start_reading(self) -> None:
        if self._may_be_regular:
            self._started = read_ahead(parsed_file(self._csv), _HEAD_START_BLOCKS)

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        empty = True
        for batch, fraction in self._blocks():
            for start in range(0, batch.num_rows, BATCH_ROWS):
                empty = False
                yield Chunk.of(
                    batch.select(positions).slice(start, BATCH_ROWS), positions, fraction
                )
        if empty:
            yield Chunk(dict.fromkeys(positions, pa.nulls(0, pa.string())), 0, 1.0)

    def _place(self, row: int) -> Place:
        below = (each for each in self._csv.file.records() if each.line > self._csv.lines_above)
        return Place(self.name, next(islice(self._csv.data_records(below, []), row, None)).line)

    def _blocks(self) -> Iterator[Block]:
        done = 0
        if self._may_be_regular:
            try:
                for block in self._regular_blocks():
                    yield block
                    done += block[0].num_rows
                return
            except (_Irregular, pa.ArrowInvalid):
                self._may_be_regular = False
        for batches, skipped, fraction in read_ahead(mended_blocks(self._csv), 1):
            report_skipped([line for line in skipped if line not in self._reported], self.name)
            self._reported.update(skipped)
            for batch in batches:
                yield batch.slice(min(done, batch.num_rows)), fraction
                done = max(0, done - batch.num_rows)

    def _regular_blocks(self) -> Iterator[Block]:
        blocks, self._started = self._started or parsed_file(self._csv), None
        held = None  # A block's last row may be the title of a table in the next.
        for block in blocks:
            if has_line_breaks(block[0]) or not is_regular(self._csv, block[0]):
                raise _Irregular
            if held:
                yield held
            held = block
        if held:
            yield held
