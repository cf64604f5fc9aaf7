"""Choosing the price of a condition: lower it rung by rung, and watch the loss on held-out rows."""

import math
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.bits import packed, weight_of
from rulec.learn.compact.search import Budget, Report, RuleList, Search
from rulec.learn.compact.state import ROW, Bits, Grid
from rulec.learn.options import Method
from rulec.learn.sampling import stratified_folds
from rulec.threads import in_threads, thread_count

_MOST_RULES = 5000
_PARTS = 5  # A fold holds out one of them.
_MOST_FOLDS = 10
_FOLD_ROWS = 30_000  # Folds are added until they have learned from so many rows between them.
_RUNG = 2**0.5
_LOWEST_PRICE = 0.3 * ROW
_LOWEST_PRICE_ROWS = 20_000  # With more, it rises as their square root.
_RUNG_SWEEPS = 4
_FINAL_SWEEPS = 24
_PATIENCE = 3  # How many times the best list's size the descent goes on for.

# Rungs are compared in standard errors of the held-out mistakes, with these terms added.
_USUAL_PRICE = 0.25  # Times the root of the mistakes for each rival class: what chance can gain.
_PULL = 0.3  # For each squared e-fold from the usual price, which few rows cannot outweigh.
_THRIFT = 0.2  # For each e-fold of size,
_THRIFT_SHARE = 0.005  # and besides it this share of the mistakes.


class Rung(NamedTuple):
    price: float
    lists: list[RuleList]  # One for each fold.
    loss: float  # On held-out rows, as a fraction of their weight.
    conditions: float


class Ladder:
    """Lists learned on parts of the rows, at each price down to a little below the best."""

    def __init__(self, grid: Grid, rows: Array, method: Method) -> None:
        self.grid, self.seed = grid, method.seed
        self.thrifty = method.max_rules is None and method.max_conditions is None
        rules = min(_MOST_RULES, method.max_rules or _MOST_RULES) - 1
        conditions = 2**30 if method.max_conditions is None else min(2**30, method.max_conditions)
        self.budget = Budget(rules, conditions)
        self.everything = packed(np.ones(len(rows), np.bool_))
        folds = min(_MOST_FOLDS, max(1, round(_FOLD_ROWS / len(rows))))
        self.held = list(islice(self._folds(rows), folds))
        self.threads = min(folds, thread_count(method.threads, grid.bins.size * folds))
        self.weight = max(1, int(grid.weights.sum()))
        # The weight that is as noisy as one case; more than the mean, if weights are uneven.
        self.case = max(1, np.square(grid.weights, dtype=np.float64).sum() / self.weight)
        self.rivals = max(1, int(np.count_nonzero(np.bincount(grid.labels))) - 1)
        self.rungs: list[Rung] = []

    def descend(self, report: Report) -> int:
        """Fill `rungs`, and give the place of the best."""
        searches = [
            self._search(self.everything & ~held, 0, fold) for fold, held in enumerate(self.held)
        ]
        held_weight = max(1, sum(weight_of(held, held, self.grid.weights) for held in self.held))
        lowest = _LOWEST_PRICE * math.sqrt(max(1, len(self.grid.labels) / _LOWEST_PRICE_ROWS))
        steps = int(math.log(max(1, searches[0].loss / 4 / lowest), _RUNG))

        def step_down(search: Search) -> None:
            # Far above what chance can gain, the few rules that pay are easy to find.
            search.anneal(price, 1 if price**2 > 4 * search.loss * self.case else _RUNG_SWEEPS)

        for above in range(steps, -1, -1):
            price = lowest * _RUNG**above
            in_threads(step_down, searches, self.threads)
            lists = [search.found for search in searches]
            loss = sum(map(Search.loss_on, searches, self.held)) / held_weight
            conditions = sum(found.conditions for found in lists) / len(lists)
            self.rungs.append(Rung(price, lists, loss, conditions))
            report(0.75**above)  # Each rung takes longer than the last.
            best = self.rungs[self._best()]
            if conditions > _PATIENCE * (best.conditions + 10):
                break
        return self._best()

    def refitted(self, rung: int, thoroughly: bool, report: Report) -> RuleList:
        """The best list that all the rows make of a rung's lists."""
        price, lists = self.rungs[rung][:2]
        searches = [self._search(self.everything, rung + 1, fold) for fold in range(len(lists))]
        for search, found in zip(searches, lists, strict=True):
            search.adopt(found)

        def ranked(searches: list[Search], sweeps: int, report: Report | None) -> list[Search]:
            def anneal(search: Search) -> int:
                return search.anneal(price, sweeps, report if search is searches[-1] else None)

            totals = in_threads(anneal, searches, self.threads)
            return [searches[index] for index in np.argsort(totals, kind="stable")]

        searches = ranked(searches, _FINAL_SWEEPS if thoroughly else _RUNG_SWEEPS, report)
        # Only a small table has several lists, and there a longer search of the best is cheap.
        if thoroughly and (finalists := searches[: len(searches) // 3]):
            searches = ranked(finalists, 3 * _FINAL_SWEEPS, None)
        return searches[0].widest_first()

    def _folds(self, rows: Array) -> Iterator[Bits]:
        labels = self.grid.labels[np.flatnonzero(np.diff(rows, prepend=-1))]
        for seed in count(self.seed):
            folds = stratified_folds(labels, _PARTS, seed)[rows]
            yield from (packed(folds == fold) for fold in range(_PARTS))

    def _search(self, learned: Bits, *stream: int) -> Search:
        return Search(self.grid, learned, self.budget, np.random.default_rng([self.seed, *stream]))

    def _best(self) -> int:
        prices, _, losses, conditions = zip(*self.rungs, strict=True)
        mistakes = np.array(losses) * self.weight / self.case
        fewest = mistakes.min()
        standard_error = math.sqrt(fewest + 1)
        usual = _USUAL_PRICE * self.case * math.sqrt(fewest / self.rivals + 1)
        scores = mistakes / standard_error + _PULL * np.log(np.array(prices) / usual) ** 2
        if self.thrifty:
            scores += (_THRIFT + _THRIFT_SHARE * standard_error) * np.log1p(conditions)
        return int(scores.argmin())
