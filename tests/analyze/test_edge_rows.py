import math
import random

import rulec
from rulec.analyze.edge_rows import edge_rows
from rulec.model.decisions import Hit
from tests.random_models import random_model


def test_rows_lie_at_below_and_above_each_threshold_where_it_matters():
    rules = rulec.parse("""input x: number input t: text decision d: integer
        if t = "a" and x <= 2.5 then 1
        if t = "b" then 2""")
    rows = edge_rows(rules.model)
    edges = {math.nextafter(2.5, 0), 2.5, math.nextafter(2.5, 3), None}
    assert {row["x"] for row in rows if row["t"] == "a"} >= edges
    assert {row["t"] for row in rows} >= {"a", "b", "A", " a", "unseen", None}
    assert rows == edge_rows(rules.model)
    assert len(edge_rows(rules.model, limit=3)) == 3


def test_a_rule_is_reached_though_the_rules_above_leave_it_few_rows():
    inputs = "".join(f"input x{at}: integer default 0\n" for at in range(12))
    above = "".join(f"if x{at} != {at} then 1\n" for at in range(12))
    rules = rulec.parse(f"{inputs}decision d: integer\n{above}rule rare: if x0 < 9 then 2")
    assert {rules.decide(row).rule for row in edge_rows(rules.model)} >= {"12", "rare"}


def test_random_models_are_valid_and_varied():
    models = [random_model(random.Random(seed)) for seed in range(300)]
    assert {each.hit for model in models for each in model.decisions} == set(Hit)
    assert any(model.decision().blends for model in models)
    for model in models:
        kinds = {each.kind for each in rulec.RuleSet(model).check().findings}
        assert not kinds & {"overlap", "example"}
