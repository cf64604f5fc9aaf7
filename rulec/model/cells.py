"""Reading one cell as a declared type.

Generated Python modules carry copies of these functions, so this file keeps to Python 3.8 and the
standard library. Each reader gives None for a missing cell and raises ValueError for a bad one.
"""

from __future__ import annotations

from datetime import date, datetime, timezone
from typing import Any


def is_missing(cell: Any) -> bool:
    """None, an empty string, NaN, NaT or pandas' NA."""
    if cell is None or isinstance(cell, str):
        return not cell
    differs = cell != cell
    return differs is cell or bool(differs)


def read_text(cell: Any) -> str | None:
    return None if is_missing(cell) else str(cell)


def read_number(cell: Any) -> float | None:
    if is_missing(cell):
        return None
    number = float(cell)
    return number if number == number else None


def read_integer(cell: Any) -> int | None:
    if is_missing(cell):
        return None
    whole = int(cell)
    if not isinstance(cell, str) and whole != cell:
        raise ValueError(cell)
    return whole


def read_boolean(cell: Any) -> bool | None:
    if is_missing(cell):
        return None
    word = str(cell).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise ValueError(cell)
    return word in ("true", "1")


def read_datetime(cell: Any) -> datetime | None:
    if is_missing(cell):
        return None
    moment = datetime.fromisoformat(str(cell))
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment


def read_date(cell: Any) -> date | None:
    moment = read_datetime(cell)
    return moment.date() if moment else None
