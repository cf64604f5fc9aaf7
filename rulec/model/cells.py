"""Reading one cell as a declared type.

Generated Python modules carry copies of these functions, so this file keeps to Python 3.8 and the
standard library. Each reader gives None for a missing cell and raises ValueError for a bad one.
"""

from __future__ import annotations

import math
import operator
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

MISSING_WORDS = re.compile(r"|[?.–—]|--?|#?n/?a|<na>|na[nt]|null|none|\\n")
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[¢-¥₠-₿]|EUR|USD|GBP|CHF)"
_AMOUNT = re.compile(
    rf"([-+(]?) ?(?:{_CURRENCY} ?)?(-?)([\d.,](?:[\d.,' ]*[\d.])?)([eE][-+]?\d{{1,4}})?"
    rf" ?(?:{_CURRENCY}|%)?([-)]?)"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])(\d\d\d?\2)*\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])(\d{3}\2)*\d{3})(,\d+)?"),
}
# What `fromisoformat` reads alike in every version of Python.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ](?!24)\d\d:\d\d(:\d\d(\.(\d{3}){1,2})?)?)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?|[a-z]{3,9})[-/.](\d\d?)(.*)")
_YEAR_LAST = re.compile(
    r"(\d\d?|[a-z]{3,9})(?:[-/. ]|\. )(\d\d?|[a-z]{3,9})(?:[-/. ]|[.,] )"
    r"(\d{4}|\d\d)(.*)"
)
_TIME = re.compile(
    r"(?:(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])m)?"
    r"(?: ?(?:z|utc|([-+])(\d\d):?(\d\d)?))?)?"
)
_MONTHS = re.compile(
    r"(jan(?:uary)?)|(feb(?:ruary)?)|(mar(?:ch)?)|(apr(?:il)?)|(may)|(june?)|(july?)|"
    r"(aug(?:ust)?)|(sep(?:t|tember)?)|(oct(?:ober)?)|(nov(?:ember)?)|(dec(?:ember)?)"
)


class Ambiguous(ValueError):
    """A cell with two readings. The message says how to choose one."""


def name_key(name: str) -> str:
    """What stays of a name when letter case and spacing are forgiven."""
    return _tidy(name).casefold()


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def is_spaced(text: str, separator: str) -> bool:
    """Whether a CSV file has a space after each separator, even before a quote."""
    bare = re.sub(r'"[^"]*"', '"', text[:100_000])
    return separator != " " and f'{separator} "' in bare and f'{separator}"' not in bare


def is_missing(cell: Any) -> bool:
    """None, an empty string, NaN, NaT or pandas' NA."""
    if cell is None or isinstance(cell, str):
        return not cell
    try:
        return bool(operator.ne(cell, cell))
    except TypeError:  # Only pandas' NA cannot say whether it equals itself.
        return True


def is_blank(cell: Any) -> bool:
    """Missing where text cannot be meant: also spaces, `?`, `NA` and the like."""
    if isinstance(cell, str):
        return MISSING_WORDS.fullmatch(cell.strip().lower()) is not None
    return is_missing(cell)


def read_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return str.__str__(cell) or None
    if is_missing(cell):
        return None
    text = str(cell)
    if text in ("True", "False"):
        return text.lower()
    # A column of whole numbers turns into floats as soon as one is missing.
    return text[:-2] if re.fullmatch(r"-?\d+\.0", text) else text


def read_boolean(cell: Any) -> bool | None:
    if is_blank(cell):
        return None
    word = str(cell).strip().lower()
    if word in TRUE_WORDS or word in FALSE_WORDS:
        return word in TRUE_WORDS
    raise ValueError(f"{cell!r} is neither true nor false")


def _number_readings(text: str) -> dict[str, str]:
    """A number such as `$1,234.50` in plain form, by each decimal mark that fits."""
    found = _AMOUNT.fullmatch(_tidy(text).replace("\u2212", "-").replace("\u2019", "'"))
    if not found:
        return {}
    sign, minus, digits, exponent, after = found.groups("")
    if sign + minus + after not in ("", "+", "-", "()"):
        return {}
    sign = "-" if minus or after else sign
    return {
        mark: sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(digits) and digits != mark
    }


def _plain_number(text: str, decimal: str | None) -> str:
    if decimal in (None, ".") and "_" not in text:
        with suppress(ValueError):
            float(text)
            return text
    readings = _number_readings(text)
    if decimal in _DIGITS:
        readings = {mark: plain for mark, plain in readings.items() if mark == decimal}
    elif len(set(readings.values())) > 1:
        surely_points = "," not in text or re.match(r"\W*[$£]", text)
        if decimal or not surely_points:
            raise Ambiguous("give the decimal mark, as --decimal . or --decimal ,")
    if readings:
        return next(iter(readings.values()))
    if text.strip().lower() in ("inf", "-inf", "infinity", "-infinity"):
        return text
    raise ValueError(f"{text!r} is not a number")


