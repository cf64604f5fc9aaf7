"""Decision tables as an .xlsx workbook: a sheet a decision, and one for the declarations."""

import io
import re
from datetime import datetime
from typing import Any

import xlsxwriter

from rulec.emit.grids import DecisionGrid
from rulec.errors import RulecError
from rulec.model.table_words import ORDER

_DECLARATIONS = "declarations"
_MAX_CELL, _MAX_ROWS, _MAX_COLUMNS, _MAX_SHEET_NAME = 32_767, 1_048_576, 16_384, 31
_WIDEST = 48
_SHORT_NUMBER = re.compile(r"-?(?=.{1,15}$)[0-9]+(\.[0-9]+)?")  # A spreadsheet keeps 15 digits.
# Cells are formatted as text, so that typing 1-5 or =a does not make a date or a formula.
_CELL = {"num_format": "@", "align": "left", "valign": "top", "text_wrap": True, "border": 1}
_CELL["border_color"] = "#D0D5DD"
_HEADER = {**_CELL, "bold": True, "font_color": "white"}
_STYLES = {
    "input": ({**_HEADER, "bg_color": "#1F4E79"}, _CELL),
    "output": ({**_HEADER, "bg_color": "#2E6B34"}, {**_CELL, "bg_color": "#EAF4EB", "bold": True}),
    "side": ({**_HEADER, "bg_color": "#667085"}, {**_CELL, "font_color": "#475467"}),
}
_LEGEND = (
    "# A row is a rule: if every blue column holds, the green columns answer.",
    '# Tests: <= 75 | [18..25) | north, south | not(north) | missing | "a, b" | - for anything',
    "# Each input and decision is declared below. Run `rulec check` on this file after an edit.",
)


def workbook(grids: list[DecisionGrid], statements: list[str]) -> bytes:
    _refuse_oversize([*(row for grid in grids for row in grid.rows), statements])
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # One model, the same bytes.
        styles = {role: [book.add_format(it) for it in pair] for role, pair in _STYLES.items()}
        blank = book.add_format({"num_format": "@", "text_wrap": True})
        taken = {_DECLARATIONS, "history"}
        for grid in grids:
            _fill(book.add_worksheet(_sheet_name(grid.decision.name, taken)), grid, styles, blank)
        sheet = book.add_worksheet(_DECLARATIONS)
        sheet.set_column(0, 0, 110, blank)
        for row, statement in enumerate([*_LEGEND, *statements]):
            sheet.write_string(row, 0, statement)
    return content.getvalue()


def _fill(sheet: Any, grid: DecisionGrid, styles: dict[str, list[Any]], blank: Any) -> None:
    roles = ["side", *["input"] * grid.inputs, *["output"] * grid.outputs]
    for index, (header, *cells) in enumerate(zip(*grid.rows, strict=True)):
        header_style, style = styles[roles[index] if index < len(roles) else "side"]
        width = min(_WIDEST, max([len(header), *map(len, cells)]) + 3)
        sheet.set_column(index, index, width, blank, {"hidden": header == ORDER})
        sheet.write_string(0, index, header, header_style)
        for row, cell in enumerate(cells, 1):
            if _SHORT_NUMBER.fullmatch(cell):
                sheet.write_number(row, index, float(cell), style)
            else:
                sheet.write_string(row, index, cell, style)
    sheet.freeze_panes(1, 1)  # No filter buttons: they invite a sort, which changes the answers.
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _sheet_name(name: str, taken: set[str]) -> str:
    base = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", name)[:_MAX_SHEET_NAME]
    chosen, number = base, 1
    while chosen.lower() in taken:
        number += 1
        chosen = f"{base[: _MAX_SHEET_NAME - 5]} {number}"
    taken.add(chosen.lower())
    return chosen


def _refuse_oversize(rows: list[list[str]]) -> None:
    longest = max((cell for row in rows for cell in row), key=len)
    if len(longest) > _MAX_CELL:
        problem = f"a workbook's cell holds {_MAX_CELL:,} characters, too few for {longest[:40]}…"
        raise RulecError(problem, "write the table as CSV")
    if len(rows) + len(rows[-1]) > _MAX_ROWS or max(map(len, rows[:-1])) > _MAX_COLUMNS:
        problem = f"a sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, which is too few"
        raise RulecError(problem, "write the table as CSV")
