"""Taking a plan's steps with numba, in a file of its own since that is slow to import."""

from rulec.kernels import Array, at, inline, kernel
from rulec.plan.steps import Steps, jump_from

_jump_from = inline(jump_from)


@kernel
def compiled_walk(steps: Steps, block: Array, places: Array, rows: Array) -> None:
    # Nothing here branches on the data, so the processor has nothing to guess wrong.
    going = len(rows)
    while going:
        kept = 0
        for position in range(going):
            row = rows[position]
            places[at(row)] = jump = _jump_from(steps, block, places[at(row)], row, at)
            rows[at(kept)] = row
            kept += jump >= 0
        going = kept
