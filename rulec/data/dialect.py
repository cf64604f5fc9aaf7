"""How one SQL engine spells names and values. targets/sql/base.toml explains each key."""

import math
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any

from rulec.errors import RulecError, suggest
from rulec.model.types import Type, Value, literal_text, value_text

DIALECTS = (
    *("duckdb", "sqlite", "postgres", "mysql", "clickhouse", "spark"),
    *("bigquery", "snowflake", "sqlserver"),
)
DEFAULT_DIALECT = "duckdb"
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver", "chdb": "clickhouse"}

# Engines limit a function's arguments, and the depth of the tree that `a OR b OR ...` parses to.
_GROUP = 40
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[([^\]]+)\]|([^.]+)')


class Stored(StrEnum):
    """What a database's column holds."""

    TEXT = "text"
    FLOAT = "floating-point numbers"
    DECIMAL = "decimals"
    INTEGER = "integers"
    BOOLEAN = "booleans"
    DATE = "dates"
    DATETIME = "timestamps"
    ZONED = "zoned timestamps"
    ANY = "values of any type"
    OTHER = "values of another type"


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    title: str
    quotes: str
    backslashes_in_names: bool
    case_blind: bool
    prefers_upper: bool
    max_name_bytes: int
    expanded: str
    escape: str
    character: str
    unwritten: str
    text_prefix: str
    non_ascii_prefix: str
    concatenation: str
    concatenator: str
    after_first: str
    trim: str
    greatest: str
    careless_decimals: bool
    cleans_cheaply: bool
    max_depth: int
    max_swaps: int
    max_steps: int
    max_bytes: int
    raise_limits: str
    long_expression: str
    row: str
    member: str
    item: str
    without: str
    types: dict[str, str]
    nulls: dict[str, str]
    literals: dict[str, str]
    compared: dict[str, str]
    read: dict[str, dict[str, str]]
    fitted: dict[str, dict[str, str]]
    let: dict[str, str]
    counting: dict[str, str]

    def quote(self, name: str) -> str:
        """A column's name, or one part of a table's."""
        if "\0" in name or (self.expanded and self.expanded in name):
            raise RulecError(
                f"{self.title} cannot name {name!r} in a query",
                "rename the column, and point to it with --map INPUT=COLUMN",
            )
        if self.prefers_upper and re.fullmatch("[a-z_][a-z0-9_$]*", name):
            name = name.upper()
        opening, closing = self.quotes[0], self.quotes[1]
        if self.backslashes_in_names:
            return opening + name.replace("\\", "\\\\").replace(closing, "\\" + closing) + closing
        return opening + name.replace(closing, closing * 2) + closing

    def table(self, name: str) -> str:
        return ".".join(map(self.quote, name_parts(name)))

    def identity(self, name: str) -> bytes:
        """What is equal for two names that the engine takes for the same column."""
        quoted = self.quote(name)[1:-1]
        return (quoted.lower() if self.case_blind else quoted).encode()[
            : self.max_name_bytes or None
        ]

    def text(self, text: str) -> str:
        if "\0" in text:
            raise RulecError(
                f"SQL cannot hold the NUL character in {literal_text(text)}", "remove it"
            )
        special = f"([\\x01-\\x1f{re.escape(self.unwritten)}])"
        if self.escape:
            plain = text.replace("\\", "\\\\").replace("'", "\\'")
            return f"'{re.sub(special, lambda hit: self.escape.format(code=ord(hit[0])), plain)}'"
        parts = [
            self.character.format(code=ord(part)) if index % 2 else self._quoted(part)
            for index, part in enumerate(re.split(special, text))
            if part
        ]
        return self.concatenate(parts or [self._quoted("")])

    def _quoted(self, text: str) -> str:
        prefix = self.text_prefix or ("" if text.isascii() else self.non_ascii_prefix)
        return prefix + "'" + text.replace("'", "''") + "'"

    def concatenate(self, parts: Sequence[str]) -> str:
        return folded(self.concatenation, self.concatenator, parts)

    def literal(self, value: Value | None, type: Type) -> str:
        """A value that has exactly the engine's type for `type`."""
        if value is None:
            return self.nulls.get(type) or f"CAST(NULL AS {self.types[type]})"
        return self.literals[type].format_map(self._spellings(value, type))

    def comparand(self, value: Value, type: Type) -> str:
        """A value to compare with a column that has been read as `type`."""
        template = self.compared.get(type) or self.literals[type]
        return template.format_map(self._spellings(value, type))

    def _spellings(self, value: Any, type: Type) -> dict[str, str]:
        if type is Type.TEXT:
            return {"text": self.text(value)}
        if type is Type.NUMBER:
            text = self._decimal(float(value))
            double = text if "e" in text else f"{text}e0"
            whole = value == int(value) and abs(value) < 2**31
            return {"text": text, "double": double, "short": text if whole else double}
        if type is Type.BOOLEAN:
            return {"text": str(value).upper(), "bit": str(int(value))}
        if isinstance(value, datetime):
            return {"text": value.isoformat(" "), "full": value.isoformat(" ", "microseconds")}
        return {"text": value_text(value)}

    def _decimal(self, number: float) -> str:
        if not math.isfinite(number):
            raise RulecError(f"SQL has no literal for {number}", "use a finite number")
        text = value_text(number)
        if self.careless_decimals:
            error = abs(Fraction(text) - Fraction(number))
            if error > Fraction(math.ulp(math.nextafter(number, 0))) * Fraction(45, 100):
                return f"{number:.17e}"
        return text


def folded(template: str, separator: str, items: Sequence[str], outermost: str = "") -> str:
    """Combine items by an associative operator or function, in groups if there are many."""
    if len(items) == 1:
        return items[0]
    if len(items) <= _GROUP:
        return (outermost or template).format(items=separator.join(items))
    starts = range(0, len(items), _GROUP)
    groups = [folded(template, separator, items[at : at + _GROUP]) for at in starts]
    return folded(template, separator, groups, outermost)


def name_parts(name: str) -> list[str]:
    """Split `schema.table`. A part that holds a dot is written in quotes, backticks or brackets."""
    parts = [
        double.replace('""', '"') or tick.replace("``", "`") or bracket or plain
        for double, tick, bracket, plain in _NAME_PART.findall(name)
    ]
    if not parts:
        raise RulecError(f"{name!r} is no table's name", "write it as table or schema.table")
    return parts


@cache
def dialect_named(name: str) -> Dialect:
    known = ALIASES.get(name.lower(), name.lower())
    if known not in DIALECTS:
        raise RulecError(f"there is no SQL dialect {name!r}", suggest(name, DIALECTS))
    folder = files("rulec.targets") / "sql"
    keys = tomllib.loads((folder / "base.toml").read_text("utf-8"))
    differences = tomllib.loads((folder / "dialects" / f"{known}.toml").read_text("utf-8"))
    for key, value in differences.items():
        keys[key] = keys[key] | value if isinstance(value, dict) else value
    return Dialect(name=known, **keys)
