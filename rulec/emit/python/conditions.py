"""Value sets as Python tests."""

import math
from collections.abc import Iterable, Sequence

from rulec.emit.python.layout import Brackets, Chain, Code, call, parenthesized
from rulec.emit.python.values import literal
from rulec.emit.sets import point_of
from rulec.model.sets import Cut, Members, Ranges, ValueSet
from rulec.model.types import Type, Value, sorted_values

_EXACT_IN_ANY_FLOAT = 256  # No type of float rounds a whole number up to this.


def all_of(tests: Iterable[Code]) -> Code:
    operands = [operand for test in tests for operand in _operands(test, "and")]
    if len(operands) == 1:
        return operands[0]
    wrapped = [parenthesized(each) if _joins(each, "or") else each for each in operands]
    return Chain(wrapped, ["and"] * (len(wrapped) - 1))


def any_of(tests: Iterable[Code]) -> Code:
    operands = [operand for test in tests for operand in _operands(test, "or")]
    return operands[0] if len(operands) == 1 else Chain(operands, ["or"] * (len(operands) - 1))


def membership(name: str, values: ValueSet, may_be_none: bool) -> Code:
    """Whether the variable is in a set, which must leave something in and something out."""
    if values.type is Type.BOOLEAN:
        return _boolean_test(name, values, may_be_none)
    if not values.has_known or not (~values).has_known:
        return _compare(name, "is" if values.missing else "is not", "None")
    test, passes_none = _known_test(name, values)
    if not may_be_none or passes_none is values.missing:
        return test
    if values.missing:
        return any_of([_compare(name, "is", "None"), test])
    return all_of([_compare(name, "is not", "None"), test])


def raw_comparison(name: str, values: Ranges) -> Code:
    """The test of a number that has not been read, for a set with at most one cut.

    NumPy rounds a threshold to a narrow float's type, and a Decimal is compared unrounded. Neither
    can misplace a number that is clear of the two doubles around the cut, so only the others pay
    for `float`. NaN fares as a missing value; any other raises TypeError or ArithmeticError.
    """
    if not values.cuts:
        return call("isnan" if values.missing else "not isnan", [name])
    if values.missing:
        return parenthesized(raw_comparison(name, ~values), "not ")
    [cut] = values.cuts
    inner, outer = cut.key, math.nextafter(cut.key, -math.inf)
    beyond = "<" if values.from_start else ">"
    if values.from_start:
        inner, outer = outer, inner
    may_pass = _compare(name, beyond if _is_exact(outer) else f"{beyond}=", literal(outer))
    passes = _compare(name, f"{beyond}=" if _is_exact(inner) else beyond, literal(inner))
    [interval] = values.intervals()
    return all_of([may_pass, any_of([passes, _interval(f"float({name})", *interval)])])


def _is_exact(number: float) -> bool:
    return number.is_integer() and abs(number) <= _EXACT_IN_ANY_FLOAT


def _boolean_test(name: str, values: ValueSet, may_be_none: bool) -> Code:
    if not may_be_none:
        return name if True in values else f"not {name}"
    inside = [each for each in (True, False, None) if each in values]
    if len(inside) == 1:
        return _compare(name, "is", repr(inside[0]))
    return _compare(name, "is not", repr(({True, False, None} - {*inside}).pop()))


def _known_test(name: str, values: ValueSet) -> tuple[Code, bool | None]:
    """The test of a known value, and whether None passes it, or None if that would raise."""
    if isinstance(values, Members):
        return _listed(name, sorted_values(values.listed), values.negated), values.negated
    for negated, side in ((False, values), (True, ~values)):
        points = [point_of(interval) for interval in side.intervals()]
        if None not in points:
            return _listed(name, sorted_values(points), negated), negated
    return any_of(_interval(name, *each) for each in values.intervals()), None


def _listed(name: str, values: Sequence[Value], negated: bool) -> Code:
    if len(values) == 1:
        return _compare(name, "!=" if negated else "==", literal(values[0]))
    members = Brackets("{", [literal(value) for value in values], "}")
    return _compare(name, "not in" if negated else "in", members)


def _interval(name: str, low: Cut | None, high: Cut | None) -> Code:
    if (point := point_of((low, high))) is not None:
        return _compare(name, "==", literal(point))
    if high is None:
        assert low is not None
        return _compare(name, ">" if low.after else ">=", literal(low.value))
    below = "<=" if high.after else "<"
    if low is None:
        return _compare(name, below, literal(high.value))
    operands = [literal(low.value), name, literal(high.value)]
    return Chain(operands, ["<" if low.after else "<=", below])


def _compare(left: Code, operator: str, right: Code) -> Chain:
    return Chain([left, right], [operator])


def _joins(code: Code, operator: str) -> bool:
    return isinstance(code, Chain) and code.operators[0] == operator


def _operands(code: Code, operator: str) -> Sequence[Code]:
    return code.operands if isinstance(code, Chain) and _joins(code, operator) else [code]
