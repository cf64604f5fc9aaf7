"""Scoring whole tables, with the answers of the reference evaluator."""

import weakref
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from rulec.data.table import Column, Table
from rulec.errors import Place, RulecError
from rulec.garbage import collector_paused
from rulec.messages import notice, plural
from rulec.model import evaluator
from rulec.model.decisions import INVALID, OTHERWISE, Decision, Hit, Model
from rulec.model.evaluator import Answer
from rulec.model.inputs import Input
from rulec.model.rules import Ref
from rulec.model.types import Value, literal_text
from rulec.plan.gates import plan_gates
from rulec.plan.hits import Facts, Indices, first_hits, hit_lists, vote
from rulec.plan.nodes import Gate
from rulec.plan.planner import plan_decision
from rulec.plan.prepare import NAMED_VALUES, Mask, prepare_column
from rulec.plan.scores import Scores
from rulec.plan.walk import Walk

_DEPTH, _GROWTH = 40, 6.0  # Arrays have no parser to overflow and no reader to tire.
_VALUES_SHOWN = 5


def score_table(
    model: Model, table: Table, decision: str | None = None, quiet: bool = False
) -> Scores:
    """Answer every row of a table whose columns have the names and types of the inputs."""
    scorer = Scorer(model, decision)
    scores = scorer.score(table)
    if not quiet:
        scorer.report()
    return scores


class Scorer:
    """Scores the parts of one table in turn, and keeps count of what the user should be told."""

    def __init__(self, model: Model, decision: str | None = None) -> None:
        self._model = model
        self.decision = model.decision(decision)
        self.inputs = model.inputs_of(self.decision)
        self._rows = 0
        self._invalid: Counter[str] = Counter()
        self._first_invalid: dict[str, str] = {}
        self._replaced_rows: Counter[str] = Counter()
        self._replaced: dict[str, Counter[Value]] = {each.name: Counter() for each in self.inputs}

    @collector_paused()
    def score(self, table: Table) -> Scores:
        facts: dict[Ref, Column] = {}
        valid = np.ones(table.rows, dtype=bool)
        refused: dict[str, Indices] = {}
        for input in self.inputs:
            prepared = prepare_column(input, table[input.name])
            facts[Ref(input.name)] = prepared.column
            self._replaced_rows[input.name] += prepared.replaced_rows
            tally = self._replaced[input.name] + prepared.replaced
            self._replaced[input.name] = Counter(dict(tally.most_common(NAMED_VALUES)))
            if prepared.invalid is not None:
                if len(rows := np.flatnonzero(prepared.invalid & valid)):
                    refused[input.name] = rows
                    self._count_invalid(input, table[input.name], rows)
                valid[rows] = False
        for earlier in self._model.chain(self.decision)[:-1]:
            outputs = self._decide(earlier, facts, valid, table.source).output_columns()
            facts.update(zip(earlier.answer_refs, outputs, strict=True))
        scores = self._decide(self.decision, facts, valid, table.source)
        self._rows += table.rows
        for position, rows in enumerate(refused.values(), len(scores.answers)):
            scores.chosen[rows] = position
        return replace(
            scores,
            answers=[*scores.answers, *(Answer(None, None, INVALID + name) for name in refused)],
            answer_rules=[*scores.answer_rules, *[-1] * len(refused)],
            refusals=len(refused),
        )

    def report(self) -> None:
        """Say which values took an `else` value, and which rows got no answer."""
        for input in self.inputs:
            if rows := self._replaced_rows[input.name]:
                notice(_replaced_text(input, rows, self._replaced[input.name]))
            if rows := self._invalid[input.name]:
                first = self._first_invalid[input.name]
                notice(f"No answer for {plural(rows, 'invalid row')}: {first}.")

    def _count_invalid(self, input: Input, column: Column, rows: Indices) -> None:
        self._invalid[input.name] += len(rows)
        try:
            input.prepare(column.take(rows[:1]).to_list()[0])
        except RulecError as error:
            where = f"in row {self._rows + rows[0] + 1:,}"
            self._first_invalid.setdefault(input.name, f"{where}, {error.problem}")

    def _decide(self, decision: Decision, facts: Facts, valid: Mask, source: str) -> Scores:
        planned = _planned(self._model, decision)
        if not decision.hit.picks_one:
            return planned.collect(facts, len(valid))
        if decision.hit not in (Hit.UNIQUE, Hit.ANY):
            return planned.pick(facts, valid)
        first, broken = first_hits(decision, planned.gates, facts, len(valid))
        if len(rows := np.flatnonzero(broken & valid)):
            row = {ref: facts[ref].take(rows[:1]).to_list()[0] for ref in decision.refs}
            try:
                evaluator.answer(decision, row)
            except RulecError as error:
                problem = f"in row {self._rows + rows[0] + 1:,}, {error.problem}"
                raise RulecError(problem, error.fix, Place(source)) from None
        return planned.scores(first)


