"""What a run of the learner found, beside the rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from rulec.analyze.evaluation import TRAINING_ROWS, Evaluation, seen_tally
from rulec.analyze.evaluation_text import evaluation_text, headline
from rulec.messages import plural
from rulec.model.decisions import Model
from rulec.model.size import size_of
from rulec.model.types import Type, Value, value_text
from rulec.text_tables import aligned, percent

_RULES_SHOWN = 20


class FrontierPoint(NamedTuple):
    rules: int
    conditions: int
    error: float


def rule_count(model: Model, decision: str) -> int:
    """As --max-rules counts: `otherwise` is a rule too."""
    return len(model.decision(decision).all_rules)


@dataclass(frozen=True)
class Summary:
    model: Model
    decision: str
    inputs: dict[str, Type]
    classes: dict[Value, int]
    ignored: dict[str, str]
    measured: Evaluation | None = None
    frontier: tuple[FrontierPoint, ...] = ()

    @property
    def rows(self) -> int:
        return sum(self.classes.values())

    @cached_property
    def evaluation(self) -> Evaluation:
        """On unseen rows if any were asked for, and else on the training rows."""
        decision = self.model.decision(self.decision)
        return self.measured or Evaluation(seen_tally(decision), TRAINING_ROWS, decision)

    def __str__(self) -> str:
        return (
            f"Learned {plural(rule_count(self.model, self.decision), 'rule')} with "
            f"{plural(size_of(self.model).conditions, 'condition')} from "
            f"{plural(self.rows, 'row')}, using {len(self.model.inputs)} of "
            f"{plural(len(self.inputs), 'input')}.\n{headline(self.evaluation)}"
        )

    def __repr__(self) -> str:
        return str(self)

    def details(self) -> str:
        """The measurements on unseen rows, if any were asked for."""
        if self.frontier:
            rows = ([f"{n:,}", f"{size:,}", percent(error)] for n, size, error in self.frontier)
            return aligned(["rules", "conditions", "held-out error"], rows)
        if self.evaluation.measured_on == TRAINING_ROWS:
            return ""
        return evaluation_text(self.evaluation, _RULES_SHOWN)

    def to_json(self) -> dict[str, Any]:
        size = size_of(self.model)
        result = {
            "rows": self.rows,
            "rules": rule_count(self.model, self.decision),
            "conditions": size.conditions,
            "values": size.values,
            "inputs": self.inputs,
            "classes": {value_text(label): rows for label, rows in self.classes.items()},
            "ignored": self.ignored,
            "error": self.evaluation.error,
            "measured_on": self.evaluation.measured_on,
            "evaluation": self.evaluation.to_json(),
        }
        points = [point._asdict() for point in self.frontier]
        return result | {"frontier": points} if points else result
