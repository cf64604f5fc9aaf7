"""What a node's largest branch would be estimated to cost if it got all the node's cases."""

import math
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, at, inline, records, scratch, step
from rulec.learn.grow.cases import Cases, Spare, copy_span, weight_at
from rulec.learn.grow.recount import VISIT, send_down
from rulec.learn.grow.table import RankTable, rank_at
from rulec.learn.prune.estimates import Pessimism, estimate
from rulec.learn.tree import LEAF, Tree, branch_of

# A leaf's `estimate` in the trial of that `number`, whose counts are in row `slot`.
_MET = records("number slot", "estimate")


class Trials(NamedTuple):
    """One thread's room for trials."""

    tree: Tree  # The same nodes, with other counts.
    visits: Array
    met: Array
    made: Array  # One number: how many trials there have been.


def trials_on(tree: Tree) -> Trials:
    count, counts = len(tree.nodes), scratch(tree.counts.shape, float)
    visits, met = np.empty(count, VISIT), np.zeros(count, _MET)
    return Trials(tree._replace(counts=counts), visits, met, np.zeros(1, np.int32))


@inline
def try_spreading(
    view: Pessimism,
    table: RankTable,
    trials: Trials,
    node: int,
    branch: int,
    cases: Cases,
    spare: Spare,
    free: int,
) -> float:
    """Spread the node's cases anew, in the room from `free`; -1 if that is too little."""
    trial, visits = trials.tree, trials.visits
    test = trial.nodes[node]
    end = copy_span(cases, test.start, test.end, free)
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


@step
def try_adding(
    view: Pessimism,
    table: RankTable,
    tree: Tree,
    trials: Trials,
    states: Array,
    node: int,
    branch: int,
    cases: Cases,
    limit: float,
) -> float:
    """Add the siblings' cases to the estimates in `states`. A case never lowers the total, so it
    is infinity as soon as it passes `limit`."""
    nodes, counts, slots = tree.nodes, trials.tree.counts, 0
    trials.made[0] += 1
    total: float = states[branch].estimate
    own_start, own = nodes[branch].start, nodes[branch].end - nodes[branch].start
    for place in range(nodes[node].start, nodes[node].end - own):
        index = place + own * (place >= own_start)
        row, leaf = cases.rows[at(index)], branch
        while nodes[at(leaf)].input != LEAF:
            test = nodes[at(leaf)]
            rank = rank_at(table.cells, table.places[at(test.input)], row)
            leaf = test.first + branch_of(test, tree.routes, rank)
        met = trials.met[at(leaf)]
        if met.number != trials.made[0]:
            met.number, met.estimate, met.slot = trials.made[0], states[at(leaf)].estimate, slots
            slots += 1
            for label in range(counts.shape[1]):
                counts[at(met.slot), label] = tree.counts[at(leaf), label]
        counts[at(met.slot), at(table.labels[row])] += weight_at(cases.weights, index)
        before, met.estimate = met.estimate, estimate(view, counts, met.slot)
        total += met.estimate - before
        if total > limit:
            return math.inf
    return total
