"""Regions, rows, answers and rules in the words of the rule language."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rulec.emit.rule_text import condition_text
from rulec.model.decisions import OTHERWISE, Decision
from rulec.model.rules import Condition
from rulec.model.types import Value, literal_text
from rulec.model.words import name_text

_MOST_NAMED = 8


def region_text(conditions: Iterable[Condition]) -> str:
    return conjunction(condition_text(each.ref, each.values) for each in conditions)


def conjunction(tests: Iterable[str]) -> str:
    return " and ".join(tests) or "true"


def row_text(row: Mapping[str, Value | None]) -> str:
    pairs = (f"{name_text(name)} = {literal_text(value)}" for name, value in row.items())
    return ", ".join(pairs) or "any row"


def prediction_text(prediction: Any) -> str:
    """A prediction as it would follow `gives`."""
    if isinstance(prediction, list):
        return f"[{'; '.join(map(prediction_text, prediction))}]"
    if isinstance(prediction, dict):
        return ", ".join(map(literal_text, prediction.values()))
    return literal_text(prediction)


def labels_of(decision: Decision) -> list[str]:
    """What the `rule` column says for each of `all_rules`."""
    labels = [*map(decision.label, range(len(decision.rules))), OTHERWISE]
    return labels[: len(decision.all_rules)]


def rules_text(labels: Sequence[str]) -> str:
    if len(labels) == 1:
        return f"rule {labels[0]}"
    if len(labels) > _MOST_NAMED:
        labels = [*labels[: _MOST_NAMED - 1], f"{len(labels) - _MOST_NAMED + 1:,} more"]
    return f"rules {', '.join(labels[:-1])} and {labels[-1]}"
