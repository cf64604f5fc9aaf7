"""Walking a plan for many rows at once.

Every value becomes a double, with NaN for missing, and every test a few steps that each compare one
with a threshold. All rows of a block take a step together, so that their memory reads overlap.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.model.rules import Condition, Ref
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Type, Value, sorted_values
from rulec.plan.nodes import Leaf, Plan, conditions_of
from rulec.plan.steps import Steps, walk_block
from rulec.threads import in_threads, thread_count

# Loading the compiled walk takes about as long as numpy needs for a million rows, so it pays only
# where tables are large and are likely to be scored again. Streams come in smaller batches.
COMPILED_FROM_ROWS = 200_000
_COMPILED_AFTER_LEARNING = 2_000  # Rows. Most of that time is numba's own import.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 1 << 20, 1_024, 16_384
_EXACT_DOUBLES = 2**53

Filler = Callable[[slice, NDArray[np.float64]], None]


@dataclass
class _Feature:
    """How the values of one input become doubles that keep them apart wherever a test does."""

    row: int
    ranks: dict[Value, int] = field(default_factory=dict)  # From 1; 0 is every other category.
    keys: set[float] = field(default_factory=set)
    rank_of_key: dict[float, int] = field(default_factory=dict)  # Only if doubles are too coarse.

    def meet(self, values: ValueSet) -> None:
        if isinstance(values, Members):
            # Categories that are first listed together stay neighbours, and so take one step.
            for value in sorted_values(values.listed.difference(self.ranks)):
                self.ranks[value] = len(self.ranks) + 1
        elif values.type is not Type.NUMBER:
            self.keys.update(cut.key for cut in values.cuts)

    def settle(self) -> None:
        if any(abs(key) >= _EXACT_DOUBLES for key in self.keys):
            self.rank_of_key = {key: rank for rank, key in enumerate(sorted(self.keys), 1)}

    def flips(self, values: ValueSet) -> tuple[bool, list[float]]:
        """Whether the lowest doubles are in the set, and those at which that changes."""
        if not isinstance(values, Members):
            return values.from_start, [self.rank_of_key.get(c.key, c.key) for c in values.cuts]
        ranks = {self.ranks[value] for value in values.listed}
        return values.negated, sorted(ranks ^ {rank + 1 for rank in ranks})

    def filler(self, column: Column) -> Filler:
        values, blank = column.values, column.blank
        if not column.type.ordered:
            by_code = np.array([*(self.ranks.get(each, 0) for each in column.categories), np.nan])

            def fill_ranks(rows: slice, out: NDArray[np.float64]) -> None:
                by_code.take(values[rows], out=out, mode="wrap")

            return fill_ranks
        if self.rank_of_key:
            values = np.searchsorted(np.array(list(self.rank_of_key)), values, "right")

        def fill_values(rows: slice, out: NDArray[np.float64]) -> None:
            out[:] = values[rows]
            if blank is not None:
                np.copyto(out, np.nan, where=blank[rows])

        return fill_values


class Walk:
    """A plan, turned into `Steps` once."""

    def __init__(self, plan: Plan, no_rule: int) -> None:
        self._no_rule = no_rule
        self._features: dict[Ref, _Feature] = {}
        for test in conditions_of(plan):
            self._features.setdefault(test.ref, _Feature(len(self._features))).meet(test.values)
        for feature in self._features.values():
            feature.settle()
        self._steps: list[tuple[int, float, int, int, int]] = []
        self._start = self._add_plan(plan)
        steps = np.array(self._steps, dtype=np.float64).reshape(-1, 5)
        self._tested = steps[:, 0].astype(np.intp)
        self._thresholds = steps[:, 1].copy()
        self._jumps = steps[:, 2:].astype(np.intp).ravel()

    def rules(self, facts: Mapping[Ref, Column], rows: int) -> NDArray[np.intp]:
        """The index of the rule that answers each row, or `no_rule`."""
        if self._start < 0:
            return np.full(rows, ~self._start, dtype=np.intp)
        walk: Callable[..., None] = walk_block
        threads = 1
        has_numba = "rulec.kernels" in sys.modules
        if rows >= COMPILED_FROM_ROWS or (has_numba and rows >= _COMPILED_AFTER_LEARNING):
            from rulec.plan.kernel import compiled_walk as walk

            threads = thread_count(None, rows)
        size = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // len(self._features))
        size = max(1, min(size, _MOST_BLOCK_ROWS, rows))
        fillers = [feature.filler(facts[ref]) for ref, feature in self._features.items()]
        found = np.empty(rows, dtype=np.intp)
        width = size + 8  # The margin keeps rows off one cache set.
        steps = Steps(self._tested * width, self._thresholds, self._jumps)

        def walk_share(first: int) -> None:
            block = np.empty((len(fillers), width))
            for start in range(first * size, rows, threads * size):
                part = slice(start, min(rows, start + size))
                places = found[part]
                for fill, out in zip(fillers, block[:, : len(places)], strict=True):
                    fill(part, out)
                places.fill(self._start)
                walk(steps, block.ravel(), places, np.arange(len(places)))
                np.invert(places, out=places)

        in_threads(walk_share, range(threads), threads)
        return found

    def _add_plan(self, plan: Plan) -> int:
        if isinstance(plan, Leaf):
            return ~(self._no_rule if plan.rule is None else plan.rule)
        failed = self._add_plan(plan.otherwise)
        for arm in reversed(plan.arms):
            passed = self._add_plan(arm.then)
            for test in reversed(arm.conditions):
                passed = self._add_test(test, passed, failed)
            failed = passed
        return failed

    def _add_test(self, test: Condition, passed: int, failed: int) -> int:
        feature = self._features[test.ref]
        from_start, flips = feature.flips(test.values)
        ends = (passed, failed) if from_start else (failed, passed)
        if_missing = passed if test.values.missing else failed

        def add(threshold: float, below: int, above: int) -> int:
            self._steps.append((feature.row, threshold, below, above, if_missing))
            return len(self._steps) - 1

        def search(low: int, high: int) -> int:
            if low == high:
                return ends[low % 2]
            middle = (low + high) // 2
            return add(flips[middle], search(low, middle), search(middle + 1, high))

        return search(0, len(flips)) if flips else add(0.0, ends[0], ends[0])
