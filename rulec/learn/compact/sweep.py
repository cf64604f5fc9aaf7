"""One pass down a list, which refits, drops, moves and adds rules as it copies them."""

from typing import NamedTuple

import numpy as np

from rulec.kernels import inline, kernel, step
from rulec.learn.compact.bits import (
    ALL,
    ONE,
    jitter,
    lowest,
    population,
    sign,
    uniform,
    weight_of,
)
from rulec.learn.compact.conditions import HOPELESS, find_passes
from rulec.learn.compact.fitting import find_all_passes, grow, refit, take_up
from rulec.learn.compact.state import Bits, Grid, Integers, Prices, Rules, Scratch


class Effort(NamedTuple):
    heat: float  # The scale of the losses that a step may accept.
    tries: float  # New rules to try, for each unit of weight now wrong.
    shakes: int  # Times to drop a test from each rule and fit it again.
    conditions: int  # The most that the new list may have.


class Draft(NamedTuple):
    """The new list. Rules stay in the order of writing; the last two places are for trials."""

    rules: Rules
    order: Integers
    worth: Integers  # Each rule's gain less its price.
    rise: Integers  # What the rule in hand would gain on the rows that each has caught.


@kernel
def look_back(
    grid: Grid, rules: Rules, otherwise: int, covers: Bits, wrong_from: Bits, passes: Bits
) -> None:
    """Find the rows that each rule holds for, and those that the list from it on gets wrong."""
    count = len(rules.outcomes)
    for at in range(len(passes)):
        covers[count, at], wrong_from[count, at] = ALL, grid.wrong[otherwise, at]
    for rule in range(count - 1, -1, -1):
        cover, wrong = covers[rule], grid.wrong[rules.outcomes[rule]]
        for at in range(len(cover)):
            cover[at] = ALL
        for input in range(len(grid.ordered)):
            if rules.conditions[rule, input]:
                find_passes(grid, rules, rule, input, passes)
                for at in range(len(cover)):
                    cover[at] &= passes[at]
        here, after = wrong_from[rule], wrong_from[rule + 1]
        for at in range(len(cover)):
            here[at] = (cover[at] & wrong[at]) | (~cover[at] & after[at])


@kernel
def best_class(grid: Grid, rows: Bits) -> int:
    best, least = 0, -HOPELESS
    for outcome in range(len(grid.wrong)):
        loss = weight_of(grid.wrong[outcome], rows, grid.weights)
        if loss < least:
            best, least = outcome, loss
    return best


@kernel
def sweep(
    grid: Grid, work: Scratch, old: Rules, covers: Bits, wrong_from: Bits, draft: Draft,
    prices: Prices, effort: Effort,
) -> int:  # fmt: skip
    """Write a better list than `old` for the rows in `work.reaching`; gives its length.

    Before each old rule, new ones are tried on the rows that it gets wrong.
    """
    rules, last = draft.rules, len(old.outcomes)
    count, room = np.int64(0), effort.conditions
    for host in range(last):
        room -= _conditions(old, host)
    for host in range(last + 1):
        aim, mistakes = covers[host], work.inside
        for at in range(len(aim)):
            mistakes[at] = work.reaching[at] & wrong_from[host, at]
        lost = weight_of(mistakes, aim, grid.weights)
        tries = int(lost * effort.tries + uniform(work.random)) if lost > prices.condition else 0
        for turn in range(tries + (host < last)):
            if turn == tries:
                room += _conditions(old, host)
                _copy(old, host, rules, count)
                take_up(grid, work, old.outcomes[host], wrong_from[host + 1])
            elif (
                count + last - host + 2 >= len(rules.outcomes)
                or room == 0
                or not _propose(
                    grid, work, old, host, aim, wrong_from[host], rules, count, room, prices
                )
            ):
                continue
            worth = _settle(grid, work, rules, count, prices, room, effort, turn == tries)
            if worth + jitter(work.random, effort.heat) > 0:
                room -= _conditions(rules, count)
                draft.worth[count] = worth
                _commit(grid, work, draft, count)
                count += 1
    return count


