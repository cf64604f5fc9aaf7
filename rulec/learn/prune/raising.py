"""Pessimistic pruning with subtree raising, on rows in memory."""

import numpy as np

from rulec.kernels import Array, inline, kernel, records
from rulec.learn.grow.cases import Cases, Spare, copy_span, partition, spare_for
from rulec.learn.grow.recount import room_to_partition
from rulec.learn.grow.table import RankTable
from rulec.learn.prune.estimates import (
    CUT,
    KEEP,
    RAISE,
    SLACK,
    Pessimism,
    estimate,
    largest_child,
    verdict,
)
from rulec.learn.prune.trials import Trials, trials_on, try_adding, try_spreading
from rulec.learn.tree import LEAF, Tree
from rulec.threads import in_threads

_ROOT = np.zeros(1, np.int32)
_PARTS_PER_THREAD = 4
_UNSORTED, _SORTED, _WAITING, _DONE = range(4)
# `phase` says whether the node's cases are sorted by branch, its children are being pruned, or its
# `estimate` stands. `free` is where `Cases` has room. If `foreseen`, its trial gave `as_branch`.
_STATE = records("phase free foreseen", "estimate as_branch")


def prune_in_memory(
    view: Pessimism, table: RankTable, tree: Tree, cases: Cases, threads: int
) -> Tree:
    """Prune the tree that grew from `cases`. Unless they spread, they lie as it left them."""
    size, states = len(cases.rows), np.zeros(len(tree.nodes), _STATE)

    def prune(tree: Tree, roots: Array, room: int = size) -> int:
        pending = np.empty(len(states), np.int32)
        pending[: len(roots)] = roots
        roomy, spare = cases.with_room(room), spare_for(table, cases, size)
        return _prune(view, table, tree, roomy, spare, trials_on(tree), states, pending, len(roots))

    if cases.spreads:
        room = 2 * size
        while room:
            pruned = tree.copy()
            states["phase"], states["free"] = _UNSORTED, size
            room = prune(pruned, _ROOT, 4 * room)
        return pruned
    states["phase"] = _SORTED
    if threads > 1:
        # Small subtrees are pruned side by side. The large nodes above them seldom change, so their
        # trials are made side by side too, and each stands unless something below it does change.
        parts, sizes = _PARTS_PER_THREAD * threads, tree.nodes["end"] - tree.nodes["start"]
        large, small = _top_and_below(tree, sizes >= size // parts)
        in_threads(lambda roots: prune(tree, roots), _dealt(small, sizes[small], parts), threads)
        _sum_estimates(tree, states, large)
        heaviest = tree.nodes["first"][large] + tree.nodes["heaviest"][large]
        in_threads(
            lambda nodes: _foresee(view, table, tree, cases, trials_on(tree), states, nodes),
            _dealt(large, sizes[large] - sizes[heaviest], parts),
            threads,
        )
    prune(tree, _ROOT)
    return tree


def _top_and_below(tree: Tree, is_large: Array) -> tuple[Array, Array]:
    """The large tests, in preorder, and their other children."""
    order, parents = tree.preorder()
    is_top = is_large & (tree.nodes["input"] != LEAF)
    others = order[1:][~is_top[order[1:]]]
    return order[is_top[order]], others[is_top[parents[others]]]


def _dealt(nodes: Array, sizes: Array, parts: int) -> list[Array]:
    """The largest first, so that the threads end together."""
    ordered = nodes[np.argsort(-sizes)]
    return [ordered[part::parts].copy() for part in range(min(len(nodes), parts))]


@kernel
def _sum_estimates(tree: Tree, states: Array, preorder: Array) -> None:
    for node in preorder[::-1]:
        states[node].estimate = _as_subtree(tree, states, node)


@inline
def _as_subtree(tree: Tree, states: Array, node: int) -> float:
    test, total = tree.nodes[node], 0.0
    for child in range(test.first, test.first + test.branches):
        total += states[child].estimate
    return total


@kernel
def _foresee(
    view: Pessimism,
    table: RankTable,
    tree: Tree,
    cases: Cases,
    trials: Trials,
    states: Array,
    nodes: Array,
) -> None:
    for node in nodes:
        state, largest = states[node], largest_child(view, tree, node)
        limit = state.estimate + SLACK
        state.as_branch = try_adding(view, table, tree, trials, states, node, largest, cases, limit)
        state.foreseen = True


@kernel
def _prune(
    view: Pessimism,
    table: RankTable,
    tree: Tree,
    cases: Cases,
    spare: Spare,
    trials: Trials,
    states: Array,
    pending: Array,
    waiting: int,
) -> int:
    """Prune under the first nodes `pending`. Returns 0, or the length that `cases` needs."""
    nodes = tree.nodes
    while waiting:
        node = pending[waiting - 1]
        test, state = nodes[node], states[node]
        if state.phase == _DONE:
            waiting -= 1
        elif test.input == LEAF:
            state.estimate, state.phase = estimate(view, tree.counts, node), _DONE
        elif state.phase < _WAITING:
            if state.phase == _UNSORTED:
                needed = _sort(table, tree, node, cases, spare, states)
                if needed:
                    return needed
            state.phase = _WAITING
            for child in range(test.first, test.first + test.branches):
                if states[child].phase != _DONE:
                    pending[waiting] = child
                    waiting += 1
        else:
            as_leaf, as_subtree = estimate(view, tree.counts, node), _as_subtree(tree, states, node)
            largest, foreseen = largest_child(view, tree, node), state.foreseen
            state.estimate, state.phase, state.foreseen = as_subtree, _DONE, False
            if test.fixed:
                continue
            if nodes[largest].input == LEAF:
                as_branch = as_leaf
            elif foreseen:
                as_branch = state.as_branch
            elif cases.spreads:
                free = state.free
                as_branch = try_spreading(view, table, trials, node, largest, cases, spare, free)
                if as_branch < 0:
                    return len(cases.rows)
            else:
                limit = as_subtree + SLACK
                as_branch = try_adding(
                    view, table, tree, trials, states, node, largest, cases, limit
                )
            outcome = verdict(as_leaf, as_subtree, as_branch)
            if foreseen and outcome != KEEP:
                for above in pending[:waiting]:
                    states[above].foreseen = False
            if outcome == CUT:
                test.input, state.estimate = LEAF, as_leaf
            elif outcome == RAISE:
                nodes[largest].start, nodes[largest].end = test.start, test.end
                nodes[node], state.phase = nodes[largest], _UNSORTED
    return 0


@inline
def _sort(
    table: RankTable, tree: Tree, node: int, cases: Cases, spare: Spare, states: Array
) -> int:
    """Send the node's cases to its children, and reopen those that get new ones."""
    test = tree.nodes[node]
    start, end = test.start, test.end
    if cases.spreads:  # The node will need its own cases again, whole.
        free = states[node].free
        needed = free + room_to_partition(table, tree, node, cases, start, end)
        if needed > len(cases.rows):
            return int(needed)
        start, end = free, copy_span(cases, start, end, free)
    free = partition(table, tree, node, cases, spare, start, end)
    for branch in range(test.branches):
        child, state = tree.nodes[test.first + branch], states[test.first + branch]
        span = spare.spans[branch]
        if cases.spreads or span.end - span.start != child.end - child.start:
            state.phase = _UNSORTED
        child.start, child.end, state.free = span.start, span.end, free
    return 0
