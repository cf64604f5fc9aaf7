import math
import random
from dataclasses import replace
from statistics import mean

import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.errors import InvalidRow, RulecError
from rulec.model.decisions import Hit
from rulec.model.evaluator import facts_for, holds
from rulec.model.rules import Condition, Ref, Rule
from rulec.model.sets import compared
from rulec.model.types import Type
from rulec.plan import space
from rulec.plan.gates import plan_gates
from rulec.plan.nodes import Leaf, conditions_of, parts_of
from rulec.plan.planner import plan_decision
from tests.plan import shapes
from tests.plan.tables import MODELS, random_models


def follow(plan, facts):
    """The rule that a plan finds, and how many arms it tried."""
    tried = 0
    while not isinstance(plan, Leaf):
        arms, plan = plan.arms, plan.otherwise
        for arm in arms:
            tried += 1
            if holds(arm, facts):
                plan = arm.then
                break
    return plan.rule, tried


def leaves(plan):
    return [part.rule for part in parts_of(plan) if isinstance(part, Leaf)]


def depth(plan):
    if isinstance(plan, Leaf):
        return 0
    assert isinstance(plan.otherwise, Leaf)
    return 1 + max(depth(arm.then) for arm in plan.arms)


def opened(gates, facts):
    """Every gate that a row is tried against."""
    for gate in gates:
        yield gate
        if not isinstance(gate.then, int) and holds(gate, facts):
            yield from opened(gate.then, facts)


def all_facts(model, rows):
    for row in rows:
        try:
            yield facts_for(model, model.decision(), row)
        except InvalidRow:
            continue


def hits(decision, facts):
    return (at for at in decision.trial_order if holds(decision.rules[at], facts))


def mean_tests(model, plan):
    """How many arms a random row tries, on its way to the right rule."""
    tried = []
    for facts in all_facts(model, shapes.random_rows(model, 40)):
        rule, count = follow(plan, facts)
        assert rule == next(hits(model.decision(), facts), None)
        tried.append(count)
    return mean(tried)


def with_rules(model, rules):
    return replace(model, decisions=(replace(model.decision(), rules=tuple(rules)),))


def plan_of(model, max_depth=30, **options):
    return plan_decision(model, model.decision(), max_depth, **options)


@pytest.mark.parametrize("max_depth", [1, 2, 20])
def test_a_plan_finds_the_first_hit_within_its_depth(max_depth):
    for model in random_models(MODELS // 2, policies=(Hit.FIRST, Hit.PRIORITY), max_rules=60):
        plan = plan_of(model, max_depth)
        assert depth(plan) <= max_depth
        for facts in all_facts(model, edge_rows(model, limit=60)):
            assert follow(plan, facts)[0] == next(hits(model.decision(), facts), None)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_tree_comes_back_as_a_tree(shuffled):
    paths = list(shapes.tree_paths(600))
    model = shapes.model_of(paths, shapes.numbers(8))
    if shuffled:
        model = with_rules(model, random.Random(0).sample(model.decision().rules, 600))
    plan = plan_of(model)
    assert sorted(leaves(plan)) == list(range(600))
    assert len(list(conditions_of(plan))) == 599
    assert depth(plan) <= math.log2(600)
    assert mean_tests(model, plan) <= 1.2 * mean(map(len, paths))


def test_an_edited_tree_stays_about_as_cheap_and_as_small():
    model = shapes.tree(600)
    rules = list(model.decision().rules)
    for at in (7, 300, 555):
        rules[at] = replace(rules[at], conditions=rules[at].conditions[1:])
    low = compared(Type.NUMBER, "<", 0.3)
    override = Rule((Condition(Ref("x1"), low), Condition(Ref("x2"), low)), ("a",))
    edited = with_rules(model, [override, *rules])
    plan = plan_of(edited)
    assert len(leaves(plan)) < 1.2 * 600
    assert mean_tests(edited, plan) < mean_tests(model, plan_of(model)) + 4


@pytest.mark.parametrize("growth", [1, 3])
def test_overlapping_rules_keep_to_the_size_budget(growth):
    model = shapes.overlapping_table(500)
    plan = plan_of(model, growth=growth)
    assert sum(rule is not None for rule in leaves(plan)) <= growth * 500
    assert mean_tests(model, plan) <= 500 / growth


def test_many_categories_are_halved():
    model = shapes.lookup(3000)
    assert mean_tests(model, plan_of(model)) < 20


def test_too_many_tests_of_one_input_are_refused(monkeypatch):
    monkeypatch.setattr(space, "MAX_TESTS_ON_INPUT", 50)
    plan_of(shapes.lookup(50))
    with pytest.raises(RulecError, match="more than 50 different tests of 'code'"):
        plan_of(shapes.lookup(51))


def test_a_tree_2000_deep_is_one_chain():
    model = shapes.chain(2000)
    plan = plan_of(model)
    assert depth(plan) <= 2
    assert sorted(leaves(plan)) == list(range(2001))
    assert mean_tests(model, plan) < 2000


@pytest.mark.parametrize("max_depth", [1, 3, 20])
def test_gates_reach_every_hit_in_order(max_depth):
    for model in random_models(MODELS // 3, shares=False, max_rules=40):
        decision = model.decision()
        gates = plan_gates(model, decision, max_depth)
        for facts in all_facts(model, edge_rows(model, limit=40)):
            passed = (gate.then for gate in opened(gates, facts) if holds(gate, facts))
            assert [at for at in passed if isinstance(at, int)] == list(hits(decision, facts))


def test_a_row_that_votes_passes_over_most_rules():
    model = shapes.blended_tree(1000)
    gates = plan_gates(model, model.decision(), 20)
    rows = [row | {"x3": None} for row in shapes.random_rows(model, 30, missing=0)]
    assert mean(len(list(opened(gates, facts))) for facts in all_facts(model, rows)) < 100
