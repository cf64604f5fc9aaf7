"""Rules as boxes of bit masks, so that a set operation costs the planner one integer operation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rulec.errors import RulecError
from rulec.model.axes import Axis, axis_for
from rulec.model.decisions import Model
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet

Box = dict[int, int]  # A mask of cells for each axis that is tested.

MAX_TESTS_ON_INPUT = 60_000  # Each takes a mask with about as many bits: half a gigabyte in all.


class Space:
    """Regions as boxes. `whole` is the box of every row that can occur."""

    def __init__(self, model: Model, regions: Sequence[Mapping[Ref, ValueSet]]) -> None:
        tested: defaultdict[Ref, dict[int, ValueSet]] = defaultdict(dict)
        for region in regions:
            for ref, values in region.items():
                tested[ref][id(values)] = values
        self.refs = list(tested)
        self.axes: list[Axis] = []
        self.whole: Box = {}
        entries: dict[Ref, dict[int, tuple[int, int]]] = {}
        for number, (ref, sets) in enumerate(tested.items()):
            if len(sets) > MAX_TESTS_ON_INPUT and len(set(sets.values())) > MAX_TESTS_ON_INPUT:
                raise RulecError(
                    f"there are more than {MAX_TESTS_ON_INPUT:,} different tests of {str(ref)!r}",
                    "merge rules that give one answer, with `in {...}` or wider ranges",
                )
            possible = model.possible(ref)
            axis = axis_for(possible.type, [possible, *sets.values()])
            self.axes.append(axis)
            whole = self.whole[number] = axis.mask(possible)
            entries[ref] = {key: (number, axis.mask(each) & whole) for key, each in sets.items()}
        self.boxes: list[Box] = [
            dict([entries[ref][id(values)] for ref, values in region.items()]) for region in regions
        ]

    def condition(self, axis: int, wanted: int, reachable: int) -> Condition:
        """The simplest test that picks the wanted cells out of those that are reachable."""
        values = self.axes[axis].values(wanted & reachable, reachable)
        return Condition(self.refs[axis], values)

    def conditions(self, box: Box, reachable: Box) -> tuple[Condition, ...]:
        """What a row that is known to be in `reachable` must still pass to be in `box`."""
        tests = open_in(box, reachable).items()
        return tuple(self.condition(axis, mask, reachable[axis]) for axis, mask in tests)


def open_in(box: Box, reachable: Box) -> Box:
    """Those of a box's tests that a reachable row may fail."""
    return {axis: mask for axis, mask in box.items() if reachable[axis] | mask != mask}
