"""What is known of a table before its tree grows, wherever its rows are."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rulec.kernels import Array
from rulec.learn.choose.search import Search, search_for
from rulec.learn.losses import costs_of
from rulec.learn.options import Method, Threshold
from rulec.learn.scales import Scale
from rulec.learn.thresholds import thresholds
from rulec.learn.tree import LEAF, Tree
from rulec.model.inputs import Output


class Problem:
    def __init__(
        self,
        scales: Sequence[Scale],
        output: Output,
        class_weights: Array,
        whole: bool = False,
        costs: Array | None = None,
        as_declared: frozenset[str] = frozenset(),
    ) -> None:
        """`scales` are sorted by name. `whole` promises that every weight is a whole number."""
        assert output.domain and output.domain.listed
        self.scales, self.output, self.classes = scales, output, output.domain.listed
        self.class_weights, self.whole = class_weights, whole
        self.costs, self.as_declared = costs_of(costs, class_weights), as_declared
        self.bounds: list[float] = []  # The threshold, as an ordinal, of each node's `bound`.

    def search(self, method: Method) -> Search:
        cases, has_costs = float(self.class_weights.sum()), bool(len(self.costs.losses))
        return search_for(self.scales, method, cases, self.whole, has_costs)

    def place_thresholds(self, tree: Tree, style: Threshold) -> None:
        """Give each new cut a threshold, which also decides the ranks that its node did not see."""
        nodes = tree.trimmed().nodes
        new = ((nodes["input"] != LEAF) & (nodes["above"] > 0)).nonzero()[0]
        if not len(new):
            return
        inputs, below, above = nodes["input"][new], nodes["below"][new], nodes["above"][new]
        order = np.lexsort((above, below, inputs))
        gaps = np.array([inputs, below, above])[:, order]
        distinct = np.ones(len(new), np.bool_)
        distinct[1:] = (gaps[:, 1:] != gaps[:, :-1]).any(axis=0)
        inputs, below, above = gaps[:, distinct]
        gap_of_node = distinct.cumsum() - 1
        nodes["bound"][new[order]] = len(self.bounds) + gap_of_node
        changes = (inputs[1:] != inputs[:-1]).nonzero()[0] + 1
        for start, end in pairwise([0, *changes.tolist(), len(inputs)]):
            scale = self.scales[inputs[start]]
            ordinals = scale.ordinals()
            placed = thresholds(scale.type, ordinals, below[start:end], above[start:end], style)
            below[start:end] = ordinals.searchsorted(placed, "right")
            self.bounds += placed
        nodes["below"][new[order]], nodes["above"][new] = below[gap_of_node], 0
