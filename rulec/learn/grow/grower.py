"""Running the growing kernel in turns, between which threads share out its work."""

from collections.abc import Iterator
from queue import SimpleQueue
from threading import Lock
from typing import NamedTuple

import numpy as np

from rulec.address_space import is_capped
from rulec.kernels import Array, Record
from rulec.learn.choose.search import Search, Work, room_for_a_test, work_for
from rulec.learn.grow.cases import Cases, spare_for
from rulec.learn.grow.counting import shared_histogram
from rulec.learn.grow.depth_first import grow_some
from rulec.learn.grow.table import RankTable
from rulec.learn.grow.tasks import Inheritance, empty_stack
from rulec.learn.tree import Tree, grafted, sapling
from rulec.messages import progress
from rulec.threads import in_threads

# Cells in a turn of the kernel: about a millisecond, or far less while another thread lacks work.
_LONG_TURN, _SHORT_TURN = 400_000, 30_000
_FIRST_ROOM = 1024
_MOST_RESERVED = 2**23  # Counts.


class _Seed(NamedTuple):
    """A subtree to grow: a sapling, whose span of the cases is in its one node."""

    root: Tree
    cases: Cases
    inherited: Inheritance
    leaf: int = 0  # The node of its host that it is to replace.

    @property
    def span(self) -> tuple[int, int]:
        return int(self.root.nodes["start"][0]), int(self.root.nodes["end"][0])


def grow(
    search: Search, table: RankTable, emphasis: Array, root: Tree, cases: Cases, threads: int
) -> Tree:
    """Grow the sapling `root` from its cases, which get reordered."""
    root.nodes["end"] = len(cases.rows)
    every_input = np.array([len(table.by_size), *table.by_size])
    histogram = shared_histogram(table, cases, len(emphasis), threads)
    subtrees = _Subtrees(len(cases.rows), threads)
    subtrees.add(_Seed(root, cases, Inheritance(every_input, table.most_bins, histogram)), 0)

    def grow_seeds(_: int) -> None:
        try:
            grower = _Grower(search, table, emphasis, subtrees)
            for number, seed in subtrees.seeds():
                subtrees.finish(number, grower.grown(number, seed))
        finally:  # A failure or an interrupt stops the others too.
            subtrees.stop()

    in_threads(grow_seeds, range(threads), threads)
    progress("Growing the tree", 1.0)
    return subtrees.joined()


class _Subtrees:
    """What the threads share. One seed is kept ready, so that none has to wait for work."""

    def __init__(self, cases: int, threads: int) -> None:
        self.cases, self.threads = cases, threads
        self.stopped = False
        self._ready: SimpleQueue[tuple[int, _Seed] | None] = SimpleQueue()
        self._lock = Lock()
        # By the number of a subtree:
        self._grafts: list[tuple[int, int]] = []  # its host and its leaf there,
        self._cases_left: list[int] = []
        self._grown: dict[int, Tree] = {}

    @property
    def wanted(self) -> bool:
        return self.threads > 1 and self._ready.empty()

    def add(self, seed: _Seed, host: int) -> None:
        with self._lock:
            self._grafts.append((host, seed.leaf))
            self._cases_left.append(seed.span[1] - seed.span[0])
            self._ready.put((len(self._grafts) - 1, seed))

    def seeds(self) -> Iterator[tuple[int, _Seed]]:
        return iter(self._ready.get, None)

    def report(self, number: int, cases_left: int) -> None:
        self._cases_left[number] = cases_left
        progress("Growing the tree", max(0.0, 1 - sum(self._cases_left) / self.cases))

    def finish(self, number: int, tree: Tree) -> None:
        with self._lock:
            self._grown[number], self._cases_left[number] = tree, 0
            if len(self._grown) == len(self._grafts):
                self.stop()

    def stop(self) -> None:
        """Wake one thread that waits for a seed, which then calls this for the next."""
        self.stopped = True
        self._ready.put(None)

    def joined(self) -> Tree:
        # Popped, so that each tree's memory is freed as soon as it has been copied.
        trees = map(self._grown.pop, range(len(self._grafts)))
        root = next(trees)
        return grafted(root, ((*graft, next(trees)) for graft in self._grafts[1:]))


class _Grower:
    """One thread. It keeps its scratch space, since fresh pages would cost a fifth of its time."""

    def __init__(
        self, search: Search, table: RankTable, emphasis: Array, subtrees: _Subtrees
    ) -> None:
        self.search, self.table, self.emphasis, self.subtrees = search, table, emphasis, subtrees
        self.stack = empty_stack(table, len(emphasis), subtrees.cases)
        self._work: Work | None = None

    def grown(self, number: int, seed: _Seed) -> Tree:
        search, table, subtrees, cases = self.search, self.table, self.subtrees, seed.cases
        start, end = seed.span
        work = self._work_for(end - start)
        spare = spare_for(table, cases, end - start, work.keys)
        room = room_for_a_test(search)
        nodes, routes = (each + _FIRST_ROOM for each in room)
        # Unused room is free but for `ulimit -v`; enlarging holds the counts twice for a moment.
        ample = 0 if is_capped() else min(end - start, _MOST_RESERVED // len(self.emphasis))
        tree = seed.root.with_room(nodes + ample, routes)
        self.stack.push_root(start, end, seed.inherited)
        while not subtrees.stopped:
            stack = self.stack = self.stack.with_room(nodes, cases.whole)
            peeled = self._peeled(tree, cases)
            turn = 1 if peeled else _SHORT_TURN if subtrees.wanted else _LONG_TURN
            needed = grow_some(search, table, work, tree, cases, spare, stack, room, turn)
            if not stack.height[0]:
                break
            tree, cases = tree.with_room(nodes, routes), cases.with_room(needed)
            if peeled:
                subtrees.add(peeled, number)
            elif subtrees.wanted and stack.can_share():
                subtrees.add(_seed(tree, cases, *stack.pop_oldest()), number)
            subtrees.report(number, stack.cases_waiting())
        return tree

    def _work_for(self, cases: int) -> Work:
        if self._work is None or len(self._work.entries) <= cases:
            self._work = work_for(self.search, self.emphasis, cases)
        return self._work

    def _peeled(self, tree: Tree, cases: Cases) -> _Seed | None:
        """All threads wait for the bulk of the cases to split, so a light branch must not hold that
        up. It becomes a seed, to be shared once the kernel has subtracted it from its sibling."""
        if not self.stack.is_peeling(self.subtrees.cases // self.subtrees.threads):
            return None
        task = self.stack.waiting[-1]
        seed = _seed(tree, cases, task, self.stack.inheritance(task))
        tree.nodes["depth"][seed.leaf] = self.search.max_depth  # Here it is counted, but not split.
        return seed


def _seed(tree: Tree, cases: Cases, task: Record, inherited: Inheritance) -> _Seed:
    node, start, end = task["node"], task["start"], task["end"]
    if cases.spreads:
        cases, start, end = cases.take(slice(start, end)), 0, end - start
    root = sapling(tree.counts[node], tree.nodes["depth"][node], tree.nodes["stage"][node])
    root.nodes["start"], root.nodes["end"] = start, end
    return _Seed(root, cases, inherited, node)