def decimal_mark(
    cells: Iterable[Any],
    nearby: Iterable[Any] = (),
    separator: str = ",",
) -> str | None:
    """The mark that a column shows, or "?" if its file gives cause to doubt a point."""
    readings = (_number_readings(cell) for cell in cells if isinstance(cell, str))
    shown = {mark for marks in readings if len(marks) == 1 for mark in marks}
    if shown:
        return shown.pop() if len(shown) == 1 else "?"
    around = decimal_mark(nearby) if nearby else None
    return "?" if around == "," or (around is None and separator == ";") else None


def read_number(cell: Any, decimal: str | None = None) -> float | None:
    if type(cell) is int:
        return float(cell)
    if type(cell) is not float:
        if is_blank(cell):
            return None
        cell = float(_plain_number(cell, decimal) if isinstance(cell, str) else cell)
    return None if math.isnan(cell) else cell


def read_integer(cell: Any, decimal: str | None = None) -> int | None:
    if type(cell) is int and cell.bit_length() < 64:
        return cell
    number = read_number(cell, decimal)
    if number is None:
        return None
    exact: Any = number
    if 2**53 <= abs(number) <= 2**63:  # The double has lost the last digits.
        exact = Decimal(_plain_number(cell, decimal)) if isinstance(cell, str) else cell
    if abs(number) > 2**63 or not -(2**63) <= int(exact) < 2**63 or exact % 1:
        raise ValueError(f"{cell!r} is not a whole number that fits in 64 bits")
    return int(exact)


def _date_readings(text: str) -> dict[str, datetime]:
    """A date, with or without a time, by each order of day and month that fits."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return dict.fromkeys(("dmy", "mdy"), datetime.fromisoformat(text))
    text = name_key(text)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, time = found.groups()
        orders = {"dmy": (day, month), "mdy": (day, month)}
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year, time = found.groups()
        if len(year) == 2 and text.startswith(f"{day}-") and (day + month).isdigit():
            return {}  # 24-01-31 may as well have its year first.
        if day.isalpha():
            day, month = month, day
        swapped = (day, month) if month.isalpha() else (month, day)
        orders = {"dmy": (day, month), "mdy": swapped}
    else:
        return {}
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    readings = {}
    for order, (day, month) in orders.items():
        named = _MONTHS.fullmatch(month)
        with suppress(ValueError, OverflowError):
            number = named.lastindex or 0 if named else int(month)
            readings[order] = _at_time(datetime(int(year), number, int(day)), time)
    return readings


def _at_time(day: datetime, time: str) -> datetime:
    found = _TIME.fullmatch(time)
    if not found or (found[5] and int(found[1]) > 12):
        raise ValueError(time)
    hour, minute, second, fraction, half, sign, hours, minutes = found.groups("0")
    moment = day.replace(
        hour=int(hour) % 12 + 12 * (half == "p") if half != "0" else int(hour),
        minute=int(minute),
        second=int(second),
        microsecond=int(fraction[:6].ljust(6, "0")),
    )
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return moment + offset if sign == "-" else moment - offset


def date_order(cells: Iterable[Any]) -> str | None:
    """The order of day and month, "dmy" or "mdy", if a column's cells show one."""
    readings = (_date_readings(cell) for cell in cells if isinstance(cell, str))
    shown = (order for orders in readings if len(orders) == 1 for order in orders)
    return next(shown, None)


def read_datetime(cell: Any, order: str | None = None) -> datetime | None:
    """A moment with no zone, to the microsecond. A zoned one is taken in UTC."""
    if is_blank(cell):
        return None
    if isinstance(cell, datetime):
        local = datetime.combine(cell.date(), cell.time())
        return local - (cell.utcoffset() or timedelta())
    readings = _date_readings(str(cell))
    fitting = {moment for each, moment in readings.items() if order in (None, each)}
    if len(fitting) > 1:
        raise Ambiguous("give --date-order dmy or --date-order mdy")
    if not fitting:
        raise ValueError(f"{cell!r} is not a date")
    return fitting.pop()


def read_date(cell: Any, order: str | None = None) -> date | None:
    if type(cell) is date:
        return cell
    moment = read_datetime(cell, order)
    return moment.date() if moment else None
