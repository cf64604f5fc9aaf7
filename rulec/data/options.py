"""What a user may say about how data is to be read. Light enough for every command to import."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from rulec.errors import RulecError

DATE_ORDERS = ("dmy", "mdy")
DECIMAL_MARKS = (".", ",")


def as_tuple(given: Any) -> tuple[Any, ...]:
    """The values of a repeatable option, which may be given just one."""
    return (given,) if isinstance(given, str) or not isinstance(given, Iterable) else tuple(given)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is the command-line flag of the same name. What is left unset is worked out."""

    db: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # From 1; 0 says that there is none.
    decimal: str | None = None
    date_order: str | None = None
    na: tuple[str, ...] = ()  # Cells that count as missing, in any column.

    def __post_init__(self) -> None:
        markers = as_tuple(self.na)
        object.__setattr__(self, "na", tuple(str(marker).strip() for marker in markers))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise RulecError(f"{mark!r} cannot be a separator", "give one character, or `tab`")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            problem = f"there is no encoding {self.encoding!r}"
            raise RulecError(problem, "try utf-8 or cp1252") from None
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise RulecError(f"{self.decimal!r} is not a decimal mark", "use '.' or ','")
        if self.date_order not in (None, *DATE_ORDERS):
            raise RulecError(f"{self.date_order!r} is not a date order", "use 'dmy' or 'mdy'")
        if not isinstance(self.header_row, Integral | None) or (self.header_row or 0) < 0:
            problem = f"the header row cannot be {self.header_row!r}"
            raise RulecError(problem, "count from 1, or give 0 for no header")
