"""Finding the rules of one decision that hold for a row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rulec.data.dialect import folded
from rulec.emit.sql.cases import NULL, gate_terms, plan_case
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.scope import Scope
from rulec.model.decisions import Decision, Model
from rulec.model.types import Type, Value
from rulec.plan.gates import plan_gates
from rulec.plan.nodes import Arm, Choice, Gate, Leaf, Plan
from rulec.plan.planner import plan_decision

# Up to this many rules, SQL has a WHEN for each, as the rule file has them.
READABLE_RULES = 20
_SAFE_IN_COMMENT = re.compile(r"[\w -]+")


@dataclass(frozen=True)
class Search:
    """`depth` is how many CASEs may nest."""

    model: Model
    decision: Decision
    scope: Scope
    depth: int

    @property
    def is_small(self) -> bool:
        return len(self.decision.rules) <= READABLE_RULES

    @cached_property
    def plan(self) -> Plan:
        if not self.is_small:
            return plan_decision(self.model, self.decision, self.depth)
        rules = self.decision.rules
        arms = (Arm(rules[index].conditions, Leaf(index)) for index in self.decision.trial_order)
        return Choice(tuple(arms), Leaf(None))

    @cached_property
    def gates(self) -> tuple[Gate, ...]:
        # A gate takes a CASE and a function or brackets, and the steps around them take more.
        return plan_gates(self.model, self.decision, 1 if self.is_small else (self.depth - 1) // 3)

    def literal(self, value: Value | None, type: Type) -> str:
        return NULL if value is None else self.scope.dialect.literal(value, type)

    def first(self, leaf: Callable[[int | None], str]) -> str:
        """The leaf of the first rule that holds, or of None."""
        leaves = {index: leaf(index) for index in (None, *self.decision.trial_order)}
        if len(set(leaves.values())) == 1:
            return leaves[None]
        for index, rule in enumerate(self.decision.rules if self.is_small else ()):
            name = rule.name or ""
            said = leaves[index] == NULL or f"'{name}'" in leaves[index]
            if _SAFE_IN_COMMENT.fullmatch(name) and not said:
                leaves[index] += f" /* {name} */"
        return plan_case(self.scope, self.plan, leaves.__getitem__, self.is_small)

    def every(
        self,
        leaf: Callable[[int], str | None],
        template: str = "({items})",
        separator: str = " + ",
        neutral: str = "0",
        weights: Sequence[Sequence[str]] = (),
    ) -> str:
        """The leaves of all rules that hold or vote, combined in trial order; by default summed.

        Each is first multiplied by its rule's `weights`, if there are any.
        """
        separator = separator.replace(" ", BREAK, 1)

        def combine(terms: Sequence[str]) -> str:
            return folded(template, separator, terms)

        terms = gate_terms(self.scope, self.gates, leaf, combine, neutral, weights)
        return combine([term.sql(neutral) for term in terms] or [neutral])
