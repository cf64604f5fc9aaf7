"""The axes of one model or of two, and how each model reads raw values along them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import starmap

from rulec.analyze.regions.boxes import Budget
from rulec.analyze.regions.index import Box
from rulec.analyze.regions.whole_numbers import WholeAxis
from rulec.analyze.wording import conjunction
from rulec.emit.rule_text import condition_text
from rulec.errors import InvalidRow
from rulec.model.axes import MISSING, Axis, axis_for
from rulec.model.bits import members, without
from rulec.model.decisions import Decision, Model
from rulec.model.evaluator import Facts
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet, only_missing
from rulec.model.types import Type, Value

_REMEMBERED = 4096

Row = dict[str, Value | None]


class Reading:
    """What one model's input makes of each cell: the same value, another, or an invalid row."""

    def __init__(self, number: int, axis: Axis, input: Input | None) -> None:
        self.number, self.axis, self.input = number, axis, input
        self.invalid = 0
        self.moved: dict[Value | None, int] = defaultdict(int)
        if input is not None:
            for cells in self._treated_alike(input):
                raw = self.sample(cells)
                try:
                    if (prepared := input.prepare(raw)) != raw:
                        self.moved[prepared] |= cells
                except InvalidRow:
                    self.invalid |= cells
        self.unchanged = axis.every ^ self.invalid ^ sum(self.moved.values())
        self.repeats = sum(
            cells for value, cells in self.moved.items() if axis.bit(value) & self.unchanged
        )

    def sample(self, cells: int) -> Value | None:
        """A raw value from the cells, in the input's own type."""
        raw = self.axis.sample(cells)
        is_number = self.input and self.input.type is Type.NUMBER
        return float(raw) if is_number and isinstance(raw, int) else raw

    @cached_property
    def blank(self) -> int:
        """The cells that an input reads as missing, on which rules with `shares` vote."""
        return self.mask(only_missing(self.axis.type)) if self.input else 0

    def _treated_alike(self, input: Input) -> Iterator[int]:
        if input.trimmed:
            yield from (1 << cell for cell in members(self.axis.every))
            return
        yield MISSING
        if outside := self.axis.every ^ MISSING ^ self.axis.mask(input.allowed):
            yield outside

    def mask(self, values: ValueSet) -> int:
        """The raw cells that end up in the set."""
        mask = self.axis.mask(values) & self.unchanged
        for value, cells in self.moved.items():
            if value in values:
                mask |= cells
        return mask


@dataclass(frozen=True)
class Side:
    """The decisions of one model that take part, each after those that it uses."""

    model: Model
    decisions: Sequence[Decision]
    inputs: Sequence[Input]

    @classmethod
    def whole(cls, model: Model) -> "Side":
        ordered: dict[str, Decision] = {}
        for decision in reversed(model.decisions):
            if decision.name not in ordered:
                ordered.update((each.name, each) for each in model.chain(decision))
        return cls(model, list(ordered.values()), model.inputs)

    @classmethod
    def answering(cls, model: Model, decision: Decision) -> "Side":
        return cls(model, model.chain(decision), model.inputs_of(decision))


