"""One sheet of a workbook as a table."""

from typing import Any

from rulec.data.frames import MemorySource
from rulec.data.layout import (
    SAMPLE_ROWS,
    cell_text,
    filled,
    header_index,
    repeats,
    report_skipped,
)
from rulec.data.options import ReadOptions
from rulec.data.workbooks import read_sheet
from rulec.errors import Place
from rulec.files import FilePath
from rulec.model.cells import read_text


class SheetSource(MemorySource):
    spelled = True

    def __init__(self, path: FilePath, name: str, reading: ReadOptions) -> None:
        sheet, grid = read_sheet(path, reading.sheet, name)
        name = f"{name}[{sheet}]"
        top = grid[: SAMPLE_ROWS + (reading.header_row or 0)]
        at = header_index(top, range(1, len(top) + 1), reading.header_row, name)
        header = [read_text(cell) or "" for cell in grid[at]] if at >= 0 else [""] * len(grid[0])
        names = list(map(cell_text, header))
        skipped: set[int] = set()
        for index in range(at + 1, len(grid)):
            if repeats(grid[index], names):
                titled = index - 1 > at and filled(grid[index - 1]) == 1 and len(header) > 2
                skipped |= {index, index - titled}
        report_skipped([index + 1 for index in sorted(skipped)], name)
        self._kept = [index for index in range(at + 1, len(grid)) if index not in skipped]
        rows = [grid[index] for index in self._kept]

        def column(position: int) -> list[Any]:
            return [None if row[position] == "" else row[position] for row in rows]

        super().__init__(reading, header, len(rows), column, name, rows)

    def _place(self, row: int) -> Place:
        return Place(self.name, self._kept[row] + 1)
