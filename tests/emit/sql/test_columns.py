"""SQL that is made without a database must be right on the columns that people really have."""

import random

import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.verify.replies import table_replies
from rulec.data.database import connect
from rulec.emit.sql import emit_sql
from rulec.errors import RulecError
from rulec.model.types import Type
from rulec.read.rule_text import parse_rules
from tests.engines import disagreements, on
from tests.random_models import random_model

TYPE_NAMES = {
    "float": {"postgres": "real", "clickhouse": "Float32"},
    "double": {"postgres": "float8", "sqlite": "REAL"},
    "text": {"spark": "STRING"},
    "timestamp": {
        "mysql": "DATETIME(6)",
        "clickhouse": "DateTime64(6, 'UTC')",
        "spark": "TIMESTAMP_NTZ",
    },
    "zoned": {
        **{"duckdb": "TIMESTAMPTZ", "postgres": "timestamptz", "spark": "TIMESTAMP"},
        "clickhouse": "DateTime64(6, 'Asia/Tokyo')",
    },
}


def answers(engine, rules, kind, cells, fitted=False, zone=None):
    """The prediction for each cell of a column `x`. Cells are SQL."""
    column = TYPE_NAMES.get(kind, {}).get(engine.name, kind)
    column = f"Nullable({column})" if engine.name == "clickhouse" else column
    table = engine.table(f"id INT, x {column}", *(f"{at}, {x}" for at, x in enumerate(cells)))
    how = {"db": engine.url} if fitted else {"dialect": engine.name}
    select = emit_sql(parse_rules(rules), table=table, **how)
    rows = engine.rows(f"SELECT id, prediction FROM ({select}) AS scored ORDER BY id", zone)
    return [row["prediction"] for row in rows]


def sides(type, threshold):
    return f"""input x: {type} decision d: text
        if x > {threshold} then "high" if x <= {threshold} then "low"
        if x is missing then "none" """


@on("duckdb", "postgres", "mysql", "clickhouse", "spark")
def test_a_32_bit_float_is_compared_as_the_double_that_it_is(engine):
    cells = ["0.1", "0.09", "NULL"]
    assert answers(engine, sides("number", 0.1), "float", cells) == ["high", "low", "none"]


@pytest.mark.parametrize("fitted", [False, True])
def test_a_decimal_is_compared_as_a_double(engine, fitted):
    cells = ["0.1", "0.100001", "0", "NULL"]
    found = answers(engine, sides("number", 0.1), "DECIMAL(12, 6)", cells, fitted)
    assert found == ["low", "high", "low", "none"]


def test_a_large_integer_rounds_for_a_number_but_not_for_an_integer(engine):
    cells = [2**53, 2**53 + 1, 2**53 + 2]
    assert answers(engine, sides("number", 2**53), "BIGINT", cells) == ["low", "low", "high"]
    assert answers(engine, sides("integer", 2**53), "BIGINT", cells) == ["low", "high", "high"]


@on("duckdb", "postgres", "clickhouse", "spark")
@pytest.mark.parametrize("type", ["number", "integer"])
def test_nan_is_missing(engine, type):
    nan = {"clickhouse": "nan", "spark": "DOUBLE('NaN')"}.get(engine.name, "'NaN'")
    assert answers(engine, sides(type, 5), "double", [nan, 9, 1]) == ["none", "high", "low"]
    rules = f"""input x: {type} default 3 decision d: text
        if x not in {{3, 4}} then "other" if x <= 3 then "three" """
    assert answers(engine, rules, "double", [nan, 9, "NULL"]) == ["three", "other", "three"]


