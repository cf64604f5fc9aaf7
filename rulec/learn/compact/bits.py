"""Bitsets of rows, and the search's random numbers."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.core import cgutils, types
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


def _instruction(build: Callable[[Any, Any], Any]) -> Callable[[np.uint64], int]:
    """A kernel's way to one machine instruction on a word."""

    def typed(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, arguments[0])

        return types.int64(types.uint64), generate

    return cast(Callable[[np.uint64], int], intrinsic(typed))


# The position of the lowest bit that is set, and how many are.
lowest = _instruction(lambda builder, word: builder.cttz(word, cgutils.true_bit))
population = _instruction(lambda builder, word: builder.ctpop(word))


@inline
def sign(word: np.uint64, bit: int) -> int:
    """1 if the bit is set, else -1."""
    return 1 if word >> np.uint64(bit) & ONE else -1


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
    return heat * math.log(chance / (1 - chance))
