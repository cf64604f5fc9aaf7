"""The search for the rows that a list of boxes leaves uncovered."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from rulec.analyze.regions.index import Box, BoxIndex, intersection
from rulec.errors import Undecided
from rulec.model.bits import below, highest, lowest, members, without

_Pick = Callable[[int], int]

DEFAULT_BUDGET = 500_000
_EVERY_AXIS = -1
_FEW_AXES = 64
_FEW_BORDERS = 64


class Budget:
    """Counts the regions that a proof looks at, so that a hard one ends alike on any machine."""

    def __init__(self, steps: int = DEFAULT_BUDGET) -> None:
        self.steps = self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Undecided(
                f"the search stopped at its budget of {self.steps:,} steps",
                "raise it with --budget, or split the decision into smaller ones",
            )


class _Split(NamedTuple):
    """Search `first`, then the rest of the axis, unless the box `covered_by` holds that rest."""

    axis: int
    first: int
    covered_by: int | None = None


class _Branch(NamedTuple):
    """A split under way: the side still to search or, if there is none, why it is covered."""

    axis: int
    box: Box | None
    alive: int
    reasons: int


class Boxes(BoxIndex):
    def __init__(self, boxes: Sequence[Box], full: Sequence[int], budget: Budget) -> None:
        super().__init__(boxes, full)
        self.budget = budget

    def uncovered(self, box: Box, among: int) -> Iterator[Box]:
        """Disjoint boxes that together hold just the rows of `box` that none of `among` holds."""
        if not all(box.values()):
            return
        alive = self.meeting(box, among)
        greedy = len(self.axes) > _FEW_AXES and not self.containing(box, alive)
        if not (exits := self._greedy_exits(box, alive) if greedy else []):
            yield from self._search(box, alive)
            return
        yield box | dict(exits)
        while exits:
            axis, outside = exits.pop()
            rest = box | dict(exits)
            rest[axis] = rest.get(axis, self.full[axis]) ^ outside
            yield from self._search(rest, self.meeting(rest, alive))

    def cover(self, box: Box, among: int) -> bool:
        return next(self.uncovered(box, among), None) is None

    def witnesses(self, box: Box, among: int) -> Iterator[Box]:
        """Like `uncovered`, but the parts may overlap and the first tends to come much sooner."""
        if not all(box.values()):
            return
        alive = self.meeting(box, among)
        for pick_box, pick_cell in product((highest, lowest), repeat=2):
            if (part := self._guess(box, alive, pick_box, pick_cell)) is not None:
                yield part
                break
        if alive:
            yield from self.uncovered(box, alive)

    def first_hits(self, box: Box, wanted: int, present: int) -> Iterator[tuple[int, Box]]:
        """Where in the box one of `wanted` is the first of `present` to hold, and which."""
        alive = self.meeting(box, present)
        if alive & wanted and (holders := self.containing(box, alive)):
            alive &= below(lowest(holders) + 1)
        for position in members(alive & wanted):
            inside = intersection(box, self.boxes[position])
            for part in self.uncovered(inside, alive & below(position)):
                yield position, part

    def _search(self, box: Box, alive: int) -> Iterator[Box]:
        """A satisfiability search; `alive` are the boxes that meet the part being searched.

        A part that is covered reports the axes that its proof used, and the other side of a split
        on any other axis is then covered too.
        """
        branches: list[_Branch] = []
        while True:
            self.budget.spend()
            step = self._step(box, alive) if alive else None
            if isinstance(step, _Split):
                axis, first, covered_by = step
                if covered_by is None:
                    rest = box.get(axis, self.full[axis]) ^ first
                    branches.append(_Branch(axis, box | {axis: rest}, alive, 0))
                else:
                    branches.append(_Branch(axis, None, 0, self._axes_of(covered_by)))
                box, alive = box | {axis: first}, alive & self.look(axis, first)[0]
                continue
            if not alive:
                yield box
            reasons = _EVERY_AXIS if step is None else self._axes_of(step)
            while branches:
                axis, waiting, alive, earlier_reasons = branches.pop()
                if not reasons >> axis & 1:
                    continue
                if waiting is not None:
                    branches.append(_Branch(axis, None, 0, reasons))
                    box, alive = waiting, alive & self.look(axis, waiting[axis])[0]
                    break
                reasons |= earlier_reasons
            else:
                return

    def _guess(self, box: Box, alive: int, pick_box: _Pick, pick_cell: _Pick) -> Box | None:
        """Leave one box after another by fixing an axis to one cell, and never turn back."""
        box = dict(box)
        while alive:
            for axis, mask in self.boxes[pick_box(alive)].items():
                if outside := without(box.get(axis, self.full[axis]), mask):
                    box[axis] = 1 << pick_cell(outside)
                    alive &= self.look(axis, box[axis])[0]
                    break
            else:
                return None
        return box

    def _greedy_exits(self, box: Box, alive: int) -> list[tuple[int, int]]:
        """Axes and cells that lead outside each box in turn, or none if that comes to a dead end.

        Unlike a step of the search, one of these needs no look at every axis.
        """
        part, taken = dict(box), []
        while alive:
            exits = [
                ((alive & self.look(axis, outside)[0]).bit_count(), axis, outside)
                for axis, mask in self.boxes[highest(alive)].items()
                if (outside := without(part.get(axis, self.full[axis]), mask))
            ]
            if not exits:
                return []
            _, axis, outside = min(exits)
            part[axis] = outside
            taken.append((axis, outside))
            alive &= self.look(axis, outside)[0]
        return taken

    def _axes_of(self, position: int) -> int:
        return sum(1 << axis for axis in self.boxes[position])

    def _step(self, box: Box, alive: int) -> _Split | int:
        """How to split the box, or the position of one that covers it."""
        last = highest(alive)
        unsettled = []
        for axis, mask in self.boxes[last].items():
            here = box.get(axis, self.full[axis])
            if here & mask == here:
                continue
            failing = self.look(axis, here)[1] & alive
            if failing != alive:
                unsettled.append((axis, here, mask, failing))
            elif (part := self._clean_part(axis, here, mask, alive)) != here:
                return _Split(axis, here ^ part)  # It cuts no box, as in a tree.
            else:
                unsettled.append((axis, here, mask, 0))
        return self._step_among_overlaps(box, alive, unsettled) if unsettled else last

    def _clean_part(self, axis: int, here: int, mask: int, among: int) -> int:
        """Cells that no box lies astride, or else all of `here`."""
        if (here ^ here << 1).bit_count() > _FEW_BORDERS:
            # Taking categories out one by one leaves ever more runs to look up. Halving does not.
            half = here & below((lowest(here) + highest(here) + 1) // 2)
            if (part := self._component(axis, here, half, among)) != here:
                return part
        return self._component(axis, here, here & mask, among)

    def _component(self, axis: int, here: int, seed: int, among: int) -> int:
        """Grow the cells `seed` until none of `among` lies partly in it and partly out."""
        while seed != here:
            astride = among & self.look(axis, seed)[0] & self.look(axis, here ^ seed)[0]
            if not astride:
                break
            seed |= self.boxes[highest(astride)].get(axis, here) & here
        return seed

    def _step_among_overlaps(
        self, box: Box, alive: int, unsettled: list[tuple[int, int, int, int]]
    ) -> _Split | int:
        self.budget.spend(len(self.axes) // _FEW_AXES)
        failing_on = {}
        once = twice = thrice = 0
        for axis in self.axes:
            if failing := self.look(axis, box.get(axis, self.full[axis]))[1] & alive:
                failing_on[axis] = failing
                thrice |= twice & failing
                twice |= once & failing
                once |= failing
        if once != alive:
            return highest(alive ^ once)
        if twice == alive:
            most = alive.bit_count() * 3 // 4
            for axis, here, mask, failing in unsettled:  # A tree with a few other rules in it.
                if failing.bit_count() <= most:
                    continue
                if (part := self._component(axis, here, here & mask, failing)) != here:
                    return _Split(axis, here ^ part)
        # Step outside the box that is nearest to covering everything.
        nearest = highest(alive ^ twice or alive ^ thrice or alive)
        open_axes = [axis for axis in self.boxes[nearest] if failing_on.get(axis, 0) >> nearest & 1]
        axis = max(open_axes, key=lambda each: failing_on[each].bit_count())
        outside = without(box.get(axis, self.full[axis]), self.boxes[nearest][axis])
        return _Split(axis, outside, nearest if len(open_axes) == 1 else None)
