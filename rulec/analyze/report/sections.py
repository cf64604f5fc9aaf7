"""What the page says about each decision: its table, its tree, and which inputs matter."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rulec.analyze.diagrams import outcome_shades
from rulec.analyze.evaluation import Evaluation
from rulec.analyze.tree import Node, tree_of
from rulec.analyze.wording import labels_of
from rulec.emit.grids import decision_grid
from rulec.emit.rule_text import condition_text
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Ref, Rule
from rulec.model.types import value_text

_MOST_COLUMNS = 8  # With more inputs than this, one column holds all of a rule's conditions.


class Line(NamedTuple):
    label: str
    tests: list[str]
    outcome: list[str]
    shade: int
    cover: float | None
    precision: float | None


@dataclass(frozen=True)
class RuleTable:
    """`columns` are the inputs, or None if each line's `tests` are whole conditions."""

    decision: Decision
    columns: list[str] | None
    lines: list[Line]
    measured_on: str | None

    @classmethod
    def of(
        cls,
        model: Model,
        decision: Decision,
        evaluation: Evaluation | None,
        most: int | None = None,
    ) -> "RuleTable":
        rules = decision.all_rules[:most]
        columns = None
        if 0 < len(decision.refs) <= _MOST_COLUMNS:
            grid = decision_grid(model, replace(decision, rules=decision.rules[:most]))
            columns, *tests = (row[1 : 1 + grid.inputs] for row in grid.rows)
        else:
            tests = _condition_texts(rules)
        scores = {score.rule: score[1:] for score in evaluation.by_rule} if evaluation else {}
        shades = outcome_shades(decision)
        lines = [
            Line(
                label, cells, _outcome(rule), shades[rule.outcome], *scores.get(label, (None, None))
            )
            for rule, label, cells in zip(rules, labels_of(decision), tests, strict=False)
        ]
        return cls(decision, columns, lines, evaluation.measured_on if evaluation else None)

    @property
    def widest_cover(self) -> float:
        return max((line.cover or 0 for line in self.lines), default=0) or 1


def _outcome(rule: Rule) -> list[str]:
    return ["missing" if value is None else value_text(value) for value in rule.outcome]


def _condition_texts(rules: Sequence[Rule]) -> list[list[str]]:
    shared = {(test.ref, id(test.values)): test for rule in rules for test in rule.conditions}
    texts = {key: condition_text(test.ref, test.values) for key, test in shared.items()}
    return [[texts[test.ref, id(test.values)] for test in rule.conditions] for rule in rules]


class DecisionView:
    def __init__(self, model: Model, decision: Decision, evaluation: Evaluation | None) -> None:
        self.decision, self.evaluation = decision, evaluation
        self.table = RuleTable.of(model, decision, evaluation)
        self.nodes = tree_of(model, decision)
        self.has_rows = evaluation is not None and decision.hit.picks_one
        by_rule: list[Mapping[Any, float]] = [{rule.outcome: 1} for rule in decision.all_rules]
        if evaluation and self.has_rows:
            seen = evaluation.classes_by_rule
            by_rule = [
                {(label,): rows for label, rows in seen.get(rule, {}).items()}
                for rule in labels_of(decision)
            ]
        self.totals = _totals(self.nodes, by_rule)

    def tree_data(self) -> dict[str, Any]:
        """Each node's parent, test and rule, and its rows (or rules) by their class's shade."""
        shades = outcome_shades(self.decision)
        nodes = []
        for node, counts in zip(self.nodes, self.totals, strict=True):
            by_shade: dict[int, float] = defaultdict(int)
            for outcome, rows in counts.items():
                by_shade[shades.get(outcome, -1)] += round(rows, 2)
            nodes.append([node.parent, node.test, node.rule, sorted(by_shade.items())])
        return {"nodes": nodes, "unit": "row" if self.has_rows else "rule"}

    def gains(self) -> dict[Ref, float]:
        """The entropy that each branch removes by leaving its siblings, credited to its tests."""
        gained: dict[Ref, float] = defaultdict(float)
        left = {at: Counter(counts) for at, counts in enumerate(self.totals)}
        for node, counts in zip(self.nodes[1:], self.totals[1:], strict=True):
            rest = left[node.parent or 0]
            before = _bits(rest)
            rest.subtract(counts)
            gain = max(before - _bits(counts) - _bits(rest), 0)
            for test in node.conditions:
                gained[test.ref] += gain / len(node.conditions)
        return gained


def _totals(nodes: Sequence[Node], by_rule: Sequence[Mapping[Any, float]]) -> list[Counter[Any]]:
    """For each node, the sum of the counts of the rules beneath it."""
    sums = [Counter({} if node.rule is None else by_rule[node.rule]) for node in nodes]
    for at in range(len(nodes) - 1, 0, -1):
        sums[nodes[at].parent or 0].update(sums[at])
    return sums


def _bits(counts: Mapping[Any, float]) -> float:
    weights = [weight for weight in counts.values() if weight > 0]
    total = sum(weights)
    return sum(weight * math.log2(total / weight) for weight in weights)


class Importance(NamedTuple):
    name: str
    share: float
    rules: int


def input_ranking(views: Sequence[DecisionView]) -> list[Importance]:
    """`views` start with the final decision. An earlier one hands its share on to its inputs."""
    shares: dict[str, float] = defaultdict(float, {views[0].decision.name: 1.0})
    rules: Counter[str] = Counter()
    for view in views:
        gains, share = view.gains(), shares.pop(view.decision.name)
        total = sum(gains.values())
        for ref in view.decision.refs:
            shares[ref.name] += share * gains[ref] / total if total else 0
        rules.update(ref.name for rule in view.decision.rules for ref in rule.region)
    ranking = [Importance(name, share, rules[name]) for name, share in shares.items()]
    return sorted(ranking, key=lambda each: (-each.share, -each.rules))
