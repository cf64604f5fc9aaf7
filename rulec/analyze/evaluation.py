"""How rules fared against known answers. Every figure derives from one tally."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from rulec.analyze.wording import labels_of
from rulec.model.decisions import Decision
from rulec.model.types import Value, sorted_values, value_text

TRAINING_ROWS = "the training rows"


class Case(NamedTuple):
    """`rule` is as in the `rule` column; a row that got no answer has no `predicted`."""

    rule: str | None
    predicted: Value | None
    actual: Value


class ClassScore(NamedTuple):
    label: Value
    rows: float
    precision: float | None
    recall: float | None


class RuleScore(NamedTuple):
    rule: str
    cover: float
    precision: float | None


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Evaluation:
    tally: dict[Case, float]  # Rows, or their weight.
    measured_on: str
    decision: Decision | None = None  # None if several models were measured, as in folds.

    @cached_property
    def rows(self) -> float:
        return sum(self.tally.values())

    @cached_property
    def error(self) -> float:
        """The fraction of rows answered wrongly or not at all."""
        return sum(n for case, n in self.tally.items() if case.predicted != case.actual) / self.rows

    @cached_property
    def confusion(self) -> dict[Value, dict[Value | None, float]]:
        """Rows by actual class and then by answer, None being no answer."""
        found = {label for case in self.tally for label in (case.actual, case.predicted)}
        classes = sorted_values(found - {None})
        answers = [*classes, None] if None in found else [*classes]
        matrix = {actual: dict.fromkeys(answers, 0 * self.rows) for actual in classes}
        for case, count in self.tally.items():
            matrix[case.actual][case.predicted] += count
        return matrix

    @cached_property
    def by_class(self) -> list[ClassScore]:
        scores = []
        for label, answers in self.confusion.items():
            right, rows = answers[label], sum(answers.values())
            answered = sum(row[label] for row in self.confusion.values())
            scores.append(ClassScore(label, rows, _ratio(right, answered), _ratio(right, rows)))
        return scores

    @property
    def majority(self) -> ClassScore:
        return max(self.by_class, key=lambda score: score.rows)

    @property
    def baseline_error(self) -> float:
        """The error of always answering the commonest class."""
        return (self.rows - self.majority.rows) / self.rows

    @cached_property
    def classes_by_rule(self) -> dict[str | None, dict[Value, float]]:
        seen: dict[str | None, dict[Value, float]] = defaultdict(dict)
        for case, count in self.tally.items():
            seen[case.rule][case.actual] = seen[case.rule].get(case.actual, 0) + count
        return dict(seen)

    @cached_property
    def by_rule(self) -> list[RuleScore]:
        """Each rule in file order, `otherwise` last. Cover is the rows that it answered."""
        if self.decision is None:
            return []
        cover: dict[str, float] = defaultdict(int)
        right: dict[str, float] = defaultdict(int)
        for case, count in self.tally.items():
            hits = case.rule or ""
            for rule in [hits] if self.decision.hit.picks_one else hits.split(","):
                cover[rule] += count
                right[rule] += count * (case.predicted == case.actual)
        labels = labels_of(self.decision)
        return [RuleScore(rule, cover[rule], _ratio(right[rule], cover[rule])) for rule in labels]

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "error": self.error,
            "measured_on": self.measured_on,
            "baseline": {"class": self.majority.label, "error": self.baseline_error},
            "confusion": {
                value_text(actual): {value_text(answer): n for answer, n in answers.items()}
                for actual, answers in self.confusion.items()
            },
            "classes": {
                value_text(label): {"rows": rows, "precision": precision, "recall": recall}
                for label, rows, precision, recall in self.by_class
            },
            "rules": [score._asdict() for score in self.by_rule],
        }


def add_tallies(*tallies: dict[Case, float]) -> dict[Case, float]:
    total: Counter[Case] = Counter()
    for tally in tallies:
        total.update(tally)
    return dict(total)


def seen_tally(decision: Decision) -> dict[Case, float]:
    """The tally that the rules' own `seen` counts record."""
    return {
        Case(label, rule.outcome[0], actual): weight
        for label, rule in zip(labels_of(decision), decision.all_rules, strict=True)
        if rule.counts and not rule.counts.inherited
        for actual, weight in rule.counts.weights
        if weight
    }
