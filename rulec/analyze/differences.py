"""What `diff` finds, as text and as JSON."""

from dataclasses import dataclass, field
from typing import Any

from rulec.analyze.regions.space import Row
from rulec.analyze.wording import prediction_text, row_text
from rulec.messages import plural
from rulec.model.decisions import INVALID, OTHERWISE
from rulec.model.evaluator import Answer
from rulec.text_tables import aligned

CONFLICT = "conflict:"  # Starts the `rule` of a row that breaks a hit policy.


def is_refusal(answer: Answer) -> bool:
    return answer.prediction is None and (answer.rule or "").startswith((INVALID, CONFLICT))


def answer_text(answer: Answer, strict: bool = False) -> str:
    if is_refusal(answer):
        return f"no answer ({answer.rule})"
    source = {None: "no rule holds", OTHERWISE: OTHERWISE}.get(answer.rule, f"rule {answer.rule}")
    if strict and answer.confidence is not None:
        source += f", confidence {answer.confidence:.6g}"
    return f"{prediction_text(answer.prediction)} ({source})"


@dataclass(frozen=True)
class Difference:
    """A region, in rule syntax, in which the models differ; a raw row in it; and their answers."""

    region: str
    row: Row
    before: Answer
    after: Answer

    def to_json(self) -> dict[str, Any]:
        return {
            "region": self.region,
            "row": self.row,
            "before": self.before.prediction,
            "after": self.after.prediction,
            "before_rule": self.before.rule,
            "after_rule": self.after.rule,
            "before_confidence": self.before.confidence,
            "after_confidence": self.after.confidence,
        }


@dataclass(frozen=True)
class Change:
    """How many real rows go from one answer to another."""

    before: Answer
    after: Answer
    rows: int


@dataclass(frozen=True)
class DataChanges:
    rows: int
    changes: tuple[Change, ...]

    @property
    def changed(self) -> int:
        return sum(each.rows for each in self.changes)

    def text(self, strict: bool) -> str:
        def shown(answer: Answer) -> str:
            if strict or is_refusal(answer):
                return answer_text(answer, strict)
            return prediction_text(answer.prediction)

        lines = [
            [f"{shown(it.before)} -> {shown(it.after)}", f"{it.rows:,}"] for it in self.changes
        ]
        table = "\n" + aligned(["before -> after", "rows"], lines) if lines else ""
        return f"in the data, {self.changed:,} of {plural(self.rows, 'row')} change{table}"

    def to_json(self) -> dict[str, Any]:
        changes = [
            {"before": it.before.prediction, "after": it.after.prediction, "rows": it.rows}
            | {"before_rule": it.before.rule, "after_rule": it.after.rule}
            for it in self.changes
        ]
        return {"rows": self.rows, "changed": self.changed, "changes": changes}


@dataclass
class Diff:
    """Unless `complete`, the models differ in more regions than are listed, or may do."""

    differences: list[Difference] = field(default_factory=list)
    complete: bool = True
    strict: bool = False
    data: DataChanges | None = None

    @property
    def equal(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        blocks = [
            f"if {each.region}\n"
            f"    before: {answer_text(each.before, self.strict)}\n"
            f"    after:  {answer_text(each.after, self.strict)}\n"
            f"    for example: {row_text(each.row)}"
            for each in self.differences
        ]
        regions = plural(len(self.differences), "region")
        if self.equal:
            what = "prediction, rule and confidence" if self.strict else "prediction"
            blocks.append(f"equal: the same {what} on every possible row")
        elif self.complete:
            blocks.append(f"different: in {regions}, and nowhere else")
        else:
            blocks.append(f"different: in {regions} and perhaps more; see --limit and --budget")
        if self.data:
            blocks.append(self.data.text(self.strict))
        return "\n".join(blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "equal": self.equal,
            "differences": [each.to_json() for each in self.differences],
            "complete": self.complete,
        } | (self.data.to_json() if self.data else {})
