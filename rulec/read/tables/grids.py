"""The cells of a workbook or a CSV file, as text, each with its address."""

import io
import re
import zlib
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from rulec.data.csv_records import find_separator, records, stated_separator
from rulec.data.text_files import SAVE_AS_UTF8, find_encoding, reading_file
from rulec.data.workbooks import read_sheets
from rulec.errors import Place, RulecError
from rulec.model.table_words import LABEL
from rulec.model.types import value_text
from rulec.read.drafts import Faults
from rulec.read.rule_text import refuse_oversize
from rulec.read.xml_files import parse_xml

MAX_UNPACKED_BYTES = 256 * 2**20
_NEEDS_A_LOOK = re.compile(rb'<(?:\w+:)?(?:f|mergeCell)[\s>/]|\st="e"')
_ADDRESS = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
AS_TEXT = "format the cell as text and type it again"


@dataclass
class Grid:
    """`dates` are the cells that the spreadsheet holds as dates, whatever was typed in them."""

    source: str
    name: str
    rows: list[list[str]]
    dates: set[tuple[int, int]] = field(default_factory=set)

    def place(self, row: int, column: int) -> Place:
        letters = ""
        while column >= 0:
            letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
        return Place(f"{self.source}, cell {letters}{row + 1}")


def csv_grid(path: Path) -> Grid:
    source = str(path)
    with reading_file(source, SAVE_AS_UTF8):
        content = path.read_bytes()
        text = content.decode(find_encoding(content, source, SAVE_AS_UTF8))
    stated = stated_separator(text)
    # Cells are full of commas, so what follows the `rule` of a written table is the surer sign.
    after_label = re.match(rf'"?{LABEL}"?([,;\t|])', text)
    separator = after_label[1] if after_label else stated or find_separator(text)
    found = records(io.StringIO(text, newline=""), separator, source)
    rows = [[cell.strip() for cell in record.cells] for record in found]
    return Grid(source, path.stem, [[], *rows[1:]] if stated else rows)


def workbook_grids(path: Path, faults: Faults) -> list[Grid]:
    try:
        with ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            refuse_oversize(unpacked, str(path), MAX_UNPACKED_BYTES)
            grids = {name: _grid(path, name, rows) for name, rows in read_sheets(path).items()}
            for name, part in _sheet_parts(archive, str(path)).items():
                if name in grids and _NEEDS_A_LOOK.search(content := archive.read(part)):
                    _inspect(content, grids[name], faults)
    except (BadZipFile, KeyError, EOFError, RuntimeError, zlib.error):
        problem = "the file is not an .xlsx workbook, or it is damaged or has a password"
        raise RulecError(problem, "save it again as .xlsx", Place(str(path))) from None
    return list(grids.values())


def _grid(path: Path, name: str, rows: list[list[Any]]) -> Grid:
    grid = Grid(f"{path}, sheet {name!r}", name, rows)
    for r, row in enumerate(rows):
        if row.count("") == len(row):  # A stray cell far down brings a million such rows.
            row.clear()
        for c, cell in enumerate(row):
            if isinstance(cell, date | time | timedelta):
                grid.dates.add((r, c))
            row[c] = cell.strip() if isinstance(cell, str) else value_text(cell)
    return grid


def _sheet_parts(archive: ZipFile, source: str) -> dict[str, str]:
    links = parse_xml(archive.read("xl/_rels/workbook.xml.rels"), source)
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    sheets = parse_xml(archive.read("xl/workbook.xml"), source).iter("sheet")
    parts = {sheet.attrib["name"]: targets[sheet.attrib["id"]] for sheet in sheets}
    return {name: part[1:] if part[:1] == "/" else f"xl/{part}" for name, part in parts.items()}


def _inspect(content: bytes, grid: Grid, faults: Faults) -> None:
    """What a cell's value does not show: that it is a formula, or merged with the cell above."""
    sheet = parse_xml(content, grid.source)
    for cell in sheet.iter("c"):
        formula = cell.findtext("f")
        if formula in ("TRUE()", "FALSE()"):  # How LibreOffice saves a typed true or false.
            continue
        if formula is not None or cell.get("t") == "e":
            held = f"={formula[:60]}" if formula else cell.findtext("v")
            place = Place(f"{grid.source}, cell {cell.get('r')}")
            faults.report(f"the spreadsheet has made this a formula ({held})", AS_TEXT, place)
    for merged in sheet.iter("mergeCell"):
        corners = _ADDRESS.findall(merged.get("ref", ""))
        if len(corners) == 2:
            (letters, top), (_, bottom) = corners
            column = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(letters))) - 1
            rows = [row for row in grid.rows[int(top) - 1 : int(bottom)] if column < len(row)]
            for row in rows[1:]:
                row[column] = rows[0][column]
