"""Arrow's CSV reader, which takes a quarter of the time of DuckDB's, and the rows it may be left.

Rows are regular if all are as wide as the header, none repeats it, and no cell is oversized.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rulec.data.arrays import text_bytes, to_arrow, to_numpy
from rulec.data.csv_dialect import CsvTable
from rulec.data.layout import cell_text, repeats
from rulec.data.limits import MAX_CELL_SIZE
from rulec.data.text_files import GZIP_START, first_bytes, reading_file

BLOCK_BYTES = 8 << 20  # No row may be longer.

Block = tuple[pa.RecordBatch, float]  # Rows, and how much of the file is then read.


def parsed_file(table: CsvTable) -> Iterator[Block]:
    """Quoted line breaks are not looked for, which would double the time."""
    path = table.file.path
    with reading_file(table.file.name):
        size, zipped = Path(path).stat().st_size, first_bytes(path, 2) == GZIP_START
        file = pa.OSFile(bytes(Path(path)))
        stream = pa.CompressedInputStream(file, "gzip") if zipped else file
        reader = csv.open_csv(stream, *_options(table, table.lines_above, line_breaks=False))
        for count, batch in enumerate(reader, 1):
            # The reader runs ahead, so the position in the file overstates what is done.
            read = file.tell() if zipped and not file.closed else count * BLOCK_BYTES
            yield batch, min(1.0, read / size)


def parsed_text(table: CsvTable, text: str) -> pa.Table:
    # The added line keeps a first cell from passing for a byte-order mark.
    content = pa.BufferReader(f"\n{text}".encode(errors="replace"))
    return csv.read_csv(content, *_options(table, 1, line_breaks=True))


def _options(
    table: CsvTable, lines_above: int, line_breaks: bool
) -> tuple[csv.ReadOptions, csv.ParseOptions, csv.ConvertOptions]:
    names = [str(position) for position in range(len(table.header))]
    return (
        csv.ReadOptions(block_size=BLOCK_BYTES, skip_rows=lines_above, column_names=names),
        csv.ParseOptions(
            delimiter=table.file.separator,
            newlines_in_values=line_breaks,
            ignore_empty_lines=len(names) > 1,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def has_line_breaks(batch: pa.RecordBatch) -> bool:
    texts = (text_bytes(column)[0] for column in batch.columns)
    return any(
        len(text) and text.min() <= ord("\r") and ((text == 10) | (text == 13)).any()
        for text in texts
    )


def is_regular(table: CsvTable, batch: pa.RecordBatch) -> bool:
    return not any(map(_has_oversized_cell, batch.columns)) and not _has_header(table, batch)


def _has_oversized_cell(column: pa.Array) -> bool:
    text, offsets = text_bytes(column)
    return len(text) > MAX_CELL_SIZE and bool(np.diff(offsets).max() > MAX_CELL_SIZE)


def _has_header(table: CsvTable, batch: pa.RecordBatch) -> bool:
    names = list(map(cell_text, table.header))
    if not repeats(names, names):
        return False
    suspects = np.arange(batch.num_rows)
    for position in sorted(range(len(names)), key=lambda at: -len(names[at]))[:3]:
        cells = batch.column(position)
        if len(suspects) < len(cells):
            cells = cells.take(to_arrow(suspects))
        suspects = suspects[to_numpy(pc.match_substring(cells, names[position]))]
    return any(repeats(cells_of_row(batch, row), names) for row in suspects.tolist())


def cells_of_row(batch: pa.RecordBatch, row: int) -> list[str]:
    return [column[row].as_py() for column in batch.columns]
