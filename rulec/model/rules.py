"""Conditions and rules."""

import math
from collections.abc import Iterable
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from rulec.errors import Place
from rulec.immutable import immutable
from rulec.model.inputs import Written
from rulec.model.sets import ValueSet
from rulec.model.types import Value

# Scores, probabilities and votes that are this close count as equal.
TIE = 1e-9

Outcome = tuple[Value | None, ...]


class Ref(NamedTuple):
    """An input or a decision; `output` is set only for a decision that has several."""

    name: str
    output: str | None = None

    def __str__(self) -> str:
        return self.name if self.output is None else f"{self.name}.{self.output}"


@immutable(slots=True)
class Condition:
    ref: Ref
    values: ValueSet
    place: Place | None = field(default=None, compare=False, repr=False)


def merged(conditions: Iterable[Condition]) -> dict[Ref, ValueSet]:
    """One set for each input tested, in the order of first mention."""
    region: dict[Ref, ValueSet] = {}
    for condition in conditions:
        ref, values = condition.ref, condition.values
        region[ref] = region[ref] & values if ref in region else values
    return region


@immutable(slots=True)
class Counts:
    """The training weight of each class: `seen` under the rule, or `inherits` from its parent."""

    weights: tuple[tuple[Value, float], ...]
    inherited: bool = False


@immutable()
class Rule(Written):
    """`if conditions then outcome`, with one value for each output. `otherwise` is one too."""

    conditions: tuple[Condition, ...]
    outcome: Outcome
    name: str | None = None
    counts: Counts | None = None
    shares: tuple[tuple[str, float], ...] = ()

    @cached_property
    def region(self) -> dict[Ref, ValueSet]:
        region = {each.ref: each.values for each in self.conditions}
        return region if len(region) == len(self.conditions) else merged(self.conditions)

    def place_of(self, condition: Condition) -> Place | None:
        """Where to point. In a large file, a repeated condition knows only where it first stood."""
        own, first = self.place, condition.place
        return own if not first or (own and (first.line or 0) < (own.line or 0)) else first

    @cached_property
    def _seen_fractions(self) -> dict[Value | None, float]:
        weights = self.counts.weights if self.counts else ()
        total = math.fsum(weight for _, weight in weights)
        return {label: weight / total for label, weight in weights if weight > 0}

    @property
    def probabilities(self) -> dict[Value | None, float]:
        """The classes that have any probability, under a decision with one output."""
        return self._seen_fractions or {self.outcome[0]: 1.0}

    @property
    def confidence(self) -> float | None:
        return self._seen_fractions.get(self.outcome[0], 0.0) if self._seen_fractions else None

    @property
    def ballot(self) -> dict[Value | None, float]:
        """How the rule spreads a vote: wholly for its outcome, unless its counts back that."""
        own = self.probabilities.get(self.outcome[0], 0.0)
        backed = own >= max(self.probabilities.values()) - TIE
        return self.probabilities if backed else {self.outcome[0]: 1.0}
