"""A model's decisions as boxes, and the rows on which they give a wanted answer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from heapq import merge
from itertools import count, groupby

from rulec.analyze.regions.boxes import Boxes
from rulec.analyze.regions.index import Box, intersection
from rulec.analyze.regions.space import Row, Space
from rulec.analyze.regions.tally import Tally
from rulec.analyze.regions.tiles import Tile, tiles_of
from rulec.model.bits import below, members, positions_by, without
from rulec.model.decisions import Decision, Hit
from rulec.model.evaluator import Answer, shaped
from rulec.model.rules import Outcome


class RuleBoxes:
    """One decision's rules, by their position in its trial order."""

    def __init__(self, space: Space, side: int, decision: Decision) -> None:
        self.space, self.side, self.decision = space, side, decision
        self.rules = [decision.rules[index] for index in decision.trial_order]
        self.boxes = [space.box(rule.conditions, side) for rule in self.rules]
        readings = space.readings[side]
        self.answer_axes = [
            readings[ref].number if ref in readings else None for ref in decision.answer_refs
        ]

    def label(self, position: int) -> str:
        return self.decision.label(self.decision.trial_order[position])

    def answer_of(self, position: int) -> Answer:
        """What a rule that answers alone gives, without the probabilities."""
        rule = self.rules[position]
        confidence = rule.confidence if self.decision.has_probabilities else None
        return Answer(shaped(self.decision, rule.outcome), confidence, self.label(position))

    @cached_property
    def index(self) -> Boxes:
        return Boxes(self.boxes, self.space.full, self.space.budget)

    @cached_property
    def tally(self) -> Tally | None:
        if self.decision.hit.picks_one and not self.decision.blends:
            return None
        named = [replace(rule, name=self.label(at)) for at, rule in enumerate(self.rules)]
        return Tally(self.space, self.side, self.decision, named, self.boxes)

    @property
    def fallback(self) -> Outcome:
        otherwise = self.decision.otherwise
        return otherwise.outcome if otherwise else (None,) * len(self.decision.outputs)

    @cached_property
    def by_outcome(self) -> dict[Outcome, int]:
        return positions_by(rule.outcome for rule in self.rules)

    @cached_property
    def tiles(self) -> list[Tile]:
        return list(tiles_of(self.boxes, self.space))

    @cached_property
    def leaves_rows(self) -> bool:
        """Whether some row may pass no rule."""
        return any(True for tile in self.tiles for _ in tile.uncovered({}))

    def conflicts(self) -> Iterator[tuple[int, int, Box]]:
        """The pairs of rules that may break `unique` or `any`, and the box that they share."""
        if self.decision.hit not in (Hit.UNIQUE, Hit.ANY):
            return
        for (second, first), _ in groupby(merge(*map(self._conflicts_in, self.tiles))):
            self.space.budget.spend()
            yield first, second, intersection(self.boxes[first], self.boxes[second])

    def _conflicts_in(self, tile: Tile) -> Iterator[tuple[int, int]]:
        """Each pair with the later rule first, in ascending order."""
        positions, index = tile.positions, tile.index
        outcomes = [self.rules[position].outcome for position in positions]
        agreeing = positions_by(outcomes) if self.decision.hit is Hit.ANY else {}
        for second, box in enumerate(index.boxes):
            rivals = without(below(second), agreeing.get(outcomes[second], 0))
            for first in members(index.meeting(box, rivals)):
                yield positions[second], positions[first]

    def agreeing(self, box: Box) -> Iterator[Box]:
        """The parts of the box in which this decision gives what the box says of its answer."""
        wanted = {axis: box[axis] for axis in self.answer_axes if axis is not None and axis in box}
        rest: Iterable[Box] = [box]
        if self.decision.hit.picks_one:
            giving = sum(
                rules for outcome, rules in self.by_outcome.items() if self._fits(outcome, wanted)
            )
            yield from (part for _, part in self.index.first_hits(box, giving, self.index.all))
            may_fit = self.tally or self._fits(self.fallback, wanted)
            rest = self.index.uncovered(box, self.index.all) if may_fit else ()
        for part in rest:
            yield from self.tally.giving(part, wanted, self.answer_axes) if self.tally else [part]

    def _fits(self, outcome: Outcome, wanted: dict[int, int]) -> bool:
        return all(
            self.space.axes[axis].bit(value) & wanted[axis]
            for axis, value in zip(self.answer_axes, outcome, strict=True)
            if axis in wanted
        )

    def narrow_answers(self) -> None:
        """Take from the axes of this decision's answer the values that it plainly never gives."""
        if all(axis is None for axis in self.answer_axes) or self.tally:
            return
        outcomes = list(self.by_outcome)
        if self.decision.otherwise or self.leaves_rows:
            outcomes.append(self.fallback)
        for output, axis in enumerate(self.answer_axes):
            if axis is not None:
                given = {self.space.axes[axis].bit(outcome[output]) for outcome in outcomes}
                self.space.narrow(axis, sum(given))


class Chains:
    """Every decision of a space. Tested answers are free axes until `realised` ties them down."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.decisions: list[dict[str, RuleBoxes]] = []
        self._givers: dict[int, tuple[int, RuleBoxes]] = {}
        ranks = count()
        for at, side in enumerate(space.sides):
            self.decisions.append({})
            for decision in side.decisions:
                rank = next(ranks)
                boxes = self.decisions[at][decision.name] = RuleBoxes(space, at, decision)
                if not self._givers.keys() & set(boxes.answer_axes):
                    boxes.narrow_answers()
                for axis in boxes.answer_axes:
                    if axis is not None:
                        self._givers.setdefault(axis, (rank, boxes))

    def realised(self, boxes: Iterable[Box]) -> Iterator[Box]:
        """The parts of the boxes that real rows reach, as boxes over the inputs alone."""
        pending = [iter(boxes)]
        while pending:
            box = next(pending[-1], None)
            if box is None:
                pending.pop()
                continue
            full = self.space.full
            open = [
                self._givers[axis]
                for axis in box
                if axis in self._givers and box[axis] != full[axis]
            ]
            if open:
                _, latest = max(open, key=lambda giver: giver[0])
                pending.append(_untied(latest, box))
            elif all(box.values()):
                yield {axis: mask for axis, mask in box.items() if axis not in self._givers}

    def row_in(self, boxes: Iterable[Box]) -> Row | None:
        """A raw row that reaches one of the boxes, if there is any."""
        box = next(self.realised(boxes), None)
        return None if box is None else self.space.row(box)

    def reaches(self, boxes: Iterable[Box]) -> bool:
        return next(self.realised(boxes), None) is not None


def _untied(giver: RuleBoxes, box: Box) -> Iterator[Box]:
    for part in giver.agreeing(box):
        yield {axis: mask for axis, mask in part.items() if axis not in giver.answer_axes}
