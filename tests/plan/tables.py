"""Rows as tables, and what the reference evaluator says of them."""

import os
import random

import numpy as np
import pytest

from rulec.data.table import Table
from rulec.errors import InvalidRow
from rulec.model.evaluator import Answer, decide
from rulec.plan.prepare import chosen_column
from tests.random_models import random_model

MODELS = int(os.environ.get("RULEC_TEST_MODELS", "150"))


def random_models(count=MODELS, **features):
    return (random_model(random.Random(seed), **features) for seed in range(count))


def table_of(model, rows):
    columns = {
        each.name: chosen_column(
            each.name, each.type, [row[each.name] for row in rows], np.arange(len(rows))
        )
        for each in model.inputs
    }
    return Table(columns, len(rows))


def reference(model, row, decision=None):
    try:
        return decide(model, row, decision)
    except InvalidRow as error:
        return Answer(None, None, f"invalid:{error.input}")


def assert_same(found, expected, row):
    assert (found.prediction, found.rule) == (expected.prediction, expected.rule), row
    if (found.confidence, found.probabilities) != (expected.confidence, expected.probabilities):
        assert found.confidence == pytest.approx(expected.confidence, abs=1e-12), row
        assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-12), row
