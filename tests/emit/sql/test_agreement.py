"""Random models give the evaluator's answers on every engine. The long run is a benchmark suite."""

import random

import pytest
import sqlglot

from rulec.analyze.edge_rows import edge_rows
from rulec.emit.rule_text import print_model
from rulec.emit.sql import emit_sql
from rulec.model.decisions import Hit
from tests.random_models import random_model

MODELS = {"sqlite": 200, "postgres": 100, "mysql": 100, "duckdb": 60, "clickhouse": 60, "spark": 16}


def seeded_model(seed):
    """One in four is large enough to be planned as a tree, and one in three is likely to vote."""
    voting = {"policies": (Hit.FIRST,), "several_outputs": False} if seed % 3 == 0 else {}
    return random_model(random.Random(seed), max_rules=8 if seed % 4 else 60, **voting)


def test_random_models(engine):
    for seed in range(MODELS[engine.name]):
        model = seeded_model(seed)
        assert engine.disagreements(model, edge_rows(model, limit=150)) == [], print_model(model)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "sqlserver"])
def test_dialects_that_cannot_run_here_parse_and_read_the_right_columns(dialect):
    for seed in range(1, 40):
        # Snowflake has values written out each time, and refuses a large model that needs that.
        many = seed % 13 == 0 and dialect != "snowflake"
        features = {"max_rules": 30 if many else 4, "shares": dialect != "snowflake" or seed < 9}
        model = random_model(random.Random(seed), **features)
        sql = emit_sql(model, dialect=dialect, table="shop.orders", view="shop.scored")
        parsed = sqlglot.parse_one(sql, "tsql" if dialect == "sqlserver" else dialect)
        assert isinstance(parsed, sqlglot.exp.Create)
        read = {column.name.lower() for column in parsed.find_all(sqlglot.exp.Column)}
        inputs = {part for each in model.inputs for part in (each.name, *each.name.split("."))}
        assert {name for name in read if not name.startswith("rulec_")} <= inputs
