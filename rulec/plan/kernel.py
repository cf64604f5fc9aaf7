"""The compiled twin of `walk.walk_block`, in a file of its own since numba is slow to import."""

from rulec.kernels import Array, at, kernel


@kernel
def walk_block(
    block: Array, tested: Array, thresholds: Array, jumps: Array, places: Array, rows: Array
) -> None:
    # Nothing here branches on the data, so the processor has nothing to guess wrong.
    going = len(rows)
    while going:
        kept = 0
        for position in range(going):
            row = at(rows[position])
            step = at(places[row])
            value = block[at(tested[step]), row]
            way = (value >= thresholds[step]) + 2 * (value != value)
            places[row] = jump = jumps[step, at(way)]
            rows[at(kept)] = row
            kept += jump >= 0
        going = kept
