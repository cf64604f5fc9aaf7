import numpy as np
import pandas as pd
import pytest

import rulec


@pytest.fixture
def loans():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "age": rng.integers(15, 70, 600),
            "income": rng.integers(10, 90, 600) * 1000,
            "region": rng.choice(["north", "south", "east"], 600),
        }
    )
    good = (frame.income > 40_000) & (frame.region != "east") & (frame.age > 22)
    return frame.assign(verdict=np.where(good ^ (rng.random(600) < 0.1), "lend", "refuse"))


def inputs_used(rules):
    return {each.name for each in rules.model.inputs}


@pytest.mark.parametrize("options", [{}, {"algorithm": "c45"}, {"compact": True}])
def test_a_weight_is_that_many_copies(loans, options):
    weights = np.random.default_rng(2).integers(0, 4, len(loans))
    loans.loc[np.flatnonzero(weights == 0)[:5], ["region", "verdict"]] = ["west", "ask"]
    weighted = rulec.learn(loans.assign(w=weights), "verdict", weight="w", **options)
    copied = rulec.learn(loans.loc[loans.index.repeat(weights)], "verdict", **options)
    assert weighted.model == copied.model


@pytest.mark.parametrize("options", [{}, {"in_database": True, "fetch_rows": 0}])
def test_weights_count_in_the_test_rows(loans, options, notices):
    frame = loans.assign(w=np.random.default_rng(2).integers(0, 9, len(loans)))
    train, test = frame[:400], frame[400:]
    rules = rulec.learn(train, "verdict", weight="w", test=test, **options)
    copies = rules.evaluate(test.loc[test.index.repeat(test.w)])
    assert rules.summary.evaluation.confusion == copies.confusion
    assert rules.evaluate(test, weight="W").confusion == copies.confusion
    assert "counts once" not in notices.text
    plain = rulec.learn(train, "verdict", weight="w", test=test.drop(columns="w"), **options)
    assert plain.summary.evaluation.rows == 200
    assert "no column 'w', so each of them counts once" in notices.text


@pytest.mark.parametrize(("options", "rows"), [({"folds": 3}, 1800), ({"holdout": 0.25}, 450)])
def test_weights_count_in_held_out_rows(loans, options, rows):
    rules = rulec.learn(loans.assign(w=3), "verdict", weight="w", **options)
    assert rules.summary.evaluation.rows == rows


def test_a_fault_in_the_test_rows_shows_before_learning(loans):
    with pytest.raises(rulec.RulecError, match="no column 'verdict'"):
        rulec.learn(loans, "verdict", test=loans[["age"]], trace=pytest.fail)


@pytest.mark.parametrize("weight", [-1, None, np.inf])
def test_a_bad_weight_is_named_by_row(loans, weight):
    with pytest.raises(rulec.RulecError, match=r"the weight 'w' is .* in row 3"):
        rulec.learn(loans.assign(w=[1, 1, weight] * 200), "verdict", weight="w")


@pytest.mark.parametrize("compact", [False, True])
def test_a_cost_is_echoed_and_makes_its_mistake_rarer(loans, compact, notices):
    def missed(rules):
        return rules.evaluate(loans).confusion["lend"]["refuse"]

    costly = rulec.learn(loans, "verdict", cost={"lend:refuse": 30}, compact=compact)
    assert 'Answering "refuse" when the truth is "lend" costs 30' in notices.text
    assert missed(costly) < missed(rulec.learn(loans, "verdict", compact=compact)) / 2


def test_a_cost_may_name_classes_that_hold_colons():
    frame = pd.DataFrame({"x": 1, "y": ["a:b"] * 8 + ["c:d"] * 2})
    assert rulec.learn(frame, "y", cost={"c:d:a:b": 5}).decide({}).prediction == "c:d"
    assert rulec.learn(frame, "y", cost={("a:b", "c:d"): 5}).decide({}).prediction == "a:b"


def test_balance_finds_a_rare_class_and_keeps_true_counts():
    frame = pd.DataFrame({"x": ["p"] * 900 + ["q"] * 100, "y": ["ok"] * 970 + ["fraud"] * 30})
    assert rulec.learn(frame, "y").decide({"x": "q"}).prediction == "ok"
    answer = rulec.learn(frame, "y", balance=True).decide({"x": "q"})
    assert (answer.prediction, answer.confidence) == ("fraud", 0.3)


def test_columns_are_chosen_in_any_letter_case(loans):
    assert rulec.learn(loans, "VERDICT", include=["Income"]).summary.inputs == {"income": "number"}
    rules = rulec.learn(loans, "verdict", exclude="Income", first=["AGE"])
    assert rules.summary.ignored == {"income": "excluded"}
    assert {rule.conditions[0].ref.name for rule in rules.model.decision().rules} == {"age"}


@pytest.mark.parametrize(
    ("name", "values"),
    [("who", [f"C-{n}" for n in range(600)]), ("customerID", range(600)), ("row_no", range(600))],
)
def test_an_identifier_is_left_out_unless_asked_for(loans, name, values, notices):
    frame = loans.assign(**{name: values})
    assert name in rulec.learn(frame, "verdict").summary.ignored
    assert f"Left out {name!r}" in notices.text
    assert name in rulec.learn(frame, "verdict", include=[name]).summary.inputs


def test_a_measurement_with_distinct_values_is_no_identifier():
    frame = pd.DataFrame({"paid": range(100), "y": ["a"] * 50 + ["b"] * 50})
    assert inputs_used(rulec.learn(frame, "y")) == {"paid"}


