"""The value that a written number, string or date stands for."""

import json
import math
import re
from datetime import date

from rulec.errors import Place, RulecError
from rulec.model.cells import read_datetime
from rulec.model.types import Value

_LONGEST_INTEGER = 25


def number_value(text: str, place: Place) -> int | float:
    if len(text) <= _LONGEST_INTEGER and text.lstrip("+-").isdigit():
        return int(text)
    number = float(text)
    if math.isinf(number):
        raise RulecError("this number is too large", "keep it below 1.8e308", place)
    return number


def string_value(text: str, place: Place) -> str:
    if "\\" not in text:
        return text[1:-1]
    try:
        value: str = json.loads(text, strict=False)
        value.encode()  # Half of a surrogate pair could never be written to a file.
    except ValueError:
        raise RulecError(
            "this text has a backslash that starts no valid escape",
            r"write a backslash as \\, a quote as \" and a line break as \n",
            place,
        ) from None
    return value


def moment_value(text: str, place: Place) -> Value | None:
    try:
        return read_datetime(text) if re.search("[T ]", text) else date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise RulecError(
            f"{text} is no date or time on the calendar",
            "write it as 2027-01-31 or 2027-01-31T08:30:00",
            place,
        ) from None
