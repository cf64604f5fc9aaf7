"""The steps from a grown tree to its model that need no rows, and so serve every way of growing."""

from collections.abc import Callable
from dataclasses import replace

from rulec.kernels import Array
from rulec.learn.converter import to_model
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.bottom_up import compare, laplace_errors, merge_alike
from rulec.learn.prune.estimates import COLLAPSE_SLACK
from rulec.learn.prune.rule_limit import limit_leaves
from rulec.learn.tree import LEAF, Tree
from rulec.model.decisions import Model
from rulec.model.rules import TIE


class Pruner:
    def __init__(
        self, problem: Problem, method: Method, trace: Callable[[str], None] | None = None
    ) -> None:
        self.problem, self.method, self.trace = problem, method, trace

    def by_counts(self, tree: Tree, strength: float | None) -> None:
        """Prune as the method says; for pessimistic pruning, only its first step."""
        costs, cases = self.problem.costs, tree.counts[0].sum()
        if self.method.prune == "pessimistic":
            self._cut(tree, costs.errors(tree.counts), COLLAPSE_SLACK)
        elif self.method.prune == "laplace":
            self._cut(tree, laplace_errors(tree.counts, costs), -TIE)
        elif self.method.prune == "cost-complexity":
            assert strength is not None
            self._cut(tree, costs.errors(tree.counts) + strength * cases, TIE * cases)

    def by_held_out_errors(self, tree: Tree, errors: Array) -> None:
        self._cut(tree, errors, TIE * tree.counts[0].sum())

    def _cut(self, tree: Tree, as_leaf: Array, slack: float) -> None:
        comparison = compare(tree, as_leaf, slack)
        tree.nodes["input"][comparison.cut] = LEAF


def finished_model(
    problem: Problem,
    method: Method,
    pruned_tree: Callable[[Method], Tree],
    trace: Callable[[str], None] | None = None,
) -> Model:
    """The rules of the tree that `pruned_tree` gives, within `max_rules`."""

    def merged(tree: Tree) -> Tree:
        merge_alike(tree.nodes, problem.costs.outcomes(tree.counts[tree.speakers()]))
        return tree

    tree = merged(pruned_tree(method))
    if method.max_rules is not None and len(tree.leaves()) > method.max_rules:
        trees = [tree, *(merged(pruned_tree(each)) for each in _for_few_rules(method))]
        errors = [
            round(limit_leaves(each, problem.costs.errors(each.counts), method.max_rules), 6)
            for each in trees
        ]
        tree = merged(trees[errors.index(min(errors))])
    return to_model(problem, tree, method.missing)


def _for_few_rules(method: Method) -> list[Method]:
    """Gain ratio likes to peel off a few cases, which wastes scarce rules. So unless the user
    chose otherwise, balanced two-way tests get a try as well."""
    if (method.criterion, method.categories) != (Method.criterion, Method.categories):
        return []
    return [replace(method, criterion=each, categories="binary") for each in ("gain", "gini")]
