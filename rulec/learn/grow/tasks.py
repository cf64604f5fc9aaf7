"""The nodes that wait to be grown by one thread, and handing one of them over to another."""

from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, Record, enlarged, records, scratch
from rulec.learn.grow.counting import LANE
from rulec.learn.grow.table import RankTable

# A node to grow. `level` is its row in `Stack.histograms` and `Stack.alive`. A `heavy` one finds
# its parent's there, a light one in the row before. Inputs with up to `most_bins` bins may use the
# histogram, and those with up to `owed` must be subtracted from the parent's.
TASK = records("node start end level heavy counted most_bins owed")

_LEAST_SHARED = 40_000  # Cells in a subtree that is worth handing to another thread.
_PEEL = 8  # A branch is peeled off if its sibling has so many times its cases.


class Inheritance(NamedTuple):
    """What the root of a subtree knows from the nodes above it."""

    alive: Array
    most_bins: int
    histogram: Array | None


class Stack(NamedTuple):
    tasks: Array
    height: Array  # One number: how many tasks wait.
    histograms: Array
    alive: Array  # [level]: how many inputs still vary, then those inputs by ascending size.
    lanes: Array

    @property
    def waiting(self) -> Array:
        """The oldest task, which is the largest, comes first."""
        return self.tasks[: self.height[0]]

    def cases_waiting(self) -> int:
        return int((self.waiting["end"] - self.waiting["start"]).sum())

    def with_room(self, tasks: int, whole: bool) -> "Stack":
        levels = self.waiting["level"][-1] + 2
        return self._replace(
            tasks=enlarged(self.tasks, self.height[0] + tasks),
            histograms=enlarged(self.histograms, levels * whole),
            alive=enlarged(self.alive, levels),
        )

    def push_root(self, start: int, end: int, inherited: Inheritance) -> None:
        counted = inherited.histogram is not None
        self.tasks[0] = (0, start, end, 0, True, counted, inherited.most_bins, 0)
        self.height[0], self.alive[0] = 1, inherited.alive
        if counted:
            self.histograms[0] = inherited.histogram

    def can_share(self) -> bool:
        tasks = self.waiting
        # Once a lone sibling has started, the oldest task can take its histogram along.
        if len(tasks) < 2 or (len(tasks) == 2 and self._awaits_sibling()):
            return False
        return self._is_worth_sharing(_cases_of(tasks[0]))

    def is_peeling(self, most_cases: int) -> bool:
        """Whether all that waits is a node with more than so many cases, and a far smaller one."""
        if self.height[0] != 2 or not self._awaits_sibling():
            return False
        heavy, light = map(_cases_of, self.waiting)
        return heavy > max(most_cases, _PEEL * light) and self._is_worth_sharing(light)

    def inheritance(self, task: Record) -> Inheritance:
        """What a task takes along to be counted afresh, in the same way as it would be here."""
        alive = self.alive[task["level"] - 1 + task["heavy"]].copy()
        return Inheritance(alive, task["most_bins"], None)

    def pop_oldest(self) -> tuple[Record, Inheritance]:
        task = self.waiting[0].copy()
        inherited = self.inheritance(task)
        cells = _cases_of(task) * len(self.lanes)
        # A small node is counted again sooner than its histogram is copied there and back.
        if task["counted"] and not self._awaits_sibling() and cells > 2 * self.histograms.shape[1]:
            inherited = inherited._replace(histogram=self.histograms[task["level"]].copy())
        self.waiting[:-1] = self.waiting[1:]
        self.height[0] -= 1
        return task, inherited

    def _is_worth_sharing(self, cases: int) -> bool:
        return cases * len(self.lanes) >= _LEAST_SHARED

    def _awaits_sibling(self) -> bool:
        """Whether the oldest task's histogram still holds the cases of a lighter branch."""
        task, after = self.tasks[:2]
        return bool(task["counted"] and after["level"] == task["level"] + 1 and not after["heavy"])


def _cases_of(task: Record) -> int:
    return int(task["end"] - task["start"])


def empty_stack(table: RankTable, classes: int, cases: int) -> Stack:
    levels, inputs = cases.bit_length() + 1, len(table.places)
    return Stack(
        np.empty(1, TASK),
        np.zeros(1, np.int64),
        scratch((levels, classes * table.histogram_bins), float),
        np.empty((levels, inputs + 1), np.int32),
        np.empty(inputs, LANE),
    )
