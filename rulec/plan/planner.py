"""Turning a list of rules into an order of tests that costs about the depth of a tree.

Rules that a test parts cleanly are parted, so a tree's rules become a tree again. Where none does,
a test may send some rules down both sides, within a budget; what is left is tried rule by rule.
The plan is in spine form: only the smaller sides nest, and the largest goes on as further arms.
"""

from dataclasses import replace
from itertools import takewhile

from rulec.garbage import collector_paused
from rulec.immutable import immutable
from rulec.model.axes import MISSING
from rulec.model.bits import lowest, union_of
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Rule
from rulec.plan.nodes import Arm, Choice, Leaf, Plan
from rulec.plan.space import Box, Space, open_in
from rulec.plan.splits import balance_point, best_cut, clean_split

_SHORT_LIST = 10  # Rules that are cheaper to try in turn than to copy.
_WIDEST_SPLIT = 12  # More groups of categories than this are halved first.
# Parting a list takes a pass over it, which is quadratic for a tree that is one long chain. Past
# this many visits to rules the rest is tried in turn, which for a chain costs as much as its depth.
_VISITS, _VISITS_PER_RULE = 2_500_000, 100


@collector_paused()
def plan_decision(model: Model, decision: Decision, max_depth: int, growth: float = 3.0) -> Plan:
    """Plan the search for the first rule that holds, in trial order, over prepared values.

    Choices nest at most `max_depth` deep, and have at most `growth` leaves a rule on average,
    beside those that stand for a gap or for a rule that holds whenever it is reached.
    """
    planner = _Planner(model, decision)
    whole = planner.space.whole
    live = [index for index in decision.trial_order if all(planner.space.boxes[index].values())]
    return planner.plan(_Task(live, whole, growth), max_depth)


@immutable(slots=True)
class _Task:
    """The rules that a row in `reachable` may meet, and the one that holds if none of them does."""

    rules: list[int]
    reachable: Box
    growth: float
    fallback: int | None = None

    def within(self, axis: int, cells: int, rules: list[int]) -> "_Task":
        return _Task(rules, {**self.reachable, axis: cells}, self.growth, self.fallback)


_Parts = tuple[int, list[_Task]]  # An axis, and tasks that share out its reachable cells.


