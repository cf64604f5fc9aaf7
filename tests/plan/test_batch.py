import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.analyze.edge_rows import edge_rows
from rulec.model.decisions import Hit
from rulec.plan import batch, hits, walk
from rulec.plan.batch import score_table
from tests.plan import shapes
from tests.plan.tables import MODELS, assert_same, random_models, reference, table_of


def assert_scores_as_evaluator(models):
    for model in models:
        rows = edge_rows(model, limit=120)
        scores = score_table(model, table_of(model, rows), quiet=True)
        for at, row in enumerate(rows):
            assert_same(scores.answer(at), reference(model, row), row)


@pytest.mark.parametrize(
    "features", [{}, {"max_rules": 60}, {"policies": (Hit.FIRST,), "max_rules": 20}], ids=str
)
def test_scores_as_the_evaluator_does(features):
    assert_scores_as_evaluator(random_models(MODELS // 2, **features))


def test_the_compiled_walk_scores_alike(monkeypatch):
    monkeypatch.setattr(walk, "COMPILED_FROM_ROWS", 0)
    monkeypatch.setattr(walk, "_MOST_BLOCK_ROWS", 7)
    assert_scores_as_evaluator(random_models(MODELS // 3, policies=(Hit.FIRST,), max_rules=30))


@pytest.mark.parametrize(
    "make",
    [
        lambda: shapes.tree(3000),
        lambda: shapes.blended_tree(500),
        lambda: shapes.lookup(2000),
        lambda: shapes.overlapping_table(1000),
    ],
    ids=["tree", "blended", "lookup", "table"],
)
def test_large_models(make):
    model = make()
    rows = shapes.random_rows(model, 25, missing=0.15)
    scores = score_table(model, table_of(model, rows))
    for at, row in enumerate(rows):
        assert_same(scores.answer(at), reference(model, row), row)


def test_votes_that_are_too_many_to_keep_come_out_alike(monkeypatch):
    monkeypatch.setattr(hits, "_KEPT_WEIGHTS", 3)
    assert_scores_as_evaluator([shapes.blended_tree(30)])


def test_a_row_breaks_a_hit_policy_exactly_when_the_evaluator_says_so():
    refused = 0
    for model in random_models(60, policies=(Hit.UNIQUE, Hit.ANY), broken_policies=True):
        for row in edge_rows(model, limit=15):
            try:
                expected = reference(model, row)
            except rulec.RulecError as error:
                refused += 1
                with pytest.raises(rulec.RulecError) as caught:
                    score_table(model, table_of(model, [row]), quiet=True)
                assert caught.value.problem == f"in row 1, {error.problem}"
            else:
                scores = score_table(model, table_of(model, [row]), quiet=True)
                assert_same(scores.answer(0), expected, row)
    assert refused > 10


def test_a_table_without_rows():
    for model in random_models(40):
        assert len(score_table(model, table_of(model, [])).predictions()) == 0


def rules_giving(output, value, ending=""):
    return rulec.parse(f"input x: number\ndecision d: {output}\nif x > 0.1 then {value}\n{ending}")


@pytest.mark.parametrize(
    ("output", "value", "ending", "dtype", "expected"),
    [
        ("text", '"a"', "", object, ["a", None]),
        ("integer", "1", "otherwise 0", np.int64, [1, 0]),
        ("integer", "1", "", object, [1, None]),
        ("boolean", "true", "otherwise false", bool, [True, False]),
        ("number", "1.5", "", np.float64, [1.5, np.nan]),
        ("integer hit collect", "1", "", object, [[1], []]),
    ],
)
def test_predictions_are_an_array_of_the_plainest_dtype(output, value, ending, dtype, expected):
    found = rules_giving(output, value, ending).predict(pd.DataFrame({"x": [1, 0]}))
    assert (found.dtype, found.shape) == (dtype, (2,))
    np.testing.assert_equal(found.tolist(), expected)


def test_rows_do_not_share_a_mutable_prediction():
    rules = rules_giving("(a: integer, b: integer)", "1, 2")
    frame = pd.DataFrame({"x": [1, 1]})
    first, second = rules.predict(frame)
    first["a"] = 9
    assert second == rules.predict(frame)[0] == {"a": 1, "b": 2}


def test_a_32_bit_column_is_compared_as_doubles():
    rules = rulec.parse('input x: number in ..0.1\ndecision d: text\nif x >= 0 then "a"')
    frame = pd.DataFrame({"x": np.array([0.1, 0.05], dtype=np.float32)})
    assert rules.predict(frame).tolist() == [None, "a"]
    assert rules_giving("text", '"a"').predict(frame).tolist() == ["a", None]


def test_probabilities_of_rows_that_match_vote_or_have_no_answer():
    rules = rulec.parse("""
        input x: number in 0..9
        decision d: text
          if x <= 5 then "a" seen "a": 3, "b": 1 shares x: 0.5
          if x > 5 then "b" seen "b": 4 shares x: 0.5
    """)
    found = rules.predict_proba(pd.DataFrame({"x": [1, None, 10]}))
    np.testing.assert_allclose(found, [[0.75, 0.25], [0.375, 0.625], [np.nan, np.nan]])


def test_a_model_is_planned_once_and_its_plan_does_not_keep_it_alive(monkeypatch):
    calls, plan = [], batch.plan_decision
    monkeypatch.setattr(batch, "plan_decision", lambda *given: calls.append(1) or plan(*given))
    model = shapes.tree(10)
    for _ in range(2):
        score_table(model, table_of(model, shapes.random_rows(model, 3)))
    assert len(calls) == 1
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_threads_share_out_a_large_table(monkeypatch):
    monkeypatch.setattr(walk, "thread_count", lambda asked, cells: 3)
    rules = rulec.parse("input x: number decision y: integer if x < 0.3 then 1 otherwise 2")
    x = np.random.default_rng(0).random(walk.COMPILED_FROM_ROWS + 1)
    assert (rules.predict({"x": x}) == np.where(x < 0.3, 1, 2)).all()
