"""The CASE that takes each row to its node, written by the SQL target from a plan of the tree."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rulec.data.dialect import Dialect
from rulec.emit.sql.cases import NULL, plan_case
from rulec.emit.sql.layout import finished
from rulec.emit.sql.operands import Operand
from rulec.emit.sql.scope import Scope
from rulec.kernels import Array
from rulec.learn.tree import ORDERED, Tree
from rulec.model.rules import Condition, Ref
from rulec.plan.nodes import Arm, Choice, Leaf, Plan
from rulec.warehouse.ranks import RankedInput

_NOWHERE = Leaf(None)


def branch_by_rank(tree: Tree, node: int, size: int) -> Array:
    """Where the node's test sends each rank of an input with so many values."""
    test = tree.nodes[node]
    if test["routed"] == ORDERED:
        branches: Array = (np.arange(size + 1) > test["below"]).astype(np.int32)
    else:
        branches = np.full(size + 1, test["other"], np.int32)
        routes = tree.routes[test["routes"] :][: test["routed"]]
        branches[routes["rank"]] = routes["branch"]
    branches[0] = test["missing"]
    return branches


def on_the_way(parents: Array, nodes: Iterable[int]) -> Array:
    """Marks these nodes, and all above them."""
    marked = np.zeros(len(parents), bool)
    for node in nodes:
        while node >= 0 and not marked[node]:
            marked[node], node = True, parents[node]
    return marked


class Router:
    """Writes a CASE that gives each row a node's number, or NULL."""

    def __init__(self, dialect: Dialect, inputs: Sequence[RankedInput]) -> None:
        self._inputs = inputs
        self._refs = [Ref(input.scale.name) for input in inputs]
        operands = {
            ref: Operand.exact(dialect, input.field.tested.type, input.field.tested.sql)
            for ref, input in zip(self._refs, inputs, strict=True)
        }
        self._scope = Scope(dialect, operands)
        self._conditions: dict[tuple[object, ...], tuple[Condition]] = {}

    def to_nodes(self, tree: Tree, nodes: Sequence[int]) -> str:
        """A row's node among these, or NULL."""
        return self._sql(self._plan(tree, 0, {node: (Leaf(node), 1) for node in nodes})[0])

    def to_raised_leaves(self, tree: Tree, wanted: Mapping[tuple[int, int], list[int]]) -> str:
        """For each node and one of its children: which of some leaves under that child a row of
        the node's other children would reach."""
        plans: dict[int, tuple[Plan, int]] = {}
        for (node, child), leaves in wanted.items():
            below, size = self._plan(tree, child, {leaf: (Leaf(leaf), 1) for leaf in leaves})
            own = self._condition(tree, node, [child - int(tree.nodes["first"][node])])
            plans[node] = Choice((Arm(own, _NOWHERE),), below), size
        return self._sql(self._plan(tree, 0, plans)[0])

    def _sql(self, plan: Plan) -> str:
        sql = plan_case(self._scope, plan, lambda node: NULL if node is None else str(node))
        return finished(sql)

    def _plan(
        self, tree: Tree, root: int, ends: Mapping[int, tuple[Plan, int]]
    ) -> tuple[Plan, int]:
        """Lead from `root` to the plans at some nodes. Each comes with its number of leaves, and
        only the smaller are nested, which keeps the nesting to the logarithm of that number."""
        order, parents = tree.preorder(root)
        plans = dict(ends)
        for node in order[on_the_way(parents, ends)[order]][::-1].tolist():
            if node in ends:
                continue
            children = tree.children(node)
            led = {at: plans.pop(child) for at, child in enumerate(children) if child in plans}
            largest = max(led, key=lambda branch: led[branch][1])
            arms = [
                Arm(self._condition(tree, node, [branch]), plan)
                for branch, (plan, _) in led.items()
                if branch != largest
            ]
            if unwanted := [branch for branch in range(len(children)) if branch not in led]:
                arms.insert(0, Arm(self._condition(tree, node, unwanted), _NOWHERE))
            plans[node] = Choice(tuple(arms), led[largest][0]), sum(n for _, n in led.values())
        return plans[root]

    def _condition(self, tree: Tree, node: int, branches: Sequence[int]) -> tuple[Condition]:
        test = tree.nodes[node]
        at, routes = test["input"], tree.routes[test["routes"] :][: max(test["routed"], 0)]
        key = (at, test["below"], test["missing"], test["other"], routes.tobytes(), *branches)
        if key not in self._conditions:
            chosen = np.isin(branch_by_rank(tree, node, self._inputs[at].scale.size), branches)
            values = self._inputs[at].cells_with(chosen)
            self._conditions[key] = (Condition(self._refs[at], values),)
        return self._conditions[key]
