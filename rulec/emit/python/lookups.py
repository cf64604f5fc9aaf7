"""`score` for a list of rules that no tree shortens, such as a table with many free cells.

Each input looks up the rules that its value passes, as the bits of an integer, with the first rule
highest. The highest bit that all inputs leave is the answer, at one lookup an input.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from operator import xor
from typing import Any

from rulec.emit.python.decisions import DecisionWriter
from rulec.emit.python.layout import Brackets, Chain, Code, call, statement
from rulec.emit.python.values import dict_literal, tuple_literal
from rulec.model.rules import Ref
from rulec.model.sets import Members, ValueSet, anything
from rulec.model.types import from_ordinal
from rulec.plan.nodes import Choice, parts_of

_ARMS_PER_LOOKUP = 6  # A lookup costs about as much as trying so many rules, as rows stop halfway.
_MOST_BITS = 1 << 20


def suits_lookups(writer: DecisionWriter) -> bool:
    rules, refs = writer.decision.rules, writer.decision.refs
    arms = (len(part.arms) for part in parts_of(writer.plan) if isinstance(part, Choice))
    if writer.votes or not refs or max(arms, default=0) < _ARMS_PER_LOOKUP * len(refs):
        return False
    cells: set[tuple[Ref, Any]] = set()
    for rule in rules:
        cells.update((test.ref, at) for test in rule.conditions for at in _flips(test.values))
        if len(cells) * len(rules) > _MOST_BITS:
            return False
    return True


def lookup_lines(writer: DecisionWriter) -> Iterator[str]:
    """The end of `score`, and then the tables that it reads."""
    decision, tables = writer.decision, []
    for number, ref in enumerate(writer.scope.parameters(decision), 1):
        lookup, constants = _lookup(writer, ref, number)
        yield from statement(1, "hits = " if number == 1 else "hits &= ", lookup)
        tables += constants
    found = "_PREDICTIONS[hits.bit_length()]"
    yield from statement(1, "return ", f"dict({found})" if len(decision.outputs) > 1 else found)
    yield from ("", "")
    yield "# The rules that each value passes, as bits, with the first rule highest. Ordered"
    yield "# values have an entry for each stretch between the cuts, and a last one for missing."
    yield from tables
    no_hit = None if decision.otherwise or writer.may_give_nothing else 0  # Else it is never read.
    predictions = tuple_literal(map(writer.prediction, (no_hit, *decision.trial_order[::-1])))
    yield from statement(0, f"_PREDICTIONS: tuple[{writer.prediction_type}, ...] = ", predictions)


def _lookup(writer: DecisionWriter, ref: Ref, number: int) -> tuple[Code, list[str]]:
    """The expression for the rules that an input passes, and the constants that it needs."""
    decision, name, type = writer.decision, writer.scope.names[ref], writer.scope.model.type_of(ref)
    free = anything(type)
    first = missing = 0
    flips: defaultdict[Any, int] = defaultdict(int)
    for bit, index in enumerate(reversed(decision.trial_order)):
        values = decision.rules[index].region.get(ref, free)
        first |= (values.negated if isinstance(values, Members) else values.from_start) << bit
        missing |= values.missing << bit
        for at in _flips(values):
            flips[at] |= 1 << bit
    passed, cuts, keys = f"_PASSED_{number}", f"_CUTS_{number}", sorted(flips)
    if not type.ordered:
        by_value = [*((key, _bits(first ^ flips[key])) for key in keys), (None, _bits(missing))]
        table = statement(0, f"{passed}: dict[Any, int] = ", dict_literal(by_value))
        return call(f"{passed}.get", [name, _bits(first)]), table
    masks = [*accumulate((flips[key] for key in keys), xor, initial=first), missing]
    cut_values = tuple_literal(from_ordinal(key, type) for key in keys)
    entry = Chain(["-1", f"{name} is None", f"bisect({cuts}, {name})"], ["if", "else"])
    return Brackets(f"{passed}[", [entry], "]", listed=False), [
        *statement(0, f"{cuts}: tuple[Any, ...] = ", cut_values),
        *statement(0, f"{passed} = ", Brackets("(", [_bits(mask) for mask in masks], ")")),
    ]


def _flips(values: ValueSet) -> list[Any]:
    return list(values.listed) if isinstance(values, Members) else [cut.key for cut in values.cuts]


def _bits(mask: int) -> str:
    return f"0x{mask:X}"
