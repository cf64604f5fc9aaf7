"""What a decision's conditions refer to in a query, and the SQL that tests them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from rulec.data.dialect import Dialect, folded
from rulec.emit.sets import invalid_values, raw_values
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.operands import ALWAYS, NOT_MISSING, Oddities, Operand, any_of
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet

RuledOut = Mapping[Ref, Oddities]  # What cannot reach some point of a CASE, so needs no care there.

_NONE: Oddities = frozenset()
_LINE = 70


class _Test(NamedTuple):
    sql: str
    passing: Oddities
    failing: Oddities


@dataclass
class Scope:
    """`inputs` are read raw: their defaults and domains are folded into each test."""

    dialect: Dialect
    operands: dict[Ref, Operand]
    inputs: Mapping[str, Input] = field(default_factory=dict)
    prefix: str = "rulec_"
    missing_flags: Mapping[Ref, str] = field(default_factory=dict)
    _names: Iterator[int] = field(default_factory=lambda: count(1))
    _tests: dict[tuple[Ref, ValueSet, Oddities, bool], _Test] = field(default_factory=dict)

    @cached_property
    def at_start(self) -> RuledOut:
        """What no valid row has."""
        return {Ref(name): NOT_MISSING for name, input in self.inputs.items() if input.required}

    def fresh_name(self) -> str:
        return f"{self.prefix}{next(self._names)}"

    def with_flags(self, missing_flags: Mapping[Ref, str]) -> "Scope":
        """A scope in which some inputs have a short test for being missing."""
        return replace(self, missing_flags=missing_flags, _tests={})

    def holds(
        self, conditions: Iterable[Condition], ruled_out: RuledOut, readable: bool = False
    ) -> tuple[str, RuledOut]:
        """The SQL that is true where all the conditions hold, and what is ruled out there.

        It is the fastest to run or, if `readable`, the shortest.
        """
        tests = []
        for each in conditions:
            test = self._test(each.ref, each.values, ruled_out.get(each.ref, _NONE), readable)
            tests += [test.sql] if test.sql != ALWAYS else []
            ruled_out = _also(ruled_out, each.ref, test.failing)
        joint = f"{BREAK}  AND " if readable and sum(map(len, tests)) > _LINE else " AND "
        return folded("({items})", joint, tests or [ALWAYS], outermost="{items}"), ruled_out

    def failed(self, conditions: Sequence[Condition], ruled_out: RuledOut) -> RuledOut:
        """What is ruled out where the conditions do not all hold."""
        if len(conditions) != 1:
            return ruled_out
        return _also(ruled_out, conditions[0].ref, self._passing(conditions[0], ruled_out))

    def lets_missing(self, condition: Condition, ruled_out: RuledOut) -> bool:
        """Whether the test must go out of its way to be true for a missing cell."""
        return None in self._passing(condition, ruled_out)

    def _passing(self, condition: Condition, ruled_out: RuledOut) -> Oddities:
        before = ruled_out.get(condition.ref, _NONE)
        return self._test(condition.ref, condition.values, before, False).passing - before

    def _test(self, ref: Ref, values: ValueSet, ruled_out: Oddities, short: bool) -> _Test:
        key = (ref, values, ruled_out, short)
        if test := self._tests.get(key):
            return test
        operand, input = self.operands[ref], self.inputs.get(ref.name)
        raw = raw_values(input, values) if input else values
        if values.missing and ref in self.missing_flags:
            known = values.with_missing(False)
            tests = [self._test(ref, known, ruled_out, short).sql] if known else []
            sql = any_of([*tests, self.missing_flags[ref]])
        elif short:
            stand_in = input.default if input and input.default in raw else None
            sql = operand.short_test(raw, stand_in, ruled_out)
        else:
            sql = operand.test(raw, ruled_out)
        oddities = frozenset({None, *operand.infinities})
        passing = frozenset(each for each in oddities if each in raw)
        self._tests[key] = _Test(sql, passing, oddities - passing)
        return self._tests[key]

    def invalid_tests(self) -> dict[str, str]:
        """For each input that can be invalid, the SQL that is true where it is."""
        return {
            name: self.operands[Ref(name)].test(invalid)
            for name, input in self.inputs.items()
            if (invalid := invalid_values(input))
        }


def _also(ruled_out: RuledOut, ref: Ref, more: Oddities) -> RuledOut:
    before = ruled_out.get(ref, _NONE)
    return ruled_out if more <= before else {**ruled_out, ref: before | more}
