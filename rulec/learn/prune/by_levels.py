"""Pessimistic pruning with subtree raising, for rows that are counted elsewhere, in batches."""

from collections.abc import Callable, Iterable

import numpy as np

from rulec.kernels import Array, kernel
from rulec.learn.prune.estimates import (
    CUT,
    KEEP,
    RAISE,
    Pessimism,
    estimate,
    largest_child,
    verdict,
)
from rulec.learn.tree import LEAF, Tree
from rulec.learn.working import Working
from rulec.model.rules import TIE

# Given a tree and some nodes, none under another: counts by node and class, of which only those of
# the leaves under the nodes matter.
LeafCounter = Callable[[Tree, Array], Array]


def prune_by_levels(
    view: Pessimism,
    tree: Tree,
    count_leaves: LeafCounter,
    working: Working | None = None,
    pruned: Iterable[int] = (),
) -> Tree:
    """Each round counts once, for all the nodes whose children are pruned by then.

    The subtrees at the `pruned` nodes have been already.
    """
    settled: dict[int, float] = {}  # The estimate of each subtree that is pruned.
    as_leaves, _ = _weighed(view, tree)
    for node in (node for root in pruned for node in tree.preorder(root)[0][::-1].tolist()):
        settled[node] = sum(map(settled.__getitem__, tree.children(node))) or as_leaves[node]
    if working:
        working.heading("estimated errors")

    def judge(node: int, as_leaf: float, as_branch: float) -> int:
        as_subtree = sum(settled[child] for child in tree.children(node))
        fixed = tree.nodes["fixed"][node]
        outcome = KEEP if fixed else verdict(float(as_leaf), float(as_subtree), float(as_branch))
        if working:
            working.verdict(node, as_leaf, as_subtree, as_branch, outcome)
        if outcome == CUT:
            tree.nodes["input"][node] = LEAF
        if outcome != RAISE:
            settled[node] = as_leaf if outcome == CUT else as_subtree
        return outcome

    while 0 not in settled:
        as_leaves, largest = _weighed(view, tree)
        ready = []
        for node in tree.preorder()[0][::-1].tolist():
            if node in settled or not all(child in settled for child in tree.children(node)):
                continue
            if not tree.children(node):
                settled[node] = as_leaves[node]
            elif tree.nodes["fixed"][node] or not tree.children(largest[node]):
                judge(node, as_leaves[node], as_leaves[node])
            else:
                ready.append(node)
        if not ready:
            continue
        trial = tree._replace(nodes=tree.nodes.copy())
        trial.nodes[ready] = tree.nodes[largest[ready]]
        trial = trial._replace(counts=np.array(count_leaves(trial, np.array(ready)), np.float64))
        tried, _ = _weighed(view, trial)
        for node in ready:
            if judge(node, as_leaves[node], tried[trial.leaves(node)].sum()) == RAISE:
                tree.nodes[node] = trial.nodes[node]
                if working:
                    working.raised(largest[node], node)
                _adopt_counts(tree, trial.counts, node, settled)
    return tree


def _adopt_counts(tree: Tree, counts: Array, root: int, settled: dict[int, float]) -> None:
    """Take the leaves' new counts, and reopen each node above one that has changed."""
    for node in tree.preorder(root)[0][::-1].tolist():
        children = tree.children(node)
        new = tree.counts[children].sum(axis=0) if children else counts[node]
        changed = (abs(new - tree.counts[node]) > TIE).any()
        if changed or not all(child in settled for child in children):
            settled.pop(node, None)
            tree.counts[node] = new


def _weighed(view: Pessimism, tree: Tree) -> tuple[Array, Array]:
    """Each node's estimate as a leaf, and its largest child."""
    estimates, largest = np.empty(len(tree.counts)), np.zeros(len(tree.counts), np.int64)
    _weigh(view, tree, estimates, largest)
    return estimates, largest


@kernel
def _weigh(view: Pessimism, tree: Tree, estimates: Array, largest: Array) -> None:
    for node in range(len(estimates)):
        estimates[node] = estimate(view, tree.counts, node)
        if tree.nodes[node].input != LEAF:
            largest[node] = largest_child(view, tree, node)
