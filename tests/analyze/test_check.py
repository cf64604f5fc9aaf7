import json
from dataclasses import replace
from itertools import combinations

import pytest

import rulec
from rulec.analyze.check import check
from rulec.model.decisions import Hit
from rulec.model.evaluator import decide, facts_for, holds
from tests.made_tables import overlapping_list, partition, table_of, with_faults


@pytest.fixture
def checked(run, tmp_path):
    def run_on(text, *options):
        (tmp_path / "m.rules").write_text(text)
        return run("check", tmp_path / "m.rules", *options)

    return run_on


def findings(result):
    return [(it["kind"], it["rules"], it["row"]) for it in json.loads(result.stdout)["findings"]]


def test_integers_have_nothing_between_17_and_18_but_numbers_do(checked):
    text = "input age: {} required decision d: integer if age <= 17 then 1 if age >= 18 then 2"
    assert checked(text.format("integer")).exit_code == 0
    result = checked(text.format("number"), "--json")
    assert (result.exit_code, findings(result)) == (1, [("gap", [], {"age": 17.5})])


def test_a_missing_gap_fails_only_under_strict(checked):
    text = "input age: integer decision d: integer if age < 18 then 1 if age >= 18 then 2"
    assert checked(text).exit_code == 0
    result = checked(text, "--strict", "--json")
    assert (result.exit_code, findings(result)) == (1, [("missing-gap", [], {"age": None})])


def test_a_dead_rule_comes_before_the_rules_that_hide_it_together(checked):
    text = """input x: number input y: number decision d: integer
        if y = 3 then 0
        if x < 5 then 1
        rule high: if x >= 5 then 2
        rule dead: if 0 < x < 9 then 3
        otherwise 4"""
    assert findings(checked(text, "--json")) == [("unreachable", ["dead", "2", "high"], None)]


def test_a_condition_that_cannot_hold_gets_a_caret(checked):
    line = "  if age < 18 and age > 65 then 1"
    result = checked(f"input age: integer\ndecision d: integer\n{line}\n  otherwise 2")
    message, source, caret, _ = result.stdout.splitlines()
    assert "m.rules:3:19: unreachable" in message
    assert "`age < 18 and age > 65` cannot hold" in message
    assert source[caret.index("^") :].startswith("age > 65")
    assert result.exit_code == 1


def test_a_repeated_impossible_condition_is_reported_in_each_rule_of_a_large_file():
    rules = "".join(f"if x < 0 and y = {at} then 1\n" for at in range(2500))
    head = "input x: integer in 0..9 input y: integer decision d: integer\n"
    found = rulec.parse(f"{head}{rules}otherwise 2").check().findings
    assert [each.place.line for each in found] == list(range(2, 2502))


def test_a_chain_is_checked_on_the_answers_that_rows_can_really_get(checked):
    text = """input age: integer required
        decision band: text if age < 18 then "minor" otherwise "adult"
        decision price: integer hit unique
          if band = "minor" then 1
          if age >= 18 then 2
          if band = "adult" and age < 10 then 3"""
    assert findings(checked(text, "--json")) == [("unreachable", ["3"], None)]


def test_a_scorecard_is_bounded_rather_than_enumerated():
    inputs = "".join(f"input x{at}: integer required\n" for at in range(20))
    bands = "".join(
        f"if {low} <= x{at} < {low + 10} then {low + at}\n"
        for at in range(20)
        for low in (0, 10, 20)
    )
    best = sum(20 + at for at in range(20))
    rules = rulec.parse(
        f"{inputs}decision score: integer hit collect sum\n{bands}otherwise 0\n"
        f"decision grade: integer if score > {best} then 1 if score = {best} then 2 otherwise 3"
    )
    assert [each.rules for each in rules.check().findings] == [("1",)]


