"""Decisions as Polars expressions.

Every value is worked out once, as a field of one struct, and later stages refer to it by name.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

import polars as pl

from rulec.emit.polars.values import DTYPES, all_of, holds, is_invalid, ordinal, prepared, read
from rulec.model import evaluator
from rulec.model.decisions import Decision, Hit, Model
from rulec.model.rules import TIE, Condition, Outcome, Ref, Rule
from rulec.model.types import Value
from rulec.plan.gates import plan_gates, voting_shares
from rulec.plan.nodes import Gate, Leaf, Plan
from rulec.plan.planner import plan_decision

_DEPTH = 20
_LONGEST_CHAIN = 32  # Polars recurses on each `when` of a chain.


def to_polars(model: Model, decision: str | None = None) -> pl.Expr:
    """Each row's prediction, null for an invalid row. `unique` and `any` are taken as `first`."""
    final = model.decision(decision)
    inputs = model.inputs_of(final)
    stages = _Stages(model, [read(each) for each in inputs] or [pl.int_range(pl.len())])
    raw = [pl.field(str(at)) for at in range(len(inputs))]
    checks = [is_invalid(each, value) for each, value in zip(inputs, raw, strict=True)]
    values = stages.bind(map(prepared, inputs, raw))
    stages.facts.update(zip((Ref(each.name) for each in inputs), values, strict=True))
    for earlier in model.chain(final)[:-1]:
        outputs = map(ordinal, stages.outputs(earlier), earlier.answer_types)
        stages.facts.update(zip(earlier.answer_refs, stages.bind(outputs), strict=True))
    if final.hit.gives_list:
        prediction = stages.hits(final).list.eval(_shaped(final, _outcomes(final, pl.element())))
    else:
        prediction = _shaped(final, stages.outputs(final))
    if invalid := [check for check in checks if check is not None]:
        prediction = pl.when(~pl.any_horizontal(invalid).fill_null(False)).then(prediction)
    return stages.result(prediction)


