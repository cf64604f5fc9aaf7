"""Limits, costs and fixed tests hold for the finished rules."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import rulec
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.prune.rule_limit import limit_leaves
from rulec.learn.trees import TreeLearner, learn_tree
from tests.learn.tables import random_training, rows_of, training
from tests.learn.test_trees import holding, predictions, random_method, rules_of


@pytest.mark.parametrize("seed", range(24))
def test_limits_hold(seed):
    table = random_training(seed, rows=300)
    if seed % 2:
        classes = len(table.classes)
        table = replace(table, costs=(1 - np.eye(classes)) * 4.0 ** np.arange(classes)[:, None])
    most = 1 + seed % 7
    assert len(rules_of(learn_tree(table, random_method(seed, max_rules=most)))) <= most
    shallow = learn_tree(table, random_method(seed, max_depth=seed % 3))
    assert max(len(rule.conditions) for rule in rules_of(shallow)) <= seed % 3
    for rule in rules_of(learn_tree(table, random_method(seed, min_cases=12))):
        assert sum(weight for _, weight in rule.counts.weights) >= 12


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("most", [2, 4, 7])
def test_a_limit_keeps_the_best_pruning(seed, most):
    method = Method(prune="none", max_depth=3)
    learner = TreeLearner(random_training(seed), method)
    tree = learner.pruned_tree(method)
    errors = learner.problem.costs.errors(tree.counts)

    def prunings(node):
        below = product(*map(prunings, tree.children(node))) if tree.children(node) else ()
        return {(1, errors[node]), *(tuple(map(sum, zip(*each, strict=True))) for each in below)}

    best = min((lost, leaves) for leaves, lost in prunings(0) if leaves <= most)
    limit_leaves(tree, errors, most)
    assert (errors[tree.leaves()].sum(), len(tree.leaves())) == best


def test_costs_steer_the_outcome_but_not_the_counts():
    labels, cells = list("a" * 40 + "b" * 10 + "a" * 50), ["p"] * 50 + ["q"] * 50
    assert predictions(learn_tree(training(labels, x=cells), Method()), "x", "pq") == "aa"
    model = learn_tree(training(labels, costs=[[0, 1], [10, 0]], x=cells), Method())
    assert predictions(model, "x", "pq") == "ba"
    assert rules_of(model)[0].counts.weights == (("a", 40), ("b", 10))


@pytest.mark.parametrize("method", ALGORITHMS.values(), ids=ALGORITHMS)
@pytest.mark.parametrize("first", [("day",), ("serial", "kind"), ("flag", "day")])
def test_first_fixes_the_top_tests(method, first):
    model = learn_tree(random_training(3, rows=400, missing=False), replace(method, first=first))
    for rule in rules_of(model):
        assert tuple(each.ref.name for each in rule.conditions[: len(first)]) == first


@pytest.mark.parametrize("seed", range(6))
def test_inputs_kept_as_declared_leave_no_row_unanswered(seed):
    names = [each.name for each in random_training(seed).inputs]
    model = learn_tree(random_training(seed, as_declared=names), random_method(seed))
    assert not any(each.domain or each.default is not None for each in model.inputs)
    for row in rows_of(random_training(50, rows=20)):
        for name in names:
            assert len(holding(model, row | {"town": "new", name: None})) == 1


def test_stronger_pruning_leaves_fewer_rules():
    table, cart = random_training(2, rows=400), ALGORITHMS["cart"]
    methods = [replace(cart, strength=strength) for strength in (0, 0.005, 0.02, 1)]
    sizes = [len(rules_of(learn_tree(table, method))) for method in methods]
    assert sizes == sorted(set(sizes), reverse=True)
    assert sizes[0] > len(rules_of(learn_tree(table, cart))) > sizes[-1] == 1


def test_scarce_levels_are_not_spent_on_peeling_off_rare_cases():
    rng = np.random.default_rng(0)
    x, rare = rng.random(4000), rng.integers(0, 40, 4000)
    label = np.where(rare < 6, rare + 2, (x > 0.5) ^ (rng.random(4000) < 0.15))
    columns = {f"is {each}": rare == each for each in range(6)} | {"x": x, "y": label}
    columns |= {f"noise {each}": rng.random(4000) < 0.5 for each in range(12)}
    limited = rulec.learn(columns, "y", max_depth=2).summary.evaluation.error
    peeling = rulec.learn(columns, "y", max_depth=2, prune="pessimistic").summary.evaluation.error
    assert limited < 0.3 < 0.45 < peeling
