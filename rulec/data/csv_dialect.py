"""How one CSV file is written, and a regular copy of a file that is not regular."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rulec.data import text_files
from rulec.data.layout import SAMPLE_ROWS, cell_text, filled, header_index, repeats, usual_width
from rulec.data.limits import check_columns
from rulec.data.options import ReadOptions
from rulec.data.text_files import Record
from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.messages import plural
from rulec.model.cells import is_spaced


@dataclass(frozen=True)
class CsvFile:
    path: FilePath
    name: str
    encoding: str
    separator: str
    spaced: bool  # A space follows each separator, even before a quote.

    def records(self) -> Iterator[Record]:
        with (
            text_files.reading_file(self.name),
            io.TextIOWrapper(text_files.open_bytes(self.path), self.encoding, newline="") as lines,
        ):
            yield from text_files.records(lines, self.separator, self.name, self.spaced)


@dataclass(frozen=True)
class CsvTable:
    file: CsvFile
    header: list[str]
    lines_above: int  # Above the first data row, the header's included.
    top_rows: list[list[str]]

    def data_records(self, skipped: list[int]) -> Iterator[Record]:
        """The rows of data, all as wide as the header. The lines of others go to `skipped`."""
        width, names = len(self.header), list(map(cell_text, self.header))
        title: Record | None = None  # Held back until the next row shows what it is.
        for record in self.file.records():
            cells = record.cells
            if record.line <= self.lines_above:
                continue
            if len(cells) != width and (cells := self._fitted(record, skipped)) == []:
                continue
            if repeats(cells, names):
                skipped += [each.line for each in (title, record) if each]
                title = None
                continue
            if title:
                yield title
            title = record._replace(cells=cells)
            if width <= 2 or cells.count("") != width - 1:
                yield title
                title = None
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

    def write_regular(self, path: FilePath) -> list[int]:
        """Write the data rows alone as UTF-8, and give the lines that were not data."""
        skipped: list[int] = []
        with Path(path).open("w", encoding="utf-8", errors="replace", newline="") as copy:
            copy.write("\n")  # So that a first cell cannot pass for a byte-order mark.
            writer = csv.writer(copy, delimiter=self.file.separator)
            writer.writerows(record.cells for record in self.data_records(skipped))
        return sorted(skipped)


def find_table(path: FilePath, name: str, reading: ReadOptions) -> CsvTable:
    with text_files.reading_file(name), text_files.open_bytes(path) as stream:
        sample = stream.read(text_files.SAMPLE_BYTES)
    encoding = text_files.find_encoding(sample, reading.encoding, name)
    with text_files.reading_file(name):
        text = sample.decode(encoding, errors="ignore")
    stated = text_files.stated_separator(text)
    separator = reading.separator or stated or text_files.find_separator(text)
    file = CsvFile(path, name, encoding, separator, is_spaced(text, separator))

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


def _is_note(line: str, width: int) -> bool:
    """Whether a line of one cell is no row that was cut short or saved with another separator."""
    if width <= 2:
        return not any(map(str.isdigit, line))
    counts = (line.count(mark) for mark in ",;\t|" if f"{mark} " not in line)
    return width - 1 not in counts and not re.fullmatch(r"-?[\d.]+", line)