class _Planner:
    def __init__(self, model: Model, decision: Decision) -> None:
        self.space = Space(model, [rule.region for rule in decision.rules])
        self._weights = [_weight(rule) for rule in decision.rules]
        self._visits_left = _VISITS + _VISITS_PER_RULE * len(decision.rules)

    def plan(self, task: _Task, depth: int) -> Plan:
        arms: list[Arm] = []
        while depth > 1 and len(task.rules) > 1 and self._visits_left > 0:
            self._visits_left -= len(task.rules)
            parts = self._parted(task)
            if parts is None:
                if len(shorter := (task := self._cut_short(task)).rules) <= _SHORT_LIST:
                    break
                cut = best_cut(self.space.axes, self._boxes(shorter), task.reachable)
                if cut is None:
                    break
                if leading := self._leading(task, *cut):
                    task = self._try_in_turn(task, leading, arms)
                    continue
                if (parts := self._copied(task, *cut)) is None:
                    break
            task = self._branch(task, parts, depth, arms)
        otherwise = Leaf(self._try_in_turn(task, len(task.rules), arms).fallback)
        return Choice(tuple(arms), otherwise) if arms else otherwise

    def _boxes(self, rules: list[int]) -> list[Box]:
        boxes = self.space.boxes
        return [boxes[index] for index in rules]

    def _weight_of(self, rules: list[int]) -> float:
        return sum(map(self._weights.__getitem__, rules))

    def _branch(self, task: _Task, parts: _Parts, depth: int, arms: list[Arm]) -> _Task:
        """Add an arm for each part but the largest, which is returned."""
        axis, tasks = parts
        largest = max(reversed(tasks), key=lambda each: len(each.rules))
        cells = task.reachable[axis]
        for each in tasks:
            if each is not largest:
                test = self.space.condition(axis, each.reachable[axis], cells)
                arms.append(Arm((test,), self.plan(each, depth - 1)))
                cells &= ~each.reachable[axis]
        return largest

    def _parted(self, task: _Task) -> _Parts | None:
        """Part the rules with none on two sides, if any test does."""
        found = clean_split(self._boxes(task.rules), task.reachable)
        if found is None:
            return None
        axis, positions = found
        groups = {cells: [task.rules[at] for at in ats] for cells, ats in positions.items()}
        reachable, ordered = task.reachable[axis], self.space.axes[axis].type.ordered
        covered = union_of(groups)
        gap = reachable & ~(_span(covered) if ordered else covered)
        if gap and len(task.rules) > len(groups):
            # Test for the gap once here, and not again at each leaf below.
            rest = task.within(axis, reachable & ~gap, task.rules)
            return axis, [task.within(axis, gap, []), rest]
        if ordered or len(groups) > _WIDEST_SPLIT:
            groups = self._halved(groups, ordered)
        else:
            groups = dict(sorted(groups.items(), key=lambda group: -self._weight_of(group[1])))
        tasks = [task.within(axis, cells & reachable, rules) for cells, rules in groups.items()]
        # Cells that no rule wants go with the last part, whose own tests turn them away.
        tasks[-1].reachable[axis] |= reachable & ~union_of(groups)
        return axis, tasks

    def _halved(self, groups: dict[int, list[int]], ordered: bool) -> dict[int, list[int]]:
        """Two groups that rows reach about equally often. Groups share no row, so may be mixed."""
        masks, lists = list(groups), list(groups.values())
        half = balance_point([self._weight_of(rules) for rules in lists])
        low, high = union_of(masks[:half]), union_of(masks[half:])
        if ordered:
            low |= (1 << low.bit_length()) - 2 & ~high
        return {
            low: [index for rules in lists[:half] for index in rules],
            high: [index for rules in lists[half:] for index in rules],
        }

    def _cut_short(self, task: _Task) -> _Task:
        """Drop the rules from the first that is sure to hold, which becomes the fallback."""
        reachable = task.reachable
        for position, box in enumerate(self._boxes(task.rules)):
            for axis, mask in box.items():
                if reachable[axis] & ~mask:
                    break
            else:
                return replace(task, rules=task.rules[:position], fallback=task.rules[position])
        return task

    def _leading(self, task: _Task, axis: int, cells: int) -> int:
        """How many of the first rules lie on both sides of a cut, and so are best tried before."""
        inside, outside = task.reachable[axis] & cells, task.reachable[axis] & ~cells
        masks = (self.space.boxes[index].get(axis, -1) for index in task.rules)
        return len(list(takewhile(lambda mask: mask & inside and mask & outside, masks)))

    def _copied(self, task: _Task, axis: int, cells: int) -> _Parts | None:
        """Part the rules at a cut, copying those on both sides, if the budget allows."""
        boxes = self.space.boxes
        sides = {
            side: [index for index in task.rules if boxes[index].get(axis, side) & side]
            for side in (task.reachable[axis] & cells, task.reachable[axis] & ~cells)
        }
        growth = task.growth * len(task.rules) / sum(map(len, sides.values()))
        if growth < 1:
            return None
        task = replace(task, growth=growth)
        return axis, [task.within(axis, side, rules) for side, rules in sides.items()]

    def _try_in_turn(self, task: _Task, count: int, arms: list[Arm]) -> _Task:
        """Add an arm for each of the first `count` rules, and return what is left to do."""
        reachable = dict(task.reachable)

        def can_hold(box: Box) -> bool:
            return all(reachable[axis] & mask for axis, mask in box.items())

        for index in task.rules[:count]:
            box = self.space.boxes[index]
            open_tests = open_in(box, reachable)
            if not open_tests:
                return _Task([], reachable, task.growth, index)
            if not can_hold(open_tests):
                continue
            arms.append(Arm(self.space.conditions(open_tests, reachable), Leaf(index)))
            if len(open_tests) == 1:
                [(axis, mask)] = open_tests.items()
                reachable[axis] &= ~mask
        rest = [index for index in task.rules[count:] if can_hold(self.space.boxes[index])]
        return _Task(rest, reachable, task.growth, task.fallback)


def _weight(rule: Rule) -> float:
    """About how many rows reach a rule."""
    if rule.counts is None or rule.counts.inherited:
        return 1.0
    return 1.0 + sum(weight for _, weight in rule.counts.weights)


def _span(mask: int) -> int:
    """An ordered mask with the gaps between its known cells filled."""
    known = mask & ~MISSING
    return mask | (1 << known.bit_length()) - (1 << lowest(known)) if known else mask
