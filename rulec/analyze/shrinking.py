"""Making a first-hit list of boxes smaller without changing the outcome of any row."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from rulec.analyze.regions.boxes import Boxes, Budget
from rulec.analyze.regions.chains import Chains
from rulec.analyze.regions.index import Box
from rulec.errors import Undecided
from rulec.model.axes import MISSING
from rulec.model.bits import below, highest, lowest, members, positions_by, without
from rulec.model.rules import Outcome
from rulec.model.size import set_size

_STEPS_A_QUESTION = 2_000  # A change that is harder than this to prove is not made.
_MOST_CATEGORIES_TRIED = 64
_MOST_ROUNDS = 4
_MOST_RULES_FOR_ANOTHER_ROUND = 1_000  # On a long list it is slow and gains next to nothing.


@dataclass(frozen=True)
class Entry:
    """What has become of the rule at `origin` in the trial order."""

    origin: int
    box: Box
    outcome: Outcome


class Shrinker:
    """`fallback` answers where no box holds. Some box always goes on testing each `pinned` axis.

    Within one pass every change is judged against the list as it was. That is sound because the
    boxes up to any position only ever come to hold more rows.
    """

    def __init__(self, chains: Chains, fallback: Outcome, pinned: set[int]) -> None:
        self.chains, self.space = chains, chains.space
        self.fallback, self.pinned = fallback, pinned

    def size(self, entries: list[Entry]) -> tuple[int, int]:
        sizes = [self._cost(*test) for entry in entries for test in entry.box.items()]
        return sum(tests for tests, _ in sizes), sum(values for _, values in sizes)

    def shrunk(self, entries: list[Entry], may_overlap: bool) -> list[Entry]:
        for _ in range(_MOST_ROUNDS):
            before = entries
            entries = self._merged(entries)
            entries = self._pruned(self._widened(entries) if may_overlap else entries)
            if entries == before or len(entries) > _MOST_RULES_FOR_ANOTHER_ROUND:
                return self._merged(entries)
        return entries

    def _start_pass(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._index = Boxes([entry.box for entry in entries], self.space.full, Budget())
        self._by_outcome = positions_by(entry.outcome for entry in entries)
        self._mentions = Counter(axis for entry in entries for axis in entry.box)
        self._complete = not self._has_rows(self._index.uncovered({}, self._index.all))

    def _has_rows(self, boxes: Iterator[Box]) -> bool:
        """True too if it is hard to tell."""
        self._index.budget.left = _STEPS_A_QUESTION + 4 * len(self._entries)
        self.space.budget.left = _STEPS_A_QUESTION
        try:
            return self.chains.reaches(boxes)
        except Undecided:
            return True

    def _harmless(self, position: int, box: Box, present: int) -> bool:
        """Whether `present` gives this position's outcome to all of the box that gets so far."""
        outcome = self._entries[position].outcome
        rivals = without(present, self._by_outcome[outcome] | below(position))
        wrong = (part for _, part in self._index.first_hits(box, rivals, present))
        if outcome == self.fallback or (self._complete and present == self._index.all):
            return not self._has_rows(wrong)
        return not self._has_rows(chain(self._index.uncovered(box, present), wrong))

    def _may_drop(self, axes: Box | list[int]) -> bool:
        return all(self._mentions[axis] > 1 for axis in self.pinned.intersection(axes))

    def _cost(self, axis: int, mask: int) -> tuple[int, int]:
        full = self.space.full[axis]
        return (0, 0) if mask == full else set_size(self.space.axes[axis].values(mask, full))

    def _merged(self, entries: list[Entry]) -> list[Entry]:
        """Fold each box into an earlier one from which it differs along one axis only."""
        self._start_pass(entries)
        kept: dict[int, Entry] = {}
        firsts: dict[Hashable, int] = {}
        for position, entry in enumerate(entries):
            tests = frozenset(entry.box.items())
            keys = {test[0]: (entry.outcome, test[0], tests - {test}) for test in tests}
            for axis, key in keys.items():
                at = firsts.get(key)
                if at is None or axis not in kept[at].box:
                    continue
                if kept[at].box | {axis: entry.box[axis]} != entry.box:
                    continue  # It has since taken in another box.
                box = kept[at].box | {axis: kept[at].box[axis] | entry.box[axis]}
                whole = box[axis] == self.space.full[axis]
                if whole and axis in self.pinned and self._mentions[axis] <= 2:
                    continue
                if all(box.values()) and self._harmless(at, entry.box, self._index.all):
                    self._mentions.subtract([*entry.box, *[axis] * whole])
                    if whole:
                        del box[axis]
                    kept[at] = replace(kept[at], box=box)
                    break
            else:
                kept[position] = entry
                firsts.update(dict.fromkeys(keys.values(), position))
        return list(kept.values())

    def _widened(self, entries: list[Entry]) -> list[Entry]:
        self._start_pass(entries)
        kept: list[Entry] = []
        swallowed = 0
        last_to_matter = highest(without(self._index.all, self._by_outcome.get(self.fallback, 0)))
        for position, entry in enumerate(entries):
            if swallowed >> position & 1 and self._may_drop(entry.box):
                self._mentions.subtract(entry.box.keys())
                continue
            if position <= last_to_matter and all(entry.box.values()):
                entry = replace(entry, box=self._simplest(position))
                swallowed |= self._index.inside(entry.box)
            kept.append(entry)
        return kept

    def _simplest(self, position: int) -> Box:
        box = dict(self._entries[position].box)
        for axis in list(box):
            if self._may_drop([axis]) and self._may_take(
                position, box, axis, self.space.full[axis]
            ):
                self._mentions[axis] -= 1
                del box[axis]
        for axis in box:
            for mask in self._simpler_masks(position, box, axis):
                if mask not in (0, self.space.full[axis]):
                    box[axis] = min(box[axis], mask, key=lambda each: self._cost(axis, each))
        return box

    def _may_take(self, position: int, box: Box, axis: int, cells: int) -> bool:
        more = box | {axis: without(cells & self.space.full[axis], box[axis])}
        return self._harmless(position, more, self._index.all)

    def _simpler_masks(self, position: int, box: Box, axis: int) -> Iterator[int]:
        """Other masks that will do, each judged against the one that the box has by then."""
        full = self.space.full[axis]
        if self._cost(axis, box[axis]) <= (1, 1):
            return

        def unneeded(cells: int) -> bool:
            return not self._has_rows(self._index.uncovered(box | {axis: cells}, below(position)))

        if box[axis] & MISSING and unneeded(MISSING):
            yield box[axis] ^ MISSING
        if self.space.axes[axis].type.ordered:
            known = without(box[axis], MISSING)
            under, up_to = below(max(lowest(known), 1)), below(max(highest(known), 1))
            for cells in (up_to, without(full, under), up_to ^ under):
                if self._may_take(position, box, axis, without(cells, MISSING)):
                    yield box[axis] | without(cells & full, MISSING)
        elif full.bit_count() <= _MOST_CATEGORIES_TRIED:
            others = (1 << cell for cell in members(without(full, box[axis] | MISSING)))
            yield box[axis] | sum(it for it in others if self._may_take(position, box, axis, it))
            own = (1 << cell for cell in members(box[axis]))
            yield box[axis] ^ sum(filter(unneeded, own))

    def _pruned(self, entries: list[Entry]) -> list[Entry]:
        """Drop the boxes whose rows get the same outcome without them, the last ones first."""
        self._start_pass(entries)
        present = self._index.all
        for position in reversed(range(len(entries))):
            box, rest = entries[position].box, present ^ 1 << position
            if self._may_drop(box) and self._harmless(position, box, rest):
                self._mentions.subtract(box.keys())
                present = rest
        return [entries[position] for position in members(present)]
