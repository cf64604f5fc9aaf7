"""Reading a column's distinct cells, by `rulec.model.cells` or by shortcuts that agree with it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import Mask, to_arrow, to_numpy
from rulec.data.raw import Coded
from rulec.model import cells
from rulec.model.types import Type, to_ordinal

_FEW = 40  # Up to this many cells, Python is quicker than a call into Arrow.
_ISO_DAY = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
_ISO_TIME = r"[T ]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?"
# For each type: the spelling that Arrow reads just as `cells` does, and what it reads it as.
_PLAIN = {
    Type.NUMBER: (r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$", pa.float64()),
    Type.INTEGER: (r"^-?[0-9]{1,19}$", pa.int64()),
    Type.DATE: (f"^{_ISO_DAY}$", pa.date32()),
    Type.DATETIME: (f"^{_ISO_DAY}({_ISO_TIME})?$", pa.timestamp("us")),
}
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


def matching(column: Coded, pattern: str) -> Mask:
    """Which of a dictionary of Arrow strings match."""
    import pyarrow.compute as pc

    return to_numpy(pc.match_substring_regex(column.dictionary, pattern))


def is_large(column: Coded) -> bool:
    return not isinstance(column.dictionary, list) and len(column.dictionary) > _FEW


def is_marker(cell: Any, markers: Collection[str]) -> bool:
    return bool(markers) and (cells.read_text(cell) or "").strip() in markers


def shown_spelling(column: Coded, type: Type, odd: list[Any] | None = None) -> str | None:
    """The decimal mark or date order in a column, of which all but the `odd` cells are plain."""
    odd = column.cells if odd is None else odd
    if type not in NUMERIC:
        return cells.date_order(odd)
    marked = any(isinstance(cell, str) and ("," in cell or cell.count(".") > 1) for cell in odd)
    return cells.decimal_mark(column.cells) if marked else None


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
    rest = _read_plain(column, type, values) if is_large(column) else np.arange(count)
    odd = column.cells if len(rest) == count else column.pick(rest)
    spelling = given or shown_spelling(column, type, odd) or fallback
    if len(rest) < count and (spelling in (",", "?") or any(map(_has_digit, markers))):
        rest, odd = np.arange(count), column.cells
    parsed = Parsed(values, np.zeros(count, dtype=bool), spelling)
    read = _READERS[type]
    for index, cell in zip(rest.tolist(), odd, strict=True):
        try:
            value = None if is_marker(cell, markers) else read(cell, spelling)
        except cells.Ambiguous as doubt:
            parsed.ambiguous.append(index)
            parsed.fix = str(doubt)
        except CELL_FAULTS:
            parsed.bad.append(index)
        else:
            if value is None:
                parsed.blank[index] = True
            else:
                values[index] = value if type in NUMERIC else to_ordinal(value)
    return parsed


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _read_plain(column: Coded, type: Type, values: NDArray[Any]) -> NDArray[np.intp]:
    """Fill in the plainly spelled cells, and give the indices of the rest."""
    assert not isinstance(column.dictionary, list)
    pattern, arrow_type = _PLAIN[type]
    if type is Type.NUMBER:
        # Arrow fails slowly, so it is tried on all the cells only when the first hundred pass.
        with suppress(pa.ArrowInvalid):
            column.dictionary.slice(0, 100).cast(arrow_type)
            values[:] = to_numpy(column.dictionary.cast(arrow_type))
            return np.flatnonzero(~np.isfinite(values))
    plain = matching(column, pattern)
    try:
        values[plain] = to_numpy(column.dictionary.filter(to_arrow(plain)).cast(arrow_type))
    except pa.ArrowInvalid:  # Such as the 30th of February.
        return np.arange(len(plain))
    return np.flatnonzero(~plain)
