"""What `verify` found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from rulec.analyze.verify.replies import Reply, Row
from rulec.analyze.wording import row_text
from rulec.messages import plural
from rulec.plan.columns import item_text

_EXAMPLES = 10


@dataclass(frozen=True)
class Disagreement:
    target: str
    row: Row
    expected: Reply
    got: Reply

    def __str__(self) -> str:
        chances = replace(self.got, probabilities=self.expected.probabilities).agrees(self.expected)
        replies = (("the rules", self.expected), (self.target, self.got))
        lines = (f"  {who + ':':<11} {_reply_text(reply, chances)}" for who, reply in replies)
        return "\n".join([row_text(self.row), *lines])


@dataclass
class Verification:
    """`disagreements` counts the rows on which any target differs; `examples` are the first few."""

    targets: tuple[str, ...]
    rows: int = 0
    made_rows: int = 0
    disagreements: int = 0
    examples: list[Disagreement] = field(default_factory=list)

    def add(
        self,
        rows: Sequence[Row],
        expected: Sequence[Reply],
        by_target: Mapping[str, Iterable[Reply]],
    ) -> None:
        self.rows += len(rows)
        for row, wanted, *replies in zip(rows, expected, *by_target.values(), strict=True):
            found = [
                Disagreement(target, row, wanted, got)
                for target, got in zip(by_target, replies, strict=True)
                if not wanted.agrees(got)
            ]
            self.disagreements += bool(found)
            self.examples += found[: _EXAMPLES - len(self.examples)]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        own = self.rows - self.made_rows
        rows = plural(self.made_rows, "edge row") + (
            f" and {plural(own, 'row')} of data" * bool(own)
        )
        targets = ", ".join(self.targets)
        summary = f"{plural(self.disagreements, 'disagreement')} on {rows} ({targets})"
        return "\n\n".join([*map(str, self.examples), summary])


def _reply_text(reply: Reply, with_probabilities: bool) -> str:
    prediction = reply.prediction
    text = str(prediction) if isinstance(prediction, list) else item_text(prediction)
    text += f" by rule {reply.rule}" if reply.rule else " by no rule"
    text += f", confidence {reply.confidence}" if reply.confidence is not None else ""
    return text + (f", probabilities {list(reply.probabilities)}" if with_probabilities else "")
