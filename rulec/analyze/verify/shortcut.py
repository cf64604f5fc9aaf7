"""The evaluator's answer for many rows, without asking each rule about each row.

It shares nothing with the planner, whose work it is there to check.
"""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from operator import xor

from rulec.model.bits import lowest
from rulec.model.decisions import Decision, Hit
from rulec.model.evaluator import Answer, Facts, answer, single_answer
from rulec.model.rules import Ref
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Value, to_ordinal

_FEW_RULES = 100


class Shortcut:
    """Rules are bits, and each value of a row rules some of them out."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._applies = decision.hit is Hit.FIRST and len(decision.rules) > _FEW_RULES
        askers: dict[Ref, dict[ValueSet, int]] = defaultdict(lambda: defaultdict(int))
        for index, rule in enumerate(decision.rules if self._applies else ()):
            for ref, values in rule.region.items():
                askers[ref][values] |= 1 << index
        self._sieves = {ref: _Sieve(rules_by_set) for ref, rules_by_set in askers.items()}

    def answer(self, facts: Facts) -> Answer:
        decision, out = self._decision, 0
        for ref, sieve in self._sieves.items():
            out |= sieve.ruled_out_by(facts[ref])
        first = lowest(~out)
        if self._applies and first < len(decision.rules):
            return single_answer(decision, decision.rules[first], decision.label(first))
        return answer(decision, facts)


class _Sieve:
    """The rules that fail on one input. That changes only at a cut or at a listed value."""

    def __init__(self, rules_by_set: dict[ValueSet, int]) -> None:
        self._if_missing = self._at_first = 0
        self._flips_on: dict[Value, int] = defaultdict(int)
        flips_at: dict[float, int] = defaultdict(int)
        for values, rules in rules_by_set.items():
            self._if_missing |= 0 if values.missing else rules
            if isinstance(values, Members):
                self._at_first |= 0 if values.negated else rules
                for value in values.listed:
                    self._flips_on[value] |= rules
            else:
                self._at_first |= 0 if values.from_start else rules
                for cut in values.cuts:
                    flips_at[cut.key] |= rules
        self._keys = sorted(flips_at)
        self._between = list(
            accumulate(map(flips_at.__getitem__, self._keys), xor, initial=self._at_first)
        )

    def ruled_out_by(self, value: Value | None) -> int:
        if value is None:
            return self._if_missing
        if self._keys:
            return self._between[bisect_right(self._keys, to_ordinal(value))]
        return self._at_first ^ self._flips_on.get(value, 0)
