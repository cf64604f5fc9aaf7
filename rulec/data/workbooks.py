"""The cells of Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulec.data.text_files import gist, reading_file
from rulec.errors import Place, RulecError, suggest
from rulec.files import FilePath
from rulec.messages import notice
from rulec.model.cells import name_key

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
Grid = list[list[Any]]  # Rows from cell A1, with "" for an empty cell.


def read_sheets(path: FilePath) -> dict[str, Grid]:
    with _opened(path, str(path)) as book:
        return {name: _grid(book, name) for name in book.sheet_names}


def read_sheet(path: FilePath, wanted: str | None, source: str) -> tuple[str, Grid]:
    """The sheet of that name or number, or else the first visible one that could be a table."""
    from python_calamine import SheetVisibleEnum

    with _opened(path, source) as book:
        if wanted is not None:
            name = _sheet_named(book.sheet_names, str(wanted), source)
            return name, _grid(book, name)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        found: tuple[str, Grid] | None = None
        for name in shown:
            grid = _grid(book, name)
            if len(grid) > 1 and len(grid[0]) > 1:
                found = name, grid
                break
            if grid and not found:
                found = name, grid
    if not found:
        raise RulecError("the workbook is empty", "put a table on its first sheet", Place(source))
    if others := ", ".join(repr(name) for name in shown if name != found[0]):
        notice(f"Reading sheet {found[0]!r} of {source}; --sheet chooses another ({others}).")
    return found


def _sheet_named(names: list[str], wanted: str, source: str) -> str:
    by_key = {str(number): name for number, name in enumerate(names, 1)}
    by_key |= {name_key(name): name for name in names}
    if name_key(wanted) not in by_key:
        raise RulecError(f"there is no sheet {wanted!r}", suggest(wanted, names), Place(source))
    return wanted if wanted in names else by_key[name_key(wanted)]


def _grid(book: "CalamineWorkbook", name: str) -> Grid:
    from python_calamine import CellError

    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A formula's error reads as it shows, such as #REF!, and does not pass for an empty cell.
    return [[cell.value if type(cell) is CellError else cell for cell in row] for row in rows]


@contextmanager
def _opened(path: FilePath, source: str) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with reading_file(source), Path(path).open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise RulecError(
            f"cannot read the workbook ({gist(error)})",
            "save it again as .xlsx, with no password and no stray cell far from the table",
            Place(source),
        ) from None
