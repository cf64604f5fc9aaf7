"""Fitting one rule to the rows that it would put right or wrong, given the rest of the list."""

import numpy as np

from rulec.kernels import inline, step
from rulec.learn.compact.bits import NONE, ONE, lowest, population, sign, uniform
from rulec.learn.compact.conditions import HOPELESS, find_passes, improve, price_of
from rulec.learn.compact.state import (
    LARGEST_SAMPLE,
    Bits,
    Grid,
    Integers,
    Prices,
    Rules,
    Scratch,
)

_MOST_STEPS = 24
_SAMPLE_WEIGHT = 2**20


@step
def take_up(grid: Grid, work: Scratch, outcome: int, wrong_without: Bits) -> None:
    """Start on a rule at the end of the new list; the rules after it get `wrong_without` wrong."""
    wrong = grid.wrong[outcome]
    reaching, helped, affected = work.reaching, work.helped, work.affected
    for at in range(len(wrong)):
        affected[at] = reaching[at] & (wrong[at] ^ wrong_without[at])
    for at in range(len(wrong)):
        helped[at] = affected[at] & wrong_without[at]
    _forget_rows(work)


@step
def find_all_passes(grid: Grid, rules: Rules, rule: int, passes: Bits) -> None:
    for input in range(len(passes)):
        if rules.conditions[rule, input]:
            find_passes(grid, rules, rule, input, passes[input])


@step
def refit(
    grid: Grid, work: Scratch, rules: Rules, rule: int, prices: Prices, room: int, banned: int
) -> int:
    """Change one test at a time while that pays, at first leaving the input `banned` alone.

    Gives the rule's gain less its price, or HOPELESS if it is of no use at any price.
    """
    conditions = rules.conditions[rule]
    for turn in range(_MOST_STEPS + 1):
        _find_gains(grid, work, rules, rule)
        if turn == _MOST_STEPS:
            break
        input = improve(grid, rules, rule, work.gains, work.tally[-1], prices, room, banned)
        if input < 0:
            break
        banned = -1
        if conditions[input]:
            find_passes(grid, rules, rule, input, work.passes[input])
    price = 0
    for input in range(len(conditions)):
        price += price_of(conditions[input], rules.values[rule, input], prices)
    return work.tally[-1] - price - prices.rule if price and work.tally[-1] > 0 else HOPELESS


@step
def _find_gains(grid: Grid, work: Scratch, rules: Rules, rule: int) -> None:
    conditions, inside, near, gains = rules.conditions[rule], work.inside, work.near, work.gains
    for at in range(len(inside)):
        inside[at], near[at] = work.affected[at], NONE
    for input in range(len(conditions)):
        if conditions[input]:
            passes = work.passes[input]
            for at in range(len(inside)):
                near[at] = (near[at] & passes[at]) | (inside[at] & ~passes[at])
                inside[at] &= passes[at]
    _update_tally(grid, work)
    _complete(grid, work.tally, gains)
    for input in range(len(conditions)):
        if conditions[input]:
            passes, bins, own = work.passes[input], grid.bins[input], gains[grid.starts[input] :]
            for at in range(len(near)):
                word = near[at] & ~passes[at]
                while word:
                    bit = lowest(word)
                    row = np.uint64(at * 64 + bit)
                    own[bins[row]] += sign(work.helped[at], bit) * grid.weights[row]
                    word &= word - ONE


@step
def _update_tally(grid: Grid, work: Scratch) -> None:
    """Bring the tally to the rows now inside, by those that came or went if they are fewer."""
    inside, tallied = work.inside, work.tallied
    saving = 0
    for at in range(len(inside)):
        saving += population(inside[at] ^ tallied[at]) - population(inside[at])
    if saving > 0:
        _forget_rows(work)
    for at in range(len(inside)):
        word = inside[at] ^ tallied[at]
        if word:
            adding = ~(inside[at] ^ work.helped[at])
            tallied[at] = inside[at]
            while word:
                bit = lowest(word)
                row = at * 64 + bit
                _add_row(grid, row, sign(adding, bit) * grid.weights[row], work.tally)
                word &= word - ONE


