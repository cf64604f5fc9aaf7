"""What a user may say about how data is to be read. Light enough for every command to import."""

from dataclasses import dataclass

from rulec.errors import RulecError

DATE_ORDERS = ("dmy", "mdy")
DECIMAL_MARKS = (".", ",")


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
        markers = (self.na,) if isinstance(self.na, str) else self.na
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
        if self.header_row is not None and self.header_row < 0:
            raise RulecError("the header row is negative", "count from 1, or give 0 for no header")
