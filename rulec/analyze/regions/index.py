"""An index over a list of boxes, which tells at once those that meet or hold another."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import xor

from rulec.model.bits import below, borders, runs, without

# The mask of each axis that is narrowed. A box with an empty mask holds no row.
Box = dict[int, int]

_CACHED_BITS = 2**28


def intersection(box: Box, other: Box) -> Box:
    return box | {axis: mask & box.get(axis, mask) for axis, mask in other.items()}


class _Column:
    """The boxes that pass each span between two borders, and a segment tree of the changes."""

    def __init__(self, testers: dict[int, int], everyone: int) -> None:
        """`testers` has the boxes by their mask on this axis. The others pass every cell."""
        flips: dict[int, int] = defaultdict(int, {0: everyone})
        for mask, boxes in testers.items():
            flips[0] ^= boxes
            for cell in borders(mask):
                flips[cell] ^= boxes
        self._everyone = everyone
        self._starts = sorted(flips)
        changes = [flips[cell] for cell in self._starts]
        self._passing = list(accumulate(changes, xor))
        self._changes = tree = [0] * len(changes) + changes
        for node in range(len(changes) - 1, 0, -1):
            tree[node] = tree[2 * node] | tree[2 * node + 1]

    def look(self, mask: int) -> tuple[int, int]:
        """The boxes that pass some of the cells, and those that fail some."""
        some, always, changing = 0, self._everyone, 0
        starts = self._starts
        for start, stop in runs(mask):
            after = bisect_right(starts, start)
            some |= self._passing[after - 1]
            always &= self._passing[after - 1]
            left, right = len(starts) + after, len(starts) + bisect_left(starts, stop)
            while left < right:
                if left & 1:
                    changing |= self._changes[left]
                if right & 1:
                    changing |= self._changes[right - 1]
                left, right = (left + 1) >> 1, right >> 1
        return some | changing, (self._everyone ^ always) | changing


class BoxIndex:
    """A set of these boxes is a mask of their positions. `full` is each axis's whole mask.

    `look(axis, cells)` gives the boxes that pass some of the cells, and those that fail some.
    """

    def __init__(self, boxes: Sequence[Box], full: Sequence[int]) -> None:
        self.boxes, self.full = boxes, full
        self.all = below(len(boxes))
        testers: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for position, box in enumerate(boxes):
            bit = 1 << position
            for axis, mask in box.items():
                testers[axis][mask] |= bit
        self._possible = self.all
        for by_mask in testers.values():
            self._possible = without(self._possible, by_mask.get(0, 0))
        columns = {axis: _Column(by_mask, self.all) for axis, by_mask in testers.items()}
        self.axes = list(columns)
        untested = (self.all, 0)
        self.look = lru_cache(_CACHED_BITS // max(len(boxes), 4096))(
            lambda axis, mask: columns[axis].look(mask) if axis in columns else untested
        )

    def meeting(self, box: Box, among: int) -> int:
        """Those of `among` that share a row with the box."""
        among &= self._possible
        for axis, mask in box.items():
            among &= self.look(axis, mask)[0] if mask else 0
            if not among:
                break
        return among

    def containing(self, box: Box, among: int) -> int:
        for axis in self.axes:
            if not among:
                break
            among ^= among & self.look(axis, box.get(axis, self.full[axis]))[1]
        return among

    def inside(self, box: Box) -> int:
        """Those that lie wholly in the box."""
        found = self.all
        for axis, mask in box.items():
            found = without(found, self.look(axis, self.full[axis] ^ mask)[0])
        return found
