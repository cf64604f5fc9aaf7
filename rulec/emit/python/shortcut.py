"""The body of `score` for a large model: the tests once more, with nothing else in the way.

A call or a check for each input would cost more than the tests on a row's path do. So numbers are
compared as they come, and whatever that cannot handle goes the long way, through `_answer`.
"""

import sys
from collections.abc import Iterator
from typing import Any

from rulec.emit.python.conditions import any_of, membership, raw_comparison
from rulec.emit.python.decisions import DecisionWriter
from rulec.emit.python.layout import Chain, Code, call, parenthesized, statement
from rulec.emit.python.lookups import lookup_lines, suits_lookups
from rulec.emit.python.scope import Known, Scope, indented, plan_lines
from rulec.emit.python.values import literal
from rulec.errors import InvalidRow
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import Ranges
from rulec.model.types import Type, Value
from rulec.plan.nodes import Arm, Choice, Leaf, Plan, conditions_of

_FEW_RULES = 16  # A module that can be read at a glance says each test once.
_NEEDS_READING = {
    Type.TEXT: ("type({}) is not str", "not {}"),
    Type.INTEGER: ("type({}) is not int", "{}.bit_length() > 63"),
    Type.BOOLEAN: ("type({}) is not bool",),
}


def has_shortcut(writer: DecisionWriter) -> bool:
    # The long way prepares values a second time, which must leave them as they are.
    settled = all(
        _is_settled(each, value)
        for each in writer.scope.inputs
        for value in (each.default, each.else_value)
        if value is not None
    )
    return settled and writer.decision.hit.picks_one and len(writer.decision.rules) > _FEW_RULES


def shortcut_lines(writer: DecisionWriter, long_way: Code) -> Iterator[str]:
    scope = writer.scope
    if suits_lookups(writer):
        for each in scope.inputs:
            yield from _reading(scope, each)
        yield from scope.earlier_decisions(set(writer.decision.refs))
        yield from lookup_lines(writer)
        return
    plan = _merged(writer, writer.plan)
    tests = list(conditions_of(plan))
    raw = _raw_inputs(scope, tests)
    for each in scope.inputs:
        if Ref(each.name) not in raw:
            yield from _reading(scope, each)
    yield from scope.earlier_decisions({test.ref for test in tests})
    if not (raw or writer.votes):
        yield from _tests(writer, plan, raw, 1)
        return
    if raw:
        yield from indented(1, "# Only a number right at a threshold needs to be made a double.")
    yield from indented(1, "try:")
    yield from _tests(writer, plan, raw, 2)
    faults = "TypeError, ValueError, ArithmeticError" + ", LookupError" * writer.votes
    yield from indented(1, f"except ({faults}):")
    why = "No number, or no rule." if writer.votes else "None, or some other non-number."
    yield from indented(2, f"# {why}")
    yield from statement(2, "return ", long_way)


def _raw_inputs(scope: Scope, tests: list[Condition]) -> dict[Ref, Input]:
    """The numbers that can be compared without being read first."""
    read_first = {ref for earlier in scope.chain[:-1] for ref in earlier.refs}
    read_first.update(test.ref for test in tests if not _is_one_comparison(test))
    return {
        Ref(each.name): each
        for each in scope.inputs
        if each.type is Type.NUMBER and not (each.domain or each.required)
        if Ref(each.name) not in read_first
    }


def _tests(writer: DecisionWriter, plan: Plan, raw: dict[Ref, Input], depth: int) -> list[str]:
    scope = writer.scope

    def test(condition: Condition, known: Known) -> Code:
        ref, values = condition.ref, condition.values
        if ref not in raw:
            return scope.test(condition, known)
        assert isinstance(values, Ranges)
        return raw_comparison(scope.names[ref], values.with_missing(raw[ref].default in values))

    def leaf(index: int | None, depth: int) -> list[str]:
        if index is None and writer.votes:
            return indented(depth, "raise LookupError")
        return statement(depth, "return ", literal(writer.prediction(index)))

    def either(tests: Code, then: Plan, otherwise: Plan) -> Code | None:
        passed, failed = _result(writer, then), _result(writer, otherwise)
        if not (isinstance(passed, bool) and isinstance(failed, bool)):
            return None
        return parenthesized(tests, "bool" if passed else "not bool")

    return plan_lines(plan, test, leaf, depth, either=either)


def _reading(scope: Scope, input: Input) -> Iterator[str]:
    """Read and prepare a value, with no call for one that needs none."""
    name = scope.names[Ref(input.name)]
    read = call(f"read_{input.type}", [name])
    listed = input.domain.listed if input.domain and input.type is Type.TEXT else None
    if listed and all(_is_settled(input, value) for value in listed):
        yield from statement(1, "if ", membership(name, ~input.allowed, True), ":")
        yield from statement(2, f"{name} = ", read)
        yield from scope.preparation(input, 2)
        return
    if input.type in _NEEDS_READING:
        tests = (test.format(name) for test in _NEEDS_READING[input.type])
        yield from statement(1, "if ", any_of(tests), ":")
    elif input.type is Type.NUMBER:
        read = Chain([f"float({name})", f"type({name}) is int", str(read)], ["if", "else"])
    yield from statement(2 if input.type in _NEEDS_READING else 1, f"{name} = ", read)
    yield from scope.preparation(input, 1)


def _is_settled(input: Input, value: Value) -> bool:
    """Whether preparing the value leaves it as it is."""
    try:
        return input.prepare(value) == value
    except InvalidRow:
        return False


def _is_one_comparison(test: Condition) -> bool:
    values = test.values
    if not isinstance(values, Ranges):
        return False
    has_neighbours = all(abs(cut.key) < sys.float_info.max for cut in values.cuts)
    return len(values.cuts) <= 1 and has_neighbours


def _result(writer: DecisionWriter, plan: Plan) -> Any:
    """The prediction, if it is settled, or else the plan itself."""
    if isinstance(plan, Choice) or (plan.rule is None and writer.votes):
        return plan
    return writer.prediction(plan.rule)


def _merged(writer: DecisionWriter, plan: Plan) -> Plan:
    """The plan without the last tests of each choice that do not change the prediction."""
    if isinstance(plan, Leaf):
        return plan
    arms = [Arm(arm.conditions, _merged(writer, arm.then)) for arm in plan.arms]
    while arms and _result(writer, arms[-1].then) == _result(writer, plan.otherwise):
        arms.pop()
    return Choice(tuple(arms), plan.otherwise) if arms else plan.otherwise