def test_a_copy_of_the_target_gets_a_warning(loans, notices):
    rulec.learn(loans, "verdict")
    assert "leakage" not in notices.text
    code = (loans.verdict == "lend").astype(int)
    code[:4] = 1 - code[:4]
    rulec.learn(loans.assign(code=code, status=loans.verdict.str.upper()), "verdict")
    assert "'code' alone gives 'verdict' on 99.3%" in notices.text
    assert "'status' alone gives 'verdict' on 100.0%" in notices.text


def test_small_numbers_are_classes_and_amounts_are_refused(loans):
    assert rulec.learn(loans.assign(y=loans.age % 3), "y").classes == (0, 1, 2)
    with pytest.raises(rulec.RulecError, match="nearly all values of 'y' are distinct"):
        rulec.learn(loans.assign(y=np.arange(600) / 7), "y")


def test_rows_that_cannot_be_used_are_counted(loans, notices):
    loans.loc[:2, "verdict"] = None
    loans.loc[2:6, "region"] = None
    assert rulec.learn(loans, "verdict", missing="refuse").summary.rows == 593
    assert "Left out 3 rows with no 'verdict'" in notices.text
    assert "Left out 4 rows with a missing value" in notices.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rule": 3}, "did you mean 'max_rules'"),
        ({"max_rules": 0}, "a whole number from 1"),
        ({"prune": "laplase"}, "did you mean 'laplace'"),
        ({"prune": "none", "confidence": 0.1}, "only to thrifty or pessimistic pruning"),
        ({"strength": 0.1}, "only to cost-complexity pruning"),
        ({"max_conditions": 5}, "add --compact"),
        ({"compact": True, "missing": "blend"}, "does not go with --missing blend"),
        ({"compact": True, "prune": "none"}, "is for trees"),
        ({"folds": 3, "holdout": 0.2}, "two ways to measure"),
        ({"cost": {"lend:refuze": 2}}, "did you mean 'refuse'"),
        ({"cost": {"lend:refuse": -2}}, "a number from 0"),
        ({"first": ["age"], "exclude": ["age"]}, "which is excluded"),
        ({"compact": "no"}, "give True or False"),
        ({"exclude": 3}, "no column '3'"),
        ({"header_row": "2"}, "header row cannot be '2'"),
        ({"type": {"age": "float"}}, "no type 'float'"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(loans, options, message):
    with pytest.raises(rulec.RulecError, match=message):
        rulec.learn(loans, "verdict", **options)


def test_separate_answers_are_not_taken_for_a_name(loans):
    for call in (rulec.learn, rulec.learn(loans, "verdict").evaluate):
        with pytest.raises(rulec.RulecError, match="the target is a Series, not the name"):
            call(loans, loans.verdict)


def test_one_missing_marker_needs_no_list(loans):
    marked, blank = (loans.assign(age=loans.age.where(loans.age > 30, x)) for x in (-999, None))
    assert rulec.learn(marked, "verdict", na=-999) == rulec.learn(blank, "verdict")


POLICY = """
input age: integer
input region: text

decision verdict: text
  # The law.
  rule r1: if age < 18 then "minor"
  if region = "abroad" then "refuse"
"""


@pytest.mark.parametrize("compact", [False, True])
def test_kept_rules_stay_on_top_with_their_meaning(loans, compact):
    kept = rulec.parse(POLICY)
    rules = rulec.parse(str(rulec.learn(loans, "verdict", keep=kept, compact=compact, max_rules=9)))
    learned = rules.model.decision()
    assert learned.rules[:2] == kept.model.decision().rules
    assert rules.model.inputs[:2] == kept.model.inputs
    assert "# The law." in str(rules)
    assert 2 < len(learned.all_rules) <= 9
    seen = [rule.counts for rule in learned.all_rules[2:] if not rule.counts.inherited]
    assert sum(n for counts in seen for _, n in counts.weights) == (loans.age >= 18).sum()
    assert rules.decide({"age": 12, "income": None, "region": "moon"}).prediction == "minor"
    for age in (None, 40):
        for region in (None, "moon"):
            answer = rules.decide({"age": age, "income": 50_000, "region": region})
            assert answer.prediction in ("lend", "refuse")


def test_learned_rules_meet_a_kept_input_as_it_is_declared(loans):
    declared = 'region: text trimmed in {"north", "east", "abroad"} else "north" default "east"'
    kept = rulec.parse(POLICY.replace("region: text", declared))
    rules = rulec.parse(str(rulec.learn(loans, "verdict", keep=kept)))
    row = {"age": 40, "income": 70_000}
    assert rules.decide(row | {"region": "south"}).prediction == "lend"
    assert rules.decide(row | {"region": None}).prediction == "refuse"


def test_kept_rules_that_leave_no_rows_or_no_budget(loans):
    kept = rulec.parse(POLICY.replace("18", "99"))
    assert rulec.learn(loans, "verdict", keep=kept).model.decision().otherwise.outcome == (
        "refuse",
    )
    with pytest.raises(rulec.RulecError, match="use up the budget"):
        rulec.learn(loans, "verdict", keep=rulec.parse(POLICY), max_rules=2)


def test_weights_that_sum_to_few_rows_get_a_notice(loans, notices):
    rulec.learn(loans.assign(w=1 / 600), "verdict", weight="w")
    assert "600 rows weigh only 1 in all" in notices.text
