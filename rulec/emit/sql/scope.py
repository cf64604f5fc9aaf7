"""What a decision's conditions refer to in a query, and naming values within an expression."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from rulec.data.dialect import Dialect, folded
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.operands import ALWAYS, Operand, any_of
from rulec.errors import InvalidRow, RulecError
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet, anything
from rulec.model.types import Type

Present = frozenset[Ref]  # What is known not to be missing at some point of a CASE.

_LINE = 70
_MAX_WRITTEN_OUT = 20_000


@dataclass
class Scope:
    """`inputs` are read raw: their defaults and domains are folded into each test."""

    dialect: Dialect
    operands: dict[Ref, Operand]
    inputs: Mapping[str, Input] = field(default_factory=dict)
    prefix: str = "rulec_"
    missing_flags: Mapping[Ref, str] = field(default_factory=dict)
    _names: Iterator[int] = field(default_factory=lambda: count(1))
    _tests: dict[tuple[Ref, ValueSet, bool, bool], tuple[str, bool]] = field(default_factory=dict)

    @cached_property
    def required(self) -> Present:
        """What every valid row has."""
        return frozenset(Ref(name) for name, input in self.inputs.items() if input.required)

    def fresh_name(self) -> str:
        return f"{self.prefix}{next(self._names)}"

    def with_flags(self, missing_flags: Mapping[Ref, str]) -> "Scope":
        """A scope in which some inputs have a short test for being missing."""
        return replace(self, missing_flags=missing_flags, _tests={})

    def holds(
        self, conditions: Iterable[Condition], present: Present, readable: bool = False
    ) -> tuple[str, Present]:
        """The SQL that is true where all the conditions hold, and what is present there.

        It is the fastest to run or, if `readable`, the shortest.
        """
        tests = []
        for each in conditions:
            sql, lets_missing = self._test(each.ref, each.values, each.ref in present, readable)
            tests += [sql] if sql != ALWAYS else []
            present = present if lets_missing else present | {each.ref}
        joint = f"{BREAK}  AND " if readable and sum(map(len, tests)) > _LINE else " AND "
        return folded("({items})", joint, tests or [ALWAYS], outermost="{items}"), present

    def present_if_not(self, conditions: Sequence[Condition], present: Present) -> Present:
        """What is present where the conditions do not all hold."""
        if len(conditions) != 1:
            return present
        ref, values = conditions[0].ref, conditions[0].values
        return present | {ref} if self._test(ref, values, ref in present, False)[1] else present

    def _test(self, ref: Ref, values: ValueSet, present: bool, short: bool) -> tuple[str, bool]:
        key = (ref, values, present, short)
        if values.missing and ref in self.missing_flags:
            known = values.with_missing(False)
            tests = [self._test(ref, known, present, short)[0]] if known else []
            return any_of([*tests, self.missing_flags[ref]]), True
        if key not in self._tests:
            operand, input = self.operands[ref], self.inputs.get(ref.name)
            raw = raw_values(input, values) if input else values
            stand_in = input.default if input and input.default in raw else None
            sql = (
                operand.short_test(raw, stand_in, present) if short else operand.test(raw, present)
            )
            self._tests[key] = sql, raw.missing
        return self._tests[key]

    def invalid_tests(self) -> dict[str, str]:
        """For each input that can be invalid, the SQL that is true where it is."""
        tests = {}
        for name, input in self.inputs.items():
            invalid = ~raw_values(input, anything(input.type), exact=True)
            if invalid:
                tests[name] = self.operands[Ref(name)].test(invalid)
        return tests


def raw_values(input: Input, prepared: ValueSet, exact: bool = False) -> ValueSet:
    """The cells that `input` prepares into the set. Unless `exact`, invalid ones fall anywhere."""
    try:
        missing_passes = input.prepare(None) in prepared
    except InvalidRow:
        missing_passes = False
    raw = prepared & input.allowed if input.has_else or exact else prepared
    if input.has_else:
        else_passes = missing_passes if input.else_value is None else input.else_value in prepared
        raw = raw | ~input.allowed if else_passes else raw
    return raw.with_missing(missing_passes)


class Steps:
    """Values that are worked out once, in order, for an expression that uses them often."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._let = {key: text.replace("\n", BREAK) for key, text in scope.dialect.let.items()}
        self._first = self._last = scope.fresh_name()
        self._steps: list[str] = []
        self._closers: list[str] = []

    def name(self, values: Sequence[str], types: Sequence[Type] = ()) -> list[str]:
        """Add a step, and return what stands for each value, by default a number, in later ones."""
        let, dialect = self._let, self._scope.dialect
        if "step" not in let:
            if max(map(len, values)) > _MAX_WRITTEN_OUT:
                raise RulecError(
                    f"{dialect.title} cannot name a value inside an expression, and this model "
                    "is too large to write out each time",
                    "compile each decision by itself, or learn with --missing route",
                )
            return [f"({value})" for value in values]
        if len(self._steps) == dialect.max_steps:
            raise RulecError(
                f"this model takes more than {dialect.max_steps} steps, each on the last one's "
                f"result, which is {dialect.title}'s limit",
                "compile an earlier decision into a view, and make its answer an input",
            )
        name, value, bindings = self._scope.fresh_name(), ", ".join(values), ""
        if len(values) > 1 and "{bindings}" not in let["step"]:
            value = dialect.row.format(items=value)
            names = [dialect.member.format(name=name, position=at + 1) for at in range(len(values))]
        else:
            names = [f"{name}_{at + 1}" for at in range(len(values))] if values[1:] else [name]
            typed = zip(names, values, types or [Type.NUMBER] * len(values), strict=True)
            bindings = ", ".join(
                let["binding"].format(name=each, value=sql, index=at, type=dialect.types[type])
                for at, (each, sql, type) in enumerate(typed)
            )
        words = {"name": name, "value": value, "bindings": bindings, "previous": self._last}
        self._steps.append(let["step"].format(first=self._first, **words))
        self._closers.append(let["closer"].format_map(words))
        self._last = name
        return [let["reference"].format(first=self._first, name=each) for each in names]

    def around(self, body: str) -> str:
        if not self._steps:
            return body
        return self._let["whole"].format(
            first=self._first,
            last=self._last,
            openers=self._let["opener"] * len(self._steps),
            steps="".join(self._steps),
            body=body,
            closers="".join(reversed(self._closers)),
        )
