"""The best pruning of a tree to a number of leaves, by dynamic programming."""

import numpy as np

from rulec.kernels import Array
from rulec.learn.tree import LEAF, Tree
from rulec.model.rules import TIE


def limit_leaves(tree: Tree, errors: Array, most: int) -> float:
    """Cut the tree to at most so many leaves with the fewest `errors`, and return their sum."""
    # Cutting a test that the user fixed is the last resort.
    as_leaf = errors + (errors[0] + 1) * (tree.nodes["fixed"] * (tree.nodes["input"] != LEAF))
    firsts, widths = tree.nodes["first"].tolist(), tree.widths().tolist()
    # Budgets, and places in the arrays below, count a subtree's leaves beyond its first.
    budgets = {0: most - 1}
    order = [0]
    for node in order:
        if widths[node] - 1 > budgets[node]:
            widths[node] = 0
        for child in range(firsts[node], firsts[node] + widths[node]):
            budgets[child] = budgets[node] - widths[node] + 1
            order.append(child)
    best: dict[int, Array] = {}
    given: dict[int, Array] = {}  # By what it and its earlier siblings have, a child's part.
    for node in reversed(order):
        best[node] = as_leaf[node : node + 1]
        if widths[node]:
            joint = np.zeros(1)
            for child in range(firsts[node], firsts[node] + widths[node]):
                joint, given[child] = _shared_out(joint, best.pop(child), budgets[child] + 1)
            best[node] = np.concatenate([best[node], np.full(widths[node] - 2, np.inf), joint])
    pending = [(0, int((best[0] <= best[0].min() + TIE * (errors[0] + 1)).argmax()))]
    while pending:
        node, extra = pending.pop()
        if not extra:
            tree.nodes["input"][node] = LEAF
            continue
        extra -= widths[node] - 1
        for child in reversed(range(firsts[node], firsts[node] + widths[node])):
            pending.append((child, int(given[child][extra])))
            extra -= pending[-1][1]
    return float(best[0].min())


def _shared_out(earlier: Array, child: Array, length: int) -> tuple[Array, Array]:
    """The least errors for each number of leaves between the two, and the child's part of those."""
    joint = np.full(min(len(earlier) + len(child) - 1, length), np.inf)
    parts = np.zeros(len(joint), np.int32)
    shorter, longer = sorted((child, earlier), key=len)
    for taken, loss in enumerate(shorter[: len(joint)].tolist()):
        sums = longer[: len(joint) - taken] + loss
        better = (sums < joint[taken : taken + len(sums)] - 1e-6).nonzero()[0]
        joint[better + taken] = sums[better]
        parts[better + taken] = taken if shorter is child else better
    return joint, parts
