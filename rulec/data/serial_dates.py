"""Dates that have lost their format, and show as the number of days that a spreadsheet counts."""

import re
from datetime import date, timedelta

from rulec.errors import Place, RulecError
from rulec.messages import notice
from rulec.model.types import value_text

_DAY_ZERO = date(1899, 12, 30)
_EARLIEST, _LATEST = 10_000, 73_050  # From 1927 to 2099.
_RECENT = range(36_526, 54_789)  # From 2000 to 2049.
_DATE_HEADER = re.compile(
    r"(?:(?<![a-z])|(?=(?-i:[A-Z])))"
    r"(?:date[ds]?|day|datum|since|until|born|dob|birthday|expir(?:y|es)|deadline|timestamp"
    r"|created|updated|joined)"
    r"(?![a-z])(?![ _-]*(?:rate|fee|price|pay|cost|limit|amount))|[ _](?:at|on)$",
    re.IGNORECASE,
)
_AS_DATE = "format the cell as a date, or write it as 2027-01-31"


def named_as_date(name: str) -> bool:
    return bool(_DATE_HEADER.search(name))


def refuse_serial(number: float, place: Place) -> None:
    """For a number among a decision table's dates."""
    if _are_days(number, number):
        raise RulecError(_described(number), _AS_DATE, place)


def doubt_serials(header: str, numbers: dict[float, Place]) -> None:
    """For the numbers of a decision table's column that has no stated type."""
    if not _are_days(min(numbers), max(numbers)):
        return
    number, place = next(reversed(numbers.items()))
    fix = f"{_AS_DATE}; if numbers are meant, head the column `{header}: number`"
    if named_as_date(header):
        raise RulecError(_described(number), fix, place)
    # Amounts in a rule are mostly round, and days are not.
    if all(each % 50 and each % 1 == 0 and int(each) in _RECENT for each in numbers):
        notice(f"{place}: {_described(number)}, but is read as a number; {fix}.")


def notice_serials(name: str, least: float, greatest: float) -> None:
    """For data under a date's name. The rules learned are as good either way."""
    if _are_days(least, greatest):
        notice(
            f"Column {name!r} is read as numbers, though {_described(least)}. For rules about "
            "dates, format its cells as dates."
        )


def _are_days(least: float, greatest: float) -> bool:
    return least >= _EARLIEST and greatest <= _LATEST


def _described(number: float) -> str:
    day = _DAY_ZERO + timedelta(days=number)
    return f"{value_text(number)} looks like a spreadsheet's serial number for the date {day}"
