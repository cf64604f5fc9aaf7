"""Reading a CSV file that has notes, a repeated header or quoted line breaks.

The text is taken a piece at a time, and only a piece that Arrow could misread is left to Python.
"""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple, cast

import pyarrow as pa

from rulec.data import csv_arrow
from rulec.data.arrays import text_array
from rulec.data.csv_arrow import cells_of_row, is_regular, parsed_text
from rulec.data.csv_dialect import CsvTable, may_be_title
from rulec.data.csv_records import Record, records
from rulec.data.shortcuts import matching
from rulec.errors import Place, RulecError

_PIECES_IN_A_BLOCK = 8
_LINES_TO_CLOSE_A_QUOTE = 1000


class Mended(NamedTuple):
    batches: list[pa.RecordBatch]
    skipped: list[int]  # The lines that were not data.
    fraction: float  # How much of the file is now read.


def mended_blocks(table: CsvTable) -> Iterator[Mended]:
    skipped: list[int] = []
    with table.file.lines() as lines:
        size = os.fstat(lines.fileno()).st_size
        pieces = _parsed_pieces(table, lines, skipped)
        while (block := list(islice(pieces, _PIECES_IN_A_BLOCK))) or skipped:
            batches = pa.concat_tables(block).combine_chunks().to_batches() if block else []
            yield Mended(batches, sorted(skipped), os.lseek(lines.fileno(), 0, os.SEEK_CUR) / size)
            skipped.clear()


def _piece_size() -> int:
    return csv_arrow.BLOCK_BYTES // _PIECES_IN_A_BLOCK


def _parsed_pieces(
    table: CsvTable, lines: io.TextIOWrapper, skipped: list[int]
) -> Iterator[pa.Table]:
    for kind, run in groupby(_pieces_or_records(table, lines), type):
        if kind is Record:
            yield from _rewritten(table, table.data_records(cast(Iterable[Record], run), skipped))
        else:
            yield from run


def _pieces_or_records(table: CsvTable, lines: io.TextIOWrapper) -> Iterator[pa.Table | Record]:
    file, done = table.file, len(list(islice(lines, table.lines_above)))
    while piece := _next_piece(lines):
        end = done + len(piece)
        if (rows := _if_regular(table, "".join(piece))) is not None:
            done = end
            yield rows
            continue
        # The last record may run on past the piece.
        for record in records(chain(piece, lines), file.separator, file.name, file.spaced, done):
            yield record
            if (done := record.last_line) >= end:
                break


def _next_piece(lines: io.TextIOWrapper) -> list[str]:
    """Some lines that, as far as a count of quotes can tell, do not end inside a cell."""
    piece = lines.readlines(_piece_size())
    if "".join(piece).count('"') % 2:
        for line in islice(lines, _LINES_TO_CLOSE_A_QUOTE):
            piece.append(line)
            if line.count('"') % 2:
                break
    return piece


def _if_regular(table: CsvTable, text: str) -> pa.Table | None:
    if table.file.spaced or ('"' in text and not _is_well_quoted(text, table.file.separator)):
        return None
    try:
        rows = parsed_text(table, text)
    except pa.ArrowInvalid:
        return None
    batches = rows.to_batches()
    if not rows.num_rows or may_be_title(cells_of_row(batches[-1], -1)):
        return None
    return rows if all(is_regular(table, batch) for batch in batches) else None


def _is_well_quoted(text: str, separator: str) -> bool:
    """Whether quotes only ever enclose whole cells, so that none has swallowed other rows."""
    ends = rf"\x{{{ord(separator):x}}}\r\n"
    cell = f'("([^"]|"")*"|[^"{ends}]*)'
    return bool(matching(text_array([text]), f"^({cell}[{ends}])*{cell}$")[0])


def _rewritten(table: CsvTable, rows: Iterator[Record]) -> Iterator[pa.Table]:
    for first in rows:
        text, room = io.StringIO(), _piece_size()
        writer = csv.writer(text, delimiter=table.file.separator)
        for record in chain([first], rows):
            if (room := room - writer.writerow(record.cells)) <= 0:
                break
        try:
            yield parsed_text(table, text.getvalue())
        except pa.ArrowInvalid:
            problem = f"this row is longer than the limit of {csv_arrow.BLOCK_BYTES >> 20} MB"
            place = Place(table.file.name, record.line)
            raise RulecError(problem, "leave out the longest cells", place) from None
