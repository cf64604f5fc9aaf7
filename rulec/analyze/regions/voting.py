"""A quick proof that a tree whose rules have `shares` leaves no row without an answer.

The search would try one pattern of missing values after another. But if a branch answers all its
own rows, and its rules all vote when the input that leads there is missing, it answers those too.
"""

from collections import defaultdict

from rulec.analyze.regions.chains import RuleBoxes
from rulec.analyze.regions.index import Box
from rulec.model.bits import union_of, without
from rulec.plan.splits import clean_split

_BOXES_A_STEP = 64


def votes_fill_tree(rules: RuleBoxes) -> bool:
    """False proves nothing: the rules may just not be a tree."""
    if not rules.decision.blends:
        return False
    readings = {each.number: each for each in rules.space.readings[rules.side].values()}
    silent = _without_share(rules)
    pending: list[tuple[Box, list[int]]] = [
        (dict(enumerate(rules.space.full)), list(range(len(rules.boxes))))
    ]
    while pending:
        region, positions = pending.pop()
        boxes = [rules.boxes[position] for position in positions]
        if len(boxes) == 1 and boxes[0].items() <= region.items():
            continue
        rules.space.budget.spend(len(boxes) // _BOXES_A_STEP)
        if not (split := clean_split(boxes, region)):
            return False
        axis, parts = split
        branches = {cells: [positions[at] for at in part] for cells, part in parts.items()}
        if left := region[axis] ^ union_of(parts):
            voting = any(map(silent[axis].isdisjoint, branches.values()))
            if not voting or without(left, readings[axis].blank):
                return False
        pending += ((region | {axis: cells}, branch) for cells, branch in branches.items())
    return True


def _without_share(rules: RuleBoxes) -> dict[int, set[int]]:
    """For each axis, the rules that test it and have no vote when it is missing."""
    names = [ref.name for ref in rules.space.refs]
    silent: dict[int, set[int]] = defaultdict(set)
    for position, (rule, box) in enumerate(zip(rules.rules, rules.boxes, strict=True)):
        shares = dict(rule.shares)
        for axis in box:
            if not shares.get(names[axis]):
                silent[axis].add(position)
    return silent
