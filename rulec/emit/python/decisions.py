"""A decision as functions of prepared values, which return the prediction and its rule."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from rulec.emit.python.layout import Brackets, Code, call, statement, tuple_statement
from rulec.emit.python.scope import Scope, gate_lines, indented, plan_lines
from rulec.emit.python.values import ANNOTATIONS, literal, tuple_literal, weights_literal
from rulec.model import evaluator
from rulec.model.decisions import OTHERWISE, Decision, Hit
from rulec.model.rules import Ref, Rule
from rulec.plan.gates import plan_gates, voting_shares
from rulec.plan.nodes import Leaf, Plan, parts_of
from rulec.plan.planner import plan_decision

_DEPTH = 12  # CPython takes about 100 levels, but few readers do.
_TOTALS = {Hit.SUM: "reduce(add, known)", Hit.MIN: "min(known)", Hit.MAX: "max(known)"}


class DecisionWriter:
    def __init__(self, scope: Scope, decision: Decision) -> None:
        self.scope = scope
        self.decision = decision
        self.name = scope.function_name("decide", decision)
        # Only the last decision's confidence is ever shown, but voting needs weights anywhere.
        counted = decision.has_probabilities and any(each.counts for each in decision.all_rules)
        self.votes = decision.blends and bool(decision.classes) and self._has_gaps
        self.weighs = self.votes or (counted and decision is scope.chain[-1])

    @cached_property
    def plan(self) -> Plan:
        return plan_decision(self.scope.model, self.decision, _DEPTH)

    @cached_property
    def _has_gaps(self) -> bool:
        """Whether there may be a row for which no rule holds."""
        return not self.decision.hit.picks_one or Leaf(None) in parts_of(self.plan)

    @property
    def may_give_nothing(self) -> bool:
        return self._has_gaps and not self.decision.otherwise

    @property
    def class_type(self) -> str:
        return ANNOTATIONS[self.decision.outputs[0].type]

    @cached_property
    def _outcome_type(self) -> str:
        decision = self.decision
        if len(decision.outputs) > 1:
            return "dict[str, Any]"
        blank = any(rule.outcome[0] is None for rule in decision.all_rules)
        return self.class_type + " | None" * blank

    @cached_property
    def prediction_type(self) -> str:
        decision, outcome = self.decision, self._outcome_type
        if decision.hit.gives_list:
            return f"list[{outcome}]"
        if decision.hit is Hit.COUNT:
            count = self.prediction(None)
            return "int" if type(count) is int else "Any"
        sure = not self.may_give_nothing or len(decision.outputs) > 1
        return outcome if sure or outcome.endswith("None") else f"{outcome} | None"

    @cached_property
    def result_type(self) -> str:
        fields = [self.prediction_type, "str" + " | None" * self.may_give_nothing]
        return f"tuple[{', '.join(fields + ['dict[Any, float]'] * self.weighs)}]"

    def prediction(self, index: int | None) -> Any:
        """The prediction of a rule or, for None, of no rule."""
        decision = self.decision
        if index is not None:
            return evaluator.shaped(decision, decision.rules[index].outcome)
        if not decision.hit.picks_one:
            return evaluator.collected_answer(decision, []).prediction
        blank = (None,) * len(decision.outputs)
        return evaluator.shaped(
            decision, decision.otherwise.outcome if decision.otherwise else blank
        )

    def functions(self) -> Iterator[list[str]]:
        signature = self.scope.signature(self.name, self.decision, self.result_type)
        if not self.decision.hit.picks_one:
            yield [*signature, *self._collecting()]
        elif self.votes:
            yield from self._blending(signature)
        else:
            yield [*signature, *plan_lines(self.plan, self.scope.test, self._returning, 1)]

    def _result(self, index: int | None) -> list[Code]:
        decision = self.decision
        rule = decision.otherwise if index is None else decision.rules[index]
        label = decision.label(index) if index is not None else rule and OTHERWISE
        fields = [literal(self.prediction(index)), literal(label)]
        seen = _seen(rule) if rule else []
        return [*fields, weights_literal(seen)] if self.weighs else fields

    def _returning(self, index: int | None, depth: int) -> list[str]:
        return tuple_statement(depth, "return ", self._result(index))

    def _collecting(self) -> Iterator[str]:
        decision = self.decision
        gates = plan_gates(self.scope.model, decision, _DEPTH)
        if not gates:
            yield from self._returning(None, 1)
            return

        def append(index: int, depth: int) -> list[str]:
            hit = Brackets("(", self._result(index), ")")
            return statement(depth, "", call("hits.append", [hit]))

        yield from indented(1, f"hits: list[tuple[{self._outcome_type}, str]] = []")
        yield from gate_lines(gates, self.scope, append, 1)
        yield from indented(1, "if not hits:")
        yield from self._returning(None, 2)
        total = "len(hits)" if decision.hit is Hit.COUNT else "[hit[0] for hit in hits]"
        if decision.hit in _TOTALS:
            blanks = self._outcome_type.endswith("None")
            yield from indented(1, f"known = [x for x, _ in hits{' if x is not None' * blanks}]")
            total = _TOTALS[decision.hit] + " if known else None" * blanks
        yield from tuple_statement(1, "return ", [total, '",".join(hit[1] for hit in hits)'])

    def _blending(self, signature: list[str]) -> Iterator[list[str]]:
        scope, decision = self.scope, self.decision
        match, poll = (scope.function_name(verb, decision) for verb in ("match", "poll"))
        classes = "CLASSES" if decision is scope.chain[-1] else tuple_literal(decision.classes)
        vote = call("_vote", [scope.call(poll, decision), classes])
        yield [
            *signature,
            *statement(1, "answer = ", scope.call(match, decision)),
            *indented(1, "if answer is None:"),
            *statement(2, "answer = ", vote),
            *indented(1, "if answer is None:"),
            *self._returning(None, 2),
            *indented(1, "return answer"),
        ]

        def matched(index: int | None, depth: int) -> list[str]:
            return (
                indented(depth, "return None") if index is None else self._returning(index, depth)
            )

        yield [
            *scope.signature(match, decision, f"{self.result_type} | None"),
            *plan_lines(self.plan, scope.test, matched, 1),
        ]
        yield [
            *scope.signature(poll, decision, "Iterator[tuple[str, list[Any], dict[Any, float]]]"),
            *indented(
                1, '"""The rules that fail only on missing values that they have shares of."""'
            ),
            *gate_lines(plan_gates(scope.model, decision, _DEPTH), scope, self._voting, 1),
        ]

    def _voting(self, index: int, depth: int) -> list[str]:
        rule = self.decision.rules[index]
        shares = [
            Brackets("(", [self.scope.names[Ref(name)], literal(share)], ")")
            for name, share in voting_shares(rule)
        ]
        backed = rule.ballot == rule.probabilities and _seen(rule)
        ballot = weights_literal(backed or [(rule.outcome[0], 1)])
        factors = Brackets("[", shares, "]") if shares else "[]"
        return tuple_statement(
            depth, "yield ", [literal(self.decision.label(index)), factors, ballot]
        )


def _seen(rule: Rule) -> list[tuple[Any, float]]:
    return [each for each in rule.counts.weights if each[1] > 0] if rule.counts else []
