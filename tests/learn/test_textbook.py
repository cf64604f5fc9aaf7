"""The classic worked examples, to the digits that the books give."""

import re
from dataclasses import replace

import numpy as np
import pytest

from rulec.emit.rule_text import condition_text
from rulec.learn.losses import costs_of
from rulec.learn.options import ALGORITHMS
from rulec.learn.prune.bottom_up import compare, laplace_errors
from rulec.learn.tree import LEAF, NODE, ROUTE, Tree
from rulec.learn.trees import learn_tree
from rulec.model.evaluator import decide
from tests.learn.tables import example, training

C45, ID3, CART = (ALGORITHMS[name] for name in ("c45", "id3", "cart"))


def traced(table, method):
    lines = []
    return learn_tree(table, method, lines.append), "\n".join(lines)


def figures(trace, node):
    """By input: impurity, after, gain, penalty, split information and ratio, at the named node."""
    block = trace.split(f", {node}: ")[1].split("chosen")[0]
    rows = re.findall(r"^  (\w+) +\d+((?: +-?\d\.\d{3}){6})$", block, re.MULTILINE)
    return {name: tuple(map(float, numbers.split())) for name, numbers in rows}


def leaves(model):
    """By conditions: the outcome, the cases and the errors."""
    found = {}
    for rule in model.decisions[0].rules:
        counts, where = dict(rule.counts.weights), rule.conditions
        cases = sum(counts.values())
        found[" and ".join(condition_text(each.ref, each.values) for each in where)] = (
            rule.outcome[0],
            round(cases, 1),
            round(cases - counts[rule.outcome[0]], 1),
        )
    return found


GOLF_RULES = [
    'outlook = "sunny" and humidity <= 75',
    'outlook = "sunny" and humidity > 75',
    'outlook = "overcast"',
    'outlook = "rain" and windy = true',
    'outlook = "rain" and windy = false',
]


def test_golf(examples):
    model, trace = traced(example(examples, "golf"), C45)
    _, _, gain, _, _, ratio = figures(trace, "all cases")["outlook"]
    assert (gain, ratio) == (0.247, 0.156)
    expected = [("yes", 2, 0), ("no", 3, 0), ("yes", 4, 0), ("no", 2, 0), ("yes", 3, 0)]
    assert leaves(model) == dict(zip(GOLF_RULES, expected, strict=True))
    assert "77.5 gains 0.971" in trace
    assert "node 1: leaf 6.761, subtree 5.392" in trace


def test_golf_with_an_unknown_outlook(examples):
    model, trace = traced(example(examples, "golf-missing"), C45)
    assert figures(trace, "all cases")["outlook"] == (0.961, 0.747, 0.199, 0, 1.809, 0.110)
    expected = [("yes", 2, 0), ("no", 3.4, 0.4), ("yes", 3.2, 0), ("no", 2.4, 0.4), ("yes", 3, 0)]
    assert leaves(model) == dict(zip(GOLF_RULES, expected, strict=True))
    shares = {dict(rule.shares)["outlook"] for rule in model.decisions[0].rules}
    assert shares == {round(5 / 13, 6), round(3 / 13, 6)}
    answer = decide(
        model, {"outlook": "sunny", "temperature": 70, "humidity": None, "windy": False}
    )
    assert answer.prediction == "no"
    assert answer.probabilities == pytest.approx({"yes": 0.442857, "no": 0.557143}, abs=1e-6)


@pytest.mark.parametrize("name", ["golf", "golf-missing"])
def test_the_default_finds_the_five_golf_rules_too(examples, name):
    found = leaves(learn_tree(example(examples, name), ALGORITHMS["default"]))
    assert len(found) == 5
    assert found['outlook = "sunny" and humidity <= 80'] == ("yes", 2, 0)


def test_loans(examples):
    model, trace = traced(example(examples, "loans"), ID3)
    root, middle = figures(trace, "all cases"), figures(trace, 'montante = "médio"')
    assert root["montante"][0] == 0.940
    gains = {name: each[2] for name, each in root.items()}
    assert gains == {"montante": 0.247, "idade": 0.050, "salário": 0.152, "conta": 0.048}
    gains = {name: each[2] for name, each in middle.items()}
    assert gains == {"idade": 0.571, "salário": 0.971, "conta": 0.020}
    assert {where: leaf[0] for where, leaf in leaves(model).items()} == {
        'montante = "baixo"': "sim",
        'montante = "médio" and salário = "baixo"': "não",
        'montante = "médio" and salário = "alto"': "sim",
        'montante = "alto" and conta = "não"': "não",
        'montante = "alto" and conta = "sim"': "sim",
    }


def test_defaulters(examples):
    model = learn_tree(example(examples, "defaulters"), replace(CART, prune="none"))
    found = leaves(model)
    assert not any(errors for _, _, errors in found.values())
    assert any('`estado civil` != "Casado"' in where for where in found)
    row = {"casa própria": "N", "estado civil": "Casado", "rendimento": 80}
    assert decide(model, row).prediction == "NÃO"


def test_cuts(examples):
    _, trace = traced(example(examples, "cuts"), ID3)
    assert re.search("cuts of valor: (.*)", trace)[1] == (
        "64.5 gains 0.048, 66.5 gains 0.010, 70.5 gains 0.045, 72.5 gains 0.016, "
        "77.5 gains 0.025, 80.5 gains 0.000, 84 gains 0.113"
    )


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [("gini", [0, 0.278, 0.444, 0.5]), ("error", [0, 0.167, 0.333, 0.5])],
)
def test_impurities(criterion, expected):
    for fewer, impurity in enumerate(expected):
        part = ["a"] * fewer + ["b"] * (6 - fewer)
        table = training(part + ["c"] * 6, x=["p"] * 6 + ["q"] * 6)
        _, trace = traced(table, replace(ID3, criterion=criterion))
        assert figures(trace, "all cases")["x"][1] == pytest.approx(impurity / 2, abs=1e-3)


def test_laplace_pruning():
    counts = np.array(
        [[6, 4], [4, 2], [2, 2], [3, 2], [1, 0], [1, 2], [1, 0], [1, 1], [0, 1]], float
    )
    a, b, c, d = inner = [0, 1, 2, 5]
    nodes = np.zeros(len(counts), NODE)
    nodes["input"], nodes["branches"] = LEAF, 2
    nodes["input"][inner], nodes["first"][inner] = 0, [1, 3, 5, 7]
    tree = Tree(nodes, counts, np.empty(0, ROUTE), np.array([len(counts), 0]))
    as_leaf, as_subtree, cut = compare(tree, laplace_errors(counts, costs_of(None, counts[0])), 0.0)
    cases = counts.sum(axis=1)
    found = {
        n: (round(as_leaf[n] / cases[n], 3), round(as_subtree[n] / cases[n], 3), cut[n])
        for n in inner
    }
    assert found == {
        b: (0.375, 0.413, True),
        d: (0.400, 0.444, True),
        c: (0.500, 0.383, False),
        a: (0.417, 0.378, False),
    }


def test_laplace_pruning_is_traced_by_case():
    table = training(list("aaabba"), x=list("pppppq"))
    model, trace = traced(table, replace(ID3, prune="laplace"))
    assert "node 1: leaf 0.375, subtree 0.413: pruned" in trace
    assert len(model.decisions[0].rules) == 1