@pytest.mark.parametrize("type", ["number", "integer"])
def test_numbers_held_as_text(engine, type):
    """SQLite and MariaDB would answer wrongly; the others fail unless the SQL is fitted."""
    fitted = engine.name not in ("sqlite", "mysql")
    cells = ["'9'", "'11'", "'100'", "'0'", "''", "'NA'", "NULL"]
    found = answers(engine, sides(type, 10), "text", cells, fitted)
    assert found == ["low", "high", "high", "low", "none", "none", "none"]


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize("threshold", [-10, 10])
def test_infinity_held_as_text(engine, threshold, fitted):
    cells = ["'inf'", "'+Inf'", "'Infinity'", "'-inf'", "'-INFINITY'", "'nan'"]
    found = answers(engine, sides("number", threshold), "text", cells, fitted)
    assert found == ["high", "high", "high", "low", "low", "none"]


@on("sqlite", "mysql")
def test_random_models_on_text_that_holds_infinities(engine):
    """What one test has ruled out is left out of the next, so every order of tests matters."""
    words = ["inf", "-inf", " Infinity", " -Inf ", "", "NA", None]
    for seed in range(60):
        rng = random.Random(seed)
        model = random_model(rng, types=(Type.NUMBER,), max_rules=60 if seed % 2 else 8)
        rows = [
            {name: rng.choice(words) if rng.random() < 0.4 else cell for name, cell in row.items()}
            for row in edge_rows(model, limit=100)
        ]
        assert disagreements(model, rows, replies_on_text(engine, model, rows)) == [], seed


def replies_on_text(engine, model, rows):
    names = [each.name for each in model.inputs_of(model.decision())]
    cells = (
        ", ".join(["0", *("NULL" if row[name] is None else f"'{row[name]}'" for name in names)])
        for row in rows
    )
    table = engine.table(
        ", ".join(["id INT", *(f"c{at} TEXT" for at in range(len(names)))]), *cells
    )
    mapped = {name: f"c{at}" for at, name in enumerate(names)}
    with connect(engine.url) as database:
        batches = table_replies(database, model, model.decision(), table, mapped, None)
        return [reply for _, replies in batches for reply in replies]


@pytest.mark.parametrize(("type", "fitted"), [("date", True), ("datetime", True), ("date", False)])
def test_blanks_among_dates_held_as_text(engine, type, fitted):
    fitted = fitted or engine.name not in ("sqlite", "mysql")
    threshold = "2027-01-15" if type == "date" else "2027-01-15T00:00:00"
    cells = ["'2027-01-01'", "'2027-02-01'", "''", "'NA'"]
    found = answers(engine, sides(type, threshold), "text", cells, fitted)
    assert found == ["low", "high", "none", "none"]


def test_empty_text_is_missing(engine):
    rules = 'input x: text decision d: text if x != "a" then "other" if x is missing then "none"'
    assert answers(engine, rules, "text", ["''", "' '", "NULL"]) == ["none", "other", "none"]


def test_a_collation_that_ignores_case_accents_or_spaces_is_overruled(engine):
    if engine.name == "postgres":
        engine.execute(
            "CREATE COLLATION IF NOT EXISTS blind "
            "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    kind = {
        "sqlite": "TEXT COLLATE NOCASE",
        "duckdb": "VARCHAR COLLATE NOCASE.NOACCENT",
        "postgres": "text COLLATE blind",
        "mysql": "VARCHAR(9) CHARACTER SET latin1",
        "spark": "STRING COLLATE UNICODE_CI_AI",
    }.get(engine.name, "text")
    rules = """input x: text
        decision first: text if x = "a" then "a" if x in {"A", "b"} then "A" if x = "á" then "á"
        decision d: integer if first = "á" then 3 if first = "A" then 2 if first = "a" then 1"""
    assert answers(engine, rules, kind, ["'a'", "'A'", "'á'", "'a '"]) == [1, 2, 3, None]


def test_codes_held_as_integers_are_compared_as_text(engine):
    rules = 'input x: text decision d: text if x = "01" then "padded" if x = "1" then "plain"'
    assert answers(engine, rules, "INT", [1, 2]) == ["plain", None]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("BOOLEAN", ["TRUE", "FALSE", "NULL"]),
        ("SMALLINT", [1, 0, "NULL"]),
        ("text", ["'True'", "'FALSE'", "''"]),
        ("text", ["'Yes'", "'n'", "'NA'"]),
    ],
)
def test_booleans(engine, kind, cells):
    rules = 'input x: boolean decision d: text if x = true then "yes" if x = false then "no"'
    fitted = kind == "text" and engine.name not in ("sqlite", "mysql")
    assert answers(engine, rules, kind, cells, fitted) == ["yes", "no", None]


