import json

import pytest

LOANS = """
input age: integer in 0..120 required
input income: number default 0
input `a=b`: text in {"x", "y"} else "y"
decision verdict: text
  rule minor: if age < 18 then "refuse"
  if income >= 30000 and `a=b` = "y" then "approve" seen "approve": 3, "refuse": 1
  otherwise "review"
"""


@pytest.fixture
def explained(run, tmp_path):
    def run_on(*arguments, text=LOANS):
        (tmp_path / "m.rules").write_text(text)
        return run("explain", tmp_path / "m.rules", *arguments)

    return run_on


def test_it_says_why_the_rules_above_did_not_fire(explained):
    assert explained("age=40", "income=30000", "a=b=z=1").stdout.splitlines() == [
        '`a=b` = "z=1" is outside the domain, so it counts as "y"',
        "decision verdict",
        "  no    rule minor: needs age < 18, but age is 40",
        '  yes   rule 2: if income >= 30000 and `a=b` = "y" then "approve"',
        'verdict = "approve", by rule 2, with confidence 75.0%',
    ]


def test_an_input_left_out_is_missing(explained):
    result = json.loads(explained("age=40", "--json").stdout)
    assert (result["prediction"], result["rule"]) == ("review", "otherwise")
    assert result["inputs"] == {"age": 40, "income": 0, "a=b": None}


def test_an_invalid_row_gets_no_answer(explained):
    result = explained("age=-1", "--json")
    assert (result.exit_code, json.loads(result.stdout)["rule"]) == (1, "invalid:age")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["agee=3"], "did you mean 'age'"),
        (["age"], "INPUT=VALUE"),
        (["age=old"], "'old'"),
        (["age=1", "age=2"], "twice"),
    ],
)
def test_a_bad_argument_is_an_error(explained, arguments, said):
    result = explained(*arguments)
    assert result.exit_code == 2
    assert said in result.stderr


def test_votes_are_listed(explained):
    text = """input x: number decision d: text
        if x < 0 then "a" shares x: 0.25
        if x >= 0 then "b" shares x: 0.75"""
    lines = explained(text=text).stdout.splitlines()
    assert lines[1] == "  vote  rule 1, with weight 0.25: needs x < 0, but x is missing"
    assert lines[3] == 'd = "b", by a vote, led by rule 2, with confidence 75.0%'
