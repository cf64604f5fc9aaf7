import json

import rulec


def rule_lines(text):
    lines = str(rulec.parse(text).simplify()).splitlines()
    return [line.strip() for line in lines if line.startswith("  ")]


def test_a_tree_becomes_a_short_list_and_its_counts_add_up(run, examples, tmp_path):
    tree, short = tmp_path / "tree.rules", tmp_path / "short.rules"
    rulec.learn(examples / "golf.csv", "play", algorithm="c45", missing="route").save(tree)
    sizes = json.loads(run("simplify", tree, "-o", short, "--json").stdout)
    assert (sizes["before"]["conditions"], sizes["after"]["conditions"]) == (9, 4)
    assert run("diff", tree, short).exit_code == 0
    assert short.read_text().endswith('otherwise "yes"\n    seen "yes": 9\n')


def test_counts_that_cannot_be_known_are_dropped():
    assert rule_lines("""input x: number required input y: number required decision d: text
        if x < 0 and y < 0 then "a" seen "a": 1
        if x >= 0 and y < 0 then "a" seen "a": 2
        if y >= 0 and x < 0 then "a"
        if y >= 0 and x >= 0 then "b" seen "b": 5""") == [
        'if y >= 0 and x >= 0 then "b"',
        'seen "b": 5',
        'otherwise "a"',
    ]


def test_tests_on_one_input_merge_and_the_shorter_list_is_written():
    assert rule_lines("""input x: number input t: text in {"a", "b", "c", "d"} decision d: integer
        rule kept: if x <= 9 and x <= 5 and t in {"a", "b", "c"} then 1  # stays""") == [
        'rule kept: if x <= 5 and t != "d" then 1  # stays'
    ]


def test_an_input_that_can_make_a_row_invalid_stays_tested():
    rules = rulec.parse("""input age: integer in 0..120 decision d: integer
        if age < 18 then 1 if age < 65 then 1 otherwise 1""")
    assert len(rules.simplify().model.decision().rules) == 1


def test_rules_under_unique_merge_but_never_overlap():
    assert rule_lines("""input x: integer input y: integer decision d: integer hit unique
        if x < 0 and y < 0 then 1
        if 0 <= x < 5 and y < 0 then 1
        if x < 5 and y >= 0 then 2""") == [
        "if x < 5 and y < 0 then 1",
        "if x < 5 and y >= 0 then 2",
    ]
