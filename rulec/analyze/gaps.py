"""The regions in which a decision gives no answer, each made as large as it can be."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import and_

from rulec.analyze.findings import Finding, Kind
from rulec.analyze.regions.chains import Chains, RuleBoxes
from rulec.analyze.regions.index import Box, intersection
from rulec.analyze.regions.space import Row
from rulec.analyze.regions.voting import votes_fill_tree
from rulec.model.axes import MISSING
from rulec.model.bits import below, highest, lowest, members, middle, without
from rulec.model.decisions import Hit


def can_have_gaps(rules: RuleBoxes) -> bool:
    decision = rules.decision
    if decision.otherwise or decision.hit.gives_list or decision.hit is Hit.COUNT:
        return False  # An empty list and a count of 0 are answers.
    return not votes_fill_tree(rules) and rules.leaves_rows


class Gaps:
    def __init__(self, chains: Chains, rules: RuleBoxes) -> None:
        self.chains, self.space, self.decision = chains, chains.space, rules.decision
        self.index = rules.tally.index if rules.tally else rules.index
        full = self.space.full
        self._known = {
            axis: full[axis] ^ MISSING for axis in self.space.input_axes if full[axis] & MISSING
        }
        tested = {self.space.readings[0][ref].number for ref in self.decision.refs}
        self._own_known = {axis: self._known[axis] for axis in tested & self._known.keys()}
        self._found: list[Box] = []
        self._rules = rules

    def with_known_values(self) -> Iterator[Finding]:
        return self._search(Kind.GAP, self._known)

    def with_missing_values(self) -> Iterator[Finding]:
        """What is left once `with_known_values` has run to its end."""
        return self._search(Kind.MISSING_GAP, {}) if self._known else iter(())

    def _search(self, kind: Kind, start: Box) -> Iterator[Finding]:
        for uncovered in self._unanswered(start):
            pending = [uncovered]
            while pending:
                box = pending.pop()
                part = {axis: self._first_span(axis, mask) for axis, mask in box.items()}
                done = self._listed_around(part)
                if done is None and self._told_before(kind, part):
                    done = intersection(part, self._own_known)
                if done is None and (row := self.chains.row_in([part])) is not None:
                    done = self._grown(part, keep_missing=False)
                    if self._told_before(kind, done):
                        done = self._grown(part, keep_missing=True)
                    yield self._finding(kind, done, row)
                pending += self._outside(box, part if done is None else done)

    def _unanswered(self, start: Box) -> Iterator[Box]:
        for tile in self._rules.tiles:
            if not self._rules.tally:
                yield from tile.uncovered(start)
            elif next(tile.uncovered(start), None) is not None:
                yield from self.index.uncovered(intersection(tile.region, start), self.index.all)

    def _told_before(self, kind: Kind, box: Box) -> bool:
        return kind is Kind.MISSING_GAP and self.chains.reaches([intersection(box, self._known)])

    def _finding(self, kind: Kind, box: Box, row: Row) -> Finding:
        self._found.append(box)
        name, region = self.decision.name, self.space.text(box)
        return Finding(
            kind,
            name,
            f"no rule of {name!r} holds when {region}" if box else f"no rule of {name!r} can hold",
            "add a rule or `otherwise`"
            if kind is Kind.GAP
            else "add `or missing` or `otherwise`, or give the input a `default` or `required`",
            row=row,
            region=region,
            place=self.decision.place,
        )

    def _listed_around(self, box: Box) -> Box | None:
        self.space.budget.spend(1 + len(self._found) // 200)
        full = self.space.full
        for listed in reversed(self._found):
            for axis, mask in listed.items():
                if box.get(axis, full[axis]) | mask != mask:
                    break
            else:
                return listed
        return None

    def _outside(self, box: Box, taken: Box) -> Iterator[Box]:
        for axis, mask in taken.items():
            here = box.get(axis, self.space.full[axis])
            if rest := without(here, mask):
                yield box | {axis: rest}
                box = box | {axis: here & mask}

    def _first_span(self, axis: int, mask: int) -> int:
        """The known cells if there are any, and of an ordered input only their first interval."""
        known = without(mask, MISSING)
        if known and self.space.axes[axis].type.ordered:
            later_taken = without(self.space.full[axis], mask | below(lowest(known)))
            return known & below(lowest(later_taken)) if later_taken else known
        return known or mask

    def _grown(self, box: Box, keep_missing: bool) -> Box:
        def if_needed(axis: int, mask: int, beside: int) -> int | None:
            return mask if beside or (keep_missing and mask == MISSING) else None

        needed = self._revised(dict(reversed(box.items())), if_needed)
        return self._revised(needed, self._widened)

    def _revised(self, box: Box, revise: Callable[[int, int, int], int | None]) -> Box:
        """Change or drop each mask in turn, given the rules that all the others then let in."""
        look, earlier = self.index.look, self.index.meeting({}, self.index.all)
        passing = (look(axis, mask)[0] for axis, mask in reversed(box.items()))
        later = list(accumulate(passing, and_, initial=earlier))[:-1]
        revised: Box = {}
        for axis, mask in box.items():
            if (new := revise(axis, mask, earlier & later.pop())) is not None:
                revised[axis] = new
                earlier &= look(axis, new)[0]
        return revised

    def _widened(self, axis: int, mask: int, beside: int) -> int:
        """The cells around `mask` that none of the rules `beside` it holds."""
        if mask == MISSING:
            return mask
        free = self.space.full[axis]
        if not self.space.axes[axis].type.ordered:
            for position in members(beside):
                if (free := without(free, self.index.boxes[position][axis])) == mask:
                    break
            return free
        while blocking := self.index.look(axis, free)[0] & beside:
            taken = self.index.boxes[middle(blocking)][axis]
            free = without(free, taken)
            if under := without(taken & below(lowest(mask)), MISSING):
                free = without(free, below(highest(under)) ^ MISSING)
            if over := without(taken, below(highest(mask))):
                free &= below(lowest(over))
        return free
