"""The cells of Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulec.data.text_files import reading_file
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
    """The sheet of that name or number, or else the first visible one that is not empty."""
    from python_calamine import SheetVisibleEnum

    with _opened(path, source) as book:
        if wanted is not None:
            name = _sheet_named(book.sheet_names, str(wanted), source)
            return name, _grid(book, name)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for index, name in enumerate(shown):
            if grid := _grid(book, name):
                if others := ", ".join(map(repr, shown[index + 1 :])):
                    notice(f"{source}: reading sheet {name!r}; --sheet chooses among {others}")
                return name, grid
    raise RulecError("the workbook is empty", "put a table on its first sheet", Place(source))


def _sheet_named(names: list[str], wanted: str, source: str) -> str:
    by_key = {str(number): name for number, name in enumerate(names, 1)}
    by_key |= {name_key(name): name for name in names}
    if name_key(wanted) not in by_key:
        raise RulecError(f"there is no sheet {wanted!r}", suggest(wanted, names), Place(source))
    return wanted if wanted in names else by_key[name_key(wanted)]


def _grid(book: "CalamineWorkbook", name: str) -> Grid:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


@contextmanager
def _opened(path: FilePath, source: str) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with reading_file(source), Path(path).open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise RulecError(
            f"cannot read the workbook ({error})",
            "save it again as .xlsx, without a password",
            Place(source),
        ) from None
