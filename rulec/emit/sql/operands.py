"""Typed expressions for a column, and the SQL that tests whether one lies in a set."""

import re
from dataclasses import dataclass, replace

from rulec.data.dialect import Dialect, Stored, folded
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.sets import Cut, Members, Ranges, ValueSet, one_of
from rulec.model.types import Type, Value

ALWAYS, NEVER = "1 = 1", "1 = 0"

_EXACT_DOUBLES = 2**53
_NUMERIC_LOOK = re.compile(r"\s*[-+.\d]|(?i:inf)")
# Columns that hold just what an input needs, with no NaN, need no reading.
_NATIVE = {
    (Type.INTEGER, Stored.INTEGER),
    (Type.BOOLEAN, Stored.BOOLEAN),
    (Type.DATE, Stored.DATE),
    (Type.DATETIME, Stored.DATETIME),
}


@dataclass(frozen=True)
class Operand:
    """One value in a query. `clean` is exact, and NULL if missing; `value` is cheaper to test.

    A blank is a missing cell that is not NULL: '' in text, and NaN or the like in numbers.
    """

    dialect: Dialect
    type: Type
    value: str
    clean: str
    missing: str
    null: str
    known: str | None = None
    blank_at: str | None = None
    for_words: str | None = None

    @classmethod
    def exact(cls, dialect: Dialect, type: Type, sql: str) -> "Operand":
        """An expression that has the right type, and NULL as its only missing value."""
        return cls(dialect, type, sql, sql, missing=f"{sql} IS NULL", null=f"{sql} IS NULL")

    def test(self, values: ValueSet, present: bool = False) -> str:
        """True for a row in the set, and false or NULL for others. `present` rules out missing."""
        missing = values.missing and not present
        if not values.has_known:
            return self.missing if missing else NEVER
        if not (~values).has_known and (missing or present):
            return ALWAYS
        if isinstance(values, Ranges):
            return self._in_ranges(values, missing, present)
        if self.type is Type.BOOLEAN:
            listed = self._listed(self.value, sorted(values.listed, key=str), negated=False)
            return any_of([listed, self.null]) if missing else listed
        return self._in_texts(values, missing, present)

    def short_test(self, values: ValueSet, stand_in: Value | None, present: bool) -> str:
        """The same in the fewest words, given a value that fares as a missing one does."""
        exact = Operand.exact(self.dialect, self.type, self.clean)
        tests = [self.test(values, present), exact.test(values, present)]
        if self.type is Type.TEXT and values.missing:
            filled = f"COALESCE({self.value}, {self.dialect.comparand('', Type.TEXT)})"
            widened = values | one_of(Type.TEXT, [""])
            tests.append(Operand.exact(self.dialect, self.type, filled).test(widened, True))
        elif stand_in is not None and values.missing:
            filled = f"COALESCE({self.clean}, {self.dialect.comparand(stand_in, self.type)})"
            tests.append(Operand.exact(self.dialect, self.type, filled).test(values, True))
        return min(tests, key=len)

    def _in_texts(self, values: Members, missing: bool, present: bool) -> str:
        texts = sorted(str(text) for text in values.listed if text or not self.blank_at)
        if self.blank_at and not present and values.negated != missing:
            texts.append("")
        if not texts:
            return f"{self.value} IS NOT NULL"
        words = self.for_words and not any(map(_NUMERIC_LOOK.match, texts))
        value = self.for_words if words and self.for_words else self.value
        listed = self._listed(value, list(texts), values.negated)
        return any_of([listed, self.null]) if missing else listed

    def _listed(self, sql: str, values: list[Value], negated: bool) -> str:
        literals = [self.dialect.comparand(value, self.type) for value in values]
        if len(literals) == 1:
            return f"{sql} {'<>' if negated else '='} {literals[0]}"
        return f"{sql} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"

    def _in_ranges(self, values: Ranges, missing: bool, present: bool) -> str:
        intervals = list(values.intervals())
        points = [point for each in intervals if (point := _point(*each)) is not None]
        holes = [_point(*each) for each in (~values).intervals()]
        excluded = [hole for hole in holes if hole is not None]
        listing = len(points) > 1 or len(excluded) == len(holes) > 0
        wide = self.type is Type.NUMBER and any(abs(c.key) >= _EXACT_DOUBLES for c in values.cuts)
        if self.known and (listing or wide):
            exact = Operand.exact(self.dialect, self.type, self.clean)
            return exact._in_ranges(values, missing, present)

        if not holes:
            return self.known or f"{self.value} IS NOT NULL"
        if len(excluded) == len(holes):
            options = [self._listed(self.value, excluded, negated=True)]
        else:
            options = [self._between(*each) for each in intervals if _point(*each) is None]
            options += [self._listed(self.value, points, negated=False)] if points else []
        blank_passes = self.blank_at == "top" and intervals[-1][1] is None
        blank_passes |= self.blank_at == "zero" and 0 in values
        if missing:
            return any_of([*options, self.null if blank_passes else self.missing])
        if blank_passes and not present:
            return f"{any_of(options)} AND {self.known}"
        return any_of(options)

    def _between(self, low: Cut | None, high: Cut | None) -> str:
        bounds = [(">" if low.after else ">=", low.value)] if low else []
        bounds += [("<=" if high.after else "<", high.value)] if high else []
        return " AND ".join(
            f"{self.value} {op} {self.dialect.comparand(value, self.type)}" for op, value in bounds
        )


