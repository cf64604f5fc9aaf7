"""The SQL that tests whether a value lies in a set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from rulec.data.dialect import Dialect, folded
from rulec.emit.sets import holes_in, point_of
from rulec.model.sets import Cut, Members, Ranges, ValueSet, one_of
from rulec.model.types import Type, Value

ALWAYS, NEVER = "1 = 1", "1 = 0"

# Cells that a plain comparison may misplace: missing ones, and infinities that are held as text.
Oddities = frozenset[float | None]
NOT_MISSING: Oddities = frozenset({None})

_EXACT_DOUBLES = 2**53
_NUMERIC_LOOK = re.compile(r"\s*[-+.\d]|(?i:inf)")


@dataclass(frozen=True)
class Operand:
    """One value in a query. `clean` is exact, and NULL if missing; `value` is cheaper to test.

    A blank is a missing cell that is not NULL: '' in text, and NaN or the like in numbers. Each of
    `infinities` tests for text that spells one, which `value` and `known` take for a blank.
    targets/sql/base.toml explains the other fields, under [read].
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
        all_words = not any(map(_NUMERIC_LOOK.match, texts))
        value = self.for_words if self.for_words and all_words else self.value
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
        # A list cannot be guarded as a range can, and a wide integer must round to a double.
        if self.known and (holes or len(points) > 1 or wide):
            return self._as(self.clean)._in_ranges(values, missing, ruled_out)
        if not values.cuts:
            return any_of([self.known or f"{self.value} IS NOT NULL", *self.infinities.values()])
        if holes:
            options = [self._listed(self.value, holes, negated=True)]
        else:
            options = [self._between(*it) for it in values.intervals() if point_of(it) is None]
            options += [self._listed(self.value, points, negated=False)] if points else []
        return self._guarded(options, values, missing, ruled_out)

    def _guarded(
        self, options: list[str], values: Ranges, missing: bool, ruled_out: Oddities
    ) -> str:
        """Any of some comparisons of `value`, corrected for the cells that they misplace."""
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


def any_of(tests: list[str]) -> str:
    return folded("({items})", " OR ", tests)
