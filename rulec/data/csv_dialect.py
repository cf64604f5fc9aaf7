"""How one CSV file is written, and which of its records are data."""

import codecs
import io
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rulec.data.csv_records import (
    SAMPLE_CHARACTERS,
    Record,
    find_separator,
    records,
    stated_separator,
)
from rulec.data.layout import SAMPLE_ROWS, cell_text, filled, header_index, repeats, usual_width
from rulec.data.limits import check_columns
from rulec.data.options import ReadOptions
from rulec.data.scratch import ScratchFile
from rulec.data.text_files import UTF8, find_encoding, open_bytes, reading_file
from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.messages import plural
from rulec.model.cells import is_spaced

_ENCODING_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class CsvFile:
    path: FilePath  # The user's file, or its copy in UTF-8.
    name: str
    separator: str
    spaced: bool  # A space follows each separator, even before a quote.

    @contextmanager
    def lines(self) -> Iterator[io.TextIOWrapper]:
        with reading_file(self.name), _open_text(self.path, UTF8) as lines:
            yield lines

    def records(self) -> Iterator[Record]:
        with self.lines() as lines:
            yield from records(lines, self.separator, self.name, self.spaced)


@dataclass(frozen=True)
class CsvTable:
    file: CsvFile
    header: list[str]
    lines_above: int  # Above the first data row, the header's included.
    top_rows: list[list[str]]

    def data_records(self, below_header: Iterable[Record], skipped: list[int]) -> Iterator[Record]:
        """The rows of data, all as wide as the header. The lines of others go to `skipped`."""
        width, names = len(self.header), list(map(cell_text, self.header))
        title: Record | None = None  # A lone cell, held back in case a header follows it.
        for record in below_header:
            if len(record.cells) != width:
                record = record._replace(cells=self._fitted(record, skipped))
                if not record.cells:
                    continue
            if names[0] in record.cells[0] and repeats(record.cells, names):
                skipped += [each.line for each in (title, record) if each]
                title = None
                continue
            if title:
                yield title
                title = None
            if may_be_title(record.cells):
                title = record
            else:
                yield record
        if title:
            yield title

    def _fitted(self, record: Record, skipped: list[int]) -> list[str]:
        """The cells of a row of another width, or none if it is not data."""
        width, cells = len(self.header), record.cells
        if not filled(cells):
            return [""] if width == 1 else []
        if len(cells) > width and not filled(cells[width:]):
            return cells[:width]
        if len(cells) == 1 and _is_note(cells[0], width):
            skipped.append(record.line)
            return []
        if len(cells) < width and not filled(self.header[len(cells) :]):
            return cells + [""] * (width - len(cells))
        raise RulecError(
            f"this row has {plural(len(cells), 'cell')}, but the header has {width}",
            f"put quotes around a cell that holds {self.file.separator!r}, give every row all its "
            "cells, or set --separator or --header-row",
            Place(self.file.name, record.line),
        )


def find_table(path: FilePath, name: str, reading: ReadOptions) -> CsvTable:
    with reading_file(name):
        path = _in_utf8(path, name, reading.encoding)
        with _open_text(path, UTF8) as lines:
            text = lines.read(SAMPLE_CHARACTERS)
    stated = stated_separator(text)
    separator = reading.separator or stated or find_separator(text)
    file = CsvFile(path, name, separator, is_spaced(text, separator))

    top = []
    for record in islice(file.records(), bool(stated), SAMPLE_ROWS + (reading.header_row or 0)):
        check_columns(len(record.cells), name)
        top.append(record)
    rows = [record.cells for record in top]
    at = header_index(rows, [record.line for record in top], reading.header_row, name)
    if at < 0:
        return CsvTable(file, [""] * usual_width(rows), bool(stated), rows)
    header, below = rows[at], rows[at + 1 :]
    # Where every row ends in a separator that the header lacks, there is one more, empty, column.
    extra = usual_width(below) - len(header)
    if extra > 0 and len(header) > 1 and not any(filled(row[len(header) :]) for row in below):
        header = header + [""] * extra
    return CsvTable(file, header, top[at].last_line, below)


def _open_text(path: FilePath, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding, newline="")


def _in_utf8(path: FilePath, name: str, given: str | None) -> FilePath:
    """The file itself, or a copy in the one encoding that Arrow reads."""
    with open_bytes(path) as stream:
        encoding = given or find_encoding(stream.read(_ENCODING_SAMPLE_BYTES), name)
    if codecs.lookup(encoding).name in ("utf-8", UTF8):
        return path
    copy = ScratchFile()
    with _open_text(path, encoding) as text, Path(copy).open("w", encoding=UTF8, newline="") as out:
        shutil.copyfileobj(text, out)
    return copy


def may_be_title(cells: list[str]) -> bool:
    return len(cells) > 2 and cells.count("") == len(cells) - 1


def _is_note(line: str, width: int) -> bool:
    """Whether a line of one cell is no row that was cut short or saved with another separator."""
    if width <= 2:
        return not any(map(str.isdigit, line))
    counts = (line.count(mark) for mark in ",;\t|" if f"{mark} " not in line)
    return width - 1 not in counts and not re.fullmatch(r"-?[\d.]+", line)
