"""Typed expressions for a column, and the SQL that tests whether one lies in a set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf

from rulec.data.dialect import Dialect, Stored, folded
from rulec.emit.sets import holes_in, point_of
from rulec.model.cells import FALSE_WORDS, TRUE_WORDS
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.sets import Cut, Members, Ranges, ValueSet, one_of
from rulec.model.types import Type, Value

ALWAYS, NEVER = "1 = 1", "1 = 0"

# Cells that a plain comparison may misplace: missing ones, and infinities that are held as text.
Oddities = frozenset[float | None]
NOT_MISSING: Oddities = frozenset({None})

_INFINITIES = {inf: "infinity", -inf: "minus_infinity"}
_BOOLEAN_WORDS = {"true": repr(TRUE_WORDS)[1:-1], "false": repr(FALSE_WORDS)[1:-1]}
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

    A blank is a missing cell that is not NULL: '' in text, and NaN or the like in numbers. Each of
    `infinities` tests for text that spells one, which `value` and `known` take for a blank.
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
    infinities: Mapping[float, str] = field(default_factory=dict)

    @classmethod
    def exact(cls, dialect: Dialect, type: Type, sql: str) -> "Operand":
        """An expression that has the right type, and NULL as its only missing value."""
        return cls(dialect, type, sql, sql, missing=f"{sql} IS NULL", null=f"{sql} IS NULL")

    def test(self, values: ValueSet, ruled_out: Oddities = frozenset()) -> str:
        """True for a row in the set, and false or NULL for others."""
        present = None in ruled_out
        missing = values.missing and not present
        if not values.has_known:
            return self.missing if missing else NEVER
        if not (~values).has_known and (missing or present):
            return ALWAYS
        if isinstance(values, Ranges):
            return self._in_ranges(values, missing, ruled_out)
        if self.type is Type.BOOLEAN:
            listed = self._listed(self.value, sorted(values.listed, key=str), negated=False)
            return any_of([listed, self.null]) if missing else listed
        return self._in_texts(values, missing, present)

    def short_test(self, values: ValueSet, stand_in: Value | None, ruled_out: Oddities) -> str:
        """The same in the fewest words, given a value that fares as a missing one does."""
        tests = [self.test(values, ruled_out), self._as(self.clean).test(values, ruled_out)]
        if self.type is Type.TEXT and values.missing:
            filled = f"COALESCE({self.value}, {self.dialect.comparand('', Type.TEXT)})"
            tests.append(self._as(filled).test(values | one_of(Type.TEXT, [""]), NOT_MISSING))
        elif stand_in is not None and values.missing:
            filled = f"COALESCE({self.clean}, {self.dialect.comparand(stand_in, self.type)})"
            tests.append(self._as(filled).test(values, NOT_MISSING))
        return min(tests, key=len)

    def _as(self, sql: str) -> "Operand":
        return Operand.exact(self.dialect, self.type, sql)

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

    def _in_ranges(self, values: Ranges, missing: bool, ruled_out: Oddities) -> str:
        holes = holes_in(values)
        points = [point for each in values.intervals() if (point := point_of(each)) is not None]
        wide = self.type is Type.NUMBER and any(abs(c.key) >= _EXACT_DOUBLES for c in values.cuts)
        if self.known and (holes or len(points) > 1 or wide):
            return self._as(self.clean)._in_ranges(values, missing, ruled_out)
        if not values.cuts:
            return any_of([self.known or f"{self.value} IS NOT NULL", *self.infinities.values()])
        if holes:
            options = [self._listed(self.value, holes, negated=True)]
        else:
            options = [self._between(*it) for it in values.intervals() if point_of(it) is None]
            options += [self._listed(self.value, points, negated=False)] if points else []

        infinities = [each for each in self.infinities if each not in ruled_out]
        inside = [self.infinities[each] for each in infinities if each in values]
        outside = [self.infinities[each] for each in infinities if each not in values]
        if not self._lets_blanks_into(values):
            return any_of([*options, self._unless_known(outside)] if missing else options + inside)
        if missing or None in ruled_out:
            test = " AND NOT ".join([any_of(options), *outside])
            return any_of([test, self.null]) if missing else test
        if self.dialect.cleans_cheaply:
            return self._as(self.clean)._in_ranges(values, missing, ruled_out)
        return f"{any_of(options)} AND {any_of([str(self.known), *inside])}"

    def _unless_known(self, infinities: list[str]) -> str:
        """True for a missing cell, and for any infinity held as text but these."""
        if not self.infinities:
            return self.missing
        known = any_of([str(self.known), *infinities])
        return self.dialect.read[self.type]["missing"].format(known=known)

    def _lets_blanks_into(self, values: Ranges) -> bool:
        """Whether a blank passes the comparisons of `value` with the set's bounds."""
        if self.blank_at == "zero":
            return 0 in values
        return self.blank_at == "top" and values.from_start != len(values.cuts) % 2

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
    if fitted := dialect.fitted.get(type, {}).get(stored.name.lower()):
        column = fitted.format(column=column, **_BOOLEAN_WORDS)
    if type is Type.TEXT:
        return _read_text(dialect, column, trimmed)
    reading = dialect.read[type]
    words = {"column": column, "datetime": dialect.read["datetime"]["value"].format(column=column)}
    value = words["value"] = reading.get("value", "{column}").format(**words, **_BOOLEAN_WORDS)
    if "known" not in reading or stored is Stored.INTEGER:
        return Operand.exact(dialect, type, value)
    known = words["known"] = reading["known"].format_map(words)
    spelt = {key: reading[key].format_map(words) for key in _INFINITIES.values() if key in reading}
    clean = reading.get("clean", "CASE WHEN {known} THEN {value} END").format_map(words | spelt)
    any_known = any_of([known, *spelt.values()])
    missing = reading.get("missing", "{clean} IS NULL").format(clean=clean, known=any_known)
    infinities = {number: spelt[key] for number, key in _INFINITIES.items() if key in spelt}
    null, blank_at = f"{column} IS NULL", reading["blank_at"]
    return Operand(dialect, type, value, clean, missing, null, known, blank_at, None, infinities)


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