@on("mysql")
def test_a_bit_is_a_boolean(engine):
    rules = 'input x: boolean decision d: text if x = true then "yes" if x = false then "no"'
    assert answers(engine, rules, "BIT(1)", ["b'1'", "b'0'", "NULL"]) == ["yes", "no", None]


def test_a_date_input_takes_the_day_of_a_timestamp(engine):
    prefix = "TIMESTAMP_NTZ " if engine.name == "spark" else ""
    cells = [f"{prefix}'2027-01-31 23:59:59.999999'", f"{prefix}'2027-02-01 00:00:00'"]
    assert answers(engine, sides("date", "2027-01-31"), "timestamp", cells) == ["low", "high"]


@on("sqlite", "duckdb", "postgres", "clickhouse", "spark")
@pytest.mark.parametrize("kind", ["zoned", "text"])
def test_a_zoned_time_is_taken_in_utc_whatever_the_sessions_zone(engine, kind):
    cells = ["'2027-01-31 10:30:00+02:00'", "'2027-01-31 10:30:00.000001+02:00'"]
    if engine.name == "spark" and kind == "zoned":
        cells = [f"TIMESTAMP {cell}" for cell in cells]
    rules = sides("datetime", "2027-01-31T08:30:00")
    assert answers(engine, rules, kind, cells, zone="America/Lima") == ["low", "high"]


def test_dates_far_from_today(engine):
    rules = """input x: date decision d: date
        if x < 0001-01-02 then 0001-01-01 if x < 9999-12-31 then 9999-12-31"""
    prefix = "DATE " if engine.name == "spark" else ""
    assert list(map(str, answers(engine, rules, "DATE", [f"{prefix}'2027-01-31'"]))) == [
        "9999-12-31"
    ]


@on("duckdb", "postgres", "mysql")
def test_a_column_that_cannot_hold_the_input_is_refused(engine):
    with pytest.raises(RulecError, match="'x' is declared number, but column 'x' holds dates"):
        answers(engine, sides("number", 1), "DATE", [], fitted=True)


@on("sqlite", "mysql")
@pytest.mark.parametrize(
    ("type", "cell", "message"),
    [
        ("number", "soon", "column 'x': 'soon' is not a number"),
        ("number", "$50", r"would misread '\$50' in column 'x'"),
        ("number", "1,234.5", "would misread '1,234.5' in column 'x'"),
        ("integer", "10.4", "column 'x': '10.4' is not a 64-bit whole number"),
        ("date", "31.01.2027", "would misread '31.01.2027' in column 'x'"),
    ],
)
def test_fitting_refuses_text_that_the_engine_would_misread(engine, type, cell, message):
    rules = sides(type, "2027-01-01" if type == "date" else 1)
    with pytest.raises(RulecError, match=message):
        answers(engine, rules, "text", ["''", "'NA'", f"'{cell}'"], fitted=True)


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
def test_fitting_forgives_letter_case_and_keeps_clear_of_the_tables_columns(engine):
    table = engine.table("x INT, prediction INT", "7, 1")
    model = parse_rules('input X: number decision d: text if X > 5 then "high"')
    [row] = engine.rows(emit_sql(model, table=table.upper(), db=engine.url))
    assert (row["prediction"], row["rulec_prediction"], row["rulec_rule"]) == (1, "high", "1")


def test_an_absent_column_fails_and_is_not_taken_for_text(engine):
    select = emit_sql(
        parse_rules(sides("number", 1)), table=engine.table("y INT", 1), dialect=engine.name
    )
    with pytest.raises(RulecError, match="a query failed"):
        engine.rows(select)