class _Planned:
    """What is worked out once for a decision, however many tables it scores."""

    def __init__(self, model: Model, decision: Decision) -> None:
        # Strong references here would keep the model, and so this entry of the cache, for ever.
        self._model = weakref.proxy(model)
        self._decision = decision
        self._no_rule = len(decision.rules)

    @cached_property
    def gates(self) -> tuple[Gate, ...]:
        return plan_gates(self._model, self._decision, _DEPTH)

    @cached_property
    def _walk(self) -> Walk:
        return Walk(plan_decision(self._model, self._decision, _DEPTH, _GROWTH), self._no_rule)

    @cached_property
    def _answers(self) -> list[Answer]:
        """Each rule's answer, and then the answer when none holds."""
        decision = self._decision
        answers = [
            evaluator.single_answer(decision, rule, decision.label(index))
            for index, rule in enumerate(decision.rules)
        ]
        if decision.otherwise:
            return [*answers, evaluator.single_answer(decision, decision.otherwise, OTHERWISE)]
        return [*answers, Answer(evaluator.shaped(decision, (None,) * len(decision.outputs)))]

    @property
    def _fallback(self) -> int:
        return self._no_rule if self._decision.otherwise else -1

    def scores(self, first: Indices) -> Scores:
        rules = [*range(self._no_rule), self._fallback]
        return Scores(self._decision, self._answers, rules, first)

    def pick(self, facts: Facts, valid: Mask) -> Scores:
        decision = self._decision
        scores = self.scores(self._walk.rules(facts, len(valid)))
        if not (decision.blends and decision.classes):
            return scores
        if not len(unanswered := np.flatnonzero((scores.chosen == self._no_rule) & valid)):
            return scores
        votes = vote(decision, self.gates, facts, unanswered)
        classes = decision.classes
        pairs, which = np.unique(votes.heaviest * len(classes) + votes.winners, return_inverse=True)
        scores.chosen[votes.rows] = len(scores.answers) + which
        results = [divmod(pair, len(classes)) for pair in pairs.tolist()]
        voted = [Answer(classes[winner], None, decision.label(rule)) for rule, winner in results]
        rules = [*scores.answer_rules, *(rule for rule, _ in results)]
        return Scores(decision, [*scores.answers, *voted], rules, scores.chosen, votes)

    def collect(self, facts: Facts, rows: int) -> Scores:
        lists, chosen = hit_lists(self.gates, facts, rows)
        answers = [evaluator.collected_answer(self._decision, hits) for hits in lists]
        rules = [hits[0] if hits else self._fallback for hits in lists]
        return Scores(self._decision, answers, rules, chosen)


# By the model's identity, since hashing one costs about as much as planning it.
_PLANS: dict[int, dict[str, _Planned]] = {}


def _planned(model: Model, decision: Decision) -> _Planned:
    if id(model) not in _PLANS:
        _PLANS[id(model)] = {each.name: _Planned(model, each) for each in model.decisions}
        weakref.finalize(model, _PLANS.pop, id(model), None)
    return _PLANS[id(model)][decision.name]


def _replaced_text(input: Input, rows: int, values: Counter[Value]) -> str:
    commonest = values.most_common(_VALUES_SHOWN)
    shown = [f"{literal_text(value)} ({plural(count, 'row')})" for value, count in commonest]
    if others := rows - sum(count for _, count in commonest):
        shown.append(f"others ({plural(others, 'row')})")
    kind = "values outside its domain" if input.type.ordered else "unseen categories"
    taken_as = literal_text(input.else_value)
    return f"Column {input.name!r} has {kind}, read as {taken_as}: {', '.join(shown)}."
