"""Finding a test that divides rules: cleanly, as in a tree, or else with few on both sides."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

from rulec.model.axes import MISSING, Axis
from rulec.model.bits import lowest, union_of
from rulec.plan.space import Box

_SAMPLE = 96  # Rules on which the tests that are not clean compete.
_MEMBER_TRIALS = 6
_LEAST_MERIT = 0.25


def islands(masks: Iterable[int]) -> list[list[int]]:
    """Group masks that overlap, directly or through others, in the order of their last cells."""
    groups: list[list[int]] = []
    unions: list[int] = []
    covered = 0
    for mask in sorted(masks):
        group, union, shared = [mask], mask, mask & covered
        position = len(groups)
        while shared:
            position -= 1
            if unions[position] & shared:
                shared &= ~unions[position]
                union |= unions.pop(position)
                other = groups.pop(position)
                other += group
                group = other
        groups.append(group)
        unions.append(union)
        covered |= mask
    return groups


def clean_split(boxes: Sequence[Box], reachable: Box) -> tuple[int, dict[int, list[int]]] | None:
    """An axis that parts the boxes into groups sharing no cell, and their positions by cells."""
    for axis in _likeliest_first(boxes[0], boxes[-1]):
        cells = reachable[axis]
        if boxes[0][axis] & cells == cells:
            continue
        as_written = defaultdict(list)
        for position, box in enumerate(boxes):
            as_written[box.get(axis, cells)].append(position)
        positions: defaultdict[int, list[int]] = defaultdict(list)
        for mask, found in as_written.items():
            positions[mask & cells] += found
        if cells not in positions and len(groups := islands(positions)) > 1:
            return axis, {
                union_of(group): sorted(chain.from_iterable(map(positions.__getitem__, group)))
                for group in groups
            }
    return None


def _likeliest_first(first: Box, last: Box) -> Iterator[int]:
    """A tree's rules come in the order of its leaves, so its root parts the first from the last."""
    overlapping = []
    for axis, mask in first.items():
        if axis in last and mask & last[axis]:
            overlapping.append(axis)
        elif axis in last:
            yield axis
    yield from overlapping


def balance_point(weights: Sequence[float]) -> int:
    """How many of two or more weights to take so that they are nearest to half of the total."""
    totals = list(accumulate(weights))
    return min(range(1, len(totals)), key=lambda count: abs(2 * totals[count - 1] - totals[-1]))


def best_cut(axes: Sequence[Axis], boxes: Sequence[Box], reachable: Box) -> tuple[int, int] | None:
    """The axis and cells that part the most boxes for the fewest left on both sides."""
    sample = boxes[:: 1 + len(boxes) // _SAMPLE]
    tested: defaultdict[int, list[int]] = defaultdict(list)
    for box in sample:
        for axis, mask in box.items():
            if reachable[axis] & ~mask:
                tested[axis].append(mask & reachable[axis])
    best, most = None, _LEAST_MERIT
    for axis, masks in sorted(tested.items(), key=lambda item: -len(item[1])):
        if _merit(len(masks) / 2, len(masks) / 2, len(sample)) <= most:
            break
        trials = _range_trials if axes[axis].type.ordered else _member_trials
        for cells, inside, outside in trials(masks):
            if (merit := _merit(inside, outside, len(sample))) > most:
                best, most = (axis, cells), merit
    return best


def _merit(inside: float, outside: float, total: int) -> float:
    return math.sqrt(inside * outside) / (total - inside - outside + 1)


def _range_trials(masks: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each cut, with missing on either side, and how many masks lie wholly below and above it."""
    for with_missing in (MISSING, 0):
        below = sorted(mask.bit_length() for mask in masks if with_missing or not mask & MISSING)
        above = sorted(
            lowest(mask & ~MISSING) if mask > MISSING else math.inf
            for mask in masks
            if not mask & with_missing
        )
        for cell, inside in {cell: count for count, cell in enumerate(below, 1)}.items():
            yield (1 << cell) - 2 | with_missing, inside, len(above) - bisect_left(above, cell)
        if not any(mask & MISSING for mask in masks):
            return


def _member_trials(masks: list[int]) -> Iterator[tuple[int, int, int]]:
    """The commonest sets and half of the islands, and how many masks lie inside and outside."""
    counts = Counter(masks)
    trials = [mask for mask, _ in counts.most_common(_MEMBER_TRIALS)]
    if len(groups := islands(counts)) > 2:
        half = balance_point([sum(counts[mask] for mask in group) for group in groups])
        trials.append(union_of(mask for group in groups[:half] for mask in group))
    for cells in trials:
        inside = sum(count for mask, count in counts.items() if not mask & ~cells)
        yield cells, inside, sum(count for mask, count in counts.items() if not mask & cells)
