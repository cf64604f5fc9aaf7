"""The conditions on the way to each node, with the tests on one input merged."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from rulec.kernels import Array, kernel, records
from rulec.learn.conditions import shortest
from rulec.learn.options import Missing
from rulec.learn.problem import Problem
from rulec.learn.scales import declare
from rulec.learn.tree import LEAF, ORDERED, Tree, weight_of
from rulec.model.rules import Condition, Ref
from rulec.model.sets import Cut, Members, Ranges, ValueSet
from rulec.model.types import from_ordinal

_UNBOUNDED, _NO_VALUE = -1, -2

# The branch that leads to a node, merged with the `prior` one on the same input, if any.
# `low` and `high` are bounds, `slot` is its place among the path's `length` conditions, and `share`
# is the fraction of the cases missing that input which comes this way.
_EDGE = records("input low high missing branch prior slot length", "share")


class Paths:
    """`conditions[i]` leads to `ends[i]`, in the order in which the path first tests each input.

    The ends are the leaves, or with `every_node` all nodes, in preorder. Paths share the
    conditions of the branches that they have in common.
    """

    def __init__(
        self, problem: Problem, tree: Tree, missing: Missing, every_node: bool = False
    ) -> None:
        self._problem, self._tree, self._blend = problem, tree, missing == "blend"
        order, self._parents = tree.preorder()
        tests = tree.nodes["input"][order]
        self.ends: Array = order if every_node else order[tests == LEAF]
        scales = {input: problem.scales[input] for input in sorted({*tests.tolist()} - {LEAF})}
        self.inputs = {  # By number, the declaration of each input that the tree tests.
            input: declare(scale, missing, bare=scale.name in problem.as_declared)
            for input, scale in scales.items()
        }
        self._refs = {input: Ref(scale.name) for input, scale in scales.items()}
        edges = self._edges = np.zeros(tree.used[0], _EDGE)
        steps = np.empty(np.minimum(tree.nodes["depth"][self.ends], len(scales)).sum(), np.int32)
        _merge_paths(tree, order, self._parents, edges, steps, every_node)
        self._spans = list(pairwise([0, *edges["length"][self.ends].cumsum().tolist()]))
        self._steps = steps[: self._spans[-1][1]]

        by_edge = np.empty(len(edges), object)
        ordered = tree.nodes["routed"][self._parents[order[1:]]] == ORDERED
        last = np.zeros(len(edges), np.bool_)
        last[self._steps] = True
        cuts, groups = order[1:][ordered & last[order[1:]]], order[1:][~ordered]
        if len(cuts):
            by_edge[cuts] = np.fromiter(self._on_ranges(edges[cuts]), object)
        if len(groups):
            by_edge[groups] = self._on_categories(groups, last)
        flat = tuple(by_edge[self._steps].tolist())
        self.conditions: list[tuple[Condition, ...]] = [flat[a:b] for a, b in self._spans]

    def shares(self) -> tuple[list[str], Array, list[tuple[int, int]]]:
        """Every condition's input and share, and the span of those that belongs to each end."""
        steps = self._edges[self._steps]
        names = [self._refs[input].name for input in steps["input"].tolist()]
        return names, steps["share"], self._spans

    def _on_ranges(self, edges: Array) -> Iterator[Condition]:
        bounds = self._problem.bounds
        about = {
            input: (self._refs[input], each.type, not self._blend and each.possible.missing)
            for input, each in self.inputs.items()
        }
        ends: dict[int, tuple[Cut, ...]] = {_UNBOUNDED: (), _NO_VALUE: ()}
        fields = (edges[field].tolist() for field in ("input", "low", "high", "missing"))
        for input, low, high, missing in zip(*fields, strict=True):
            ref, type, may_miss = about[input]
            for bound in (low, high):
                if bound not in ends:
                    ends[bound] = (Cut.at(from_ordinal(bounds[bound], type), True),)
            cuts = ends[low] + ends[high]
            yield Condition(ref, Ranges(type, low == _UNBOUNDED, cuts, may_miss and missing > 0))

    def _on_categories(self, nodes: Array, wanted: Array) -> Sequence[Condition | None]:
        branches: dict[int, list[Members]] = {}
        merged: dict[int, Members] = {}
        made: dict[tuple[int, ValueSet], Condition] = {}
        conditions: list[Condition | None] = []
        edges = self._edges[nodes]
        columns = (
            nodes,
            self._parents[nodes],
            edges["input"],
            edges["branch"],
            edges["prior"],
            wanted[nodes],
        )
        for node, parent, input, branch, prior, last in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            if not branch:
                branches[parent] = self._branch_sets(parent)
            values = branches[parent][branch]
            values = merged[node] = values & merged[prior] if prior >= 0 else values
            condition = made.get((input, values)) if last else None
            if last and condition is None:
                condition = Condition(self._refs[input], shortest(values, self.inputs[input]))
                made[input, values] = condition
            conditions.append(condition)
        return conditions

    def _branch_sets(self, node: int) -> list[Members]:
        test = self._tree.nodes[node]
        scale, start, other = (
            self._problem.scales[test["input"]],
            test["routes"],
            int(test["other"]),
        )
        missing = -1 if self._blend else int(test["missing"])
        listed: list[list[object]] = [[] for _ in range(test["branches"])]
        for rank, branch in self._tree.routes[start : start + test["routed"]].tolist():
            listed[branch].append(scale.categories[rank - 1])
            listed[other].append(scale.categories[rank - 1])
        return [
            Members(scale.type, frozenset(values), branch == other, branch == missing)  # type: ignore[arg-type]
            for branch, values in enumerate(listed)
        ]


@kernel
def _merge_paths(
    tree: Tree, order: Array, parents: Array, edges: Array, steps: Array, every_node: bool
) -> None:
    """Fill in `edges`, and list in `steps` each end's last edge on every input that it tests."""
    count = 0
    for node in order[1:]:
        parent = parents[node]
        test, edge = tree.nodes[parent], edges[node]
        edge.input, edge.branch = test.input, node - test.first
        prior = parent
        while prior and edges[prior].input != test.input:
            prior = parents[prior]
        if prior:
            edges[node] = edges[prior]
            edge.branch, edge.prior, edge.length = node - test.first, prior, edges[parent].length
        else:
            edge.prior, edge.low, edge.high = -1, _UNBOUNDED, _UNBOUNDED
            edge.missing, edge.share = True, 1.0
            edge.slot, edge.length = edges[parent].length, edges[parent].length + 1
        edge.missing &= edge.branch == test.missing
        edge.share *= weight_of(tree.counts, node) / max(weight_of(tree.counts, parent), 1e-300)
        if edge.branch > (test.bound >= 0):
            edge.low = edge.high = _NO_VALUE
        elif test.bound >= 0 and edge.branch:
            edge.low = test.bound
        elif test.bound >= 0:
            edge.high = test.bound
        if every_node or tree.nodes[node].input == LEAF:
            for slot in range(edge.length):
                steps[count + slot] = 0
            step = node
            while step:
                if not steps[count + edges[step].slot]:
                    steps[count + edges[step].slot] = step
                step = parents[step]
            count += edge.length
