"""The compiled twin of `walk.walk_block`, in a file of its own since numba is slow to import."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


@njit(cache=True, nogil=True)
def walk_block(
    block: NDArray[np.float64],
    tested: NDArray[np.int32],
    thresholds: NDArray[np.float64],
    jumps: NDArray[np.int32],
    at: NDArray[np.intp],
) -> None:
    # Nothing here branches on the data, and unsigned indices skip the test for a negative one.
    rows = np.arange(len(at)).astype(np.uint32)
    going = len(at)
    while going:
        kept = 0
        for row in rows[:going]:
            step = np.uintp(at[row])
            value = block[np.uint32(tested[step]), row]
            way = (value >= thresholds[step]) + 2 * (value != value)
            at[row] = jump = jumps[step, np.uintp(way)]
            rows[np.uintp(kept)] = row
            kept += jump >= 0
        going = kept
