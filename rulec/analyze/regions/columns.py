"""Which boxes pass which cells of one axis."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate
from operator import xor

from rulec.model.bits import borders, runs


class Column:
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
