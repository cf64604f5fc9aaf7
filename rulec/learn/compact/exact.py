"""From tests on bins to tests on values, with each threshold in its best and roundest place."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.bits import list_rows, packed
from rulec.learn.compact.cases import Cases
from rulec.learn.compact.search import RuleList
from rulec.learn.compact.state import Bits, Grid
from rulec.learn.compact.sweep import look_back
from rulec.learn.options import Threshold
from rulec.learn.thresholds import thresholds


@dataclass(frozen=True)
class Bound:
    """One side of a threshold. Ranks up to `rank` are at or below it."""

    input: int
    upper: bool
    missing: bool
    rank: int
    threshold: float = 0  # An ordinal, once the bound has been placed.

    def passes(self, ranks: Array) -> Array:
        if self.upper:
            return ranks <= self.rank if self.missing else (ranks <= self.rank) & (ranks > 0)
        return (ranks > self.rank) | (ranks == 0) if self.missing else ranks > self.rank


@dataclass(frozen=True, eq=False)
class Choice:
    """A set of categories, or a test for missing."""

    input: int
    allowed: Array  # By rank.
    unlisted: bool  # Whether values pass that the test does not name.

    @property
    def missing(self) -> bool:
        return bool(self.allowed[0])

    def passes(self, ranks: Array) -> Array:
        return self.allowed.take(ranks)


Test = Bound | Choice


class Sharpener:
    """Turns lists that were found on one grid into tests on the inputs' own values."""

    def __init__(self, cases: Cases, binnings: list[Array], grid: Grid, style: Threshold) -> None:
        self.cases, self.binnings, self.grid, self.style = cases, binnings, grid, style
        self.ordinals = [scale.ordinals() for scale, _ in cases.inputs]
        self.rows = np.empty(len(cases.labels), np.int64)

    def sharpened(self, found: RuleList) -> list[list[Test]]:
        """Each rule's tests. No step adds to the list's loss."""
        reaching = packed(np.ones(len(self.rows), np.bool_))
        covers, wrong_from = np.empty((2, len(found) + 1, len(reaching)), np.uint64)
        look_back(self.grid, found.rules, found.otherwise, covers, wrong_from, reaching.copy())
        rules = []
        for rule, outcome in enumerate(found.rules.outcomes):
            wrong = self.grid.wrong[outcome]
            affected = reaching & (wrong ^ wrong_from[rule + 1])
            tests = self._tests(found, rule)
            passes = [self._passes(test) for test in tests]
            for index, test in enumerate(tests):
                if isinstance(test, Bound):
                    near = reduce(np.bitwise_and, passes[:index] + passes[index + 1 :], affected)
                    tests[index] = moved = self._moved(test, near, wrong)
                    passes[index] = self._passes(moved)
            rules.append(tests)
            reaching &= ~reduce(np.bitwise_and, passes)
        return rules

    def _tests(self, found: RuleList, rule: int) -> list[Test]:
        tests: list[Test] = []
        for input in np.flatnonzero(found.rules.conditions[rule]).tolist():
            allowed = found.rules.allowed[
                rule, self.grid.starts[input] : self.grid.starts[input + 1]
            ]
            binning, missing = self.binnings[input], bool(allowed[-1])
            flips = np.flatnonzero(allowed[:-2] != allowed[1:-1])
            if self.grid.ordered[input] and len(flips):
                for bin in flips.tolist():
                    rank = int(binning[1:].searchsorted(np.uint16(bin), "right"))
                    tests.append(Bound(input, bool(allowed[bin]), missing, rank))
            else:
                tests.append(Choice(input, allowed[binning], bool(allowed[-2])))
        return tests

    def _passes(self, test: Test) -> Bits:
        return packed(test.passes(self.cases.inputs[test.input].ranks))

    def _moved(self, bound: Bound, near: Bits, wrong: Bits) -> Bound:
        """The bound in the best gap between `near` rows that is within a bin of it."""
        (scale, ranks), binning = self.cases.inputs[bound.input], self.binnings[bound.input][1:]
        rows = self.rows[: list_rows(near, self.rows)]
        rows = rows[ranks[rows] > 0]
        harmed = wrong.view(np.uint8)[rows >> 3] >> (rows & 7) & 1
        met, places = np.unique(ranks[rows], return_inverse=True)
        gains = np.bincount(places, self.grid.weights[rows] * (1 - 2 * harmed), len(met))
        # Gap i lies between edges i and i + 1. The outer two leave every row on one side.
        edges = np.concatenate([[0], met, [scale.size + 1]]).astype(np.int64)
        scores = np.concatenate([[0], gains.cumsum()]) * (1 if bound.upper else -1)
        lowest = binning.searchsorted(binning[bound.rank - 1], "left")
        highest = binning.searchsorted(binning[bound.rank], "right")
        scores[(edges[1:] <= lowest) | (edges[:-1] > highest)] = -np.inf
        best = np.flatnonzero(scores == scores.max())
        gap = best[len(best) // 2]
        below, above = edges[gap : gap + 1], edges[gap + 1 : gap + 2]
        if gap in (0, len(met)):  # The bound parts no rows, so it stays.
            below, above = np.array([bound.rank]), np.array([bound.rank + 1])
        ordinals = self.ordinals[bound.input]
        [threshold] = thresholds(scale.type, ordinals, below, above, self.style)
        return replace(
            bound, rank=int(ordinals.searchsorted(threshold, "right")), threshold=threshold
        )
