"""The parts of an answer, each of which is one SQL expression."""

from dataclasses import dataclass
from enum import Enum, auto

from rulec.model.decisions import INVALID, OTHERWISE, Decision
from rulec.model.evaluator import shaped
from rulec.model.types import Type, Value
from rulec.plan.columns import AddedColumns, item_text


class Kind(Enum):
    PREDICTION = auto()
    OBJECT = auto()  # Several outputs as one JSON object.
    CONFIDENCE = auto()
    RULE = auto()
    PROBABILITY = auto()


@dataclass(frozen=True)
class Part:
    """`at` counts the outputs for a prediction, and the classes for a probability."""

    kind: Kind
    at: int = 0

    def type(self, decision: Decision) -> Type:
        if self.kind is Kind.PREDICTION and not decision.hit.gives_list:
            return decision.answer_types[self.at]
        return Type.NUMBER if self.kind in (Kind.CONFIDENCE, Kind.PROBABILITY) else Type.TEXT

    def value(self, decision: Decision, index: int | None) -> Value | None:
        """This part where a rule answers alone or, for None, where no rule holds."""
        rule = decision.otherwise if index is None else decision.rules[index]
        if rule is None:
            return None
        match self.kind:
            case Kind.PREDICTION:
                return rule.outcome[self.at]
            case Kind.OBJECT:
                return item_text(shaped(decision, rule.outcome))
            case Kind.CONFIDENCE:
                return rule.confidence if decision.has_probabilities else None
            case Kind.RULE:
                return OTHERWISE if index is None else decision.label(index)
            case Kind.PROBABILITY:
                return rule.probabilities.get(decision.classes[self.at], 0.0)

    def if_invalid(self, input: str) -> str | None:
        return INVALID + input if self.kind is Kind.RULE else None


def parts_of(columns: AddedColumns) -> dict[str, Part]:
    """Each added column's part, in their order."""
    parts = [
        *(Part(Kind.PREDICTION, at) for at in range(len(columns.predictions))),
        Part(Kind.CONFIDENCE),
        Part(Kind.RULE),
        *(Part(Kind.PROBABILITY, at) for at in range(len(columns.probabilities))),
    ]
    return dict(zip(columns.names, parts, strict=True))