@step
def _forget_rows(work: Scratch) -> None:
    for at in range(len(work.tallied)):
        work.tallied[at] = NONE
    _clear(work.tally)


@step
def _clear(tally: Integers) -> None:
    for bin in range(len(tally)):
        tally[bin] = 0


@inline
def _add_row(grid: Grid, row: int, gain: int, tally: Integers) -> None:
    for bin in grid.entries[grid.entry_starts[row] : grid.entry_starts[row + 1]]:
        tally[bin] += gain
    tally[-1] += gain


@step
def _complete(grid: Grid, tally: Integers, gains: Integers) -> None:
    """Copy the tally, giving each input's commonest bin what the others leave of the total."""
    for input in range(len(grid.commonest)):
        rest = tally[-1]
        for bin in range(np.uint64(grid.starts[input]), np.uint64(grid.starts[input + 1])):
            gains[bin] = tally[bin]
            rest -= tally[bin]
        gains[grid.commonest[input]] = rest


@step
def grow(
    grid: Grid, work: Scratch, rules: Rules, rule: int, aim: Bits, room: int, least: int
) -> bool:
    """Narrow a rule until it helps more rows of `aim` than it harms rows anywhere.

    Each step parts a sample of the one kind from an equal weight of the other, since by plain
    gain no first step pays when the rows to help are few. Fails once under `least` are left.
    """
    conditions, wanted, harmed = rules.conditions[rule], work.inside, work.near
    for at in range(len(aim)):
        wanted[at] = work.helped[at] & aim[at]
        harmed[at] = work.affected[at] & ~work.helped[at]
    for input in range(len(conditions)):
        if conditions[input]:
            _narrow(wanted, harmed, work.passes[input])
    size = int(LARGEST_SAMPLE * 0.125 ** uniform(work.random))
    patience, purity = 1 + uniform(work.random), 1 + 2 * uniform(work.random)
    prices = Prices(0, _SAMPLE_WEIGHT // size // 2, _SAMPLE_WEIGHT // size // 2)
    for turn in range(_MOST_STEPS):
        _clear(work.tally)
        good = _add_sample(grid, work, wanted, size, patience * _SAMPLE_WEIGHT)
        if good < least:
            return False
        bad = _add_sample(grid, work, harmed, size, -1.0 * _SAMPLE_WEIGHT)
        if good > bad * purity and (turn or bad == 0):
            break
        _complete(grid, work.tally, work.gains)
        for input in range(len(conditions)):
            if conditions[input]:
                for bin in range(grid.starts[input], grid.starts[input + 1]):
                    if not rules.allowed[rule, bin]:
                        work.gains[bin] = -4 * _SAMPLE_WEIGHT
        input = improve(grid, rules, rule, work.gains, work.tally[-1], prices, room, -1)
        if input < 0:
            break
        find_passes(grid, rules, rule, input, work.passes[input])
        _narrow(wanted, harmed, work.passes[input])
    _clear(work.tally)
    return True


@step
def _narrow(wanted: Bits, harmed: Bits, passes: Bits) -> None:
    for at in range(len(passes)):
        wanted[at] &= passes[at]
        harmed[at] &= passes[at]


@step
def _add_sample(grid: Grid, work: Scratch, rows: Bits, size: int, gain: float) -> int:
    """Tally up to `size` of the rows, to gain `gain` between them. Estimates the weight of all."""
    count = 0
    for at in range(len(rows)):
        count += population(rows[at])
    size = min(size, count)
    if size == 0:
        return 0
    taken = weight = 0
    at = int(uniform(work.random) * len(rows))  # The rows are shuffled, so any run will do.
    while taken < size:
        word = rows[at]
        while word and taken < size:
            work.sample[taken] = at * 64 + lowest(word)
            weight += grid.weights[work.sample[taken]]
            taken += 1
            word &= word - ONE
        at = at + 1 if at + 1 < len(rows) else 0
    scale = gain / weight
    for row in work.sample[:size]:
        _add_row(grid, row, int(grid.weights[row] * scale), work.tally)
    return int(weight / size * count)
