"""A tree as arrays. Node 0 is the root, and a node's children stand together, after it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, Record, at, enlarged, inline, kernel, records

LEAF = -1  # As a node's `input`.
SPREAD = -1  # As a node's `missing`: such a case goes down every branch, in fractions.
ORDERED = -1  # As a node's `routed`.

# input, first, branches   the input tested, the first child, and how many there are
# missing, heaviest        the branch of a missing value, and the one that got most cases
# below, above, bound      an ordered test sends ranks up to `below` to branch 0 and the rest to 1.
#                          `above` is the next rank that the node saw, until a threshold is placed
#                          in the gap; then it is 0, and `bound` names the threshold
# routes, routed, other    a test on categories has `routed` entries in `Tree.routes`, by ascending
#                          rank, and sends any other category to branch `other`
# depth, stage, fixed      tests above the node, how many of `Method.first` they have dealt with,
#                          and whether this test is one of those
# start, end               for a tree grown in memory, where the node's cases are
NODE = records(
    "input first branches missing heaviest below above bound routes routed other "
    "depth stage fixed start end"
)
ROUTE = records("rank branch")


class Tree(NamedTuple):
    nodes: Array
    counts: Array  # [node, class]: the weight of the training cases.
    routes: Array
    used: Array  # How many nodes and routes there are; the arrays may have room for more.

    def with_room(self, nodes: int, routes: int) -> "Tree":
        nodes, routes = self.used[0] + nodes, self.used[1] + routes
        return Tree(
            enlarged(self.nodes, nodes),
            enlarged(self.counts, nodes),
            enlarged(self.routes, routes),
            self.used,
        )

    def trimmed(self) -> "Tree":
        nodes, routes = self.used
        return Tree(self.nodes[:nodes], self.counts[:nodes], self.routes[:routes], self.used)

    def copy(self) -> "Tree":
        return Tree(*(array.copy() for array in self.trimmed()))

    def widths(self) -> Array:
        """How many children each node has."""
        widths: Array = self.nodes["branches"] * (self.nodes["input"] != LEAF)
        return widths

    def children(self, node: int) -> range:
        test = self.nodes[node]
        return range(test["first"], test["first"] + test["branches"] * (test["input"] != LEAF))

    def speakers(self) -> Array:
        """Whose counts decide each node's class: its own or, if it has no cases, its parent's."""
        speakers = np.arange(len(self.counts))
        counted = np.asarray(self.counts.any(axis=1))
        if not counted.all():
            order, parents = self.preorder()
            empty = order[1:][~counted[order[1:]]]
            speakers[empty] = parents[empty]
        return speakers

    def preorder(self, root: int = 0) -> tuple[Array, Array]:
        """The nodes under `root`, each before its branches in turn, and each node's parent."""
        order, parents, pending = np.empty((3, self.used[0]), np.int32)
        return order[: _walk(self.nodes, root, order, parents, pending)], parents

    def leaves(self, root: int = 0) -> Array:
        order, _ = self.preorder(root)
        leaves: Array = order[self.nodes["input"][order] == LEAF]
        return leaves


def sapling(counts: Array, depth: int = 0, stage: int = 0) -> Tree:
    """A tree of one leaf."""
    nodes = np.zeros(1, NODE)
    nodes["input"], nodes["depth"], nodes["stage"] = LEAF, depth, stage
    return Tree(nodes, np.array([counts], np.float64), np.empty(0, ROUTE), np.array([1, 0]))


def grafted(tree: Tree, scions: Iterable[tuple[int, int, Tree]]) -> Tree:
    """Join trees. Each scion (host, leaf, tree) replaces a leaf of `tree` (host 0) or of an
    earlier scion (host 1 is the first). The nodes of `tree` keep their numbers."""
    starts = [0]
    for host, leaf, scion in scions:
        (start, first_route), part = tree.used, scion.trimmed()
        tree = tree.with_room(*part.used)._replace(used=tree.used + part.used)
        nodes = tree.nodes[start : tree.used[0]]
        nodes[:], tree.counts[start : tree.used[0]] = part.nodes, part.counts
        tree.routes[first_route : tree.used[1]] = part.routes
        nodes["first"] += start
        nodes["routes"] += first_route
        tree.nodes[starts[host] + leaf] = nodes[0]
        nodes["input"][0] = LEAF
        starts.append(start)
    return tree.trimmed()


@inline
def ordered_branch(test: Record, rank: int) -> int:
    branch: int = np.int32(rank > test.below) if rank else test.missing  # type: ignore[assignment]
    return branch


@inline
def branch_of(test: Record, routes: Array, rank: int) -> int:
    if test.routed == ORDERED or not rank:
        return ordered_branch(test, rank)
    low, length = np.int64(test.routes), np.int64(test.routed)
    while length > 1:
        half = length >> 1
        low += half * (routes[at(low + half)].rank <= rank)
        length -= half
    listed = length and routes[at(low)].rank == rank
    branch: int = routes[at(low)].branch if listed else test.other
    return branch


@inline
def weight_of(counts: Array, node: int) -> float:
    total = 0.0
    for label in range(counts.shape[1]):
        total += counts[at(node), label]
    return total


@kernel
def _walk(nodes: Array, root: int, order: Array, parents: Array, pending: Array) -> int:
    pending[0], parents[root] = root, -1
    waiting, count = 1, 0
    while waiting:
        waiting -= 1
        node = order[count] = pending[waiting]
        count += 1
        test = nodes[node]
        if test.input != LEAF:
            for child in range(test.first + test.branches - 1, test.first - 1, -1):
                pending[waiting], parents[child] = child, node
                waiting += 1
    return count
