"""The chooser, called from Python on counts that were made elsewhere."""

from rulec.kernels import Array, inline, kernel
from rulec.learn.choose.chooser import may_split, open_node, pick, score_input, write_test
from rulec.learn.choose.search import Search, Work
from rulec.learn.tree import LEAF, Tree, branch_of


@kernel
def score(search: Search, work: Work, tree: Tree, node: int, input: int, entries: Array) -> None:
    """Fill in `work.scores[input]` from the node's entries, which come by ascending rank."""
    for index in range(len(entries)):
        work.entries[index] = entries[index]
    open_node(search, work, tree, node)
    score_input(search, work, input, len(entries))


@kernel
def split(
    search: Search, work: Work, tree: Tree, node: int, inputs: Array, entries: Array, edges: Array
) -> None:
    """Give the node its best test on one of `inputs`, if it has one, and count the children.

    Input i has the entries from `edges[i]` to `edges[i + 1]`. The tree must have room for a test.
    """
    for input in inputs:
        score(search, work, tree, node, input, entries[edges[input] : edges[input + 1]])
    best = pick(search, work, inputs, len(inputs))
    if best != LEAF:
        write_test(search, work, tree, node, best)
        _count_children(tree, node, entries[edges[best] : edges[best + 1]])


@kernel
def splittable(search: Search, tree: Tree, nodes: Array, answers: Array) -> None:
    for index in range(len(nodes)):
        answers[index] = may_split(search, tree, nodes[index])


@inline
def _count_children(tree: Tree, node: int, entries: Array) -> None:
    test = tree.nodes[node]
    for child in range(test.first, test.first + test.branches):
        for label in range(tree.counts.shape[1]):
            tree.counts[child, label] = 0.0
    for index in range(len(entries)):
        entry = entries[index]
        child = test.first + branch_of(test, tree.routes, entry.rank)
        tree.counts[child, entry.label] += entry.weight
