"""The prunings that need only counts: a subtree goes when a leaf would cost no more."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, kernel
from rulec.learn.losses import Costs
from rulec.learn.tree import LEAF, Tree

_STRENGTH_RATIO = 1.2


class Comparison(NamedTuple):
    """By node: what it costs as a leaf and as a pruned subtree, and whether it is cut."""

    as_leaf: Array
    as_subtree: Array
    cut: Array


def compare(tree: Tree, as_leaf: Array, slack: float) -> Comparison:
    """Weigh each subtree, from the bottom up, against a leaf that may cost `slack` more."""
    comparison = Comparison(as_leaf, np.empty(len(as_leaf)), np.empty(len(as_leaf), np.bool_))
    _compare(tree.nodes, *comparison, slack, np.zeros(len(as_leaf)))
    return comparison


def laplace_errors(counts: Array, costs: Costs) -> Array:
    """Each node's cases times its expected error, (N - n + k - 1) / (N + k)."""
    cases, classes = costs.cases(counts), counts.shape[1]
    errors: Array = cases * (costs.errors(counts) + classes - 1) / (cases + classes)
    return errors


def held_out_errors(tree: Tree, held_counts: Array, costs: Costs) -> Array:
    """The errors of each node, as a leaf, on cases that the tree has not seen."""
    return costs.errors(held_counts, costs.outcomes(tree.counts)[tree.speakers()])


def cross_validated_strength(
    folds: Iterable[tuple[Tree, Array]], costs: Costs, cases: float
) -> float:
    """The strongest cost-complexity pruning within one standard error of the best.

    Each fold is a tree and the counts of the cases that it has not seen.
    """
    steps = np.arange(np.log(max(4 * cases, 2)) / np.log(_STRENGTH_RATIO))
    strengths = _STRENGTH_RATIO**-steps
    errors = np.zeros(len(strengths))
    for tree, held_counts in folds:
        training, held = costs.errors(tree.counts), held_out_errors(tree, held_counts, costs)
        scratch, cut = np.empty(len(held)), np.empty(len(held), np.bool_)
        for index, strength in enumerate(strengths):
            carried = held.copy()
            as_leaf = training + strength * tree.counts[0].sum()
            _compare(tree.nodes, as_leaf, scratch, cut, 0.0, carried)
            errors[index] += carried[0]
    least = errors.min()
    return float(
        strengths[(errors <= least + np.sqrt(max(0, least * (1 - least / cases)))).argmax()]
    )


@kernel
def _compare(
    nodes: Array, as_leaf: Array, as_subtree: Array, cut: Array, slack: float, carried: Array
) -> None:
    """`carried` is a second measure of each node, which becomes the sum over its leaves."""
    for node in range(len(as_leaf) - 1, -1, -1):
        test = nodes[node]
        as_subtree[node], cut[node] = as_leaf[node], False
        if test.input != LEAF:
            total = other = 0.0
            for child in range(test.first, test.first + test.branches):
                total += as_leaf[child] if cut[child] else as_subtree[child]
                other += carried[child]
            as_subtree[node], cut[node] = total, as_leaf[node] <= total + slack and not test.fixed
            if not cut[node]:
                carried[node] = other


@kernel
def merge_alike(nodes: Array, outcomes: Array) -> None:
    """Make a leaf of every test whose branches all give one class."""
    for node in range(len(outcomes) - 1, -1, -1):
        test = nodes[node]
        if test.input != LEAF and not test.fixed:
            alike = True
            for child in range(test.first, test.first + test.branches):
                alike &= nodes[child].input == LEAF and outcomes[child] == outcomes[test.first]
            if alike:
                test.input, outcomes[node] = LEAF, outcomes[test.first]
