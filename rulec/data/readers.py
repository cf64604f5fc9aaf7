"""Reading a column's distinct cells as numbers or dates."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.data.arrays import Mask
from rulec.data.raw import Coded
from rulec.data.shortcuts import read_amounts, read_plain, shapes
from rulec.model import cells
from rulec.model.types import Type, to_ordinal

_FEW = 40  # Up to this many cells, Python is quicker than a call into Arrow.
_READERS: dict[Type, Callable[[Any, str | None], Any]] = {
    Type.NUMBER: cells.read_number,
    Type.INTEGER: cells.read_integer,
    Type.DATE: cells.read_date,
    Type.DATETIME: cells.read_datetime,
}
NUMERIC = (Type.NUMBER, Type.INTEGER)
CELL_FAULTS = (ValueError, TypeError, ArithmeticError)


@dataclass(eq=False)
class Parsed:
    """The ordinal of each distinct cell, and the cells that have none."""

    values: NDArray[Any]
    blank: Mask
    spelling: str | None = None  # The decimal mark or date order that was used.
    bad: list[int] = field(default_factory=list)
    ambiguous: list[int] = field(default_factory=list)
    fix: str = ""  # What settles the ambiguous ones.


def is_large(column: Coded) -> bool:
    """Whether the cells are Arrow strings, and enough of them for shortcuts to pay."""
    return not isinstance(column.dictionary, list) and len(column.dictionary) > _FEW


def is_marker(cell: Any, markers: Collection[str]) -> bool:
    return bool(markers) and (cells.read_text(cell) or "").strip() in markers


def shown_spelling(column: Coded, type: Type) -> str | None:
    """The decimal mark or date order that a column's cells show."""
    if type in NUMERIC:
        return cells.decimal_mark(
            shapes(column.dictionary)[0] if is_large(column) else column.cells
        )
    return cells.date_order(column.cells)


def parse(
    column: Coded,
    type: Type,
    markers: Collection[str],
    given: str | None,
    fallback: str | None = None,
) -> Parsed:
    """Read each distinct cell in the `given` spelling, or the column's own, or the `fallback`."""
    count = len(column.dictionary)
    values = np.zeros(count, np.float64 if type is Type.NUMBER else np.int64)
    quick = is_large(column) and not any(map(str.isdigit, "".join(markers)))
    done = read_plain(column.dictionary, type, values) if quick else np.zeros(count, dtype=bool)
    odd = column.pick(np.flatnonzero(~done)) if done.any() else column.cells

    spelling = given
    if spelling is None and type not in NUMERIC:
        spelling = cells.date_order(odd) or fallback
    elif spelling is None and (fallback or any(map(_has_marks, odd))):
        spelling = shown_spelling(column, type) or fallback
    if spelling in (",", "?"):
        done[:], odd = False, column.cells
    if quick and type is Type.NUMBER and len(odd) > _FEW:
        done |= read_amounts(column.dictionary, spelling, values)
        odd = column.pick(np.flatnonzero(~done))

    parsed = Parsed(values, np.zeros(count, dtype=bool), spelling)
    read = _READERS[type]
    for index, cell in zip(np.flatnonzero(~done).tolist(), odd, strict=True):
        try:
            value = None if is_marker(cell, markers) else read(cell, spelling)
        except cells.Ambiguous as doubt:
            parsed.ambiguous.append(index)
            parsed.fix = str(doubt)
        except CELL_FAULTS:
            parsed.bad.append(index)
        else:
            parsed.blank[index] = value is None
            values[index] = 0 if value is None else to_ordinal(value)
    return parsed


def _has_marks(cell: Any) -> bool:
    """Whether a cell could show anything but that the decimal mark is the usual point."""
    return isinstance(cell, str) and ("," in cell or cell.count(".") > 1 or not cell.isascii())
