"""Ranking a column of many values.

Each row becomes one key: its value's high bits, then its own number. Those sort in place, several
times faster than an argsort. The few rows that differ only in their low bits are ordered after.
"""

import numpy as np

from rulec.kernels import Array, at, inline, kernel, scratch
from rulec.learn.sorting import BUCKETS, radix_sort

_ALL_BUT_SIGN = 2**63 - 1


def sorted_ranks(bits: Array, real: bool, blank: Array, weights: Array) -> tuple[Array, Array]:
    """Each row's rank, and the weight at each rank from 1.

    `bits` are int64 values or, if `real`, those of doubles. `blank` and `weights` may be empty.
    """
    width = len(bits).bit_length()
    keys = scratch(bits.shape, np.int64)
    keys = keys[: _fill_keys(bits, real, blank, width, keys)]
    keys.sort()
    ranks, tallies = np.zeros(len(bits), np.uint32), keys.view(np.float64)
    room, buckets = scratch((2 * len(keys),), np.int64), np.empty(BUCKETS, np.uint32)
    size = _rank_keys(bits, real, weights, width, keys, room, buckets, ranks, tallies)
    return ranks, tallies[:size]


@inline
def comparable_bits(bits: int, real: bool) -> int:
    """An integer that orders as the value does, and is the same for both zeros."""
    return -(bits & _ALL_BUT_SIGN) if real and bits < 0 else bits


@kernel
def _fill_keys(bits: Array, real: bool, blank: Array, width: int, keys: Array) -> int:
    count = 0
    for row in range(len(bits)):
        keys[at(count)] = comparable_bits(bits[row], real) >> width << width | row
        count += not (len(blank) and blank[row])
    return count


@kernel
def _rank_keys(
    bits: Array,
    real: bool,
    weights: Array,
    width: int,
    keys: Array,
    room: Array,
    buckets: Array,
    ranks: Array,
    tallies: Array,
) -> int:
    """Returns the highest rank. `tallies` overwrite the keys that have been dealt with."""
    low_bits = (1 << width) - 1
    rank = start = 0
    while start < len(keys):
        high, count, mixed = keys[at(start)] >> width, 1, False
        while start + count < len(keys) and keys[at(start + count)] >> width == high:
            count += 1
        for index in range(count):
            row = keys[at(start + index)] & low_bits
            rest = comparable_bits(bits[at(row)], real) & low_bits if count > 1 else 0
            room[index] = rest << 32 | row
            mixed |= rest != room[0] >> 32
        source = radix_sort(room, count, 0, width, buckets) if mixed else 0
        last = -1
        for index in range(source, source + count):
            rest, row = room[at(index)] >> 32, room[at(index)] & low_bits
            if rest != last:
                tallies[at(rank)], rank, last = 0.0, rank + 1, rest
            ranks[at(row)] = rank
            tallies[at(rank - 1)] += weights[at(row)] if len(weights) else 1.0
        start += count
    return rank
