"""The shape of a plan: what a SQL CASE and a chain of `if`s have in common."""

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


@dataclass(frozen=True, slots=True, eq=False)
class Gate:
    """If the conditions all hold, reach the rule of that index, or try every gate inside."""

    conditions: tuple[Condition, ...]
    then: "int | tuple[Gate, ...]"
