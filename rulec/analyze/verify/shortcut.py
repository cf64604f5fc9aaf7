"""The evaluator's answer for many rows, without asking each rule about each row.

It shares nothing with the planner, whose work it is there to check.
"""

from collections import defaultdict

from rulec.model.decisions import Decision, Hit
from rulec.model.evaluator import Answer, Facts, answer, single_answer
from rulec.model.rules import Ref
from rulec.model.sets import ValueSet
from rulec.model.types import Value

_FEW_RULES = 100


class Shortcut:
    """Rules are bits. Each value that is met rules some out, and that is worked out once."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._applies = decision.hit is Hit.FIRST and len(decision.rules) > _FEW_RULES
        self._askers: dict[Ref, dict[ValueSet, int]] = defaultdict(lambda: defaultdict(int))
        self._ruled_out: dict[tuple[Ref, Value | None], int] = {}
        for index, rule in enumerate(decision.rules if self._applies else ()):
            for test in rule.conditions:
                self._askers[test.ref][test.values] |= 1 << index

    def answer(self, facts: Facts) -> Answer:
        decision, out = self._decision, 0
        for ref in self._askers:
            out |= self._ruled_out_by(ref, facts[ref])
        first = (~out & (out + 1)).bit_length() - 1
        if self._applies and first < len(decision.rules):
            return single_answer(decision, decision.rules[first], decision.label(first))
        return answer(decision, facts)

    def _ruled_out_by(self, ref: Ref, value: Value | None) -> int:
        if (ref, value) not in self._ruled_out:
            out = 0
            for values, rules in self._askers[ref].items():
                out |= 0 if value in values else rules
            self._ruled_out[ref, value] = out
        return self._ruled_out[ref, value]
