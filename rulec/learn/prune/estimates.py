"""C4.5's pessimistic estimate of a leaf's errors, and its verdict on a subtree."""

import math
from statistics import NormalDist
from typing import NamedTuple

from rulec.kernels import Array, at, inline, kernel
from rulec.learn.losses import Costs
from rulec.learn.tree import Tree
from rulec.model.rules import TIE

KEEP, CUT, RAISE = range(3)
COLLAPSE_SLACK = 1e-3  # A subtree must save more training errors than this,
SLACK = 0.1 + TIE  # and more estimated errors than this.


class Pessimism(NamedTuple):
    confidence: float
    deviations: float
    emphasis: Array
    losses: Array


def pessimism(confidence: float, costs: Costs) -> Pessimism:
    return Pessimism(float(confidence), max(0.0, -NormalDist().inv_cdf(confidence)), *costs)


@inline
def estimate(view: Pessimism, counts: Array, node: int) -> float:
    """The errors that the node would make as a leaf, at the upper confidence limit."""
    cases = most = 0.0
    for label in range(counts.shape[1]):
        cases += counts[at(node), label] * view.emphasis[label]
        most = max(most, counts[at(node), label])
    errors = math.inf if len(view.losses) else cases - most
    for outcome in range(len(view.losses)):
        loss = 0.0
        for label in range(counts.shape[1]):
            loss += counts[at(node), label] * view.losses[label, outcome]
        errors = min(errors, loss)
    if cases <= TIE:
        return 0.0
    limit, z = max(errors, 1.0), view.deviations
    if limit + 0.5 < cases:
        rate = (limit + 0.5) / cases
        spread = z * math.sqrt(rate * (1 - rate) / cases + (z / (2 * cases)) ** 2)
        limit = cases * (rate + z * z / (2 * cases) + spread) / (1 + z * z / cases)
    else:
        limit = max(cases, limit)
    if errors >= 1:
        return limit
    # The normal curve fits badly below one error: go from the exact limit for none to that for one.
    flawless: float = cases * (1 - view.confidence ** (1 / cases))
    return flawless + errors * (limit - flawless)


@inline
def largest_child(view: Pessimism, tree: Tree, node: int) -> int:
    """The child with most cases; the last, among equals."""
    test = tree.nodes[node]
    largest, most = 0, 0.0
    for child in range(test.first, test.first + test.branches):
        cases = 0.0
        for label in range(tree.counts.shape[1]):
            cases += tree.counts[at(child), label] * view.emphasis[label]
        if cases >= most * (1 - TIE):
            largest, most = child, cases
    return largest


@kernel
def verdict(as_leaf: float, as_subtree: float, as_branch: float) -> int:
    if as_leaf <= min(as_subtree, as_branch) + SLACK:
        return CUT
    return RAISE if as_branch <= as_subtree + SLACK else KEEP
