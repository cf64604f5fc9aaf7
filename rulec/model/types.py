"""The types of the language, and how their values are ordered and written."""

import json
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any

Value = str | float | int | bool | date | datetime

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"

    @property
    def ordered(self) -> bool:
        return self not in (Type.TEXT, Type.BOOLEAN)


def to_ordinal(value: Value) -> float:
    """An ordered value as a number: itself, or days or microseconds since 1970 as in numpy."""
    if isinstance(value, datetime):
        return (value - _EPOCH) // _MICROSECOND
    if isinstance(value, date):
        return (value - _EPOCH.date()).days
    assert not isinstance(value, str)
    return value


def from_ordinal(ordinal: float, type: Type) -> Value:
    if type is Type.NUMBER:
        return float(ordinal)
    if type is Type.DATETIME:
        return _EPOCH + int(ordinal) * _MICROSECOND
    if type is Type.DATE:
        return _EPOCH.date() + timedelta(days=int(ordinal))
    return int(ordinal)


ORDINAL_RANGE: dict[Type, tuple[float, float]] = {
    Type.NUMBER: (float("-inf"), float("inf")),
    Type.INTEGER: (INT64_MIN, INT64_MAX),
    Type.DATE: (to_ordinal(date.min), to_ordinal(date.max)),
    Type.DATETIME: (to_ordinal(datetime.min), to_ordinal(datetime.max)),
}


def value_text(value: Value | None) -> str:
    """A value as a table's cell shows it. Numbers take the shortest form that reads back."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0").replace("e+", "e").replace("e-0", "e-")
    return value.isoformat() if isinstance(value, date) else str(value)


def literal_text(value: Value | None) -> str:
    """A value as the rule language writes it."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "missing" if value is None else value_text(value)


def sorted_values(values: Any) -> list[Value]:
    """Sort values of one type, which a type checker cannot see that they share."""
    return sorted(values)
