"""The chooser, called from Python on counts that were made elsewhere."""

import numpy as np

from rulec.kernels import Array, kernel
from rulec.learn.choose.chooser import may_split, open_node, pick, score_input, write_test
from rulec.learn.choose.search import Search, Work
from rulec.learn.tree import LEAF, Tree, branch_of


def score(search: Search, work: Work, tree: Tree, node: int, input: int, entries: Array) -> None:
    """Fill in `work.scores[input]` from the node's entries, which come by ascending rank."""
    work.entries[: len(entries)] = entries
    _score(search, work, tree, node, input, len(entries))


def split(search: Search, work: Work, tree: Tree, node: int, entries: dict[int, Array]) -> None:
    """Give the node its best test, if it has one, and count the children.

    `entries` are by input, and the tree must have room for a test.
    """
    for input, counted in entries.items():
        score(search, work, tree, node, input, counted)
    input = _choose(search, work, tree, node, np.array(list(entries), np.int32))
    if input != LEAF:
        _count_children(tree, node, entries[input])


@kernel
def splittable(search: Search, tree: Tree, nodes: Array, answers: Array) -> None:
    for index in range(len(nodes)):
        answers[index] = may_split(search, tree, nodes[index])


@kernel
def _score(search: Search, work: Work, tree: Tree, node: int, input: int, count: int) -> None:
    open_node(search, work, tree, node)
    score_input(search, work, input, count)


@kernel
def _choose(search: Search, work: Work, tree: Tree, node: int, inputs: Array) -> int:
    input = pick(search, work, inputs, len(inputs))
    if input != LEAF:
        write_test(search, work, tree, node, input)
    return input


@kernel
def _count_children(tree: Tree, node: int, entries: Array) -> None:
    test = tree.nodes[node]
    for child in range(test.first, test.first + test.branches):
        for label in range(tree.counts.shape[1]):
            tree.counts[child, label] = 0.0
    for index in range(len(entries)):
        entry = entries[index]
        child = test.first + branch_of(test, tree.routes, entry.rank)
        tree.counts[child, entry.label] += entry.weight
