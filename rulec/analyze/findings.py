"""What `check` finds, as text and as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from rulec.analyze.regions.space import Row
from rulec.analyze.wording import row_text
from rulec.errors import Place
from rulec.messages import plural


class Kind(StrEnum):
    EXAMPLE = "example"
    OVERLAP = "overlap"
    UNREACHABLE = "unreachable"
    GAP = "gap"
    MISSING_GAP = "missing-gap"


_NOUNS = {
    Kind.EXAMPLE: "failing example",
    Kind.OVERLAP: "overlap",
    Kind.UNREACHABLE: "unreachable rule",
    Kind.GAP: "gap",
    Kind.MISSING_GAP: "missing-gap",
}


@dataclass(frozen=True)
class Finding:
    """`rules` are labels as in the `rule` column, and `row` is a raw row that shows the fault."""

    kind: Kind
    decision: str
    problem: str
    fix: str
    rules: tuple[str, ...] = ()
    row: Row | None = None
    region: str | None = None
    place: Place | None = None

    def __str__(self) -> str:
        text = f"{self.kind}: {self.problem}; {self.fix}"
        if self.place:
            text = f"{self.place}: {text}{self.place.excerpt() if self.row is None else ''}"
        return f"{text}\n    for example: {row_text(self.row)}" if self.row else text

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "decision": self.decision,
            "rules": list(self.rules),
            "row": self.row,
            "region": self.region,
            "message": f"{self.problem}; {self.fix}",
            "file": self.place and self.place.source,
            "line": self.place and self.place.line,
            "column": self.place and self.place.column,
        }


@dataclass
class Checked:
    """`cut_short` has the kinds with too many to list; `undecided` says why the search stopped."""

    findings: list[Finding] = field(default_factory=list)
    cut_short: set[Kind] = field(default_factory=set)
    undecided: str | None = None

    def faults(self, strict: bool = False) -> list[Finding]:
        return [each for each in self.findings if strict or each.kind is not Kind.MISSING_GAP]

    def passed(self, strict: bool = False) -> bool:
        return not self.faults(strict) and self.undecided is None

    def summary(self, strict: bool = False) -> str:
        counts = Counter(each.kind for each in self.findings)
        found = ", ".join(
            ("over " if kind in self.cut_short else "") + plural(counts[kind], _NOUNS[kind])
            for kind in Kind
            if counts[kind]
        )
        if self.undecided:
            return f"undecided: {self.undecided}" + (f"\nfound so far: {found}" if found else "")
        if self.faults(strict):
            return f"failed: {found}"
        if found:
            return f"passed, with {found} (--strict fails on these)"
        return "passed: no gap, overlap, unreachable rule or failing example"

    def text(self, strict: bool = False, most: int | None = None) -> str:
        """Up to `most` findings of each kind, then the summary."""
        lines: list[str] = []
        for kind in Kind:
            found = [each for each in self.findings if each.kind is kind]
            lines += map(str, found[:most])
            if most is not None and len(found) > most:
                lines.append(f"... and {len(found) - most:,} more like this, which --all lists")
        return "\n".join([*lines, self.summary(strict)])

    def __str__(self) -> str:
        return self.text()

    def to_json(self, strict: bool = False) -> dict[str, Any]:
        return {
            "passed": self.passed(strict),
            "findings": [each.to_json() for each in self.findings],
            "complete": not self.cut_short and self.undecided is None,
            "undecided": self.undecided,
        }