def test_examples(checked):
    text = """input x: integer in 0..9 decision d: integer if x < 5 then 1 otherwise 2
        example x = 1 gives 1
        example x = 7 gives 1
        example x = 10 gives 2"""
    result = checked(text, "--json")
    assert findings(result) == [("example", ["otherwise"], {"x": 7}), ("example", [], {"x": 10})]
    assert result.exit_code == 1


def test_a_hard_case_stops_at_the_budget_and_does_not_pass(checked):
    """Nine pigeons never fit in eight holes, so there is no gap; but that takes long to show."""
    inputs = "".join(f"input p{at}: integer in 1..8 required\n" for at in range(9))
    clashes = "".join(
        f"if p{one} = {hole} and p{two} = {hole} then 1\n"
        for one, two in combinations(range(9), 2)
        for hole in range(1, 9)
    )
    result = checked(f"{inputs}decision d: integer hit any\n{clashes}", "--budget", 2000)
    assert result.exit_code == 3
    assert result.stdout.startswith("undecided: the search stopped at its budget of 2,000 steps")


def test_every_fault_planted_in_a_large_table_is_real():
    boxes = partition(400, 7)
    assert check(table_of(boxes)).findings == []
    model = table_of(with_faults(boxes, 10))
    found, decision = check(model).findings, model.decision()
    assert {each.kind for each in found} == {"gap", "overlap"}
    for each in found:
        if each.kind == "gap":
            assert decide(model, each.row).rule is None
        else:
            facts = facts_for(model, decision, each.row)
            assert all(holds(decision.rules[int(label) - 1], facts) for label in each.rules)


@pytest.mark.parametrize(("hit", "faults"), [(Hit.UNIQUE, 15), (Hit.ANY, 15), (Hit.FIRST, 1)])
def test_tiles_change_only_how_gaps_are_listed(hit, faults, monkeypatch):
    boxes = with_faults(partition(200, 4), faults)
    model = table_of(boxes + boxes[:5], required=False)
    model = model.with_decision(replace(model.decision(), hit=hit))
    whole = check(model)
    assert len({each.kind for each in whole.findings}) == 3
    monkeypatch.setattr("rulec.analyze.regions.tiles._MOST_BOXES", 4)
    tiled = check(model).findings
    monkeypatch.undo()
    assert [it for it in tiled if "gap" not in it.kind] == [
        it for it in whole.findings if "gap" not in it.kind
    ]

    def with_gaps_filled(findings):
        rules = (f'if {each.region} then "gap"\n' for each in findings if each.kind == "gap")
        first = model.with_decision(replace(model.decision(), hit=Hit.FIRST))
        return rulec.parse(f"{rulec.RuleSet(first)}{''.join(rules)}")

    assert with_gaps_filled(tiled).diff(with_gaps_filled(whole.findings), strict=False).equal
    assert "gap" not in {each.kind for each in with_gaps_filled(tiled).check().findings}


def test_a_long_overlapping_list_takes_few_steps():
    assert check(overlapping_list(1000), budget=1000).passed()


@pytest.mark.parametrize(
    ("share_of_a", "share_of_b", "kinds"), [(0.5, 0.5, []), (0, 1, []), (0, 0, ["missing-gap"])]
)
def test_one_voting_branch_answers_a_missing_value(share_of_a, share_of_b, kinds):
    rules = rulec.parse(f"""input t: text in {{"a", "b"}} input x: number decision d: integer
        if t = "a" then 1 shares t: {share_of_a}
        if t = "b" and x < 0 then 2 shares t: {share_of_b}, x: 0.5
        if t = "b" and x >= 0 then 3 shares t: {share_of_b}, x: 0.5""")
    assert [each.kind for each in rules.check().findings] == kinds
    assert check(rules.model, budget=3).passed() == (not kinds)


def test_compile_refuses_a_broken_policy_with_a_row():
    text = "input x: integer decision d: integer hit unique if x <= 5 then 1 if x >= 5 then 2"
    with pytest.raises(rulec.RulecError, match="for example: x = 5"):
        rulec.parse(text).compile("sql")
