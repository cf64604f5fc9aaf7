"""What a decision's conditions refer to in a query, and naming values within an expression."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rulec.data.dialect import Dialect, folded
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.operands import ALWAYS, Operand
from rulec.errors import InvalidRow, RulecError
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet, anything
from rulec.model.types import Type

Present = frozenset[Ref]  # What is known not to be missing at some point of a CASE.

_MAX_WRITTEN_OUT = 20_000


@dataclass
class Scope:
    """`inputs` are read raw: their defaults and domains are folded into each test."""

    dialect: Dialect
    operands: dict[Ref, Operand]
    inputs: Mapping[str, Input] = field(default_factory=dict)
    prefix: str = "rulec_"
    _names: int = 0
    _tests: dict[tuple[Ref, ValueSet, bool], tuple[str, bool]] = field(default_factory=dict)

    @cached_property
    def required(self) -> Present:
        """What every valid row has."""
        return frozenset(Ref(name) for name, input in self.inputs.items() if input.required)

    def fresh_name(self) -> str:
        self._names += 1
        return f"{self.prefix}{self._names}"

    def holds(self, conditions: Iterable[Condition], present: Present) -> tuple[str, Present]:
        """The SQL that is true where all the conditions hold, and what is present there."""
        tests = []
        for each in conditions:
            sql, lets_missing = self._test(each.ref, each.values, each.ref in present)
            tests += [sql] if sql != ALWAYS else []
            present = present if lets_missing else present | {each.ref}
        return folded("({items})", " AND ", tests or [ALWAYS], outermost="{items}"), present

    def present_if_not(self, conditions: Sequence[Condition], present: Present) -> Present:
        """What is present where the conditions do not all hold."""
        if len(conditions) != 1:
            return present
        ref, values = conditions[0].ref, conditions[0].values
        return present | {ref} if self._test(ref, values, ref in present)[1] else present

    def _test(self, ref: Ref, values: ValueSet, present: bool) -> tuple[str, bool]:
        key = (ref, values, present)
        if key not in self._tests:
            raw = raw_values(self.inputs[ref.name], values) if ref.name in self.inputs else values
            self._tests[key] = self.operands[ref].test(raw, present), raw.missing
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
        types = types or [Type.NUMBER] * len(values)
        name, value, bindings = self._scope.fresh_name(), ", ".join(values), ""
        if len(values) > 1 and "member" in let:
            value = let["several"].format(items=value)
            member = let["member"].format
            names = [member(name=name, position=at + 1) for at in range(len(values))]
        else:
            names = [f"{name}_{at + 1}" for at in range(len(values))] if values[1:] else [name]
            bindings = ", ".join(
                let["binding"].format(name=each, value=sql, index=at, type=dialect.types[type])
                for at, (each, sql, type) in enumerate(zip(names, values, types, strict=True))
            )
        words = {"name": name, "value": value, "bindings": bindings, "previous": self._last}
        self._steps.append(let["step"].format_map(words))
        self._closers.append(let.get("closer", "").format_map(words))
        self._last = name
        return names

    def around(self, body: str) -> str:
        if not self._steps:
            return body
        return self._let["whole"].format(
            first=self._first,
            last=self._last,
            steps="".join(self._steps),
            body=body,
            closers="".join(reversed(self._closers)),
        )
