"""Learning a level at a time from rows that someone else holds and counts, such as a database.

The chooser, pruners and converter are those of `learn_tree`, and so are the rules.
"""

from collections.abc import Callable, Iterable, Mapping
from contextvars import copy_context
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from rulec.kernels import Array
from rulec.learn.choose.counted import split, splittable
from rulec.learn.choose.search import Search, room_for_a_test, work_for
from rulec.learn.grow.cases import Cases, all_cases
from rulec.learn.grow.grower import grow
from rulec.learn.grow.table import RankTable, table_of_ranks
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.by_levels import prune_by_levels
from rulec.learn.prune.estimates import Pessimism
from rulec.learn.prune.raising import prune_in_memory
from rulec.learn.prune.stages import pruned, pruned_pessimistically
from rulec.learn.ranking import Ranked
from rulec.learn.training import Training
from rulec.learn.tree import LEAF, Tree, grafted, sapling
from rulec.messages import progress_listener
from rulec.threads import thread_count

# Splits a leaf by its entries, which are by input and then ascend by rank, and by where each
# input's begin and the last one's end. Returns the tree.
Splitter = Callable[[int, Array, Array], Tree]


class Fetched(NamedTuple):
    """Rows that have been ranked on the scales of their whole table."""

    ranks: list[Array]  # By input.
    labels: Array
    weights: Array | None

    def packed(self, problem: Problem) -> tuple[RankTable, Cases]:
        ranked = [Ranked(*each) for each in zip(problem.scales, self.ranks, strict=True)]
        table = table_of_ranks(Training((), problem.output, self.labels), ranked, threads=1)
        return table, all_cases(len(self.labels), self.weights, spreads=False)


class Counter(Protocol):
    """The holder of the rows, for one tree."""

    def count_level(self, tree: Tree, leaves: list[int], split: Splitter) -> list[int]:
        """Count some of these leaves and `split` them. Return the rest; all, to end the growth."""

    def fetch(self, tree: Tree, leaves: list[int]) -> Iterable[tuple[Fetched, Mapping[int, int]]]:
        """These leaves' rows in batches, each with its leaves in order and the rows of each."""

    def count_leaves(self, tree: Tree, trial: Tree, roots: Array) -> Array:
        """Weights by node and class in `trial`, where one child has taken each root's place.

        Only those of the leaves under `roots` are read.
        """


def tree_by_levels(problem: Problem, method: Method, counter: Counter) -> Tree:
    """The pruned tree, by any method that neither blends rows nor sets some aside."""
    search = problem.search(method)
    tree, unfinished = _counted_tree(problem, method, search, counter)
    scions = []
    quietly = copy_context()
    quietly.run(progress_listener.set, None)
    for rows, sizes in counter.fetch(tree, unfinished):
        (table, cases), start = rows.packed(problem), 0
        del rows
        for leaf, size in sizes.items():
            own = cases.take(slice(start, start := start + size))
            root = sapling(tree.counts[leaf], tree.nodes["depth"][leaf], tree.nodes["stage"][leaf])
            subtree = quietly.run(_finished_in_memory, problem, method, search, table, root, own)
            scions.append((0, leaf, subtree))
        del table, cases, own  # Before the next batch comes.
    tree = grafted(tree, scions)

    def raise_subtrees(view: Pessimism) -> Tree:
        return prune_by_levels(view, tree, partial(counter.count_leaves, tree), pruned=unfinished)

    return pruned(problem, method, tree, raise_subtrees)


def _counted_tree(
    problem: Problem, method: Method, search: Search, counter: Counter
) -> tuple[Tree, list[int]]:
    """The tree as far as it is counted, and its leaves that are still open."""
    tree, room = sapling(problem.class_weights), room_for_a_test(search)
    values = max((scale.size + 1 for scale in problem.scales), default=0)
    work = work_for(search, problem.costs.emphasis, values * len(problem.classes))
    inputs = np.arange(len(problem.scales), dtype=np.int32)

    def split_leaf(leaf: int, entries: Array, edges: Array) -> Tree:
        nonlocal tree
        tree = tree.with_room(*room)
        split(search, work, tree, leaf, inputs, entries, edges)
        return tree

    level = _open(search, tree, np.arange(1 if problem.scales else 0))
    while level:
        first_child = tree.used[0]
        waiting = counter.count_level(tree, level, split_leaf)
        if len(waiting) == len(level):
            break
        problem.place_thresholds(tree, method.threshold)
        level = waiting + _open(search, tree, np.arange(first_child, tree.used[0]))
    return tree, level


def _open(search: Search, tree: Tree, nodes: Array) -> list[int]:
    answers = np.empty(len(nodes), np.bool_)
    splittable(search, tree, nodes, answers)
    return list(nodes[answers].tolist())


def _finished_in_memory(
    problem: Problem, method: Method, search: Search, table: RankTable, root: Tree, cases: Cases
) -> Tree:
    """Grow a subtree, and do the part of its pruning that needs the rows while they are here."""
    threads = thread_count(method.threads, len(cases.rows) * len(problem.scales))
    grown = grow(search, table, problem.costs.emphasis, root, cases, threads)
    first_bound = len(problem.bounds)
    problem.place_thresholds(grown, method.threshold)
    tree = pruned_pessimistically(
        problem, method, grown, lambda view: prune_in_memory(view, table, grown, cases, threads)
    )
    return _compacted(tree, problem.bounds, first_bound)


def _compacted(tree: Tree, bounds: list[float], first_bound: int) -> Tree:
    """Without the nodes that pruning cut off, which are most of them, nor their thresholds."""
    kept = np.sort(tree.preorder()[0])
    nodes = tree.nodes[kept]
    tests = nodes["input"] != LEAF
    nodes["first"] = kept.searchsorted(nodes["first"]) * tests
    cuts = tests & (nodes["bound"] >= 0)
    bounds[first_bound:] = [bounds[bound] for bound in nodes["bound"][cuts].tolist()]
    nodes["bound"][cuts] = np.arange(first_bound, len(bounds))
    lengths = nodes["routed"].clip(0) * tests
    starts = lengths.cumsum() - lengths
    routes = tree.routes[np.arange(lengths.sum()) + (nodes["routes"] - starts).repeat(lengths)]
    nodes["routes"] = starts
    return Tree(nodes, tree.counts[kept], routes, np.array([len(kept), len(routes)]))
