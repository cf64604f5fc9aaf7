"""Cutting a long list of boxes into short ones, each alone in its own part of the space.

An operation on a set of boxes takes time in proportion to the length of their list. So a question
that is asked of every box is asked within a tile.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from rulec.analyze.regions.boxes import Boxes
from rulec.analyze.regions.index import Box, intersection
from rulec.analyze.regions.space import Space
from rulec.plan.splits import best_cut, clean_split

_MOST_BOXES = 256
_MOST_CUTS = 40  # In a row. Each costs a pass over the boxes, and may part only a few from them.

_Placed = dict[int, Box]  # Boxes by their position in the whole list, ascending.
_Parts = tuple[int, dict[int, _Placed]]  # An axis, and the boxes in each set of its cells.


@dataclass(frozen=True)
class Tile:
    """`index` takes `region` for the whole space. It has the boxes at `positions`, ascending."""

    region: Box
    positions: list[int]
    index: Boxes

    def uncovered(self, box: Box) -> Iterator[Box]:
        """The rows of the box, in this tile, that no box holds."""
        return self.index.uncovered(intersection(self.region, box), self.index.all)


def tiles_of(boxes: list[Box], space: Space) -> Iterator[Tile]:
    """Tiles that share no row and leave none out. An empty box is in none of them."""
    whole = dict(enumerate(space.full))
    possible = {position: box for position, box in enumerate(boxes) if all(box.values())}
    pending: list[tuple[Box, _Placed, int]] = [({}, possible, 0)]
    while pending:
        region, placed, cuts = pending.pop()
        found, reachable = None, whole | region
        if len(placed) > _MOST_BOXES and cuts < _MOST_CUTS:
            found = _halves(placed, reachable, space)
            # The cut is chosen on a sample, which sees few of many categories.
            if not found or min(map(len, found[1].values())) < len(placed) // 16:
                found = _clean_parts(placed, reachable) or found
        if found:
            axis, parts = found
            pending += ((region | {axis: cells}, part, cuts + 1) for cells, part in parts.items())
            continue
        narrower = [
            {axis: mask for axis, mask in box.items() if mask != reachable[axis]}
            for box in placed.values()
        ]
        yield Tile(region, list(placed), Boxes(narrower, list(reachable.values()), space.budget))


def _clean_parts(placed: _Placed, reachable: Box) -> _Parts | None:
    """Parts that cut no box, as in a tree. Small ones are put together."""
    positions, boxes = list(placed), list(placed.values())
    if not (split := clean_split(boxes, reachable)):
        return None
    axis, groups = split
    packed: dict[int, list[int]] = {}
    left, cells, held = reachable[axis], 0, list[int]()
    for own_cells, group in groups.items():
        if held and len(held) + len(group) > _MOST_BOXES:
            packed[cells] = held
            left, cells, held = left ^ cells, 0, []
        cells |= own_cells
        held += group
    packed[left] = held
    parts = {cells: {positions[at]: boxes[at] for at in sorted(it)} for cells, it in packed.items()}
    return (axis, parts) if len(parts) > 1 else None


def _halves(placed: _Placed, reachable: Box, space: Space) -> _Parts | None:
    """Two parts, if few boxes have a piece in both."""
    cut = best_cut(space.axes, list(placed.values()), reachable)
    if not cut:
        return None
    axis, here = cut[0], reachable[cut[0]]
    cells = cut[1] & here
    inside: _Placed = {}
    outside: _Placed = {}
    for position, box in placed.items():
        mask = box.get(axis, here)
        if not (shared := mask & cells):
            outside[position] = box
        elif shared == mask:
            inside[position] = box
        else:
            inside[position], outside[position] = box | {axis: shared}, box | {axis: mask ^ shared}
    astride = len(inside) + len(outside) - len(placed)
    few = 2 * astride < min(len(inside), len(outside))
    return (axis, {cells: inside, here ^ cells: outside}) if few else None
