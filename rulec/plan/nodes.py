"""The shape of a plan: what a SQL CASE and a chain of `if`s have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

from rulec.model.rules import Condition


@dataclass(frozen=True, slots=True)
class Leaf:
    """The index of the rule that answers, or None if no rule holds."""

    rule: int | None


@dataclass(frozen=True, slots=True, eq=False)
class Arm:
    conditions: tuple[Condition, ...]
    then: "Plan"


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    """Take the first arm whose conditions all hold, or else `otherwise`."""

    arms: tuple[Arm, ...]
    otherwise: "Plan"


Plan = Leaf | Choice


def parts_of(plan: Plan) -> Iterator[Plan]:
    """Every choice and leaf of a plan, each before those inside it."""
    pending = [plan]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Choice):
            pending += [part.otherwise, *(arm.then for arm in reversed(part.arms))]


def conditions_of(plan: Plan) -> Iterator[Condition]:
    choices = (part for part in parts_of(plan) if isinstance(part, Choice))
    return (test for choice in choices for arm in choice.arms for test in arm.conditions)


@dataclass(frozen=True, slots=True, eq=False)
class Gate:
    """If the conditions all hold, reach the rule of that index, or try every gate inside."""

    conditions: tuple[Condition, ...]
    then: "int | tuple[Gate, ...]"
