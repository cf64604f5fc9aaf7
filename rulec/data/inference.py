"""Working out a column's type from its cells, for learning."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.data.declared import ColumnReader, fits_integer, shown
from rulec.data.raw import Coded, Native, Raw, Unreadable
from rulec.data.readers import CELL_FAULTS, Parsed, is_large, is_marker
from rulec.data.serial_dates import named_as_date, notice_serials
from rulec.data.shortcuts import matching
from rulec.data.table import Column
from rulec.messages import notice, plural
from rulec.model.cells import Ambiguous, is_blank, is_missing, read_datetime, read_number, read_text
from rulec.model.types import Type

_EXACT = 2**53  # Past this, a double cannot tell neighbouring integers apart.
_PROBED_ROWS = 60
_DIGIT = re.compile(r"\d")
_LEADING_ZERO = r"^\s*0[0-9]+\s*$"
_LETTER_CODE = re.compile(r"[A-Za-z]{1,3}-?\d[\d.]*")
_PLAIN_LABEL = re.compile(r"\s*[-+]?\d+(\.\d+)?([eE][-+]?\d+)?\s*")
# Three short numbers joined by dots are as often a version as a date.
_VERSION = re.compile(r"\s*(\d\.\d\d?|\d\d\.\d)\.\d\d\s*")


def infer_column(raw: Raw, reader: ColumnReader) -> Column:
    column = _typed(raw, reader)
    if column.type is Type.NUMBER and named_as_date(column.name):
        known = column.values[~column.missing()]
        if len(known):
            notice_serials(column.name, float(known.min()), float(known.max()))
    return column


def _typed(raw: Raw, reader: ColumnReader) -> Column:
    if isinstance(raw, Native):
        return reader.read(raw, _native_type(raw))
    if raw.categorical:
        return reader.read(raw, Type.BOOLEAN if _is_boolean(raw, reader) else Type.TEXT)
    if isinstance(raw.dictionary, list) and any(isinstance(c, timedelta) for c in raw.cells):
        raise Unreadable("durations")
    for type in _likely_types(raw):
        if (column := _read_if_it_fits(raw, reader, type)) is not None:
            return column
    return reader.read(raw, Type.BOOLEAN if _is_boolean(raw, reader) else Type.TEXT)


def infer_target(raw: Raw, reader: ColumnReader, spelled: bool) -> Column:
    """Classes keep their spelling, unless a file without types (`spelled`) has plain numbers."""
    if isinstance(raw, Native):
        whole = raw.values.dtype.kind in "iuf" and fits_integer(raw.known())
        return reader.read(raw, Type.INTEGER if whole else _native_type(raw))
    labels = [cell for cell in raw.cells if not is_marker(cell, reader.reading.na)]
    texts = [cell for cell in labels if isinstance(cell, str) and cell.strip()]
    known = [cell for cell in labels if not is_blank(cell)]
    if texts and not spelled and all(isinstance(cell, str) for cell in known):
        return reader.read(raw, Type.TEXT)
    if _is_boolean(raw, reader):
        return reader.read(raw, Type.BOOLEAN)
    named_none = any(text.strip().lower() == "none" for text in texts)
    plain = all(_PLAIN_LABEL.fullmatch(str(cell)) for cell in known)
    if not known or named_none or not plain or _zero_padded(raw) is not None:
        return reader.read(raw, Type.TEXT)
    for type in (Type.INTEGER, Type.NUMBER):
        if not (parsed := reader.parse(raw, type)).bad:
            return reader.finish(raw, parsed, type)
    return reader.read(raw, Type.TEXT)


def _native_type(raw: Native) -> Type:
    dtype = raw.values.dtype
    if dtype.kind == "b":
        return Type.BOOLEAN
    if dtype.kind == "M":
        return Type.DATE if dtype == "M8[D]" else Type.DATETIME
    if dtype.kind in "iu" and dtype.itemsize == 8 and _passes_exact(known := raw.known()):
        return Type.INTEGER if fits_integer(known) else Type.NUMBER
    return Type.NUMBER


def _passes_exact(integers: NDArray[Any]) -> bool:
    if 0 <= int(np.bitwise_or.reduce(integers)) <= _EXACT:  # Most columns need only this pass.
        return False
    return int(integers.max()) > _EXACT or int(integers.min()) < -_EXACT


def _is_boolean(column: Coded, reader: ColumnReader) -> bool:
    if len(column.dictionary) > 20:
        return False
    seen = False
    for cell in column.cells:
        word = (read_text(cell) or "").strip()
        if word.lower() in ("true", "false"):
            seen = True
        elif word and word not in reader.reading.na:
            return False
    return seen


def _likely_types(column: Coded) -> Iterator[Type]:
    """The ordered types that are worth a full reading, by a sample of the rows."""
    if len(column.dictionary) <= _PROBED_ROWS:
        sample, needed = column.cells, 1
    else:
        # Rows show what is common, and the dictionary shows what a nearly empty column holds.
        codes = column.codes[:: max(1, len(column.codes) // _PROBED_ROWS)]
        spaced = np.linspace(0, len(column.dictionary) - 1, 10, dtype=np.intp)
        sample = column.pick(np.concatenate([codes[codes >= 0], spaced]))
        needed = 5
    sample = [cell for cell in sample if not isinstance(cell, str) or _DIGIT.search(cell)]
    if not sample:
        return
    for type, fits in ((Type.NUMBER, _is_number), (Type.DATETIME, _is_date)):
        if len(list(islice(filter(fits, sample), needed))) == needed:
            yield type


def _is_number(cell: Any) -> bool:
    try:
        return not isinstance(cell, bool | np.bool_) and read_number(cell) is not None
    except CELL_FAULTS as error:
        return isinstance(error, Ambiguous)


def _is_date(cell: Any) -> bool:
    try:
        return not _VERSION.fullmatch(str(cell)) and read_datetime(cell) is not None
    except CELL_FAULTS as error:
        return isinstance(error, Ambiguous)


def _read_if_it_fits(column: Coded, reader: ColumnReader, type: Type) -> Column | None:
    parsed = reader.parse(column, type)
    if type is Type.DATETIME and not _has_times(column):
        type = Type.DATE
        parsed.values //= 86_400_000_000
    if parsed.bad:
        _judge_strays(column, parsed, reader, type)
        return None
    if parsed.blank.all():
        return None
    if type is Type.NUMBER and (parsed.values == parsed.values.round()).all():
        if (padded := _zero_padded(column)) is not None:
            notice(
                f"Column {reader.name!r} is read as text, since {shown(padded)} starts with a "
                f"zero; --type {shown(reader.name + '=number')} reads it as numbers."
            )
            return None
        if np.abs(parsed.values).max() >= _EXACT:
            exact = reader.parse(column, Type.INTEGER)
            if not exact.bad and _native_type(Native(exact.values, None)) is Type.INTEGER:
                return reader.finish(column, exact, Type.INTEGER)
    return reader.finish(column, parsed, type)


def _has_times(column: Coded) -> bool:
    if is_large(column):
        return bool(matching(column.dictionary, ":").any())
    return any(_has_time(cell) for cell in column.cells if not is_missing(cell))


def _has_time(cell: Any) -> bool:
    if isinstance(cell, date | time):
        return isinstance(cell, datetime)
    return ":" in str(cell)


def _zero_padded(column: Coded) -> str | None:
    """A cell such as the postal code 01234, which would lose something as a number."""
    if is_large(column):
        found = column.pick(np.flatnonzero(matching(column.dictionary, _LEADING_ZERO))[:1])
    else:
        found = [c for c in column.cells if isinstance(c, str) and re.match(_LEADING_ZERO, c)]
    return found[0] if found else None


def _judge_strays(column: Coded, parsed: Parsed, reader: ColumnReader, type: Type) -> None:
    """Some cells do not fit the type: raise if they are damage, and return if all are text."""
    counts: NDArray[np.intp] = column.counts()
    strays = int(counts[parsed.bad].sum())
    known = int(counts[~parsed.blank].sum())
    if strays * 2 > known:
        return
    odd = {str(cell).strip() for cell in column.pick(np.array(parsed.bad))}
    values = int((~parsed.blank).sum()) - len(parsed.bad)
    error = reader.bad_cell(column, parsed.bad, type)
    are_codes = strays > 1 and all(map(_LETTER_CODE.fullmatch, odd)) and strays * 1000 > known
    # The end of a short scale, such as "10+", may be rare too, but it recurs.
    rare = strays == 1 or (strays <= 3 and values >= 5) or (strays * 200 <= known and values > 12)
    # One or two words among many measurements, such as "unknown", stand for no value.
    are_markers = len(odd) <= 2 and (values > 30 or type is not Type.NUMBER)
    if not are_codes and known >= 4 and (rare or are_markers):
        error.fix += f", or the column as text with --type {shown(reader.name + '=text')}"
        raise error
    if values > 10 or strays == 1 or strays * 10 < known:
        notice(
            f"Column {reader.name!r} is read as text, since {error.problem} "
            f"({plural(strays, 'such cell')}); --na reads a cell as missing."
        )
