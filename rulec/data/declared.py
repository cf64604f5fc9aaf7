"""Reading a column as a type that is already known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import Mask
from rulec.data.options import ReadOptions
from rulec.data.raw import Coded, Native, Raw
from rulec.data.readers import (
    CELL_FAULTS,
    NUMERIC,
    Parsed,
    is_large,
    is_marker,
    parse,
    shown_spelling,
)
from rulec.data.shortcuts import sorted_texts
from rulec.data.table import Column
from rulec.messages import shortened
from rulec.model import cells
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.types import INT64_MAX, ORDINAL_RANGE, Type, Value, sorted_values

_MANY_TEXTS = 1000  # From here on, Arrow sorts them sooner than Python.
_A_VALUE = {
    Type.NUMBER: "a number",
    Type.INTEGER: "a 64-bit whole number",
    Type.BOOLEAN: "true or false",
    Type.DATE: "a date",
    Type.DATETIME: "a date and time",
}


class BadCell(Exception):
    """A cell that cannot be read. The source turns this into an error that says where it is."""

    def __init__(self, column: Coded, indices: Sequence[int], problem: str, fix: str) -> None:
        self.row = int(np.flatnonzero(np.isin(column.codes, indices))[0])
        self.problem = f"{shown(column.pick(column.codes[self.row :][:1])[0])} {problem}"
        self.fix = fix


def shown(cell: Any) -> str:
    return repr(shortened(str(cell)))


@dataclass(eq=False)
class ColumnReader:
    """Reads one column, batch after batch, keeping to one decimal mark or date order."""

    name: str
    reading: ReadOptions
    doubted: bool = False  # The file looks European, so 1.234 may be a thousand.
    tidy: bool = False  # Trim text, as learning does.
    is_target: bool = False
    whole: Callable[[], Iterable[Raw]] = tuple  # Every batch of the column, to look ahead.
    _settled: str | None = None

    def read(self, raw: Raw, type: Type) -> Column:
        if type is Type.TEXT:
            return self._text(raw.coded())
        if isinstance(raw, Native) and (column := self._converted(raw, type)) is not None:
            return column
        if type is Type.BOOLEAN:
            return self._booleans(raw.coded())
        coded = raw.coded()
        return self.finish(coded, self.parse(coded, type), type)

    def parse(self, column: Coded, type: Type) -> Parsed:
        numeric = type in NUMERIC
        given = self.reading.decimal if numeric else self.reading.date_order
        fallback = self._settled or ("?" if numeric and self.doubted else None)
        parsed = parse(column, type, self.reading.na, given, fallback)
        if parsed.ambiguous:
            spellings = (shown_spelling(batch.coded(), type) for batch in self.whole())
            if later := next(filter(None, spellings), None):
                return parse(column, type, self.reading.na, later)
        return parsed

    def finish(self, column: Coded, parsed: Parsed, type: Type) -> Column:
        if parsed.bad:
            raise self.bad_cell(column, parsed.bad, type)
        if parsed.ambiguous:
            raise BadCell(column, parsed.ambiguous, "is ambiguous", parsed.fix)
        self._settle(column, parsed, type)
        complete = not parsed.blank.any() and column.codes.min(initial=0) >= 0
        blank = None if complete else column.spread(parsed.blank, True)
        return Column(self.name, type, column.spread(_narrowed(parsed.values, type), 0), blank)

    def bad_cell(self, column: Coded, bad: Sequence[int], type: Type) -> BadCell:
        error = BadCell(column, bad, f"is not {_A_VALUE[type]}", "")
        cell = column.pick(column.codes[error.row :][:1])[0]
        error.fix = f"correct it, or read it as missing with --na {shown(str(cell).strip())}"
        return error

    def _settle(self, column: Coded, parsed: Parsed, type: Type) -> None:
        spelling = parsed.spelling
        if (
            spelling is None
            and type is Type.NUMBER
            and (parsed.values != parsed.values.round()).any()
        ):
            spelling = "."
        if spelling in (None, "?"):
            return
        if self._settled not in (None, spelling):
            what, flag = ("numbers", "--decimal") if type in NUMERIC else ("dates", "--date-order")
            raise BadCell(
                column,
                range(len(parsed.values)),
                f"starts a run of rows whose {what} are spelled unlike those above",
                f"say which spelling is meant with {flag}",
            )
        self._settled = spelling

    def _text(self, column: Coded) -> Column:
        if len(column.dictionary) > _MANY_TEXTS and is_large(column) and not self.is_target:
            return self._many_texts(column)
        texts = list(map(cells.read_text, column.cells))
        if not self.tidy:
            return self._categories(column, texts, Type.TEXT)
        trimmed = [(text and text.strip(TRIMMED_CHARACTERS)) or None for text in texts]
        changed = trimmed != texts
        if self.is_target:
            trimmed = [None if text in self.reading.na else text for text in trimmed]
        return self._categories(column, trimmed, Type.TEXT, changed)

    def _many_texts(self, column: Coded) -> Column:
        import pyarrow.compute as pc

        texts: pa.Array = column.dictionary
        trimmed = pc.ascii_trim(texts, TRIMMED_CHARACTERS) if self.tidy else texts
        categories, codes = sorted_texts(trimmed)
        changed = not trimmed.equals(texts)
        return Column(
            self.name, Type.TEXT, column.spread(codes, -1), None, tuple(categories), changed
        )

    def _booleans(self, column: Coded) -> Column:
        truths, bad = [], []
        for index, cell in enumerate(column.cells):
            try:
                truths.append(
                    None if is_marker(cell, self.reading.na) else cells.read_boolean(cell)
                )
            except CELL_FAULTS:
                bad.append(index)
        if bad:
            raise self.bad_cell(column, bad, Type.BOOLEAN)
        return self._categories(column, truths, Type.BOOLEAN)

    def _categories(
        self, column: Coded, values: Sequence[Value | None], type: Type, trimmed: bool = False
    ) -> Column:
        categories = sorted_values({value for value in values if value is not None})
        code_of: dict[Value | None, int] = {value: code for code, value in enumerate(categories)}
        code_of[None] = -1
        codes = np.array([*map(code_of.__getitem__, values), -1], np.int32).take(column.codes)
        return Column(self.name, type, codes, None, tuple(categories), trimmed)

    def _converted(self, raw: Native, type: Type) -> Column | None:
        """Machine values as they are, if every one is a value of the type."""
        values, kind = raw.values, raw.values.dtype.kind
        if type is Type.BOOLEAN and kind == "b":
            codes = values.astype(np.int32)
            if raw.blank is not None:
                codes[raw.blank] = -1
            return Column(self.name, type, codes, None, (False, True))
        if type in (Type.DATE, Type.DATETIME) and kind == "M":
            unit = "M8[D]" if type is Type.DATE else "M8[us]"
            raw = Native(values.astype(unit, copy=False).view(np.int64), raw.blank)
            low, high = ORDINAL_RANGE[type]
            if not low <= raw.known().min(initial=0) <= raw.known().max(initial=0) <= high:
                return None
            return Column(self.name, type, raw.values, raw.blank)
        if type not in NUMERIC or kind not in "iuf":
            return None
        if self.reading.na:
            raw = raw.blanked(_marked(values, self.reading.na))
        if type is Type.NUMBER:
            return Column(self.name, type, values, raw.blank)
        if not fits_integer(raw.known()):
            return None
        with np.errstate(invalid="ignore"):  # A blank row may hold NaN.
            return Column(self.name, type, values.astype(np.int64, copy=False), raw.blank)


def fits_integer(known: NDArray[Any]) -> bool:
    if known.dtype.kind == "f":
        return bool(((known == np.floor(known)) & (known >= -(2.0**63)) & (known < 2.0**63)).all())
    return known.dtype.kind == "i" or int(known.max(initial=0)) <= INT64_MAX


def _marked(values: NDArray[Any], markers: Iterable[str]) -> Mask:
    marked = np.zeros(len(values), dtype=bool)
    for marker in markers:
        try:
            marked |= values == float(marker)
        except ValueError:
            continue
    return marked


def _narrowed(values: NDArray[Any], type: Type) -> NDArray[Any]:
    """Small whole numbers as integers, which take half the memory."""
    if type is Type.NUMBER and (np.abs(values) < 2**31).all() and (values == values.round()).all():
        return values.astype(np.int32)
    return values
