"""Bitsets of rows, and the search's random numbers."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rulec.kernels import inline, kernel, step
from rulec.learn.compact.state import Bits, Integers

NONE = np.uint64(0)
ONE = np.uint64(1)
ALL = ~NONE


def packed(flags: NDArray[np.bool_]) -> Bits:
    """Flags by row, along the last axis, as bitsets."""
    octets = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 8), np.uint8)
    octets[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return octets.view("<u8")


@intrinsic
def lowest(typing_context: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), generate


@intrinsic
def population(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@inline
def sign(word: np.uint64, bit: int) -> int:
    """1 if the bit is set, else -1."""
    return 2 * np.int64(word >> np.uint64(bit) & ONE) - 1


@kernel
def weight_of(rows: Bits, within: Bits, weights: Integers) -> int:
    total = 0
    for at in range(len(rows)):
        word = rows[at] & within[at]
        while word:
            total += weights[at * 64 + lowest(word)]
            word &= word - ONE
    return total


@kernel
def list_rows(rows: Bits, found: Integers) -> int:
    """Write the rows' numbers into `found`; gives how many there are."""
    count = 0
    for at in range(len(rows)):
        word = rows[at]
        while word:
            found[count] = at * 64 + lowest(word)
            count += 1
            word &= word - ONE
    return count


@inline
def uniform(state: NDArray[np.uint64]) -> float:
    """A number strictly between 0 and 1, from a linear congruential generator's high bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + ONE
    return (np.int64(state[0] >> np.uint64(24)) + 0.5) / 2.0**40


@step
def jitter(state: NDArray[np.uint64], heat: float) -> float:
    """Logistic noise: `gain + jitter > 0` takes a step as often as annealing at `heat` should."""
    chance = uniform(state)
    return heat * np.log(chance / (1 - chance))
