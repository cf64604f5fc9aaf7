"""Pessimistic pruning with subtree raising, on rows in memory."""

import math
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, at, inline, kernel, records, scratch
from rulec.learn.grow.cases import Cases, Spare, partition, spare_for, weight_at
from rulec.learn.grow.recount import VISIT, room_to_partition, send_down
from rulec.learn.grow.table import RankTable, rank_at
from rulec.learn.prune.estimates import (
    CUT,
    RAISE,
    SLACK,
    Pessimism,
    estimate,
    largest_child,
    verdict,
)
from rulec.learn.tree import LEAF, Tree, branch_of
from rulec.threads import in_threads

_ROOT = np.zeros(1, np.int32)
_UNSORTED, _SORTED, _WAITING, _DONE = range(4)
# `phase` says whether the node's cases are sorted by branch, its children are being pruned, or its
# `estimate` stands. `free` is where `Cases` has room. `trial` is the estimate in the trial that
# `tried` numbers, whose counts are in row `slot`.
_STATE = records("phase free tried slot", "estimate trial")


class _Pruning(NamedTuple):
    states: Array
    pending: Array
    trial: Tree  # The same nodes, with the counts of a trial.
    visits: Array


def prune_in_memory(
    view: Pessimism, table: RankTable, tree: Tree, cases: Cases, threads: int
) -> Tree:
    """Prune the tree that grew from `cases`. Unless they spread, they lie as it left them."""
    size, count = len(cases.rows), len(tree.nodes)

    def prune(tree: Tree, states: Array, roots: Array, room: int) -> int:
        trial = tree._replace(counts=scratch(tree.counts.shape, float))
        pruning = _Pruning(states, np.empty(count, np.int32), trial, np.empty(count, VISIT))
        pruning.pending[: len(roots)] = roots
        spare = spare_for(table, cases, size)
        return _prune(view, table, tree, cases.with_room(room), spare, pruning, len(roots))

    states = np.zeros(count, _STATE)
    if cases.spreads:
        room = 2 * size
        while room:
            pruned = tree.copy()
            states["phase"], states["free"] = _UNSORTED, size
            room = prune(pruned, states, _ROOT, 4 * room)
        return pruned
    states["phase"] = _SORTED
    for shares in (4 * threads, threads) if threads > 1 else ():
        order, parents = tree.preorder()
        sizes = tree.nodes["end"] - tree.nodes["start"]
        small = sizes < size // shares
        tops = order[1:][small[order[1:]] & ~small[parents[order[1:]]]]
        tops = tops[states["phase"][tops] != _DONE]
        tops = tops[np.argsort(-sizes[tops])]  # The largest first, so that threads end together.
        parts = [tops[part :: 4 * threads] for part in range(min(len(tops), 4 * threads))]
        in_threads(lambda roots: prune(tree, states, roots, size), parts, threads)
        states["tried"] = 0
    prune(tree, states, _ROOT, size)
    return tree


@kernel
def _prune(
    view: Pessimism,
    table: RankTable,
    tree: Tree,
    cases: Cases,
    spare: Spare,
    pruning: _Pruning,
    waiting: int,
) -> int:
    """Prune under the first nodes `pending`. Returns 0, or the length that `cases` needs."""
    nodes, states, trials = tree.nodes, pruning.states, 0
    while waiting:
        node = pruning.pending[waiting - 1]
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
                    pruning.pending[waiting] = child
                    waiting += 1
        else:
            as_leaf, as_subtree = estimate(view, tree.counts, node), 0.0
            for child in range(test.first, test.first + test.branches):
                as_subtree += states[child].estimate
            largest, as_branch = largest_child(view, tree, node), as_leaf
            state.estimate, state.phase = as_subtree, _DONE
            if test.fixed:
                continue
            if nodes[largest].input != LEAF and cases.spreads:
                as_branch = _try_all(view, table, pruning, node, largest, cases, spare)
                if as_branch < 0:
                    return len(cases.rows)
            elif nodes[largest].input != LEAF:
                trials += 1
                as_branch = _try_others(
                    view, table, tree, pruning, node, largest, cases, as_subtree + SLACK, trials
                )
            outcome = verdict(as_leaf, as_subtree, as_branch)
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
        start, end = free, _copy(cases, start, end, free)
    free = partition(table, tree, node, cases, spare, start, end)
    for branch in range(test.branches):
        child, state = tree.nodes[test.first + branch], states[test.first + branch]
        span = spare.spans[branch]
        if cases.spreads or span.end - span.start != child.end - child.start:
            state.phase = _UNSORTED
        child.start, child.end, state.free = span.start, span.end, free
    return 0


@inline
def _copy(cases: Cases, start: int, end: int, to: int) -> int:
    for index in range(end - start):
        cases.rows[at(to + index)] = cases.rows[at(start + index)]
        cases.weights[at(to + index)] = cases.weights[at(start + index)]
    return to + end - start


@inline
def _try_all(
    view: Pessimism,
    table: RankTable,
    pruning: _Pruning,
    node: int,
    branch: int,
    cases: Cases,
    spare: Spare,
) -> float:
    """The branch's estimate with all the node's cases, spread anew; -1 for want of room."""
    trial, visits = pruning.trial, pruning.visits
    test, free = trial.nodes[node], pruning.states[node].free
    end = _copy(cases, test.start, test.end, free)
    if send_down(table, trial, branch, cases, spare, visits, free, end):
        return -1.0
    visits[0].node, waiting, total = branch, 1, 0.0
    while waiting:
        waiting -= 1
        below = visits[waiting].node
        test = trial.nodes[below]
        if test.input == LEAF:
            total += estimate(view, trial.counts, below)
        else:
            for child in range(test.first, test.first + test.branches):
                visits[waiting].node = child
                waiting += 1
    return total


@inline
def _try_others(
    view: Pessimism,
    table: RankTable,
    tree: Tree,
    pruning: _Pruning,
    node: int,
    branch: int,
    cases: Cases,
    limit: float,
    number: int,
) -> float:
    """The branch's estimate with its siblings' cases added; infinity as soon as it passes `limit`,
    since a case never lowers it."""
    nodes, counts, slots = tree.nodes, pruning.trial.counts, 0
    total: float = pruning.states[branch].estimate
    own_start, own = nodes[branch].start, nodes[branch].end - nodes[branch].start
    for place in range(nodes[node].start, nodes[node].end - own):
        index = place + own * (place >= own_start)
        row, leaf = cases.rows[at(index)], branch
        while nodes[at(leaf)].input != LEAF:
            test = nodes[at(leaf)]
            rank = rank_at(table.cells, table.places[at(test.input)], row)
            leaf = test.first + branch_of(test, tree.routes, rank)
        state = pruning.states[at(leaf)]
        if state.tried != number:
            state.tried, state.trial, state.slot = number, state.estimate, slots
            slots += 1
            for label in range(counts.shape[1]):
                counts[at(state.slot), label] = tree.counts[at(leaf), label]
        counts[at(state.slot), at(table.labels[row])] += weight_at(cases.weights, index)
        before, state.trial = state.trial, estimate(view, counts, state.slot)
        total += state.trial - before
        if total > limit:
            return math.inf
    return total
