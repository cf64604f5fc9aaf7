import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.model.decisions import Hit
from rulec.plan import walk
from rulec.plan.batch import score_table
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
    assert_scores_as_evaluator(random_models(**features))


def test_the_compiled_walk_scores_alike(monkeypatch):
    monkeypatch.setattr(walk, "COMPILED_FROM_ROWS", 0)
    monkeypatch.setattr(walk, "_COMPILED_BLOCK_ROWS", 7)
    assert_scores_as_evaluator(random_models(MODELS // 3, policies=(Hit.FIRST,), max_rules=30))
