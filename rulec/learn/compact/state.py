"""The arrays that the search's kernels read and fill.

A bitset has one bit for each row. Weights, gains and prices are integers, so that sums are exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Integers = NDArray[np.int64]

ROW = 1024  # The weight of an average row.
LARGEST_SAMPLE = 128  # The most rows of each kind that steer a step of a new rule.


class Grid(NamedTuple):
    """The rows, with each input cut into bins, which are numbered through all the inputs.

    An input's last bin is for missing values. For text, the one before it is for the categories
    that a rule may not list: rare and unseen ones.
    """

    starts: Integers  # Each input's first bin, and lastly the number of bins.
    ordered: NDArray[np.bool_]
    bins: NDArray[np.uint16]  # [input, row], counted from the input's first.
    up_to: Bits  # [bin]: the rows in it or in an earlier bin of its input.
    # Each row's bins again, side by side, less each input's commonest: its sum is what is left.
    commonest: Integers
    entries: NDArray[np.uint32]
    entry_starts: NDArray[np.uint32]
    labels: NDArray[np.int32]
    weights: NDArray[np.int64]
    wrong: Bits  # [class]: the rows for which it is a wrong answer.


class Rules(NamedTuple):
    """Rules by position. An input that a rule does not test has no conditions."""

    outcomes: Integers
    allowed: NDArray[np.bool_]  # [rule, bin]
    conditions: NDArray[np.uint8]  # [rule, input]
    values: NDArray[np.uint16]  # [rule, input]

    @classmethod
    def blank(cls, count: int, grid: Grid) -> "Rules":
        by_input = (count, len(grid.ordered))
        return cls(
            np.zeros(count, np.int64),
            np.zeros((count, grid.starts[-1]), np.bool_),
            np.zeros(by_input, np.uint8),
            np.zeros(by_input, np.uint16),
        )

    def take(self, positions: Integers) -> "Rules":
        return Rules._make(array[positions] for array in self)


class Draft(NamedTuple):
    """The new list. Rules stay in the order of writing; the last two places are for trials."""

    rules: Rules
    order: Integers
    worth: Integers  # Each rule's gain less its price.
    rise: Integers  # What the rule in hand would gain on the rows that each has caught.


class Prices(NamedTuple):
    """The weight of mistakes that each part of a list must save."""

    rule: int
    condition: int
    value: int  # Each but the first of a condition.


class Scratch(NamedTuple):
    """Room to work in, for one thread."""

    random: NDArray[np.uint64]
    passes: Bits  # [input]: the rows that pass the test on it of the rule in hand.
    helped: Bits  # The rows that the rule in hand would put right by holding,
    affected: Bits  # and with them those that it would put wrong.
    inside: Bits  # Affected rows that pass all its tests.
    near: Bits  # Affected rows that fail one.
    tallied: Bits  # The rows summed in `tally`.
    tally: Integers  # [bin], and lastly the total.
    gains: Integers  # [bin]: what letting it pass gains, the other tests being as they are.
    sample: Integers
    learned: Bits  # The rows to learn from:
    reaching: Bits  # those that no rule of the new list has caught,
    missed: Bits  # those that one has caught and got wrong,
    owners: NDArray[np.int32]  # and the rule that caught each.

    @classmethod
    def fitting(cls, grid: Grid, random: np.random.Generator) -> "Scratch":
        words, bins = grid.wrong.shape[1], grid.starts[-1]
        bitsets = (
            "helped",
            "affected",
            "inside",
            "near",
            "tallied",
            "learned",
            "reaching",
            "missed",
        )
        return cls(
            random=random.integers(1, 2**63, 1, np.uint64),
            passes=np.zeros((len(grid.ordered), words), np.uint64),
            tally=np.zeros(bins + 1, np.int64),
            gains=np.zeros(bins, np.int64),
            sample=np.zeros(LARGEST_SAMPLE, np.int64),
            owners=np.zeros(len(grid.labels), np.int32),
            **{name: np.zeros(words, np.uint64) for name in bitsets},
        )