@step
def _propose(
    grid: Grid, work: Scratch, old: Rules, host: int, aim: Bits, wrong: Bits, rules: Rules,
    rule: int, room: int, prices: Prices,
) -> bool:  # fmt: skip
    """Grow a rule for the class of a row that `host` gets wrong, from `host`'s tests or none."""
    row = -1
    first = int(uniform(work.random) * len(aim))
    for turn in range(len(aim)):
        at = first + turn - len(aim) * (first + turn >= len(aim))
        word = aim[at] & wrong[at] & work.reaching[at]
        if word:
            for _ in range(int(uniform(work.random) * population(word))):
                word &= word - ONE
            row = at * 64 + lowest(word)
            break
    if row < 0:
        return False
    if host < len(old.outcomes) and _conditions(old, host) < room and uniform(work.random) < 0.5:
        _copy(old, host, rules, rule)
        find_all_passes(grid, rules, rule, work.passes)
    else:
        for input in range(len(grid.ordered)):
            rules.conditions[rule, input] = rules.values[rule, input] = 0
    rules.outcomes[rule] = grid.labels[row]
    take_up(grid, work, rules.outcomes[rule], wrong)
    return grow(grid, work, rules, rule, aim, room, prices.condition)


@step
def _settle(
    grid: Grid, work: Scratch, rules: Rules, rule: int, prices: Prices, room: int, effort: Effort,
    is_old: bool,
) -> int:  # fmt: skip
    """Refit a rule and, if it is an old one, try to shake it into a better shape."""
    if is_old:
        find_all_passes(grid, rules, rule, work.passes)
    worth = refit(grid, work, rules, rule, prices, room, np.int64(-1))
    for _ in range(effort.shakes if is_old and worth > HOPELESS else 0):
        dropped, tests = -1, 0
        for input in range(len(grid.ordered)):
            if rules.conditions[rule, input]:
                tests += 1
                if uniform(work.random) * tests < 1:
                    dropped = input
        _copy(rules, rule, rules, rule + 1)
        rules.conditions[rule, dropped] = rules.values[rule, dropped] = 0
        shaken = refit(grid, work, rules, rule, prices, room, dropped)
        if shaken - worth + jitter(work.random, effort.heat) >= 0:
            worth = shaken
        else:
            _copy(rules, rule + 1, rules, rule)
            find_all_passes(grid, rules, rule, work.passes)
    return worth


@step
def _commit(grid: Grid, work: Scratch, draft: Draft, rule: int) -> None:
    """Put a rule into the new list, as far up as pays, and let it catch its rows."""
    cover, wrong = work.inside, grid.wrong[draft.rules.outcomes[rule]]
    order, rise, owners, missed = draft.order, draft.rise, work.owners, work.missed
    for at in range(len(cover)):
        cover[at] = work.learned[at]
    for input in range(len(grid.ordered)):
        if draft.rules.conditions[rule, input]:
            passes = work.passes[input]
            for at in range(len(cover)):
                cover[at] &= passes[at]
    for other in range(rule):
        rise[other] = 0
    for at in range(len(cover)):
        word = cover[at] & ~work.reaching[at] & (missed[at] ^ wrong[at])
        while word:
            row = at * 64 + lowest(word)
            rise[owners[row]] += sign(missed[at], lowest(word)) * grid.weights[row]
            word &= word - ONE
    place, gain, best, ties = rule, 0, 0, 1
    for position in range(rule - 1, -1, -1):
        gain += rise[order[position]]
        if gain > best:
            best, ties = gain, 0
        if gain == best:
            ties += 1
            if uniform(work.random) * ties < 1:
                place = position
    draft.worth[rule] += best
    for position in range(rule):  # From here `rise` marks the rules that this one has passed.
        rise[order[position]] = position >= place
    for position in range(rule, place, -1):
        order[position] = order[position - 1]
    order[place] = rule
    for at in range(len(cover)):
        caught = cover[at] & work.reaching[at]
        word = cover[at] if place < rule else caught
        while word:
            bit = lowest(word)
            if sign(caught, bit) > 0 or rise[owners[at * 64 + bit]]:
                owners[at * 64 + bit] = rule
                caught |= ONE << np.uint64(bit)
            word &= word - ONE
        missed[at] = (missed[at] & ~caught) | (wrong[at] & caught)
        work.reaching[at] &= ~caught


@inline
def _conditions(rules: Rules, rule: int) -> int:
    count = 0
    for each in rules.conditions[rule]:
        count += each
    return count


@step
def _copy(source: Rules, rule: int, target: Rules, place: int) -> None:
    target.outcomes[place] = source.outcomes[rule]
    allowed, copied = source.allowed[rule], target.allowed[place]
    for bin in range(len(allowed)):
        copied[bin] = allowed[bin]
    for input in range(source.conditions.shape[1]):
        target.conditions[place, input] = source.conditions[rule, input]
        target.values[place, input] = source.values[rule, input]
