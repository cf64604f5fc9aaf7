"""Annealing a list at one price of a condition, within a budget."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulec.learn.compact.bits import weight_of
from rulec.learn.compact.state import Bits, Draft, Grid, Integers, Prices, Rules, Scratch
from rulec.learn.compact.sweep import Effort, best_class, look_back, sweep

Report = Callable[[float], None]

# As fractions of the price of a condition:
_RULE_PRICE = 0.25
_VALUE_PRICE = 0.6
_HEAT = 0.8

# The new rules that a sweep tries, unless the mistakes left could pay for fewer.
_TRIES = 8
_TRIES_PER_RULE = 0.7
_TRIES_PER_PRICE = 0.3


class Budget(NamedTuple):
    rules: int  # Not counting `otherwise`.
    conditions: int


@dataclass(frozen=True, eq=False)
class RuleList:
    rules: Rules
    otherwise: int
    worth: Integers  # What each rule saved, less its price, when it was last fitted.

    def __len__(self) -> int:
        return len(self.worth)

    @property
    def conditions(self) -> int:
        return int(self.rules.conditions.sum())

    @property
    def values(self) -> int:
        return int(self.rules.values.sum())

    def price(self, prices: Prices) -> int:
        conditions = self.conditions
        extra = self.values - conditions
        return len(self) * prices.rule + conditions * prices.condition + extra * prices.value

    def take(self, positions: Integers) -> "RuleList":
        return RuleList(self.rules.take(positions), self.otherwise, self.worth[positions])


class Search:
    """One list, improved step by step on the rows `learned`."""

    def __init__(
        self, grid: Grid, learned: Bits, budget: Budget, random: np.random.Generator
    ) -> None:
        self.grid, self.budget = grid, budget
        self.work = Scratch.fitting(grid, random)._replace(learned=learned)
        self.bitsets = np.empty((2, 0, len(learned)), np.uint64)
        self.adopt(RuleList(Rules.blank(0, grid), best_class(grid, learned), np.zeros(0, np.int64)))

    def adopt(self, found: RuleList) -> None:
        self.found = found
        if self.bitsets.shape[1] <= len(found):
            self.bitsets = np.empty((2, 2 * len(found) + 16, self.bitsets.shape[2]), np.uint64)
        self.covers, self.wrong_from = self.bitsets
        look_back(
            self.grid, found.rules, found.otherwise, self.covers, self.wrong_from, self.work.near
        )
        self.loss = self.loss_on(self.work.learned)

    def loss_on(self, rows: Bits) -> int:
        return int(weight_of(self.wrong_from[0], rows, self.grid.weights))

    def anneal(self, price: float, sweeps: int, report: Report | None = None) -> int:
        """Cool over `sweeps` passes, and keep the list of least loss and price; gives that sum."""
        prices = Prices(int(price * _RULE_PRICE), int(price), int(price * _VALUE_PRICE))
        best, least = self.found, self.loss + self.found.price(prices)
        for left in reversed(range(sweeps)):
            self.sweep(prices, price * _HEAT * left / sweeps, overshoot=left > 0)
            if (total := self.loss + self.found.price(prices)) <= least:
                best, least = self.found, total
            if report:
                report(1 - left / sweeps)
        if best is not self.found:
            self.adopt(best)
        return least

    def widest_first(self) -> RuleList:
        """The list with neighbours of one outcome ordered by cover, which changes no answer."""
        order: list[int] = []
        reaching = self.work.learned.copy()
        for _, neighbours in groupby(range(len(self.found)), self.found.rules.outcomes.item):
            weights = {
                rule: weight_of(self.covers[rule], reaching, self.grid.weights)
                for rule in neighbours
            }
            order += sorted(weights, key=weights.__getitem__, reverse=True)
            reaching &= ~np.bitwise_or.reduce(self.covers[list(weights)])
        return self.found.take(np.array(order, np.int64))

    def sweep(self, prices: Prices, heat: float, overshoot: bool) -> None:
        """With `overshoot`, new rules may pass the budget and then push out weaker ones."""
        old, budget, work = self.found, self.budget, self.work
        tries = min(
            _TRIES_PER_PRICE * self.loss / prices.condition, _TRIES + _TRIES_PER_RULE * len(old)
        )
        tries = max(2, tries)
        most = min(len(old) + 2 * int(tries), budget.rules + overshoot * (2 + budget.rules // 4))
        conditions = budget.conditions + overshoot * (3 + budget.conditions // 4)
        effort = Effort(heat, tries / (self.loss + 1), conditions)
        draft = Draft(Rules.blank(most + 2, self.grid), *np.zeros((3, most + 2), np.int64))
        work.reaching[:] = work.learned
        count = sweep(
            self.grid, work, old.rules, self.covers, self.wrong_from, draft, prices, effort
        )
        drafted = RuleList(draft.rules, best_class(self.grid, work.reaching), draft.worth)
        self.adopt(_within(budget, drafted.take(draft.order[:count])))


def _within(budget: Budget, found: RuleList) -> RuleList:
    """The list without its least useful rules, if it is over the budget."""
    if len(found) > budget.rules:
        found = found.take(np.sort(np.argsort(-found.worth, kind="stable")[: budget.rules]))
    if found.conditions > budget.conditions:
        sizes = found.rules.conditions.sum(axis=1, dtype=np.int64)
        by_use = np.argsort(-found.worth / sizes, kind="stable")
        found = found.take(np.sort(by_use[sizes[by_use].cumsum() <= budget.conditions]))
    return found
