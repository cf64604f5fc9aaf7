"""What a model answers, worked out by hand."""

import pytest

from rulec.errors import InvalidRow, RulecError
from rulec.model.evaluator import decide
from rulec.read.rule_text import parse_rules


def banded(hit, otherwise=""):
    return parse_rules(f"""
        input x: integer
        decision d: integer in {{30, 10, 20, 99}} hit {hit}
          if x >= 1 then 10
          if x >= 2 then 20
          rule top: if x >= 3 then 30
          if x >= 4 then 10
          {otherwise}
    """)


@pytest.mark.parametrize(
    ("hit", "prediction", "rule", "without_hits"),
    [
        ("first", 10, "1", None),
        ("priority", 30, "top", None),
        ("rule order", [10, 20, 30, 10], "1,2,top,4", []),
        ("output order", [30, 10, 10, 20], "top,1,4,2", []),
        ("collect", [10, 20, 30, 10], "1,2,top,4", []),
        ("collect sum", 70, "1,2,top,4", None),
        ("collect min", 10, "1,2,top,4", None),
        ("collect max", 30, "1,2,top,4", None),
        ("collect count", 4, "1,2,top,4", 0),
    ],
)
def test_hit_policies(hit, prediction, rule, without_hits):
    answer = decide(banded(hit), {"x": 4})
    assert (answer.prediction, answer.rule) == (prediction, rule)
    answer = decide(banded(hit), {"x": None})
    assert (answer.prediction, answer.rule) == (without_hits, None)
    answer = decide(banded(hit, "otherwise 99"), {"x": 0})
    assert (answer.prediction, answer.rule) == ([99] if without_hits == [] else 99, "otherwise")


def test_any_lets_rules_overlap_only_if_they_agree_and_unique_never():
    text = """input x: integer decision d: integer hit {}
        if x > 0 then 1 if x > 1 then 1 if x > 2 then 2"""
    assert decide(parse_rules(text.format("any")), {"x": 2}).rule == "1"
    with pytest.raises(RulecError, match="rules 1 and 3"):
        decide(parse_rules(text.format("any")), {"x": 3})
    with pytest.raises(RulecError, match="rules 1 and 2"):
        decide(parse_rules(text.format("unique")), {"x": 2})


@pytest.mark.parametrize(
    ("declared", "cell", "seen"),
    [
        ("", " a", "other"),
        ("", "", "missing"),
        ("", float("nan"), "missing"),
        ("trimmed", " a\t", "a"),
        ("trimmed", "  ", "missing"),
        ('default "a"', None, "a"),
        ('in {"a", "b"} else "a"', "z", "a"),
        ('in {"a", "b"} else missing', "z", "missing"),
        ('in {"a", "b"} else missing default "a"', "z", "a"),
        ('in {"a", "b"}', "z", InvalidRow),
        ("required", None, InvalidRow),
    ],
)
def test_what_the_rules_see_of_a_cell(declared, cell, seen):
    model = parse_rules(f"""
        input t: text {declared}
        decision d: text if t = "a" then "a" if t != "a" then "other" otherwise "missing"
    """)
    if seen is InvalidRow:
        with pytest.raises(InvalidRow):
            decide(model, {"t": cell})
    else:
        assert decide(model, {"t": cell}).prediction == seen


def test_a_later_decision_tests_one_output_of_an_earlier_one():
    model = parse_rules("""
        input ok: boolean
        decision long: boolean if offer.months > 36 then true otherwise false
        decision offer: (rate: number, months: integer) if ok = false then 3.5, 60
    """)
    assert decide(model, {"ok": False}, "offer").prediction == {"rate": 3.5, "months": 60}
    assert [decide(model, {"ok": ok}).prediction for ok in (False, True)] == [True, False]


def test_the_outcome_answers_even_against_its_counts():
    model = parse_rules('decision d: text if true then "a" seen "a": 1, "b": 3')
    answer = decide(model, {})
    assert (answer.prediction, answer.confidence) == ("a", 0.25)
    assert answer.probabilities == {"a": 0.25, "b": 0.75}


def voting(first_counts, first_share=0.75):
    return parse_rules(f"""
        input x: number
        input y: number
        decision d: text in {{"b", "a"}}
          if x <= 0 and y <= 0 then "a" seen {first_counts} shares x: {first_share}
          if x > 0 and y <= 0 then "b" seen "b": 1 shares x: 0.25
          otherwise "a"
    """)


@pytest.mark.parametrize(
    ("model", "prediction", "confidence", "rule"),
    [
        (voting('"a": 4, "b": 1'), "a", 0.6, "1"),
        (voting('"a": 3, "b": 2'), "b", 0.55, "1"),  # The first rule brings 0.3 of the 0.55.
        (voting('"a": 1, "b": 9'), "a", 0.75, "1"),  # An edited rule votes for its outcome.
        (voting('"a": 1', 0.25), "b", 0.5, "2"),  # A tie goes to the first in the domain.
    ],
)
def test_rules_vote_on_a_missing_value(model, prediction, confidence, rule):
    answer = decide(model, {"x": None, "y": 0})
    assert (answer.prediction, answer.rule) == (prediction, rule)
    assert answer.confidence == pytest.approx(confidence)
    assert sum(answer.probabilities.values()) == pytest.approx(1)


def test_a_rule_that_fails_on_anything_else_has_no_vote():
    for y in (1, None):
        assert decide(voting('"a": 1'), {"x": None, "y": y}).rule == "otherwise"
