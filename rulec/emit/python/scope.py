"""The variables of a generated module, and the statements that test and prepare them."""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache

from rulec.emit.python.conditions import all_of, membership
from rulec.emit.python.layout import INDENT, Brackets, Code, call, statement
from rulec.emit.python.values import ANNOTATIONS, Identifiers, literal
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import TRIMMED_CHARACTERS, Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet, only_missing
from rulec.model.types import Value
from rulec.plan.nodes import Choice, Gate, Plan

Known = frozenset[Ref]  # The variables that earlier tests have shown not to be None.


class Scope:
    """Names for all that a decision needs: inputs, earlier decisions and their outputs."""

    def __init__(self, model: Model, decision: Decision) -> None:
        self.model = model
        self.inputs = model.inputs_of(decision)
        self.chain = model.chain(decision)
        identifiers = Identifiers()
        given = identifiers.for_all([x.name for x in self.inputs] + [x.name for x in self.chain])
        self.names = {Ref(name): identifier for name, identifier in given.items()}
        for earlier in self.chain[:-1]:
            for ref in earlier.answer_refs:
                if ref.output is not None:
                    self.names[ref] = identifiers.new(str(ref))
        self._nullable = {
            ref for each in self.chain for ref in each.refs if model.possible(ref).missing
        }
        self._membership = cache(membership)  # Rules share tests, and `score` repeats them.
        self._rank = {ref: rank for rank, ref in enumerate(self._declared())}

    def parameters(self, decision: Decision) -> list[Ref]:
        return sorted(decision.refs, key=self._rank.__getitem__)

    def signature(self, function: str, decision: Decision, returns: str) -> list[str]:
        parameters = (
            f"{self.names[ref]}: {ANNOTATIONS[self.model.type_of(ref)]}"
            + " | None" * (ref in self._nullable)
            for ref in self.parameters(decision)
        )
        return definition(function, parameters, returns)

    def call(self, function: str, decision: Decision, after: str = "") -> Code:
        return call(function, (self.names[ref] for ref in self.parameters(decision)), after)

    def test(self, condition: Condition, known: Known) -> Code:
        ref = condition.ref
        may_be_none = ref in self._nullable and ref not in known
        return self._membership(self.names[ref], condition.values, may_be_none)

    def function_name(self, verb: str, decision: Decision) -> str:
        return f"_{verb}_{self.names[Ref(decision.name)]}"

    def earlier_decisions(self, needed: Set[Ref]) -> Iterator[str]:
        """Statements that work out the earlier decisions on which the needed ones depend."""
        needed = set(needed)
        for earlier in reversed(self.chain[:-1]):
            if not needed.isdisjoint(earlier.answer_refs):
                needed.update(earlier.refs)
        for earlier in self.chain[:-1]:
            if used := [ref for ref in earlier.answer_refs if ref in needed]:
                whole = self.names[Ref(earlier.name)]
                decided = self.call(self.function_name("decide", earlier), earlier, "[0]")
                yield from statement(1, f"{whole} = ", decided)
                for ref in used:
                    if ref.output is not None:
                        output = Brackets(f"{whole}[", [literal(ref.output)], "]", listed=False)
                        yield from statement(1, f"{self.names[ref]} = ", output)

    def preparation(self, input: Input, depth: int) -> Iterator[str]:
        """Statements that do to a value that has been read what `Input.prepare` does."""
        name = self.names[Ref(input.name)]

        def when(values: ValueSet, head: str, code: Code) -> Iterator[str]:
            if values:
                yield from statement(depth, "if ", membership(name, values, True), ":")
                yield from statement(depth + 1, head, code)

        def replace(values: ValueSet, value: Value | None) -> Iterator[str]:
            return when(values, f"{name} = ", literal(value))

        def refuse(values: ValueSet, why: str) -> Iterator[str]:
            return when(values, "raise ", call("InvalidRow", map(literal, (input.name, why))))

        missing = only_missing(input.type)
        outside = ~input.allowed.with_missing(True)
        if input.trimmed:
            stripped = f"{name}.strip({literal(TRIMMED_CHARACTERS)}) or None"
            yield from when(~missing, f"{name} = ", stripped)
        as_default = input.default is not None and input.else_value in (None, input.default)
        if input.has_else and as_default:
            yield from replace(outside | missing, input.default)
            return
        if input.has_else:
            yield from replace(outside, input.else_value)
        else:
            yield from refuse(outside, "is outside its domain")
        if input.required:
            yield from refuse(missing, "is required but missing")
        elif input.default is not None:
            yield from replace(missing, input.default)

    def _declared(self) -> Iterator[Ref]:
        yield from (Ref(each.name) for each in self.inputs)
        yield from (ref for each in self.chain for ref in each.answer_refs)


def definition(function: str, parameters: Iterable[Code], returns: str) -> list[str]:
    return statement(0, "def ", call(function, parameters), f" -> {returns}:")


def plan_lines(
    plan: Plan,
    test: Callable[[Condition, Known], Code],
    leaf: Callable[[int | None, int], Iterable[str]],
    depth: int,
    known: Known = frozenset(),
    either: Callable[[Code, Plan, Plan], Code | None] = lambda *_: None,
) -> list[str]:
    """Each arm ends in a `return`, so there is no `elif`, of which CPython takes only so many.

    `either` may give one expression for the last test of a choice and its two outcomes.
    """
    lines: list[str] = []  # Yielded, each would pass through every level above it.
    while isinstance(plan, Choice):
        for arm in plan.arms:
            tests = all_of(test(condition, known) for condition in arm.conditions)
            if arm is plan.arms[-1] and (result := either(tests, arm.then, plan.otherwise)):
                return lines + statement(depth, "return ", result)
            lines += statement(depth, "if ", tests, ":")
            inside = _passing(arm.conditions, known)
            lines += plan_lines(arm.then, test, leaf, depth + 1, inside, either)
            if len(arm.conditions) == 1 and arm.conditions[0].values.missing:
                known |= {arm.conditions[0].ref}
        plan = plan.otherwise
    lines += leaf(plan.rule, depth)
    return lines


def gate_lines(
    gates: Iterable[Gate],
    scope: Scope,
    reach: Callable[[int, int], Iterable[str]],
    depth: int,
    known: Known = frozenset(),
) -> Iterator[str]:
    for gate in gates:
        inner = depth + bool(gate.conditions)
        if gate.conditions:
            tests = (scope.test(condition, known) for condition in gate.conditions)
            yield from statement(depth, "if ", all_of(tests), ":")
        if isinstance(gate.then, int):
            yield from reach(gate.then, inner)
        else:
            yield from gate_lines(gate.then, scope, reach, inner, _passing(gate.conditions, known))


def indented(depth: int, *lines: str) -> list[str]:
    return [INDENT * depth + line for line in lines]


def _passing(conditions: Iterable[Condition], known: Known) -> Known:
    return known | {each.ref for each in conditions if not each.values.missing}
