"""The `seen` counts of simplified rules, from those of the rules that they replace."""

from collections import defaultdict

from rulec.analyze.recount import seen_counts
from rulec.analyze.regions.boxes import Boxes, Budget
from rulec.analyze.regions.chains import RuleBoxes
from rulec.analyze.regions.index import Box, intersection
from rulec.analyze.shrinking import Entry
from rulec.model.bits import below, members, positions_by
from rulec.model.rules import Counts, Rule
from rulec.model.types import Value


def carried_counts(
    rules: RuleBoxes, entries: list[Entry], otherwise: Rule | None, budget: Budget
) -> list[Counts | None]:
    """The counts of each entry and then of `otherwise`: known if it took old rules' rows whole."""
    rest: Box = {}
    old = [*rules.rules, rules.decision.otherwise or Rule((), rules.fallback)]
    boxes = [*rules.boxes, rest, *(entry.box for entry in entries), rest]
    index = Boxes(boxes, rules.space.full, budget)
    last = otherwise.outcome if otherwise else rules.fallback
    giving = positions_by([*(entry.outcome for entry in entries), last])
    sources: dict[int, list[Counts | None]] = defaultdict(list)
    for position, rule in enumerate(old):
        box, earlier = boxes[position], below(position)
        heirs = [
            heir - len(old)
            for heir in members(index.meeting(box, giving.get(rule.outcome, 0) << len(old)))
            if not index.cover(
                intersection(box, boxes[heir]), earlier | below(heir) ^ below(len(old))
            )
        ]
        whole = len(heirs) == 1 or (rule.counts and rule.counts.inherited)
        for heir in heirs:
            sources[heir].append(rule.counts if whole else None)
    return [_total(sources[heir]) for heir in range(len(entries) + 1)]


def _total(sources: list[Counts | None]) -> Counts | None:
    if len(sources) == 1:
        return sources[0]
    weights: dict[Value, float] = defaultdict(float)
    for counts in sources:
        if counts is None:
            return None
        for label, weight in () if counts.inherited else counts.weights:
            weights[label] += weight
    return seen_counts(weights) if weights else None
