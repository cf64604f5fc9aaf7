"""Answers that several rules make together: the collecting policies, and votes by `shares`."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from rulec.analyze.regions.boxes import Boxes
from rulec.analyze.regions.index import Box
from rulec.analyze.regions.space import Space
from rulec.model.axes import MISSING, Axis
from rulec.model.bits import below, borders, members
from rulec.model.decisions import Decision, Hit
from rulec.model.evaluator import Answer, answer
from rulec.model.inputs import Domain
from rulec.model.rules import Ref, Rule
from rulec.model.types import ORDINAL_RANGE, from_ordinal

Cut = tuple[int, int]  # An axis, and the cells to part from the others.


class Term(NamedTuple):
    """A rule's part in the answer within a box, and the tests that the box leaves open."""

    position: int
    weight: float
    open: tuple[tuple[int, int, float], ...]  # Axis, cells, and the share that they bring.


def comparable(prediction: Any) -> Hashable:
    """A prediction as a key. Unlike Python, it tells true from 1."""
    if isinstance(prediction, list):
        return "list", *map(comparable, prediction)
    if isinstance(prediction, dict):
        return frozenset((name, comparable(value)) for name, value in prediction.items())
    return isinstance(prediction, bool), prediction


def halves(box: Box, cut: Cut, full: Sequence[int]) -> list[Box]:
    """For a stack. The half of known values goes on top: there fewer rules vote, and each tells."""
    axis, cells = cut
    parts = [box | {axis: box.get(axis, full[axis]) ^ cells}, box | {axis: cells}]
    return parts[::-1] if cells & MISSING else parts


class Tally:
    """The answer of a decision where no single rule gives it. `rules` are in trial order."""

    def __init__(
        self, space: Space, side: int, decision: Decision, rules: Sequence[Rule], boxes: list[Box]
    ) -> None:
        self.space, self.side, self.decision, self.rules = space, side, decision, rules
        self._shares = [self._shares_of(*each) for each in zip(rules, boxes, strict=True)]
        reaches = [
            box | {axis: box[axis] | blank for axis, (blank, _) in shares.items()}
            for box, shares in zip(boxes, self._shares, strict=True)
        ]
        self.index = Boxes(reaches, space.full, space.budget)

    def _shares_of(self, rule: Rule, box: Box) -> dict[int, tuple[int, float]]:
        """For each axis on which a missing value votes: those cells, and their share."""
        found = {}
        for name, share in rule.shares:
            reading = self.space.readings[self.side].get(Ref(name))
            if reading and reading.number in box and share > 0:
                blank = reading.blank & self.space.full[reading.number]
                if blank and not blank & box[reading.number]:
                    found[reading.number] = blank, share
        return found

    def terms(self, box: Box) -> list[Term]:
        found = []
        for position in members(self.index.meeting(box, self.index.all)):
            weight, open = 1.0, []
            for axis, mask in self.index.boxes[position].items():
                here = box.get(axis, self.space.full[axis])
                blank, share = self._shares[position].get(axis, (0, 1.0))
                if here & mask != here:
                    open.append((axis, here & mask, 1.0))
                if here & blank == here:
                    weight *= share
                elif here & blank:
                    open.append((axis, here & blank, share))
            found.append(Term(position, weight, tuple(sorted(open))))
        self.space.budget.spend(1 + len(found) // 8)
        return found

    def answer(self, box: Box, terms: Sequence[Term]) -> Answer:
        """What the evaluator makes of the terms, which must all be settled in the box."""
        few = replace(self._bare, rules=tuple(self.rules[term.position] for term in terms))
        self.space.budget.spend(1 + len(terms))
        return answer(few, self.space.facts(box, self.side, few.refs))

    @cached_property
    def _bare(self) -> Decision:
        outputs = self.decision.outputs
        if self.decision.blends:
            outputs = (replace(outputs[0], domain=Domain(self.decision.classes)),)
        return replace(self.decision, rules=(), outputs=outputs)

    def giving(self, box: Box, wanted: dict[int, int], axes: Sequence[int | None]) -> Iterator[Box]:
        """The parts of the box in which the answer, which has one output, is in `wanted`."""
        (number,) = axes
        assert number is not None
        axis, pending = self.space.axes[number], [box]
        while pending:
            box = pending.pop()
            terms = self.terms(box)
            cut = first_cut(terms)
            if cut is None:
                reach = axis.bit(self.answer(box, terms).prediction)
            else:
                reach = self._reach(axis, terms)
            if reach & wanted[number] == reach:
                yield box
            elif cut and reach & wanted[number]:
                pending += halves(box, cut, self.space.full)

    def _reach(self, axis: Axis, terms: Sequence[Term]) -> int:
        """Cells that hold every answer that the terms can give."""
        hit = self.decision.hit
        if hit not in (Hit.SUM, Hit.COUNT):
            if hit.picks_one:
                return axis.every
            given = [self.rules[term.position].outcome[0] for term in terms]
            reach = sum({axis.bit(value) for value in [*given, None]})
        else:
            first, last = ORDINAL_RANGE[axis.type]
            low, high = (
                axis.cell(from_ordinal(min(max(bound, first), last), axis.type))
                for bound in self._bounds(terms)
            )
            sure = any(not term.open and self._amount(term) is not None for term in terms)
            reach = below(high + 1) ^ below(low) | (0 if sure else MISSING)
        if self.decision.otherwise and all(term.open for term in terms):
            reach |= axis.bit(self.decision.otherwise.outcome[0])
        return reach

    def _amount(self, term: Term) -> Any:
        return 1 if self.decision.hit is Hit.COUNT else self.rules[term.position].outcome[0]

    def _bounds(self, terms: Sequence[Term]) -> tuple[float, float]:
        """The least and the greatest total. Bands of one input, as on a scorecard, add once."""
        low = high = size = 0
        steps: dict[int, Counter[int]] = {}
        for term in terms:
            amount = self._amount(term) or 0
            size += abs(amount)
            if len(term.open) == 1:
                axis, cells, _ = term.open[0]
                for turn, cell in enumerate(borders(cells)):
                    steps.setdefault(axis, Counter())[cell] += -amount if turn % 2 else amount
            else:
                low += min(amount, 0) if term.open else amount
                high += max(amount, 0) if term.open else amount
        for by_cell in steps.values():
            totals = [0]
            for cell in sorted(by_cell):
                totals.append(totals[-1] + by_cell[cell])
            low, high = low + min(totals), high + max(totals)
        rounding = 0 if self.order_free else size * 1e-9
        return low - rounding, high + rounding

    @cached_property
    def order_free(self) -> bool:
        """Whether hits may be taken in any order: a sum of doubles must then never round."""
        if self.decision.hit is not Hit.SUM:
            return not self.decision.hit.gives_list
        amounts: list[Any] = [rule.outcome[0] or 0 for rule in self.rules]
        return all(isinstance(each, int) for each in amounts) or (
            sum(map(abs, amounts)) < 2**40 and all(each * 1024 % 1 == 0 for each in amounts)
        )


def first_cut(terms: Sequence[Term]) -> Cut | None:
    return next((term.open[0][:2] for term in terms if term.open), None)
