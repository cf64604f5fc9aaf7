"""Value sets as bit masks, so that planning costs one integer operation for each set operation.

The tests on one input cut its values into cells that no test divides. Bit 0 is the missing value.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rulec.model.decisions import Model
from rulec.model.rules import Condition, Ref
from rulec.model.sets import Members, Ranges, ValueSet
from rulec.model.types import Type, sorted_values

MISSING = 1

Box = dict[int, int]  # A mask for each axis that is tested.


def lowest_cell(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def cells_of(mask: int) -> Iterator[int]:
    while mask:
        cell = mask.bit_length() - 1
        yield cell
        mask ^= 1 << cell


class RangeAxis:
    """Cell 1 is below the first cut, and cell i + 2 begins at cut i."""

    ordered = True

    def __init__(self, type: Type, sets: Iterable[Ranges]) -> None:
        self.type = type
        by_key = {cut.key: cut for each in sets for cut in each.cuts}
        self._cuts = [by_key[key] for key in sorted(by_key)]
        self._cell = {cut.key: cell for cell, cut in enumerate(self._cuts, 2)}
        self._end = 1 << len(self._cuts) + 2

    def mask(self, values: ValueSet) -> int:
        assert isinstance(values, Ranges)
        mask = self._end - 2 if values.from_start else 0
        for cut in values.cuts:
            mask ^= self._end - (1 << self._cell[cut.key])
        return mask | values.missing

    def separating(self, wanted: int, unwanted: int) -> ValueSet:
        """The simplest set that holds the wanted cells and none of the unwanted."""
        here, there = wanted & ~MISSING, unwanted & ~MISSING
        from_start = bool(here) and (not there or lowest_cell(here) < lowest_cell(there))
        if not from_start:
            here, there = there, here
        cuts = []
        while here and there:
            cell = lowest_cell(there)
            cuts.append(self._cuts[cell - 2])
            here, there = there, here >> cell << cell
        return Ranges(self.type, from_start, tuple(cuts), bool(wanted & MISSING))


class MemberAxis:
    """Cell 1 is every value that no test lists, and each listed value has a cell after it."""

    ordered = False
    _UNLISTED = 2

    def __init__(self, type: Type, sets: Iterable[Members]) -> None:
        self.type = type
        self._values = sorted_values(frozenset().union(*(each.listed for each in sets)))
        self._cell = {value: cell for cell, value in enumerate(self._values, 2)}
        self._known = (1 << len(self._values) + 2) - 2

    def mask(self, values: ValueSet) -> int:
        assert isinstance(values, Members)
        listed = sum(1 << self._cell[value] for value in values.listed)
        return (self._known ^ listed if values.negated else listed) | values.missing

    def separating(self, wanted: int, unwanted: int) -> ValueSet:
        """The simplest set that holds the wanted cells and none of the unwanted."""
        here, there = wanted & ~MISSING, unwanted & ~MISSING
        shorter = not there & self._UNLISTED and 2 * there.bit_count() < here.bit_count()
        negated = shorter or bool(here & self._UNLISTED)
        listed = frozenset(self._values[cell - 2] for cell in cells_of(there if negated else here))
        return Members(self.type, listed, negated, bool(wanted & MISSING))


class Space:
    """Regions as boxes. `whole` is the box of every row that can occur."""

    def __init__(self, model: Model, regions: Sequence[Mapping[Ref, ValueSet]]) -> None:
        tested: dict[Ref, dict[int, ValueSet]] = {}
        for region in regions:
            for ref, values in region.items():
                tested.setdefault(ref, {})[id(values)] = values
        self.refs = list(tested)
        self.axes: list[RangeAxis | MemberAxis] = []
        self.whole: Box = {}
        entries: dict[Ref, dict[int, tuple[int, int]]] = {}
        for number, (ref, sets) in enumerate(tested.items()):
            possible = model.possible(ref)
            axis = _axis(possible.type, [possible, *sets.values()])
            self.axes.append(axis)
            whole = self.whole[number] = axis.mask(possible)
            entries[ref] = {key: (number, axis.mask(each) & whole) for key, each in sets.items()}
        self.boxes: list[Box] = [
            dict([entries[ref][id(values)] for ref, values in region.items()]) for region in regions
        ]

    def condition(self, axis: int, wanted: int, reachable: int) -> Condition:
        """The simplest test that picks the wanted cells out of those that are reachable."""
        values = self.axes[axis].separating(wanted & reachable, reachable & ~wanted)
        return Condition(self.refs[axis], values)

    def conditions(self, box: Box, reachable: Box) -> tuple[Condition, ...]:
        """What a row that is known to be in `reachable` must still pass to be in `box`."""
        return tuple(
            self.condition(axis, mask, reachable[axis])
            for axis, mask in box.items()
            if reachable[axis] & ~mask
        )


def _axis(type: Type, sets: list[ValueSet]) -> RangeAxis | MemberAxis:
    if type.ordered:
        return RangeAxis(type, (each for each in sets if isinstance(each, Ranges)))
    return MemberAxis(type, (each for each in sets if isinstance(each, Members)))
