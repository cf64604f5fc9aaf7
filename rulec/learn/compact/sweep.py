"""One pass down a list, which refits, drops, moves and adds rules as it copies them."""

from typing import NamedTuple

from rulec.kernels import inline, kernel, step
from rulec.learn.compact.bits import (
    ALL,
    ONE,
    jitter,
    lowest,
    population,
    uniform,
    weight_of,
)
from rulec.learn.compact.conditions import HOPELESS, find_passes
from rulec.learn.compact.fitting import find_all_passes, grow, refit, take_up
from rulec.learn.compact.placing import commit
from rulec.learn.compact.state import Bits, Draft, Grid, Prices, Rules, Scratch


class Effort(NamedTuple):
    heat: float  # The scale of the losses that a step may accept.
    tries: float  # New rules to try, for each unit of weight now wrong.
    conditions: int  # The most that the new list may have.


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
    grid: Grid,
    work: Scratch,
    old: Rules,
    covers: Bits,
    wrong_from: Bits,
    draft: Draft,
    prices: Prices,
    effort: Effort,
) -> int:
    """Write a better list than `old` for the rows in `work.reaching`; gives its length.

    Before each old rule, new ones are tried on the rows that it gets wrong.
    """
    rules, last = draft.rules, len(old.outcomes)
    count, room = 0, effort.conditions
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
                find_all_passes(grid, rules, count, work.passes)
                take_up(grid, work, old.outcomes[host], wrong_from[host + 1])
            else:
                if count + last - host + 2 >= len(rules.outcomes) or room == 0:
                    continue
                _start_rule(grid, work, old, host, aim, wrong_from[host], rules, count, room)
                if not grow(grid, work, rules, count, aim, room, prices.condition):
                    continue
            worth = refit(grid, work, rules, count, prices, room, -1)
            if turn == tries and worth > HOPELESS:
                bar = worth + jitter(work.random, effort.heat)
                shaken = _shake(grid, work, rules, count, prices, room, bar)
                worth = shaken if shaken >= bar else worth
            if worth + jitter(work.random, effort.heat) > 0:
                room -= _conditions(rules, count)
                draft.worth[count] = worth
                commit(grid, work, draft, count)
                count += 1
    return count


@step
def _start_rule(
    grid: Grid,
    work: Scratch,
    old: Rules,
    host: int,
    aim: Bits,
    wrong: Bits,
    rules: Rules,
    rule: int,
    room: int,
) -> None:
    """Take up a rule for the class of a row that `host` gets wrong, with its tests or none."""
    at = int(uniform(work.random) * len(aim))
    for _ in range(len(aim)):
        word = aim[at] & wrong[at] & work.reaching[at]
        if word:
            break
        at = at + 1 if at + 1 < len(aim) else 0
    for _ in range(int(uniform(work.random) * population(word))):
        word &= word - ONE
    if host < len(old.outcomes) and _conditions(old, host) < room and uniform(work.random) < 0.5:
        _copy(old, host, rules, rule)
        find_all_passes(grid, rules, rule, work.passes)
    else:
        for input in range(len(grid.ordered)):
            rules.conditions[rule, input] = rules.values[rule, input] = 0
    rules.outcomes[rule] = grid.labels[at * 64 + lowest(word) if word else 0]
    take_up(grid, work, rules.outcomes[rule], wrong)


@step
def _shake(
    grid: Grid, work: Scratch, rules: Rules, rule: int, prices: Prices, room: int, bar: float
) -> int:
    """Drop a random test and refit. Gives the new worth, or if that is under `bar` undoes it."""
    dropped, tests = -1, 0
    for input in range(len(grid.ordered)):
        if rules.conditions[rule, input]:
            tests += 1
            if uniform(work.random) * tests < 1:
                dropped = input
    _copy(rules, rule, rules, rule + 1)
    rules.conditions[rule, dropped] = rules.values[rule, dropped] = 0
    worth = refit(grid, work, rules, rule, prices, room, dropped)
    if worth < bar:
        _copy(rules, rule + 1, rules, rule)
        find_all_passes(grid, rules, rule, work.passes)
    return worth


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
