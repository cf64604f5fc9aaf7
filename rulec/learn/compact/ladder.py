"""Choosing the price of a condition: lower it rung by rung, and watch the loss on held-out rows."""

import math
from collections.abc import Iterator
from itertools import count, islice
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.bits import packed, weight_of
from rulec.learn.compact.search import Budget, RuleList, Search
from rulec.learn.compact.state import ROW, Bits, Grid
from rulec.learn.options import Method
from rulec.learn.sampling import stratified_folds
from rulec.learn.threads import in_threads, thread_count
from rulec.messages import progress

_PARTS = 5
_MOST_FOLDS = 10
_RUNG_SWEEPS = 4
_FINAL_SWEEPS = 16
_USUAL_PRICE = 0.25
_PULL = 0.3
_THRIFT = 0.2
_PATIENCE = 3
_FOLD_ROWS = 60000
_SHIFT = 1.0
_MOST_RULES = 5000
_RUNG = 2**0.5
_LOWEST_PRICE = 0.3 * ROW


class Rung(NamedTuple):
    price: float
    lists: list[RuleList]  # One for each fold.
    loss: float  # On held-out rows, as a fraction of their weight.

    @property
    def conditions(self) -> float:
        return sum(each.conditions for each in self.lists) / len(self.lists)


class Ladder:
    """Lists learned on parts of the rows, at each price down to a little below the best."""

    def __init__(self, grid: Grid, rows: Array, method: Method) -> None:
        self.grid, self.seed = grid, method.seed
        self.budgeted = method.max_rules is not None or method.max_conditions is not None
        rules = min(_MOST_RULES, method.max_rules or _MOST_RULES) - 1
        conditions = 2**30 if method.max_conditions is None else min(2**30, method.max_conditions)
        self.budget = Budget(rules, conditions)
        self.everything = packed(np.ones(len(rows), np.bool_))
        folds = min(_MOST_FOLDS, max(1, round(_FOLD_ROWS / len(rows))))
        self.held = list(islice(self._folds(rows), folds))
        self.threads = min(folds, thread_count(method.threads, grid.bins.size))
        self.rungs: list[Rung] = []
        self.best = 0
        self._descend()

    def refitted(self, rung: int, thoroughly: bool) -> RuleList:
        """The best list that all the rows make of a rung's lists."""
        price, lists, _ = self.rungs[rung]

        def refit(fold: int) -> tuple[int, RuleList]:
            search = self._search(self.everything, rung + 1, fold)
            search.adopt(lists[fold])
            total = search.anneal(price * _SHIFT, _FINAL_SWEEPS if thoroughly else _RUNG_SWEEPS)
            return total, search.found

        return min(in_threads(refit, range(len(lists)), self.threads), key=lambda each: each[0])[1]

    def _folds(self, rows: Array) -> Iterator[Bits]:
        labels = self.grid.labels[np.flatnonzero(np.diff(rows, prepend=-1))]
        for seed in count(self.seed):
            folds = stratified_folds(labels, _PARTS, seed)[rows]
            yield from (packed(folds == fold) for fold in range(_PARTS))

    def _search(self, learned: Bits, *stream: int) -> Search:
        return Search(self.grid, learned, self.budget, np.random.default_rng([self.seed, *stream]))

    def _descend(self) -> None:
        searches = [
            self._search(self.everything & ~held, 0, fold) for fold, held in enumerate(self.held)
        ]
        weights = self.grid.weights
        held_weight = max(1, sum(weight_of(held, held, weights) for held in self.held))
        highest = max(1, searches[0].loss / 4 / _LOWEST_PRICE)
        prices = _LOWEST_PRICE * _RUNG ** np.arange(int(math.log(highest, _RUNG)), -1, -1)
        for price in prices.tolist():
            in_threads(methodcaller("anneal", price, _RUNG_SWEEPS), searches, self.threads)
            loss = sum(map(Search.loss_on, searches, self.held))
            self.rungs.append(Rung(price, [each.found for each in searches], loss / held_weight))
            self.best = self._choose()
            progress("Searching for short rules", (len(self.rungs) / len(prices)) ** 4)
            if self._past_best():
                break

    def _past_best(self) -> bool:
        best, last = self.rungs[self.best], self.rungs[-1]
        return last.conditions > _PATIENCE * (best.conditions + 10) and last.loss > best.loss

    def _choose(self) -> int:
        weights = self.grid.weights.astype(np.float64)
        unit = (weights @ weights + 1) / (weights.sum() + 1)  # Uneven weights are noisier.
        mistakes = np.array([rung.loss for rung in self.rungs]) * weights.sum() / unit
        fewest = mistakes.min()
        others = max(1, np.count_nonzero(np.bincount(self.grid.labels)) - 1)
        expected = _USUAL_PRICE * unit * math.sqrt(fewest / others + 1)
        strays = np.log([rung.price / expected for rung in self.rungs]) ** 2
        sizes = np.log1p([rung.conditions for rung in self.rungs]) * (not self.budgeted)
        return int(np.argmin(mistakes / math.sqrt(fewest + 1) + _PULL * strays + _THRIFT * sizes))
