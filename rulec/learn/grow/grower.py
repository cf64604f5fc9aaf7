"""Running the growing kernel: giving it room, and sharing its work among threads."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from threading import Semaphore

import numpy as np

from rulec.address_space import is_capped
from rulec.kernels import Array, enlarged, scratch
from rulec.learn.choose.search import Search, room_for_a_test, work_for
from rulec.learn.grow.cases import Cases, spare_for
from rulec.learn.grow.counting import LANE
from rulec.learn.grow.depth_first import TASK, Stack, grow_some
from rulec.learn.grow.table import RankTable
from rulec.learn.tree import Tree, grafted, sapling
from rulec.messages import progress

_EFFORT = 400_000  # Cells between two looks at the other threads: about a millisecond.
_LEAST_SHARED = 10_000  # Cells in a subtree that is worth handing to another thread.
_FIRST_ROOM = 1024
_MOST_RESERVED = 2**23  # Counts.
_SECONDS_BETWEEN_REPORTS = 0.1


class _Subtree:
    """One node and all below it, as grown by one thread."""

    def __init__(
        self, tree: Tree, cases: Cases, stack: Stack, host: int = 0, leaf: int = 0
    ) -> None:
        self.tree, self.host, self.leaf = tree, host, leaf
        self.pending: tuple[Cases, Stack] | None = (cases, stack)
        self.cases_left = int(_cases_waiting(stack).sum())

    def release(self) -> Tree:
        """Hand over the tree, so that its memory is freed as soon as it has been copied."""
        tree = self.tree
        del self.tree
        return tree


def grow(
    search: Search, table: RankTable, emphasis: Array, root: Tree, cases: Cases, threads: int
) -> Tree:
    """Grow the sapling `root` from its cases, which get reordered."""
    stack = _stack(table, len(emphasis), 0, len(cases.rows))
    root.nodes["end"] = len(cases.rows)
    stack.alive[0] = [len(table.by_size), *table.by_size]
    return _Growth(search, table, emphasis, threads).run(_Subtree(root, cases, stack))


def _stack(table: RankTable, classes: int, start: int, end: int) -> Stack:
    tasks = np.zeros(1, TASK)
    tasks["start"], tasks["end"] = start, end
    tasks["heavy"], tasks["most_bins"] = True, table.most_bins
    levels, inputs = int(end - start).bit_length() + 1, len(table.places)
    return Stack(
        tasks,
        np.ones(1, np.int64),
        scratch((levels, classes * table.histogram_bins), float),
        np.empty((levels, inputs + 1), np.int32),
        np.empty(inputs, LANE),
    )


class _Growth:
    def __init__(self, search: Search, table: RankTable, emphasis: Array, threads: int) -> None:
        self.search, self.table, self.emphasis, self.threads = search, table, emphasis, threads
        self.room = room_for_a_test(search)
        self.stopped = False
        self.subtrees: list[_Subtree] = []

    def run(self, root: _Subtree) -> Tree:
        self.subtrees.append(root)
        total = root.cases_left

        def report() -> None:
            left = sum(each.cases_left for each in self.subtrees)
            if left < total:  # Until then, the kernels may be compiling.
                progress("Growing the tree", 1 - left / total)

        if self.threads == 1:
            self._grow(root, report, None)
        else:
            self._run_in_threads(root, report)
        progress("Growing the tree", 1.0)
        return grafted(root.release(), ((s.host, s.leaf, s.release()) for s in self.subtrees[1:]))

    def _run_in_threads(self, root: _Subtree, report: Callable[[], None]) -> None:
        futures: list[Future[None]] = []
        self.idle = Semaphore(self.threads - 1)
        with ThreadPoolExecutor(self.threads) as pool:
            start = partial(self._start, pool, futures)
            try:
                start(root)
                for future in futures:  # The list grows, but only while one of them runs.
                    while not wait([future], _SECONDS_BETWEEN_REPORTS).done:
                        report()
                    future.result()
            finally:
                self.stopped = True

    def _start(
        self, pool: ThreadPoolExecutor, futures: list[Future[None]], subtree: _Subtree
    ) -> None:
        # A closure that named itself would be a cycle, and keep the table until a collection.
        futures.append(pool.submit(self._grow, subtree, None, partial(self._start, pool, futures)))

    def _grow(
        self,
        subtree: _Subtree,
        report: Callable[[], None] | None,
        start: Callable[[_Subtree], None] | None,
    ) -> None:
        assert subtree.pending
        (cases, stack), subtree.pending = subtree.pending, None
        nodes, routes = self.room
        # Unused room is free but for `ulimit -v`; enlarging holds the counts twice for a moment.
        ample = min(subtree.cases_left, _MOST_RESERVED // len(self.emphasis)) * (not is_capped())
        tree = subtree.tree.with_room(nodes + _FIRST_ROOM + ample, routes + _FIRST_ROOM)
        work = work_for(self.search, self.emphasis, subtree.cases_left)
        spare = spare_for(self.table, cases, subtree.cases_left, work.keys)
        while stack.height[0] and not self.stopped:
            tree = tree.with_room(nodes + _FIRST_ROOM, routes + _FIRST_ROOM)
            stack = _with_room(stack, nodes, cases.whole)
            needed = grow_some(
                self.search, self.table, work, tree, cases, spare, stack, self.room, _EFFORT
            )
            cases = cases.with_room(needed)
            sizes = _cases_waiting(stack)
            subtree.cases_left = int(sizes.sum())
            large = len(sizes) > 1 and int(sizes[0]) * len(stack.lanes) >= _LEAST_SHARED
            # Once a lone sibling has started, the oldest task can take its histogram along.
            premature = len(sizes) == 2 and _awaits_sibling(stack)
            if start and large and not premature and self.idle.acquire(blocking=False):
                start(self._share(subtree, tree, cases, stack))
            if report:
                report()
        subtree.tree = tree
        if start:
            self.idle.release()

    def _share(self, subtree: _Subtree, tree: Tree, cases: Cases, stack: Stack) -> _Subtree:
        """Take the oldest task off the stack, as a subtree for another thread."""
        task, incomplete = stack.tasks[0].copy(), _awaits_sibling(stack)
        stack.height[0] -= 1
        stack.tasks[: stack.height[0]] = stack.tasks[1 : stack.height[0] + 1]
        node, start, end = task["node"], task["start"], task["end"]
        if cases.spreads:
            cases, start, end = cases.take(slice(start, end)), 0, end - start
        own = _stack(self.table, len(self.emphasis), start, end)
        own.alive[0] = stack.alive[task["level"] - 1 + task["heavy"]]
        if task["counted"] and not incomplete:
            own.histograms[0] = stack.histograms[task["level"]]
            own.tasks["counted"], own.tasks["most_bins"] = True, task["most_bins"]
        root = sapling(tree.counts[node], tree.nodes["depth"][node], tree.nodes["stage"][node])
        root.nodes["start"], root.nodes["end"] = start, end
        shared = _Subtree(root, cases, own, self.subtrees.index(subtree), node)
        self.subtrees.append(shared)
        return shared


def _awaits_sibling(stack: Stack) -> bool:
    """Whether the oldest task's histogram still holds the cases of a lighter branch."""
    task, after = stack.tasks[:2]
    return bool(task["counted"] and after["level"] == task["level"] + 1 and not after["heavy"])


def _cases_waiting(stack: Stack) -> Array:
    waiting = stack.tasks[: stack.height[0]]
    sizes: Array = waiting["end"] - waiting["start"]
    return sizes


def _with_room(stack: Stack, branches: int, whole: bool) -> Stack:
    height = stack.height[0]
    levels = stack.tasks["level"][height - 1] + 2
    return stack._replace(
        tasks=enlarged(stack.tasks, height + branches + _FIRST_ROOM),
        histograms=enlarged(stack.histograms, levels * whole),
        alive=enlarged(stack.alive, levels),
    )
