"""A model as decision tables: a workbook, CSV or Markdown."""

import csv
import io
import re

from rulec.emit.grids import DecisionGrid, decision_grid, declarations
from rulec.emit.templates import render
from rulec.errors import RulecError, suggest
from rulec.garbage import collector_paused
from rulec.model.decisions import Model
from rulec.model.table_words import ORDER

FORMATS = ("xlsx", "csv", "markdown")
_MARKUP = re.compile(r"[\\`*|~$]|<(?![ =])|&(?=[\w#])|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")


@collector_paused()
def emit_table(model: Model, format: str, decision: str | None = None) -> bytes | str:
    """Every decision, or the named one and those that it uses. A workbook comes as bytes."""
    if format not in FORMATS:
        raise RulecError(f"there is no table format {format!r}", suggest(format, FORMATS))
    if decision is not None:
        model = _narrowed(model, decision)
    grids = [decision_grid(model, each) for each in model.decisions]
    if format == "xlsx":
        from rulec.emit.workbook import workbook  # XlsxWriter is slow to import.

        return workbook(grids, declarations(model))
    return (_csv if format == "csv" else _markdown)(grids, declarations(model))


def _narrowed(model: Model, name: str) -> Model:
    needed = {each.name for each in model.chain(model.decision(name))}
    decisions = tuple(each for each in model.decisions if each.name in needed)
    examples = (each for each in model.examples if model.decision(each.decision).name in needed)
    return Model(model.inputs, decisions, tuple(examples))


def _csv(grids: list[DecisionGrid], statements: list[str]) -> str:
    rows = [row for grid in grids for row in [*grid.rows, []]] + [[each] for each in statements]
    width = max(map(len, rows))
    text = io.StringIO()
    # With both characters in the line end, the writer quotes a cell that holds either.
    csv.writer(text, lineterminator="\r\n").writerows(
        [*map(_inert, row), *[""] * (width - len(row))] for row in rows
    )
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run `-5, 3` as a formula. No other cell starts with = + - or @."""
    is_list = cell.startswith("-") and not re.fullmatch(r"-[0-9.]*(e-?[0-9]+)?", cell)
    return f" {cell}" if is_list else cell


def _markdown(grids: list[DecisionGrid], statements: list[str]) -> str:
    tables = []
    for grid in grids:
        shown = len(grid.rows[0]) - (grid.rows[0][-1] == ORDER)
        rows = [[_escaped(cell) for cell in row[:shown]] for row in grid.rows]
        tables.append(
            {"title": _escaped(grid.decision.name), "hit": grid.decision.hit, "rows": rows}
        )
    return render("table/markdown.j2", tables=tables, declarations=map(_escaped, statements[1:]))


def _escaped(text: str) -> str:
    marked = _MARKUP.sub(lambda found: "&lt;" if found[0] == "<" else "\\" + found[0], text)
    return re.sub(r"\r\n?|\n", "<br>", marked)