class Space:
    """An axis for each input, and one for each answer that a later decision tests.

    `full` has the cells of each axis that are valid for every side, less those that only repeat
    another cell. The sides have one axis between them for a decision in `shared`.
    """

    def __init__(self, sides: Sequence[Side], budget: Budget, shared: Collection[str] = ()) -> None:
        self.sides, self.budget = sides, budget
        self.refs: list[Ref] = []
        self.axes: list[Axis] = []
        self.full: list[int] = []
        self.input_axes: list[int] = []
        self.readings: list[dict[Ref, Reading]] = [{} for _ in sides]
        self._tests = [_tests_by_ref(side) for side in sides]
        self._placed: list[dict[int, tuple[int, int]]] = [{} for _ in sides]  # Axis and cells.
        # Findings are many, and the cells that they name are few.
        self._sample = lru_cache(_REMEMBERED)(Axis.sample)
        self._text = lru_cache(_REMEMBERED)(_cells_text)
        users: dict[tuple[Ref, int | str], dict[int, Input | None]] = defaultdict(dict)
        for at, side in enumerate(sides):
            for each in side.inputs:
                users[Ref(each.name), "input"][at] = each
        for at, side in enumerate(sides):
            for ref in self._tests[at]:
                if ref.name not in side.model.input_named:
                    users[ref, "shared" if ref.name in shared else at][at] = None
        for (ref, _), inputs in users.items():
            self._add_axis(ref, inputs)

    def _add_axis(self, ref: Ref, inputs: dict[int, Input | None]) -> None:
        declared = [each for each in inputs.values() if each]
        type = self.sides[next(iter(inputs))].model.type_of(ref)
        sets = [each.allowed for each in declared]
        for at in inputs:
            sets += [test.values for test in self._tests[at].get(ref, ())]
        if len({each.type for each in declared}) > 1:
            axis: Axis = WholeAxis(sets)
        else:
            axis = axis_for(type, sets, padded=len({each.trimmed for each in declared}) > 1)
        number, full = len(self.axes), axis.every
        alike = len(set(declared)) <= 1
        for at, input in inputs.items():
            reading = self.readings[at][ref] = Reading(number, axis, input)
            full = without(full, reading.invalid | (reading.repeats if alike else 0))
        self.refs.append(ref)
        self.axes.append(axis)
        self.full.append(full)
        for at in inputs:
            self._place_tests(at, ref)
        if declared:
            self.input_axes.append(number)

    def narrow(self, axis: int, cells: int) -> None:
        """Leave the axis only these cells, in the boxes that are made from now on too."""
        self.full[axis] &= cells
        for side, readings in enumerate(self.readings):
            if (reading := readings.get(self.refs[axis])) and reading.number == axis:
                self._place_tests(side, self.refs[axis])

    def _place_tests(self, side: int, ref: Ref) -> None:
        reading, placed = self.readings[side][ref], self._placed[side]
        axis, full = reading.number, self.full[reading.number]
        for test in self._tests[side].get(ref, ()):
            placed[id(test)] = axis, reading.mask(test.values) & full

    def box(self, conditions: Iterable[Condition], side: int = 0) -> Box:
        """The conditions must be the very objects that are in the side's rules."""
        box: Box = {}
        placed = self._placed[side]
        for test in conditions:
            axis, mask = placed[id(test)]
            box[axis] = box[axis] & mask if axis in box else mask
        return box

    def row(self, box: Box) -> Row:
        """A raw row in a box whose earlier decisions are already made to agree."""
        return {
            self.refs[axis].name: self._sample(self.axes[axis], box.get(axis, self.full[axis]))
            for axis in self.input_axes
        }

    def facts(self, box: Box, side: int, refs: Sequence[Ref]) -> Facts:
        facts: Facts = {}
        for ref in refs:
            reading = self.readings[side][ref]
            raw = reading.sample(box.get(reading.number, self.full[reading.number]))
            facts[ref] = reading.input.prepare(raw) if reading.input else raw
        return facts

    def conditions(self, box: Box) -> tuple[Condition, ...]:
        """The box as a rule would write it."""
        narrowed = self._narrowed(box)
        return tuple(Condition(ref, axis.values(mask, full)) for ref, axis, mask, full in narrowed)

    def text(self, box: Box) -> str:
        return conjunction(starmap(self._text, self._narrowed(box)))

    def _narrowed(self, box: Box) -> Iterator[tuple[Ref, Axis, int, int]]:
        for axis, mask in sorted(box.items()):
            if mask != self.full[axis]:
                yield self.refs[axis], self.axes[axis], mask, self.full[axis] | mask


def _cells_text(ref: Ref, axis: Axis, mask: int, full: int) -> str:
    return condition_text(ref, axis.values(mask, full))


def _tests_by_ref(side: Side) -> dict[Ref, list[Condition]]:
    """Each object once, where it last stands. Paths of a tree share them, and hashing is slow."""
    rules = [rule for decision in side.decisions for rule in decision.rules]
    backwards = {id(test): test for rule in reversed(rules) for test in reversed(rule.conditions)}
    found: dict[Ref, list[Condition]] = {ref: [] for each in side.decisions for ref in each.refs}
    for test in reversed(backwards.values()):
        found[test.ref].append(test)
    return found
