"""`diff`: prove that two models answer every raw row alike, or find where they do not."""

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import combinations

from rulec.analyze.differences import CONFLICT, Diff, Difference
from rulec.analyze.regions.boxes import DEFAULT_BUDGET, Boxes, Budget
from rulec.analyze.regions.chains import Chains
from rulec.analyze.regions.index import Box
from rulec.analyze.regions.pairing import Found, Pairing
from rulec.analyze.regions.space import Row, Side, Space
from rulec.analyze.regions.whole_numbers import valid_non_integer
from rulec.errors import InvalidRow, RulecError, Undecided
from rulec.garbage import collector_paused
from rulec.model.bits import without
from rulec.model.decisions import INVALID, Decision, Model
from rulec.model.evaluator import Answer, decide
from rulec.model.rules import Ref
from rulec.model.types import Type
from rulec.model.words import name_text

DEFAULT_LIMIT = 100


@collector_paused()
def diff(
    before: Model,
    after: Model,
    decision: str | None = None,
    strict: bool = False,
    limit: int = DEFAULT_LIMIT,
    budget: int = DEFAULT_BUDGET,
) -> Diff:
    """Up to `limit` regions that differ. `strict` compares the rule and the confidence too.

    Raises `Undecided` if the budget runs out before any difference is found.
    """
    sides = [Side.answering(model, model.decision(decision)) for model in (before, after)]
    _refuse_other_types(*sides)
    steps = Budget(budget)
    space = Space(sides, steps, _shared_decisions(sides[0], sides[1], steps))
    found: list[Found] = []
    result = Diff(strict=strict)
    try:
        for each in _in_turn(_searches(space, strict)):
            if len(found) == limit:
                result.complete = False
                break
            found.append(each)
            steps.left = min(steps.left, budget // 5)  # The verdict is in; the rest is detail.
    except Undecided:
        if not found:
            raise
        result.complete = False
    result.differences = [
        Difference(space.text(box), space.row(box), first, second)
        for box, first, second in _joined(found, space)
    ]
    result.differences += _beyond_integers(space)
    if len(result.differences) > limit:
        result.differences, result.complete = result.differences[:limit], False
    return result


def _refuse_other_types(before: Side, after: Side) -> None:
    types = {each.name: each.type for each in before.inputs}
    for each in after.inputs:
        both = {types.get(each.name, each.type), each.type}
        if len(both) > 1 and both != {Type.INTEGER, Type.NUMBER}:
            raise RulecError(
                f"{each.name!r} is {types[each.name]} in the first model and {each.type} in the "
                "second, so they do not read the same rows",
                "declare it alike in both to compare them",
                each.place,
            )


def _shared_decisions(before: Side, after: Side, budget: Budget) -> set[str]:
    """The earlier decisions that answer alike in both models, and so need not be looked into."""
    shared: set[str] = set()
    theirs = {each.name: each for each in after.decisions[:-1]}

    def same_source(ref: Ref) -> bool:
        declared = [side.model.input_named.get(ref.name) for side in (before, after)]
        return ref.name in shared or (declared[0] is not None and declared[0] == declared[1])

    for mine in before.decisions[:-1]:
        other = theirs.get(mine.name)
        if other is None or _answer_shape(mine) != _answer_shape(other):
            continue
        if mine != other or not all(map(same_source, mine.refs)):
            sides = [Side.answering(before.model, mine), Side.answering(after.model, other)]
            if _ever_differ(Space(sides, budget, shared)):
                continue
        shared.add(mine.name)
    return shared


def _ever_differ(space: Space) -> bool:
    if not all(space.full):
        return True
    chains = Chains(space)
    searches = _pairing(chains, strict=False).searches()
    return chains.reaches(box for search in searches for box, _, _ in search)


def _answer_shape(decision: Decision) -> Hashable:
    return decision.answer_refs, decision.answer_types


def _pairing(chains: Chains, strict: bool) -> Pairing:
    before, after = (list(decisions.values())[-1] for decisions in chains.decisions)
    return Pairing(before, after, strict)


def _searches(space: Space, strict: bool) -> Iterator[Iterator[Found]]:
    if all(space.full):
        chains = Chains(space)
        conflicts = [_conflicts(chains, side) for side in (0, 1)]
        both = Boxes(conflicts[0] + conflicts[1], space.full, space.budget)
        for search in _pairing(chains, strict).searches():
            yield (
                (part, first, second)
                for box, first, second in search
                for part in chains.realised(both.uncovered(box, both.all))
            )
        for own, other in (conflicts, conflicts[::-1]):
            index = Boxes(other, space.full, space.budget)
            for box in own:
                yield _evaluated(space, chains.realised(index.uncovered(box, index.all)))
    yield _evaluated(space, _invalid_for_one(space))
    if strict:
        yield _evaluated(space, _invalid_in_other_order(space))


def _conflicts(chains: Chains, side: int) -> list[Box]:
    """Where a row breaks a hit policy of one model, which then gives no answer."""
    return [box for rules in chains.decisions[side].values() for _, _, box in rules.conflicts()]


def _invalid_for_one(space: Space) -> Iterator[Box]:
    for own, other in (space.readings, space.readings[::-1]):
        valid = {
            reading.number: reading.axis.every ^ reading.invalid
            for reading in other.values()
            if reading.input
        }
        nowhere = {axis: cells for axis, cells in valid.items() if not space.full[axis]}
        for reading in own.values():
            if cells := reading.invalid & valid.get(reading.number, reading.invalid):
                yield nowhere | {reading.number: cells}


def _invalid_in_other_order(space: Space) -> Iterator[Box]:
    """A row with two invalid values names the one that its model declares first."""
    first, second = (
        [readings[Ref(each.name)] for each in side.inputs]
        for side, readings in zip(space.sides, space.readings, strict=True)
    )
    ranked = {reading.number: (rank, reading.invalid) for rank, reading in enumerate(second)}
    refusing = [
        (reading.number, rank, reading.invalid & cells)
        for reading in first
        for rank, cells in [ranked.get(reading.number, (0, 0))]
        if reading.invalid & cells and all(space.full)
    ]
    for (one, one_rank, one_cells), (two, two_rank, two_cells) in combinations(refusing, 2):
        if one_rank > two_rank:
            yield {one: one_cells, two: two_cells}


def _beyond_integers(space: Space) -> Iterator[Difference]:
    """For each input that only one model reads as a number, a row that the other cannot read."""
    if not all(space.full):
        return
    for at, side in enumerate(space.sides):
        for each in side.inputs:
            axis = space.readings[at][Ref(each.name)].axis
            if each.type is not axis.type and (number := valid_non_integer(each)) is not None:
                row = space.row({}) | {each.name: number}
                answers = [Answer(None, None, INVALID + each.name)] * 2
                answers[at] = _outcome(side, row)
                yield Difference(f"{name_text(each.name)} is not an integer", row, *answers)


def _evaluated(space: Space, boxes: Iterator[Box]) -> Iterator[Found]:
    for box in boxes:
        before, after = (_outcome(side, space.row(box)) for side in space.sides)
        yield box, before, after


def _outcome(side: Side, row: Row) -> Answer:
    try:
        return decide(side.model, row, side.decisions[-1].name)
    except InvalidRow as error:
        return Answer(None, None, INVALID + error.input)
    except RulecError as error:
        return Answer(None, None, f"{CONFLICT} {error.problem}")


def _in_turn(searches: Iterator[Iterator[Found]]) -> Iterator[Found]:
    """One region from each search before a second from any, so that a short list is varied."""
    started: deque[Iterator[Found]] = deque()
    while search := next(searches, None) or (started.popleft() if started else None):
        if found := next(search, None):
            started.append(search)
            yield found


def _joined(found: list[Found], space: Space) -> list[Found]:
    """Join regions that have the same two answers and differ along one axis only."""
    kept: dict[Hashable, list[Found]] = {}
    for box, before, after in found:
        alike = kept.setdefault(repr((before, after)), [])
        at = 0
        while at < len(alike):
            other = alike[at][0]
            apart = [
                axis
                for axis in box.keys() | other.keys()
                if box.get(axis, space.full[axis]) != other.get(axis, space.full[axis])
            ]
            at += 1
            if len(apart) == 1 and not without(box.get(apart[0], 0), space.full[apart[0]]):
                whole = space.full[apart[0]]
                box = box | {apart[0]: box.get(apart[0], whole) | other.get(apart[0], whole)}
                del alike[at - 1]
                at = 0
        alike.append((box, before, after))
    return [each for alike in kept.values() for each in alike]
