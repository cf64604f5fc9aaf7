"""The regions in which two decisions, one on each side of a space, give different answers."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from rulec.analyze.regions.boxes import Boxes
from rulec.analyze.regions.chains import RuleBoxes
from rulec.analyze.regions.index import Box, intersection
from rulec.analyze.regions.tally import Term, comparable, first_cut, halves
from rulec.analyze.regions.tally_pairs import telling_cut
from rulec.model.bits import below, lowest, members, positions_by, without
from rulec.model.evaluator import Answer, answer
from rulec.model.rules import TIE

Found = tuple[Box, Answer, Answer]


def answer_key(answer: Answer, strict: bool) -> Hashable:
    """Equal for two answers that `diff` takes to be the same."""
    if not strict:
        return comparable(answer.prediction)
    confidence = None if answer.confidence is None else round(answer.confidence / TIE)
    return comparable(answer.prediction), answer.rule, confidence


class _Half:
    """One side's rules that answer alone. After them comes what answers if none of them holds."""

    def __init__(self, rules: RuleBoxes, strict: bool) -> None:
        decision = rules.decision
        self.tally = rules.tally
        self.boxes = rules.boxes if decision.hit.picks_one else []
        self.count = len(self.boxes)
        self.answers = [rules.answer_of(position) for position in range(self.count)]
        self.keys = [answer_key(each, strict) for each in self.answers]
        self.fallback = answer(replace(decision, rules=()), {})
        self.by_key = positions_by(self.keys)


class Pairing:
    """Takes the rules in pairs, so that most of them are ruled out by a few operations on masks.

    The index holds the first decision's rules and, in the bits above, the second's.
    """

    def __init__(self, before: RuleBoxes, after: RuleBoxes, strict: bool) -> None:
        self.space, self.strict = before.space, strict
        self.before, self.after = _Half(before, strict), _Half(after, strict)
        self.index = Boxes(self.before.boxes + self.after.boxes, self.space.full, self.space.budget)
        self._firsts = below(self.before.count)
        self._seconds = self.index.all ^ self._firsts

    def searches(self) -> Iterator[Iterator[Found]]:
        """For each pair of rules that might disagree, a search for the rows on which they do."""
        yield from self._rule_against_rule()
        yield from self._rule_against_rest(self.before, self.after, 0, self._seconds)
        yield from self._rule_against_rest(self.after, self.before, self.before.count, self._firsts)
        fallbacks = self.before.fallback, self.after.fallback
        if self.before.tally or self.after.tally or self._differ(*fallbacks):
            yield self._compare(self.index.uncovered({}, self.index.all), None, None)

    def _rule_against_rule(self) -> Iterator[Iterator[Found]]:
        index, offset = self.index, self.before.count
        twins = positions_by(frozenset(box.items()) for box in self.after.boxes)
        hidden = 0  # The second's rules whose very boxes came earlier in the first.
        for position, box in enumerate(self.before.boxes):
            earlier = below(position)
            agreeing = self.after.by_key.get(self.before.keys[position], 0) << offset
            rivals = index.meeting(box, without(self._seconds, agreeing | hidden))
            if rivals and (holders := index.containing(box, self._seconds)):
                rivals &= below(lowest(holders) + 1)
            if rivals and index.cover(box, earlier | self._seconds & below(lowest(rivals))):
                rivals = 0
            for rival in members(rivals):
                shared = intersection(box, index.boxes[rival])
                parts = index.uncovered(shared, earlier | self._seconds & below(rival))
                answers = self.before.answers[position], self.after.answers[rival - offset]
                yield self._compare(parts, *answers)
            hidden |= twins.get(frozenset(box.items()), 0) << offset

    def _rule_against_rest(
        self, half: _Half, other: _Half, offset: int, others: int
    ) -> Iterator[Iterator[Found]]:
        """Where a rule of `half` answers and no rule of `other` holds."""
        if self.index.cover({}, others):
            return
        fallback = answer_key(other.fallback, self.strict)
        for position, box in enumerate(half.boxes):
            if other.tally or half.keys[position] != fallback:
                parts = self.index.uncovered(box, others | below(position) << offset)
                known = half.answers[position]
                yield self._compare(
                    parts, *((known, None) if half is self.before else (None, known))
                )

    def _differ(self, before: Answer, after: Answer) -> bool:
        return answer_key(before, self.strict) != answer_key(after, self.strict)

    def _compare(
        self, boxes: Iterable[Box], before: Answer | None, after: Answer | None
    ) -> Iterator[Found]:
        """The parts of the boxes that differ. None stands for a side on which no rule holds."""
        sides = [(before, self.before), (after, self.after)]
        one, two = tallies = [None if known else half.tally for known, half in sides]
        for whole in boxes:
            pending = [whole]
            while pending:
                box = pending.pop()
                terms: list[list[Term]] = [tally.terms(box) if tally else [] for tally in tallies]
                cut = first_cut(terms[0] + terms[1])
                if cut and one and two:
                    cut = telling_cut(box, one, terms[0], two, terms[1], self.strict)
                    if cut is None:
                        continue
                if cut:
                    pending += halves(box, cut, self.space.full)
                    continue
                first, second = (
                    tally.answer(box, settled) if tally else known or half.fallback
                    for (known, half), tally, settled in zip(sides, tallies, terms, strict=True)
                )
                if self._differ(first, second):
                    yield box, first, second
