import random

from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.verify import shortcut
from rulec.errors import InvalidRow
from rulec.model.evaluator import answer, facts_for
from tests.random_models import random_model


def test_the_shortcut_answers_as_the_evaluator_does(monkeypatch):
    monkeypatch.setattr(shortcut, "_FEW_RULES", 0)
    compared = 0
    for seed in range(200):
        model = random_model(random.Random(seed))
        decision = model.decision()
        quick = shortcut.Shortcut(decision)
        for row in edge_rows(model, limit=100):
            try:
                facts = facts_for(model, decision, row)
            except InvalidRow:
                continue
            assert quick.answer(facts) == answer(decision, facts), seed
            compared += decision.hit == "first"
    assert compared > 500
