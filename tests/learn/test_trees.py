"""What holds for every learned tree, and the cases that tree learners get wrong."""

import math
import random
from collections import Counter
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest

from rulec.emit.rule_text import print_model
from rulec.learn.converter import to_model
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.tree import ORDERED
from rulec.learn.trees import TreeLearner, learn_tree
from rulec.model.evaluator import decide, facts_for, holds
from rulec.model.types import to_ordinal
from rulec.read.rule_text import parse_rules
from tests.learn.tables import random_training, rows_of, training

PRUNINGS = ["thrifty", "pessimistic", "laplace", "reduced-error", "cost-complexity", "none"]
presets = pytest.mark.parametrize("method", ALGORITHMS.values(), ids=ALGORITHMS)


def random_method(seed, **fixed):
    rng = random.Random(seed)
    method = Method(
        criterion=rng.choice(["gain-ratio", "gain", "gini", "error"]),
        categories=rng.choice(["each", "grouped", "binary"]),
        threshold=rng.choice(["round", "seen", "midpoint"]),
        prune=PRUNINGS[seed % len(PRUNINGS)],
        min_cases=rng.choice([1, 2, 5]),
        guards=rng.random() < 0.5,
    )
    return replace(method, **fixed)


def rules_of(model):
    return model.decisions[0].rules


def predictions(model, name, cells):
    return "".join(decide(model, {name: cell}).prediction for cell in cells)


def holding(model, row):
    facts = facts_for(model, model.decisions[0], row)
    return [rule for rule in rules_of(model) if holds(rule, facts)]


def walk(problem, tree, row):
    """The leaf that a row reaches, by the tree's own arrays."""
    node = 0
    while tree.children(node):
        test = tree.nodes[node]
        scale = problem.scales[test["input"]]
        value = row[scale.name]
        unseen = not scale.type.ordered and value is not None and value not in scale.categories
        if unseen or (value is None and not scale.has_missing):
            value = scale.typical
        if value is None:
            branch = test["missing"]
        elif test["routed"] == ORDERED:
            branch = test["bound"] >= 0 and to_ordinal(value) > problem.bounds[test["bound"]]
        else:
            routes = dict(tree.routes[test["routes"] :][: test["routed"]].tolist())
            branch = routes.get(scale.categories.index(value) + 1, test["other"])
        node = test["first"] + branch
    return node


@pytest.mark.parametrize("seed", range(30))
def test_rules_answer_as_their_tree_does(seed):
    method = random_method(seed)
    learner = TreeLearner(random_training(seed), method)
    problem, tree = learner.problem, learner.pruned_tree(method)
    model = to_model(problem, tree, method.missing)
    counts = tree.counts[tree.speakers()]
    for row in rows_of(random_training(seed + 100, rows=80)):
        leaf = walk(problem, tree, row)
        (rule,) = holding(model, row)
        assert rule.outcome == (problem.classes[counts[leaf].argmax()],)
        assert [weight for _, weight in rule.counts.weights] == [n for n in counts[leaf] if n]


@pytest.mark.parametrize("seed", range(30))
def test_seen_is_the_weight_of_the_rows_under_each_rule(seed):
    table = random_training(seed, weights=(0.25, 1, 3))
    model = learn_tree(table, random_method(seed))
    under = {rule.name: Counter() for rule in rules_of(model)}
    for row, label, weight in zip(rows_of(table), table.labels, table.weights, strict=True):
        under[decide(model, row).rule][table.classes[label]] += weight
    for rule in rules_of(model):
        assert under[rule.name] == ({} if rule.counts.inherited else dict(rule.counts.weights))
        assert len(rule.region) == len(rule.conditions)
    assert parse_rules(print_model(model)) == model


@pytest.mark.parametrize("seed", range(12))
def test_blended_counts_add_up_and_every_row_is_answered(seed):
    table = random_training(seed)
    model = learn_tree(table, random_method(seed, missing="blend"))
    seen = [n for r in rules_of(model) if not r.counts.inherited for _, n in r.counts.weights]
    assert sum(seen) == pytest.approx(len(table.labels), abs=1e-3)
    assert all(decide(model, row).prediction for row in rows_of(random_training(99, rows=30)))
    assert parse_rules(print_model(model)) == model


@pytest.mark.parametrize("seed", range(12))
def test_tracing_changes_no_rule(seed):
    table, lines = random_training(seed), []
    method = random_method(seed, missing="blend" if seed >= 6 else "route")
    assert learn_tree(table, method, lines.append) == learn_tree(table, method)
    assert lines[0].startswith("Node 1, all cases: ")


