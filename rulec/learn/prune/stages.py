"""The steps from a grown tree to its model that need no rows, and so serve every way of growing."""

import math
from collections.abc import Callable
from dataclasses import replace

from rulec.kernels import Array
from rulec.learn.choose.search import LEAST_CHARGE
from rulec.learn.converter import to_model
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.bottom_up import compare, held_out_errors, laplace_errors, merge_alike
from rulec.learn.prune.estimates import COLLAPSE_SLACK, Pessimism, pessimism
from rulec.learn.prune.rule_limit import limit_leaves
from rulec.learn.tree import LEAF, Tree
from rulec.learn.working import Working
from rulec.model.decisions import Model
from rulec.model.rules import TIE

_CHARGE_PER_ERROR_RATE = 0.8


def pruned(
    problem: Problem,
    method: Method,
    tree: Tree,
    raise_subtrees: Callable[[Pessimism], Tree],
    working: Working | None = None,
) -> Tree:
    """Prune by any method but reduced-error. Only `raise_subtrees` needs the rows again."""
    costs, cases = problem.costs, float(tree.counts[0].sum())
    tree = pruned_pessimistically(problem, method, tree, raise_subtrees, working)
    if method.prune == "laplace":
        errors, per = laplace_errors(tree.counts, costs), costs.cases(tree.counts)
        _cut(tree, errors, -TIE, working, "Laplace's expected error", per)
    elif method.prune in ("thrifty", "cost-complexity"):
        errors = costs.errors(tree.counts)
        if method.prune == "thrifty":
            charge = _thrifty_charge(problem, tree)
        else:
            assert method.strength is not None
            charge = method.strength * cases
        _cut(tree, errors + charge, TIE * cases, working, f"errors plus {charge:.3f} for each leaf")
    return tree


def _errors(problem: Problem, tree: Tree) -> float:
    return float(problem.costs.errors(tree.counts)[tree.leaves()].sum())


def _thrifty_charge(problem: Problem, tree: Tree) -> float:
    """Chance offers more to a tree that has more noise and more rows to search through."""
    cases = float(tree.counts[0].sum())
    noise = _errors(problem, tree) / cases
    return max(LEAST_CHARGE, _CHARGE_PER_ERROR_RATE * noise * math.log2(cases))


def pruned_pessimistically(
    problem: Problem,
    method: Method,
    tree: Tree,
    raise_subtrees: Callable[[Pessimism], Tree],
    working: Working | None = None,
) -> Tree:
    """C4.5's pruning, if the method has it. What it does to a subtree hangs on nothing outside."""
    if method.prune not in ("thrifty", "pessimistic"):
        return tree
    _cut(tree, problem.costs.errors(tree.counts), COLLAPSE_SLACK, working, "training errors")
    return raise_subtrees(pessimism(method.confidence, problem.costs))


def cut_by_held_out(problem: Problem, tree: Tree, held: Array, working: Working | None) -> None:
    """Reduced-error pruning, from each node's counts of the cases that were held out."""
    errors = held_out_errors(tree, held, problem.costs)
    _cut(tree, errors, TIE * held[0].sum(), working, "errors on the held-out cases")


def _cut(
    tree: Tree,
    as_leaf: Array,
    slack: float,
    working: Working | None,
    measure: str,
    per: Array | None = None,
) -> None:
    comparison = compare(tree, as_leaf, slack)
    if working:
        working.comparisons(measure, tree, comparison, per)
    tree.nodes["input"][comparison.cut] = LEAF


def finished_model(
    problem: Problem, method: Method, pruned_tree: Callable[[Method], Tree]
) -> Model:
    return to_model(problem, finished_tree(problem, method, pruned_tree), method.missing)


def finished_tree(problem: Problem, method: Method, pruned_tree: Callable[[Method], Tree]) -> Tree:
    """The tree that `pruned_tree` gives, without idle tests and within `max_rules`."""

    def merged(tree: Tree) -> Tree:
        merge_alike(tree.nodes, problem.costs.outcomes(tree.counts)[tree.speakers()])
        return tree

    tree = merged(pruned_tree(method))
    if _ran_out_of_depth(method, tree):
        trees = [tree, merged(pruned_tree(replace(method, criterion="gini")))]
        charge = _thrifty_charge(problem, tree)
        tree = min(trees, key=lambda t: round(_errors(problem, t) + charge * len(t.leaves()), 6))
    if method.max_rules is not None and len(tree.leaves()) > method.max_rules:
        trees = [tree, *(merged(pruned_tree(each)) for each in _for_few_rules(method))]
        errors = [
            round(limit_leaves(each, problem.costs.errors(each.counts), method.max_rules), 6)
            for each in trees
        ]
        tree = merged(trees[errors.index(min(errors))])
    return tree


def _ran_out_of_depth(method: Method, tree: Tree) -> bool:
    """Whether the default method may have spent its levels on peeling off a few cases each."""
    if method.max_depth is None or (method.criterion, method.prune) != (
        Method.criterion,
        "thrifty",
    ):
        return False
    return bool(0 < method.max_depth <= tree.nodes["depth"][tree.leaves()].max())


def _for_few_rules(method: Method) -> list[Method]:
    """Gain ratio likes to peel off a few cases, which wastes scarce rules. So unless the user
    chose otherwise, balanced two-way tests get a try as well."""
    if (method.criterion, method.categories) != (Method.criterion, Method.categories):
        return []
    return [replace(method, criterion=each, categories="binary") for each in ("gain", "gini")]
