"""`diff` and `simplify` against enumeration."""

from collections import Counter
from dataclasses import replace

import pytest

from rulec.analyze.diff import diff
from rulec.analyze.simplify import simplify
from rulec.analyze.wording import labels_of
from rulec.emit.rule_text import print_model
from rulec.errors import InvalidRow
from rulec.model.decisions import Hit
from rulec.model.evaluator import decide
from rulec.model.rules import Counts
from rulec.model.size import size_of
from rulec.read.rule_text import parse_rules
from tests.analyze.enumeration import all_rows, edited, outcome, small_models

COLLECTING = tuple(hit for hit in Hit if not hit.picks_one)


@pytest.mark.parametrize(
    "features",
    [{"broken_policies": True}, {"policies": (Hit.FIRST,)}, {"policies": COLLECTING}],
    ids=["all", "first and shares", "collecting"],
)
def test_diff_agrees_with_enumeration(features):
    verdicts = Counter()
    for seed, rng, before in small_models(**features):
        after, strict = edited(rng, edited(rng, before)), seed % 3 == 0
        result = diff(before, after, strict=strict)
        rows = all_rows(before, after)
        equal = all(outcome(before, row, strict) == outcome(after, row, strict) for row in rows)
        assert result.equal == equal, seed
        verdicts[equal] += 1
        for each in result.differences:
            first, second = (outcome(model, each.row, strict) for model in (before, after))
            assert first != second, seed
            for said, real in ((each.before, first), (each.after, second)):
                assert said.prediction == (real[1] if real[0] == "answer" else None), seed
    assert min(verdicts[True], verdicts[False]) > verdicts.total() / 10


def test_simplify_changes_no_prediction_and_never_grows():
    shrunk = 0
    for seed, _, model in small_models(max_rules=12):
        smaller = parse_rules(print_model(simplify(model)))
        for row in all_rows(model):
            assert outcome(smaller, row) == outcome(model, row), (seed, row)
        assert size_of(smaller).conditions <= size_of(model).conditions, seed
        shrunk += size_of(smaller).conditions < size_of(model).conditions
    assert shrunk > seed / 2


def seen_on(model, rows, classes):
    """For each rule's label, its counts if the rows belong to the classes by turns."""
    seen = {}
    for at, row in enumerate(rows):
        try:
            rule = decide(model, row).rule
        except InvalidRow:
            continue
        seen.setdefault(rule, Counter())[classes[at % len(classes)]] += 1
    return seen


def test_the_counts_that_simplify_keeps_are_true():
    features = {"policies": (Hit.FIRST,), "shares": False, "several_outputs": False}
    kept = 0
    for seed, _, model in small_models(**features, chains=False):
        decision, rows = model.decision(), all_rows(model)
        classes = decision.classes or ("none",)
        seen = seen_on(model, rows, classes)
        rules = tuple(
            replace(rule, counts=Counts(tuple(seen.get(decision.label(at), {}).items())))
            for at, rule in enumerate(decision.rules)
        )
        otherwise = decision.otherwise and replace(decision.otherwise, counts=None)
        smaller = simplify(model.with_decision(replace(decision, rules=rules, otherwise=otherwise)))
        seen, decision = seen_on(smaller, rows, classes), smaller.decision()
        for label, rule in zip(labels_of(decision), decision.all_rules, strict=True):
            if rule.counts:
                kept += 1
                assert dict(rule.counts.weights) == seen.get(label, {}), seed
    assert kept > 20
