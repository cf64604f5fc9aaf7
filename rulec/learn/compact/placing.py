"""Putting a fitted rule into the new list, as far up as pays."""

import numpy as np

from rulec.kernels import step
from rulec.learn.compact.bits import ONE, lowest, sign, uniform
from rulec.learn.compact.state import Bits, Draft, Grid, Scratch


@step
def commit(grid: Grid, work: Scratch, draft: Draft, rule: int) -> None:
    """Place the rule in hand, which is the last written, and let it catch its rows."""
    cover, wrong = work.inside, grid.wrong[draft.rules.outcomes[rule]]
    for at in range(len(cover)):
        cover[at] = work.learned[at]
    for input in range(len(grid.ordered)):
        if draft.rules.conditions[rule, input]:
            passes = work.passes[input]
            for at in range(len(cover)):
                cover[at] &= passes[at]
    place = _best_place(grid, work, draft, rule, cover, wrong)
    order, passed = draft.order, draft.rise
    for position in range(rule):
        passed[order[position]] = position >= place
    for position in range(rule, place, -1):
        order[position] = order[position - 1]
    order[place] = rule
    for at in range(len(cover)):
        caught = cover[at] & work.reaching[at]
        word = cover[at] if place < rule else caught
        while word:
            bit = lowest(word)
            if sign(caught, bit) > 0 or passed[work.owners[at * 64 + bit]]:
                work.owners[at * 64 + bit] = rule
                caught |= ONE << np.uint64(bit)
            word &= word - ONE
        work.missed[at] = (work.missed[at] & ~caught) | (wrong[at] & caught)
        work.reaching[at] &= ~caught


@step
def _best_place(
    grid: Grid, work: Scratch, draft: Draft, rule: int, cover: Bits, wrong: Bits
) -> int:
    """One of the positions of most gain, at random, so that rules meet new neighbours."""
    rise, missed = draft.rise, work.missed
    for other in range(rule):
        rise[other] = 0
    for at in range(len(cover)):
        word = cover[at] & ~work.reaching[at] & (missed[at] ^ wrong[at])
        while word:
            row = at * 64 + lowest(word)
            rise[work.owners[row]] += sign(missed[at], lowest(word)) * grid.weights[row]
            word &= word - ONE
    place, gain, best, ties = rule, 0, 0, 1
    for position in range(rule - 1, -1, -1):
        gain += rise[draft.order[position]]
        if gain > best:
            best, ties = gain, 0
        if gain == best:
            ties += 1
            if uniform(work.random) * ties < 1:
                place = position
    draft.worth[rule] += best
    return place
