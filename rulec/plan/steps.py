"""A plan's steps as arrays, and taking them with numpy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Steps(NamedTuple):
    """A jump is to a step or, if negative, to the rule `~jump`."""

    starts: NDArray[np.intp]  # Where the values that a step compares begin in a block.
    thresholds: NDArray[np.float64]
    jumps: NDArray[np.intp]  # Three for each step: if below, if not, and if missing.


def jump_from(steps: Steps, block: NDArray[np.float64], step: Any, row: Any, at: Any) -> Any:
    """Where a row goes next. numpy gives this arrays of steps and rows, and numba one of each.

    `at` makes an index of the kind that is quickest there.
    """
    value = block[at(steps.starts[at(step)] + row)]
    way = (value >= steps.thresholds[at(step)]) + 2 * (value != value)
    return steps.jumps[at(3 * step + way)]


def walk_block(
    steps: Steps, block: NDArray[np.float64], places: NDArray[np.intp], rows: NDArray[np.intp]
) -> None:
    """Move the place of each of the rows on until it is a rule. `rows` may be overwritten."""
    jumps = places[rows]
    while len(rows):
        places[rows] = jumps = jump_from(steps, block, jumps, rows, np.asarray)
        going = np.flatnonzero(jumps >= 0)
        rows, jumps = rows[going], jumps[going]