@pytest.mark.parametrize("seed", range(24))
def test_row_order_changes_nothing(seed):
    table = random_training(seed, weights=[None, (0.1, 0.7, 2.3)][seed % 2])
    prune, missing = ["thrifty", "pessimistic", "none"][seed % 3], ["route", "blend"][seed // 12]
    method = random_method(seed, prune=prune, missing=missing)
    shuffled = table.take(np.random.default_rng(seed).permutation(len(table.labels)))
    assert print_model(learn_tree(shuffled, method)) == print_model(learn_tree(table, method))


@pytest.mark.parametrize("seed", range(12))
def test_a_weight_is_so_many_copies(seed):
    table = random_training(seed, weights=(1, 3))
    copies = table.take(np.repeat(np.arange(len(table.labels)), table.weights.astype(int)))
    method = random_method(seed, prune=PRUNINGS[seed % 3], missing=["route", "blend"][seed % 2])
    assert learn_tree(replace(copies, weights=None), method) == learn_tree(table, method)


def test_an_input_that_was_never_missing_gets_a_default():
    model = learn_tree(training(list("aabb" * 5), x=[1.0, 2.0, 8.0, 9.0] * 5), Method())
    assert "input x: number default 2\n" in print_model(model)
    assert 'if x <= 5 then "a"' in print_model(model)
    assert predictions(model, "x", [None]) == "a"


@pytest.mark.parametrize(
    "known", [[1.0], [1.0, 2.0, 3.5], ["p"], list("pqr"), list("abcdefghijklmnopqrst")]
)
@pytest.mark.parametrize("algorithm", ["default", "cart"])
def test_a_column_that_is_empty_for_one_class(known, algorithm):
    cells = (known * 20)[:20] + [None] * 20
    model = learn_tree(training(["a"] * 20 + ["b"] * 20, x=cells), ALGORITHMS[algorithm])
    assert 'if x is missing then "b"' in print_model(model)
    assert len(rules_of(model)) == 2


@pytest.mark.parametrize(
    ("label", "condition"),
    [("a", "(x <= 5 or missing)"), ("b", "(x > 5 or missing)"), ("c", "x is missing")],
)
def test_missing_values_join_the_branch_that_suits_them(label, condition):
    table = training(["a", "b", label] * 10, x=[1.0, 9.0, None] * 10)
    assert f'if {condition} then "{label}"' in print_model(learn_tree(table, Method()))


@pytest.mark.parametrize("threshold", ["round", "seen", "midpoint"])
@pytest.mark.parametrize(
    "pair",
    [
        (1.0000001, 1.0000002),
        (1e-12, 2e-12),
        (9007199254740992, 9007199254740993),
        (-(2**63), 2**63 - 1),
        (1.0, math.nextafter(1.0, 2)),
        (0.0, 5e-324),
        (-1.7e308, 1.7e308),
        (1.6e308, 1.7e308),
        (-math.inf, 3.0),
        (3.0, math.inf),
        (-math.inf, math.inf),
        (date(2024, 2, 28), date(2024, 2, 29)),
        (datetime(2024, 1, 1, 0, 0, 0, 1), datetime(2024, 1, 1, 0, 0, 0, 2)),
    ],
)
def test_neighbouring_values_are_told_apart(pair, threshold):
    model = learn_tree(training(list("ab" * 5), x=list(pair) * 5), Method(threshold=threshold))
    assert predictions(parse_rules(print_model(model)), "x", pair) == "ab"


@presets
@pytest.mark.parametrize("prune", PRUNINGS)
@pytest.mark.parametrize(
    "table",
    [
        training(list("aaaa"), x=[1.0, 2.0, 3.0, 4.0]),
        training(["a"], x=["p"]),
        training(list("aab" * 4), x=[1.0] * 12, y=[None] * 12),
        training(list("aab")),
    ],
    ids=["one class", "one row", "no useful column", "no column"],
)
def test_nothing_to_learn_gives_one_rule(table, method, prune):
    model = learn_tree(table, replace(method, prune=prune))
    assert [(rule.conditions, rule.outcome) for rule in rules_of(model)] == [((), ("a",))]
    assert model.inputs == ()


def test_branches_that_agree_are_merged():
    table = training(list("aaab" + "aaaa"), x=list("pppp" + "qqqq"))
    assert len(rules_of(learn_tree(table, ALGORITHMS["id3"]))) == 1


def test_tests_on_one_input_are_merged():
    table = training(list("a" * 5 + "b" * 4 + "c" * 12), x=list(map(float, range(1, 22))))
    text = print_model(learn_tree(table, Method()))
    assert 'if x <= 5 then "a"' in text
    assert 'if 5 < x <= 9 then "b"' in text


def test_an_empty_branch_inherits():
    table = training(list("aabcccc"), x=list("pppqqqq"), y=list("uuvuvww"))
    text = print_model(learn_tree(table, ALGORITHMS["id3"]))
    assert 'if x = "p" and y = "w" then "a"\n    inherits "a": 2, "b": 1' in text


def test_without_guards_exclusive_or_is_learned():
    table = training(list("abba"), x=list("ppqq"), y=list("pqpq"))
    assert len(rules_of(learn_tree(table, ALGORITHMS["id3"]))) == 4


def test_ties_go_by_name():
    cells = list("ppqq" * 3)
    model = learn_tree(training(list("aabb" * 3), z=cells, m=cells, n=cells), Method())
    assert [each.name for each in model.inputs] == ["m"]


def test_a_long_set_is_written_as_its_complement():
    cells = list("abcdefgh") * 10
    model = learn_tree(
        training(["y" if cell in "ab" else "n" for cell in cells], x=cells), Method()
    )
    assert 'x in {"a", "b"} then "y"' in print_model(model)
    assert 'x not in {"a", "b"} then "n"' in print_model(model)


def test_refusing_missing_values_makes_inputs_required():
    model = learn_tree(random_training(1, missing=False), Method(missing="refuse"))
    assert model.inputs
    assert all(each.required and each.default is None for each in model.inputs)


def test_a_very_deep_tree_with_very_many_rules():
    table = training(list("aaaabbbb" * 1050), x=list(map(float, range(8400))))
    learner = TreeLearner(table, ALGORITHMS["id3"])
    assert learner.pruned_tree(ALGORITHMS["id3"]).nodes["depth"].max() > 2000
    for prune in ("none", "pessimistic"):
        method = replace(ALGORITHMS["id3"], prune=prune)
        assert len(rules_of(learn_tree(table, method))) == 2100
    table = training(list("ab" * 10_000), x=[f"v{value}" for value in range(20_000)])
    assert len(rules_of(learn_tree(table, ALGORITHMS["id3"]))) == 20_000
