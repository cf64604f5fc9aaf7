"""One rule's test of one input: the rows that pass it, and the best test given each bin's gain."""

import numpy as np
from numpy.typing import NDArray

from rulec.kernels import inline, step
from rulec.learn.compact.bits import ALL, NONE
from rulec.learn.compact.state import Bits, Grid, Integers, Prices, Rules

Flags = NDArray[np.bool_]
HOPELESS = -(2**48)


@step
def find_passes(grid: Grid, rules: Rules, rule: int, input: int, passes: Bits) -> None:
    allowed, last = rules.allowed[rule], grid.starts[input + 1] - 1
    flip = ALL if allowed[last] else NONE
    fresh = True
    for bin in range(grid.starts[input], last):
        if allowed[bin] != allowed[bin + 1]:
            rows = grid.up_to[bin]
            if fresh:
                for at in range(len(passes)):
                    passes[at] = rows[at] ^ flip
            else:
                for at in range(len(passes)):
                    passes[at] ^= rows[at]
            fresh = False
    if fresh:
        for at in range(len(passes)):
            passes[at] = flip


@inline
def price_of(conditions: int, values: int, prices: Prices) -> int:
    return conditions * (prices.condition - prices.value) + values * prices.value


@step
def best_range(
    gains: Integers, prices: Prices, most: int, allowed: Flags, write: bool
) -> tuple[int, int, int]:
    """The net gain, conditions and values of the best test of an ordered input, or of none.

    It has at most `most` conditions. With `write`, its bins are marked in `allowed`.
    """
    known = len(gains) - 1
    total = trough = peak = span = 0
    for bin in range(known):
        total += gains[bin]
        trough = min(trough, total)
        peak = max(peak, total)
        span = max(span, total - trough)
    blank = gains[known]
    if most == 0:
        return total + blank, 0, 0
    with_blank = blank > prices.value
    base = max(0, blank - prices.value) - prices.condition
    best, conditions, has_low, has_high = total + blank, 0, False, False
    if max(total, blank) - prices.condition > best:
        best, conditions = max(total, blank) - prices.condition, 1
    if peak + base > best:
        best, conditions, has_high = peak + base, 1, True
    if total - trough + base > best:
        best, conditions, has_low, has_high = total - trough + base, 1, True, False
    if most > 1 and span + base - prices.condition > best:
        best, conditions, has_low, has_high = span + base - prices.condition, 2, True, True
    bounded = has_low or has_high
    if write:
        low, high = _best_bounds(gains[:known], has_low, has_high)
        for bin in range(known):
            allowed[bin] = low <= bin < high and (bounded or total >= blank)
        allowed[known] = with_blank if bounded else total < blank
    return best, conditions, conditions + (bounded and with_blank)


@step
def _best_bounds(gains: Integers, has_low: bool, has_high: bool) -> tuple[int, int]:
    """The first bin of the best run and the one after it, each amid the bins that gain nothing."""
    low, high, best = 0, len(gains), HOPELESS
    start = running = 0
    for bin in range(len(gains)):
        if has_low and running <= 0:
            start, running = bin, 0
        running += gains[bin]
        if running > best and (has_high or bin == len(gains) - 1):
            low, high, best = start, bin + 1, running
    below, above = low, high
    while below > 1 and gains[below - 1] == 0:
        below -= 1
    while above < len(gains) - 1 and gains[above] == 0:
        above += 1
    return (below + low) // 2, (high + above + 1) // 2


@step
def best_set(
    gains: Integers, prices: Prices, most: int, allowed: Flags, write: bool
) -> tuple[int, int, int]:
    """As `best_range`, for categories: a test lists those that pass, or those that fail."""
    unlisted = len(gains) - 2
    blank = gains[unlisted + 1]
    total = gains[unlisted]
    listing = excluding = passing = failing = 0
    for bin in range(unlisted):
        total += gains[bin]
        listing += max(0, gains[bin] - prices.value)
        excluding += max(0, -gains[bin] - prices.value)
        passing += gains[bin] > prices.value
        failing += gains[bin] < -prices.value
    with_blank = blank > prices.value
    base = max(0, blank - prices.value) + prices.value - prices.condition
    best, values, negated = total + blank, 0, False
    if most == 0:
        return best, 0, 0
    if (passing or with_blank) and listing + base > best:
        best, values = listing + base, passing + with_blank
    if failing and total + excluding + base > best:
        best, values, negated = total + excluding + base, failing + with_blank, True
    if not failing and total - prices.condition > best:
        best, values, negated = total - prices.condition, 1, True
    if write:
        for bin in range(unlisted):
            allowed[bin] = gains[bin] >= -prices.value if negated else gains[bin] > prices.value
        allowed[unlisted], allowed[unlisted + 1] = negated, with_blank
    return best, min(1, values), values


@step
def improve(
    grid: Grid,
    rules: Rules,
    rule: int,
    gains: Integers,
    total: int,
    prices: Prices,
    room: int,
    banned: int,
) -> int:
    """Add, change or drop the test that pays best. Gives its input, or -1 if none pays.

    The rule now gains `total`, and may have up to `room` conditions.
    """
    conditions, values = rules.conditions[rule], rules.values[rule]
    for input in range(len(conditions)):
        room -= conditions[input]
    chosen, best = -1, 0
    for turn in range(len(conditions) + 1):
        write = turn == len(conditions)  # The last turn goes back to the winner.
        input = chosen if write else turn
        if input < 0 or input == banned:
            continue
        start, end = grid.starts[input], grid.starts[input + 1]
        most, allowed = room + conditions[input], rules.allowed[rule, start:end]
        if grid.ordered[input]:
            net, count, listed = best_range(gains[start:end], prices, most, allowed, write)
        else:
            net, count, listed = best_set(gains[start:end], prices, most, allowed, write)
        net -= total - price_of(conditions[input], values[input], prices)
        if write:
            conditions[input], values[input] = count, listed
        elif net > best:
            chosen, best = input, net
    return chosen