def read_column(
    dialect: Dialect, name: str, type: Type, trimmed: bool = False, stored: Stored = Stored.ANY
) -> Operand:
    """A table's column as an input of `type`, whatever it holds or fitted to what is `stored`."""
    column = dialect.quote(name)
    if (type, stored) in _NATIVE:
        return Operand.exact(dialect, type, column)
    column = dialect.fitted.get(type, {}).get(stored.name.lower(), "{column}").format(column=column)
    if type is Type.TEXT:
        return _read_text(dialect, column, trimmed)
    reading = dialect.read[type]
    words = {"column": column, "datetime": dialect.read["datetime"]["value"].format(column=column)}
    value = words["value"] = reading.get("value", "{column}").format_map(words)
    if "known" not in reading:
        return Operand.exact(dialect, type, value)
    known = words["known"] = reading["known"].format_map(words)
    clean = reading.get("clean", "CASE WHEN {known} THEN {value} END").format_map(words)
    if stored is Stored.INTEGER:
        return Operand.exact(dialect, type, value)
    missing = reading.get("missing", "{clean} IS NULL").format(clean=clean, **words)
    null = f"{column} IS NULL"
    return Operand(dialect, type, value, clean, missing, null, known, reading["blank_at"])


def _read_text(dialect: Dialect, column: str, trimmed: bool) -> Operand:
    reading = dialect.read["text"]
    null = f"{column} IS NULL"
    if trimmed:
        column = dialect.trim.format(text=column, characters=dialect.text(TRIMMED_CHARACTERS))
    value = reading["value"].format(column=column)
    empty = dialect.comparand("", Type.TEXT)
    clean, missing = f"NULLIF({value}, {empty})", any_of([f"{value} = {empty}", null])
    for_words = reading.get("for_words", "").format(column=column) or None
    return Operand(dialect, Type.TEXT, value, clean, missing, null, None, "empty", for_words)


def read_answer(dialect: Dialect, type: Type, sql: str) -> Operand:
    """What another decision answered. Text must still be compared exactly."""
    operand = Operand.exact(dialect, type, sql)
    if type is Type.TEXT:
        value = dialect.read["text"]["value"].format(column=sql)
        return replace(operand, value=value, clean=value)
    return operand


def any_of(tests: list[str]) -> str:
    return folded("({items})", " OR ", tests)


def _point(low: Cut | None, high: Cut | None) -> Value | None:
    """The one value of an interval that was written as an equality."""
    return low.value if low and high and low.value == high.value else None