class _Stages:
    def __init__(self, model: Model, columns: Sequence[pl.Expr]) -> None:
        self._model = model
        self._count = len(columns)
        self.fields = pl.struct(each.alias(str(at)) for at, each in enumerate(columns))
        self.facts: dict[Ref, pl.Expr] = {}

    def bind(self, values: Iterable[pl.Expr]) -> list[pl.Expr]:
        named = {str(at): value for at, value in enumerate(values, self._count)}
        if named:
            self.fields = self.fields.struct.with_fields(**named)
        self._count += len(named)
        return [pl.field(name) for name in named]

    def result(self, value: pl.Expr) -> pl.Expr:
        return self.fields.struct.with_fields(prediction=value).struct.field("prediction")

    def outputs(self, decision: Decision) -> list[pl.Expr]:
        """The outputs of a decision that gives no list."""
        if not decision.hit.picks_one:
            return [self._total(decision)]
        no_rule = len(decision.rules)
        [rule] = self.bind([self._first(plan_decision(self._model, decision, _DEPTH), no_rule)])
        outputs = _outcomes(decision, rule)
        if not (decision.blends and decision.classes):
            return outputs
        winner = self._winner(decision, rule == no_rule)
        return [pl.coalesce(winner, *outputs)]

    def hits(self, decision: Decision) -> pl.Expr:
        """The indices of the rules that hold, or else that of `otherwise`."""
        nothing = pl.lit([], pl.List(pl.Int32))

        def inside(gates: Sequence[Gate]) -> pl.Expr:
            parts = [
                self._guarded(
                    gate.conditions,
                    pl.lit([gate.then], pl.List(pl.Int32))
                    if isinstance(gate.then, int)
                    else inside(gate.then),
                    nothing,
                )
                for gate in gates
            ]
            return pl.concat_list(parts or [nothing])

        [hits] = self.bind([inside(plan_gates(self._model, decision, _DEPTH))])
        if not decision.otherwise:
            return hits
        fallback = pl.lit([len(decision.rules)], pl.List(pl.Int32))
        return self.bind([pl.when(hits.list.len() > 0).then(hits).otherwise(fallback)])[0]

    def _test(self, conditions: Iterable[Condition]) -> pl.Expr:
        return all_of([holds(self.facts[test.ref], test.values) for test in conditions])

    def _guarded(self, conditions: Sequence[Condition], value: pl.Expr, other: pl.Expr) -> pl.Expr:
        return pl.when(self._test(conditions)).then(value).otherwise(other) if conditions else value

    def _first(self, plan: Plan, no_rule: int) -> pl.Expr:
        if isinstance(plan, Leaf):
            return pl.lit(no_rule if plan.rule is None else plan.rule, pl.Int32)
        chains = []
        for start in range(0, len(plan.arms), _LONGEST_CHAIN):
            chain: Any = pl
            for arm in plan.arms[start : start + _LONGEST_CHAIN]:
                chain = chain.when(self._test(arm.conditions)).then(self._first(arm.then, no_rule))
            chains.append(chain)
        last: pl.Expr = chains.pop().otherwise(self._first(plan.otherwise, no_rule))
        return pl.coalesce(*chains, last) if chains else last

    def _total(self, decision: Decision) -> pl.Expr:
        hits = self.hits(decision)
        if decision.hit is Hit.COUNT:
            none = evaluator.collected_answer(decision, []).prediction
            fell_back = hits.list.first() == len(decision.rules)
            return pl.when(fell_back).then(pl.lit(none)).otherwise(hits.list.len()).cast(pl.Int64)
        known = hits.list.eval(_outcomes(decision, pl.element())[0]).list.drop_nulls()
        if decision.hit is Hit.SUM:  # A running sum adds in order, and so rounds as Python does.
            return known.list.eval(pl.element().cum_sum()).list.last()
        return known.list.min() if decision.hit is Hit.MIN else known.list.max()

    def _winner(self, decision: Decision, unanswered: pl.Expr) -> pl.Expr:
        """The class that wins the vote, or null if the row has none."""
        gates = plan_gates(self._model, decision, _DEPTH)
        # Each row becomes a list that is empty unless it must vote, so the others cost nothing.
        row = pl.when(unanswered).then(pl.struct(self.facts[ref] for ref in decision.refs))
        voting = copy(self)
        voting.fields = pl.element()
        tallies = (self._votes(decision, gates, label) for label in (*decision.classes, None))
        *votes, blank = voting.bind(pl.lit(0.0) if each is None else each for each in tallies)
        total = pl.sum_horizontal(*votes, blank)
        [enough] = voting.bind([pl.when(total > 0).then(pl.max_horizontal(votes) - TIE * total)])
        dtype = DTYPES[decision.outputs[0].type]
        winner = pl.coalesce(
            pl.when(vote >= enough).then(pl.lit(label, dtype))
            for label, vote in zip(decision.classes, votes, strict=True)
        )
        return pl.concat_list(row).list.drop_nulls().list.eval(voting.result(winner)).list.first()

    def _votes(
        self, decision: Decision, gates: Sequence[Gate], label: Value | None
    ) -> pl.Expr | None:
        terms = []
        for gate in gates:
            if isinstance(gate.then, int):
                rule = decision.rules[gate.then]
                part = rule.ballot.get(label)
                term = self._weight(rule, part) if part else None
            else:
                term = self._votes(decision, gate.then, label)
            if term is not None:
                terms.append(self._guarded(gate.conditions, term, pl.lit(0.0)))
        return pl.sum_horizontal(terms) if terms else None

    def _weight(self, rule: Rule, part: float) -> pl.Expr:
        weight = pl.lit(part)
        for name, share in voting_shares(rule):
            weight *= pl.when(self.facts[Ref(name)].is_null()).then(share).otherwise(1.0)
        return weight


def _outcomes(decision: Decision, rule: pl.Expr) -> list[pl.Expr]:
    """Each output's value under the rule of that index; the one after the last is no rule."""
    outcomes: list[Outcome] = [each.outcome for each in decision.all_rules]
    if not decision.otherwise:
        outcomes.append((None,) * len(decision.outputs))
    indices = pl.Series(range(len(outcomes)), dtype=pl.Int32)
    return [
        rule.replace_strict(indices, pl.Series(values, dtype=DTYPES[output.type]))
        for output, values in zip(decision.outputs, zip(*outcomes, strict=True), strict=True)
    ]


def _shaped(decision: Decision, outputs: Sequence[pl.Expr]) -> pl.Expr:
    if len(outputs) == 1:
        return outputs[0]
    pairs = zip(decision.outputs, outputs, strict=True)
    return pl.struct(value.alias(output.name) for output, value in pairs)
