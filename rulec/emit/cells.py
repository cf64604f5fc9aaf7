"""What decision tables and DMN share: the order of their columns, and the tests in a cell."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from rulec.emit.sets import Interval, holes_in, point_of
from rulec.model.decisions import Decision
from rulec.model.rules import Ref
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Value, sorted_values

Spelling = Callable[[Value | None], str]


def column_order(decision: Decision) -> tuple[Ref, ...]:
    """The order in which the rules make their tests, if they all keep to one."""
    order = TopologicalSorter[Ref](dict.fromkeys(decision.refs, ()))
    for earlier, later in dict.fromkeys(
        (one.ref, then.ref) for rule in decision.rules for one, then in pairwise(rule.conditions)
    ):
        if earlier != later:
            order.add(later, earlier)
    try:
        return tuple(order.static_order())
    except CycleError:
        return decision.refs


def tests_text(values: ValueSet, spelt: Spelling) -> str:
    """For a set that is neither empty nor everything. `not(...)` lets a missing value through."""
    excluded = excluded_values(values)
    if excluded is not None:
        listed: list[Value | None] = [*excluded] if values.missing else [*excluded, None]
        return f"not({', '.join(map(spelt, listed))})"
    if isinstance(values, Members):
        tests = [spelt(value) for value in sorted_values(values.listed)]
    else:
        tests = [_interval_text(interval, spelt) for interval in values.intervals()]
    return ", ".join([*tests, spelt(None)] if values.missing else tests)


def excluded_values(values: ValueSet) -> list[Value] | None:
    """The known values that a set leaves out, if they can be listed."""
    if isinstance(values, Members):
        return sorted_values(values.listed) if values.negated else None
    return holes_in(values)


def _interval_text(interval: Interval, spelt: Spelling) -> str:
    low, high = interval
    if (point := point_of(interval)) is not None:
        return spelt(point)
    if low and high:
        ends = f"{spelt(low.value)}..{spelt(high.value)}"
        return f"{'(' if low.after else '['}{ends}{']' if high.after else ')'}"
    if high:
        return f"{'<=' if high.after else '<'} {spelt(high.value)}"
    assert low
    return f"{'>' if low.after else '>='} {spelt(low.value)}"
