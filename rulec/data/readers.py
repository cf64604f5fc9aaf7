"""Reading a column's distinct cells as numbers or dates."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import Mask, to_arrow
from rulec.data.raw import Coded
from rulec.data.shortcuts import (
    matching,
    read_amounts,
    read_plain,
    read_with_commas,
    shapes,
)
from rulec.data.timed_cells import TimedCells
from rulec.model import cells
from rulec.model.types import Type, to_ordinal

_FEW = 40  # Up to this many cells, Python is quicker than a call into Arrow.
_READERS: dict[Type, Callable[[Any, str | None], Any]] = {
    Type.NUMBER: cells.read_number,
    Type.INTEGER: cells.read_integer,
    Type.DATE: cells.read_date,
    Type.DATETIME: cells.read_datetime,
}
# What a cell needs, to show anything but that the decimal mark is the usual point.
_MARKED = re.compile(r",|\.[^.]*\.|[^\x00-\x7f]")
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
    if is_large(column) and not any(map(str.isdigit, "".join(markers))):
        at_once = _numbers_at_once if type in NUMERIC else _moments_at_once
        done, spelling = at_once(column.dictionary, type, given, fallback, values)
    else:
        done = np.zeros(count, dtype=bool)
        spelling = given or _spelling(column.cells, type, fallback)

    odd = column.pick(np.flatnonzero(~done)) if done.any() else column.cells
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


def _spelling(distinct: list[Any], type: Type, fallback: str | None) -> str | None:
    if type not in NUMERIC:
        return cells.date_order(distinct) or fallback
    if fallback or any(isinstance(cell, str) and _MARKED.search(cell) for cell in distinct):
        return cells.decimal_mark(distinct) or fallback
    return None


def _numbers_at_once(
    texts: pa.Array, type: Type, given: str | None, fallback: str | None, values: NDArray[Any]
) -> tuple[Mask, str | None]:
    """Fill in what Arrow can read. Gives which cells those are, and the decimal mark."""
    first = texts.slice(0, _FEW).to_pylist()
    if type is Type.NUMBER and (given or _spelling(first, type, None)) == ",":
        done = read_with_commas(texts, values)
        agree = given or cells.decimal_mark(shapes(_left(texts, done))[0]) in (None, ",")
        spelling: str | None = "," if agree else "?"
        if not agree:
            done[:] = False
    else:
        done = read_plain(texts, type, values)
        spelling = given or fallback
        if not given and (
            fallback in (",", "?") or matching(_left(texts, done), _MARKED.pattern).any()
        ):
            spelling = cells.decimal_mark(shapes(texts)[0]) or fallback
        if spelling in (",", "?"):
            done &= ~matching(texts, r"[.eE]")
    if type is Type.NUMBER and np.count_nonzero(~done) > _FEW:
        done |= read_amounts(texts, spelling, values)
    return done, spelling


def _moments_at_once(
    texts: pa.Array, type: Type, given: str | None, fallback: str | None, values: NDArray[Any]
) -> tuple[Mask, str | None]:
    """Fill in what Arrow can read. Gives which cells those are, and the order of day and month."""
    done = read_plain(texts, type, values)
    odd = np.flatnonzero(~done)
    if len(odd) <= _FEW:
        return done, given or _spelling(_left(texts, done).to_pylist(), type, fallback)
    timed = TimedCells(_left(texts, done))
    untimed = texts.take(to_arrow(odd[~timed.found])).to_pylist()
    order = given or _spelling(untimed + timed.days, type, fallback)
    moments = timed.moments(order).astype("M8[D]" if type is Type.DATE else "M8[us]")
    values[odd[timed.found]], done[odd[timed.found]] = moments.view(np.int64), ~np.isnat(moments)
    return done, order


def _left(texts: pa.Array, done: Mask) -> pa.Array:
    return texts.take(to_arrow(np.flatnonzero(~done)))
