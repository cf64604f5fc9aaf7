"""Sending cases down a tree that already stands, to count them at every node."""

import numpy as np

from rulec.kernels import Array, inline, kernel, records
from rulec.learn.grow.cases import Cases, Spare, class_weights, partition, room_to_spread, spare_for
from rulec.learn.grow.table import RankTable
from rulec.learn.tree import LEAF, SPREAD, Tree

VISIT = records("node start end")


def recounted(table: RankTable, tree: Tree, cases: Cases) -> Array:
    """The counts of these cases, by node and class."""
    counts = np.zeros((tree.used[0], tree.counts.shape[1]))
    counts[0] = class_weights(table, cases, counts.shape[1])
    size = len(cases.rows)
    spare, visits = spare_for(table, cases, size), np.empty(len(counts), VISIT)
    room = size
    while room:
        moved = cases.take(slice(None)).with_room(room)
        room = send_down(table, tree._replace(counts=counts), 0, moved, spare, visits, 0, size)
        room *= 2
    return counts


@inline
def room_to_partition(
    table: RankTable, tree: Tree, node: int, cases: Cases, start: int, end: int
) -> int:
    test = tree.nodes[node]
    if test.missing != SPREAD:
        return end - start
    return room_to_spread(table, cases, test.input, test.branches, start, end)


@kernel
def send_down(
    table: RankTable,
    tree: Tree,
    root: int,
    cases: Cases,
    spare: Spare,
    visits: Array,
    start: int,
    end: int,
) -> int:
    """Count a span at each node under `root`. Returns 0, or the length that `cases` needs."""
    visits[0].node, visits[0].start, visits[0].end = root, start, end
    waiting = int(tree.nodes[root].input != LEAF)
    while waiting:
        waiting -= 1
        visit = visits[waiting]
        node, start, end = visit.node, visit.start, visit.end
        needed = start + room_to_partition(table, tree, node, cases, start, end)
        if needed > len(cases.rows):
            return int(needed)
        partition(table, tree, node, cases, spare, start, end)
        test = tree.nodes[node]
        for turn in range(-1, test.branches):  # As they lie, so that the last can expand.
            branch = test.heaviest if turn < 0 else turn
            if turn != test.heaviest and tree.nodes[test.first + branch].input != LEAF:
                visit, span = visits[waiting], spare.spans[branch]
                visit.node, visit.start, visit.end = test.first + branch, span.start, span.end
                waiting += 1
    return 0
