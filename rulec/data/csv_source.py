"""CSV files, through Arrow's reader, which takes a quarter of the time of DuckDB's."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rulec.data.arrays import text_bytes, to_arrow, to_numpy
from rulec.data.chunks import BATCH_ROWS, Chunk
from rulec.data.csv_dialect import find_table
from rulec.data.layout import cell_text, repeats, report_skipped
from rulec.data.limits import MAX_CELL_SIZE
from rulec.data.options import ReadOptions
from rulec.data.scratch import ScratchFile
from rulec.data.source import Source
from rulec.data.text_files import GZIP_START, first_bytes, reading_file
from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.threads import read_ahead

_BLOCK_BYTES = 8 << 20  # No row may be longer.
_HEAD_START_BLOCKS = 8


class _Irregular(Exception):
    """The file has more in it than a header and rows of one width."""


class CsvSource(Source):
    spelled = True

    def __init__(self, path: FilePath, name: str, reading: ReadOptions) -> None:
        self._csv = find_table(path, name, reading)
        self.separator = self._csv.file.separator
        self._copy: ScratchFile | None = None
        self._started: Iterator[tuple[pa.RecordBatch, float]] | None = None
        super().__init__(name, reading, self._csv.header, self._csv.top_rows)

    def start_reading(self) -> None:
        if self._may_be_regular:
            blocks = self._parsed(self._csv.file.path, self._csv.lines_above)
            self._started = read_ahead(blocks, _HEAD_START_BLOCKS)

    @property
    def _may_be_regular(self) -> bool:
        return self._copy is None and not self._csv.file.spaced

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        empty = True
        for batch, fraction in self._batches():
            for start in range(0, batch.num_rows, BATCH_ROWS):
                empty = False
                yield Chunk.of(
                    batch.select(positions).slice(start, BATCH_ROWS), positions, fraction
                )
        if empty:
            yield Chunk(dict.fromkeys(positions, pa.nulls(0, pa.string())), 0, 1.0)

    def _place(self, row: int) -> Place:
        return Place(self.name, next(islice(self._csv.data_records([]), row, None)).line)

    def _batches(self) -> Iterator[tuple[pa.RecordBatch, float]]:
        """Read the file itself for as long as it is regular, and the rest from a regular copy."""
        started, self._started, done = self._started, None, 0
        if self._may_be_regular:
            try:
                held = None  # A batch's last row may be the title of a table in the next.
                for found in started or self._parsed(self._csv.file.path, self._csv.lines_above):
                    self._check_regular(found[0])
                    if held:
                        yield held
                        done += held[0].num_rows
                    held = found
                if held:
                    yield held
                return
            except (_Irregular, pa.ArrowInvalid):
                del started  # With the blocks that it has read ahead.
        try:
            for batch, fraction in self._parsed(self._regular_copy(), 1):
                yield batch.slice(min(done, batch.num_rows)), fraction
                done = max(0, done - batch.num_rows)
        except pa.ArrowInvalid:
            problem = f"a row is longer than the limit of {_BLOCK_BYTES >> 20} MB"
            raise RulecError(problem, "leave out the longest cells", Place(self.name)) from None

    def _regular_copy(self) -> ScratchFile:
        if self._copy is None:
            copy = ScratchFile()
            with reading_file(self.name):
                report_skipped(self._csv.write_regular(copy), self.name)
            self._copy = copy
        return self._copy

    def _parsed(self, path: FilePath, lines_above: int) -> Iterator[tuple[pa.RecordBatch, float]]:
        names = [str(position) for position in range(len(self.header))]
        with reading_file(self.name):
            size, zipped = Path(path).stat().st_size, first_bytes(path, 2) == GZIP_START
            if path is self._copy and size == lines_above:
                return
            file = pa.OSFile(bytes(Path(path)))
            reader = csv.open_csv(
                pa.CompressedInputStream(file, "gzip") if zipped else file,
                csv.ReadOptions(block_size=_BLOCK_BYTES, skip_rows=lines_above, column_names=names),
                csv.ParseOptions(
                    delimiter=self.separator,
                    # Looking for these doubles the time, and a file that has one is irregular.
                    newlines_in_values=path is self._copy,
                    ignore_empty_lines=len(names) > 1,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            for count, batch in enumerate(reader, 1):
                # The reader runs ahead, so the position in the file overstates what is done.
                read = file.tell() if zipped and not file.closed else count * _BLOCK_BYTES
                yield batch, min(1.0, read / size)

    def _check_regular(self, batch: pa.RecordBatch) -> None:
        """Look for the header again, for oversized cells, and for rows that a quote swallowed."""
        for column in batch.columns:
            text = text_bytes(column)[0]
            if len(text) and text.min() <= ord("\r") and ((text == 10) | (text == 13)).any():
                raise _Irregular
            if (
                len(text) > MAX_CELL_SIZE
                and pc.max(pc.binary_length(column)).as_py() > MAX_CELL_SIZE
            ):
                raise _Irregular
        names = list(map(cell_text, self.header))
        if not repeats(names, names):
            return
        suspects = np.arange(batch.num_rows)
        for position in sorted(range(len(names)), key=lambda at: -len(names[at]))[:3]:
            cells = batch.column(position)
            if len(suspects) < len(cells):
                cells = cells.take(to_arrow(suspects))
            suspects = suspects[to_numpy(pc.match_substring(cells, names[position]))]
        for row in suspects.tolist():
            if repeats([column[row].as_py() for column in batch.columns], names):
                raise _Irregular
