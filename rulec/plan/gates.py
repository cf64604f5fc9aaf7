"""Planning the search for every rule that holds, or that votes with its `shares`.

Runs of neighbouring rules stand behind a gate that tests what they have in common. Each rule
appears once and in trial order, and a row passes over most of a tree's rules unasked.
"""

from itertools import pairwise

from rulec.garbage import collector_paused
from rulec.model.bits import union_of
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Ref, Rule
from rulec.model.sets import ValueSet
from rulec.plan.nodes import Gate
from rulec.plan.space import Box, Space

_LEAST_FAN = 2.0
_SHORTEST_RUN = 3


def voting_shares(rule: Rule) -> tuple[tuple[str, float], ...]:
    """The shares by which a rule's vote is multiplied when their inputs are missing."""
    region = rule.region
    return tuple(
        (name, share)
        for name, share in rule.shares
        if Ref(name) in region and not region[Ref(name)].missing
    )


@collector_paused()
def plan_gates(model: Model, decision: Decision, max_depth: int) -> tuple[Gate, ...]:
    """Gates, at most `max_depth` deep, that let a missing value through where it has a share."""
    space = Space(model, [_voting_region(rule) for rule in decision.rules])
    order = [index for index in decision.trial_order if all(space.boxes[index].values())]
    boxes = [space.boxes[index] for index in order]
    # Neighbours that share few tests are far apart in the tree, so runs end between them.
    kinship = [0, *(len(left.items() & right.items()) for left, right in pairwise(boxes))]

    def gates(run: range, reachable: Box, depth: int) -> tuple[Gate, ...]:
        found: list[Gate] = []
        longest = len(run) / max(_LEAST_FAN, len(run) ** (1 / depth)) if depth > 1 else 1
        for part in _runs(run, longest, kinship):
            if len(part) < _SHORTEST_RUN:
                found += (Gate(space.conditions(boxes[at], reachable), order[at]) for at in part)
                continue
            hull = _hull(boxes[part.start : part.stop])
            conditions = space.conditions(hull, reachable)
            narrowed = {axis: mask & reachable[axis] for axis, mask in hull.items()}
            inner = gates(part, reachable | narrowed, depth - 1 if conditions else depth)
            found += [Gate(conditions, inner)] if conditions else inner
        return tuple(found)

    return gates(range(len(order)), space.whole, max_depth)


def _voting_region(rule: Rule) -> dict[Ref, ValueSet]:
    shared = (Ref(name) for name, _ in voting_shares(rule))
    return rule.region | {ref: rule.region[ref].with_missing(True) for ref in shared}


def _runs(whole: range, longest: float, kinship: list[int]) -> list[range]:
    runs = []
    pending = [whole]
    while pending:
        run = pending.pop()
        if len(run) <= max(longest, 1):
            runs.append(run)
            continue
        margin, middle = max(1, len(run) // 8), (run.start + run.stop) / 2
        ends = range(run.start + margin, run.stop - margin + 1)
        end = min(ends, key=lambda at: (kinship[at], abs(at - middle)))
        pending += [range(end, run.stop), range(run.start, end)]
    return runs


def _hull(boxes: list[Box]) -> Box:
    """The smallest box that holds all the boxes."""
    common = set(boxes[0]).intersection(*boxes)
    return {axis: union_of(box[axis] for box in boxes) for axis in boxes[0] if axis in common}
