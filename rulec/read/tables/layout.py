"""Finding the tables in a grid: titles, headers, rows of rules and declarations."""

import math
import re
from dataclasses import dataclass, field

from rulec.data.layout import is_total
from rulec.errors import Place
from rulec.messages import notice
from rulec.model.cells import read_number
from rulec.model.decisions import Hit
from rulec.model.table_words import INPUT_MARK, LABEL, OUTPUT_MARK, SIDE_HEADERS
from rulec.model.types import Type
from rulec.read.drafts import Draft, Name
from rulec.read.rule_text import add_statements
from rulec.read.syntax.words import Text
from rulec.read.tables.grids import Grid

_DECLARATION = re.compile(
    r"(?:input|decision) (?:`(?:[^`]|``)+`|[^\s:]+)\s*:|example .*gives|format \d+$", re.DOTALL
)
_HEADER = re.compile(
    rf"(?:(?i:{INPUT_MARK})|(?P<output>(?i:{OUTPUT_MARK})))?(?P<name>(?:`[^`]*+`|.)+?)"
    rf"(?::\s*(?P<kind>(?:{'|'.join(Type)})\b.*))?",
    re.DOTALL,
)
_LONGEST_HEADER = 32_767
# DMN's letters for the top left corner of a table.
_POLICY_LETTERS = {
    **{"F": Hit.FIRST, "U": Hit.UNIQUE, "A": Hit.ANY, "P": Hit.PRIORITY, "C": Hit.COLLECT},
    **{"R": Hit.RULE_ORDER, "O": Hit.OUTPUT_ORDER},
    **{"C+": Hit.SUM, "C<": Hit.MIN, "C>": Hit.MAX, "C#": Hit.COUNT},
}


@dataclass
class Column:
    """`kind` is the type, and what follows it, if the header gives one."""

    index: int
    header: str
    place: Place
    is_output: bool = False
    kind: str | None = None
    subject: tuple[str, str | None] = ("", None)


@dataclass
class Table:
    """`side` holds the columns that are neither inputs nor outputs, by what they stand for."""

    grid: Grid
    place: Place
    columns: list[Column] = field(default_factory=list)
    side: dict[str, Column] = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)
    hit: Name | None = None

    def cell(self, row: int, column: Column | None) -> str:
        cells = self.grid.rows[row]
        return cells[column.index] if column and column.index < len(cells) else ""


def find_tables(grid: Grid, draft: Draft) -> list[Table]:
    """The grid's tables. Its declarations go to the draft."""
    filled = {r: [c for c, cell in enumerate(row) if cell] for r, row in enumerate(grid.rows)}
    width = max(map(len, filled.values()), default=0)
    blocks: list[list[int]] = []
    label_columns: set[int] = set()  # A further table starts where `rule` stands there again.
    titles = 0
    for r, columns in filled.items():
        first = grid.rows[r][columns[0]] if columns else ""
        labels = {c for c in columns if grid.rows[r][c].lower() == LABEL}
        if len(columns) == 1 and _DECLARATION.match(first):
            add_statements(draft, Text(first, grid.place(r, columns[0]).source, in_cell=True))
        elif not first or (len(columns) == 1 and first.startswith("#")):
            continue
        elif blocks and grid.rows[r] == grid.rows[blocks[-1][0]]:
            continue  # A header repeated further down.
        elif len(columns) > 1 and not blocks and (labels or len(columns) * 2 > width):
            blocks.append([r])
            label_columns = labels
        elif len(columns) > 1 and labels & label_columns:
            blocks.append([r])
        elif blocks:
            blocks[-1].append(r)
        else:
            titles += 1
    if titles and not blocks:
        notice(f"Skipped {grid.source}, which holds no table of two columns or more.")
    return [_table(grid, header, rows, draft) for header, *rows in blocks]


def _table(grid: Grid, top: int, rows: list[int], draft: Draft) -> Table:
    headers = grid.rows[top]
    if LABEL not in headers and _ends_in_totals(grid, rows):
        notice(f"Row {rows.pop() + 1} of {grid.source} is a total, and is not a rule.")
    used = {c for r in (top, *rows) for c, cell in enumerate(grid.rows[r]) if cell}
    table = Table(grid, grid.place(top, min(used)), rows=rows)
    for index in sorted(used):
        header = headers[index] if index < len(headers) else ""
        column = Column(index, header, grid.place(top, index))
        role = SIDE_HEADERS.get(header.lower())
        if index == min(used) and _heads_labels(table, column, headers):
            role = LABEL
        if role and role not in table.side:
            table.side[role] = column
        elif len(header) <= _LONGEST_HEADER and (parts := _HEADER.fullmatch(header)):
            column.header, column.kind = parts["name"].strip(), parts["kind"]
            column.is_output = bool(parts["output"])
            table.columns.append(column)
        else:
            fix = "name it, or empty it; if a cell holds the separator, put that cell in quotes"
            draft.faults.report("this column has cells but no header", fix, column.place)
    return table


def _ends_in_totals(grid: Grid, rows: list[int]) -> bool:
    """`Total` may well be a value, as of a loss, so the row must also add up the others."""
    if len(rows) < 3:
        return False
    *above, last = (grid.rows[r] for r in rows)
    label, *sums = (c for c, cell in enumerate(last) if cell)
    if not (sums and is_total(last[label])):
        return False
    try:
        return all(
            math.isclose(_amount(last[c]), sum(_amount(row[c]) for row in above if row[c:]))
            for c in sums
        )
    except ValueError:
        return False


def _amount(cell: str) -> float:
    return read_number(cell) or 0.0


def _heads_labels(table: Table, column: Column, headers: list[str]) -> bool:
    """Whether a first column numbers the rules. Its header may then give the hit policy."""
    if column.header.lower().startswith("hit ") and column.header.lower()[4:] in list(Hit):
        table.hit = Name(column.header.lower()[4:], column.place)
        return True
    cells = [table.cell(row, column) for row in table.rows]
    if not column.header:
        return all(cell.isdigit() for cell in cells)
    counts_up = cells == [str(number) for number in range(1, len(cells) + 1)]
    only_letter = all(len(other) != 1 for other in headers[column.index + 1 :])
    if column.header in _POLICY_LETTERS and counts_up and only_letter:
        table.hit = Name(_POLICY_LETTERS[column.header], column.place)
    return table.hit is not None
