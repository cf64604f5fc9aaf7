import json
import random
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import rulec
from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.show import show
from rulec.analyze.tree import tree_of
from rulec.errors import InvalidRow
from rulec.model.evaluator import facts_for, holds
from tests.random_models import AWKWARD_TEXT, random_model


def test_the_textbook_tree_has_cases_and_errors_at_its_leaves(run, examples, tmp_path):
    path = tmp_path / "golf.rules"
    run(
        "learn", examples / "golf-missing.csv", "--target", "play", "--algorithm", "c45", "-o", path
    )
    assert run("show", path, "--tree").stdout.splitlines() == [
        "play",
        'outlook = "overcast": "yes" (3.23)',
        'outlook = "rain"',
        '|   windy = false: "yes" (3)',
        '|   windy = true: "no" (2.38/0.38)',
        'outlook = "sunny"',
        '|   humidity <= 75: "yes" (2)',
        '|   humidity > 75: "no" (3.38/0.38)',
    ]
    assert run("show", path).stdout == path.read_text()
    assert run("show", path, "--table").stdout.count("sunny") >= 2
    assert json.loads(run("show", path, "--json").stdout)["rules"] == 5


def test_rules_that_overlap_stay_a_list():
    text = "input x: number decision d: integer if x < 1 then 1 if x < 2 then 2 otherwise 3"
    tree = show(rulec.parse(text).model, "tree")
    assert tree.splitlines() == ["d", "if x < 1: 1", "else if x < 2: 2", "otherwise: 3"]


def test_a_row_passes_the_path_to_a_leaf_just_when_its_rule_holds():
    for seed in range(100):
        model = random_model(random.Random(seed))
        decision = model.decision()
        nodes = tree_of(model, decision)
        for row in edge_rows(model, limit=30):
            try:
                facts = facts_for(model, decision, row)
            except InvalidRow:
                continue
            passes = [True]
            for node in nodes[1:]:
                passes.append(passes[node.parent] and holds(node, facts))
            reached = {it.rule for it, passed in zip(nodes, passes, strict=True) if passed} - {None}
            assert reached == {at for at, it in enumerate(decision.all_rules) if holds(it, facts)}


def awkward_model():
    rules = "".join(f"if t = {text} then {text}\n" for text in map(json.dumps, AWKWARD_TEXT))
    return rulec.parse(f"input t: text decision `a&lt;b`: text\n{rules}").model


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_awkward_text_as_it_is():
    dot = show(awkward_model(), "dot").encode()
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, check=True).stdout
    drawn = {each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert {f"t = {json.dumps(text, ensure_ascii=False)}" for text in AWKWARD_TEXT} <= drawn
    assert "a&lt;b" in drawn


def test_mermaid_labels_hold_no_markup():
    lines = show(awkward_model(), "mermaid").splitlines()
    assert '  n0 --> n1("t = #34;a,b#34;<br/>#8594; #34;a,b#34;")' in lines
    labels = [line.split('"', 1)[1][:-2].replace("<br/>", "") for line in lines if '"' in line]
    assert len(labels) == len(AWKWARD_TEXT) + 1
    assert not set("".join(labels)) & set('<>"`&$%')


def test_a_tree_two_thousand_levels_deep():
    inputs = "input x: number required input y: number required"
    steps = (
        f"if {at} <= x < {at + 1} and y >= {at} then 1\n"
        f"if {at} <= y < {at + 1} and x >= {at + 1} then 2"
        for at in range(1000)
    )
    rules = rulec.parse(f"{inputs} decision d: integer\n" + "\n".join(steps) + "\notherwise 3")
    assert max(node.depth for node in tree_of(rules.model, rules.model.decision())) >= 1999
    assert rules.check().passed()
    assert rules.diff(rules).equal
