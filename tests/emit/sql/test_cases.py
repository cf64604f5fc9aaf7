"""Faults that other tools' exported SQL is known for, on every engine."""

import csv
import random
import sqlite3
from math import inf, nextafter

import pytest

import rulec
from rulec.emit.sql import emit_sql
from rulec.model.types import literal_text
from rulec.read.rule_text import parse_rules
from tests.engines import disagreements
from tests.random_models import AWKWARD_NAMES, AWKWARD_TEXT


def said(engine, rules, rows):
    """(prediction, rule) for each row, which must also be what the evaluator says."""
    model = parse_rules(rules)
    replies = engine.replies(model, rows)
    assert disagreements(model, rows, replies) == []
    return [(reply.prediction, reply.rule) for reply in replies]


def column(name, cells):
    return [{name: cell} for cell in cells]


def test_rows_at_below_and_above_each_threshold(engine):
    rng = random.Random(4)
    cuts = [rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20) for _ in range(150)]
    cuts += [round(rng.uniform(0, 100), rng.randint(1, 6)) for _ in range(150)]
    cuts = sorted({*cuts, 1.0000001, 1.0000002, 1e-12, 2e-12, 2.0**53, 1e-300, 1e300})
    rules = "".join(f"if x <= {cut!r} then {cut!r}\n" for cut in cuts)
    cells = [near for cut in cuts for near in (nextafter(cut, -inf), cut, nextafter(cut, inf))]
    found = said(engine, f"input x: number decision d: number {rules}", column("x", cells))
    assert [prediction for prediction, _ in found[1::3]] == cuts


def test_awkward_categories_stay_text_and_stay_apart(engine):
    texts = [*AWKWARD_TEXT, "cr\r\nlf", "${env:HOME}", "'; DROP TABLE t; --", "\\'", "{% raw %}"]
    rules = "".join(f"if x = {text} then {text}\n" for text in map(literal_text, texts))
    found = said(engine, f"input x: text decision d: text {rules}", column("x", texts))
    assert [prediction for prediction, _ in found] == texts


def test_trimming_takes_only_spaces_and_tabs(engine):
    rules = 'input x: text trimmed decision d: text if x = "a" then "a" if x is missing then "none"'
    cells = [" \ta\t ", "a\n", "\na", "a \n", "\u00a0a", " \t "]
    found = said(engine, rules, column("x", cells))
    assert [prediction for prediction, _ in found] == ["a", None, None, None, None, "none"]


def test_awkward_names_each_stay_their_own_column(engine):
    names = [*AWKWARD_NAMES, "two\nlines", "back\\slash", "rulec_1", "{{x}}", "%s"]
    quoted = ["`" + name.replace("`", "``") + "`" for name in names]
    rules = "".join(f"input {name}: integer\n" for name in quoted) + "decision d: integer\n"
    rules += "".join(f"if {name} = 1 then {at}\n" for at, name in enumerate(quoted))
    rows = [{name: int(name == chosen) for name in names} for chosen in names]
    assert [prediction for prediction, _ in said(engine, rules, rows)] == list(range(len(names)))


def test_added_columns_never_take_an_inputs_name(engine):
    table = engine.table("prediction INT", 7)
    model = parse_rules('input prediction: integer decision d: text if prediction = 7 then "a"')
    [row] = engine.rows(emit_sql(model, table=table, dialect=engine.name))
    assert row == {
        "prediction": 7,
        "rulec_prediction": "a",
        "rulec_confidence": None,
        "rulec_rule": "1",
    }


def test_an_unseen_category_and_a_missing_one_follow_the_declaration(engine):
    rules = """input x: text in {"a", "b", "c"} else "b" default "c"
        decision d: text if x = "a" then "A" if x = "b" then "B" if x = "c" then "C" """
    assert said(engine, rules, column("x", ["new", None, ""])) == [
        ("B", "2"),
        ("C", "3"),
        ("C", "3"),
    ]


def test_a_model_of_one_rule_and_no_input(engine):
    assert said(engine, 'decision d: text rule r1: if true then "a" seen "a": 1', [{}]) == [
        ("a", "r1")
    ]


def test_an_edited_outcome_and_an_authors_name_come_back(engine):
    model = parse_rules("""input x: number decision d: text
        rule `Ann's rule`: if x > 0 then "no" seen "yes": 3, "no": 1""")
    [reply] = engine.replies(model, [{"x": 1.0}])
    assert (reply.prediction, reply.confidence, reply.rule) == ("no", 0.25, "Ann's rule")


def test_an_invalid_row_gets_no_answer_and_never_a_later_rule(engine):
    rules = """input age: integer in 0..120 required
        decision d: text if age >= 18 then "adult" otherwise "minor" """
    found = said(engine, rules, column("age", [-1, None, 121, 120, 0]))
    assert found == [*[(None, "invalid:age")] * 3, ("adult", "1"), ("minor", "otherwise")]


def test_a_tree_2000_levels_deep(engine):
    rules = "".join(
        f"if x > {at - 1 - at % 2} and y > {at - 2 + at % 2} and {'xy'[at % 2]} <= {at + 1} "
        f"then {at}\n"
        for at in range(2000)
    )
    rows = [{"x": float(x), "y": float(y)} for x in range(0, 2100, 150) for y in (7, 1500, 2050)]
    found = said(engine, f"input x: number input y: number decision d: integer {rules}", rows)
    assert len(set(found)) > 10


def test_20000_rules(engine, grid):
    rows = [{"x": x, "y": y} for x in range(-1, 201, 9) for y in (0, 37, 99, None)]
    assert engine.disagreements(grid, rows) == []


@pytest.fixture(scope="module")
def grid():
    rules = "".join(
        f'if x = {x} and y = {y} then "{"ab"[(x + y) % 2]}"\n'
        for x in range(200)
        for y in range(100)
    )
    return parse_rules(f"input x: integer input y: integer decision d: text {rules}")


@pytest.mark.parametrize("policy", ["collect", "collect sum", "collect count", "collect max"])
def test_many_rules_that_all_hold(engine, policy):
    rules = "".join(f"if x >= {at % 7} then {at / 10}\n" for at in range(450))
    said(
        engine, f"input x: integer decision d: number hit {policy} {rules}", column("x", [-1, 3, 9])
    )


def test_a_long_chain_of_decisions(engine):
    rules = "input d0: integer\n" + "".join(
        f"decision d{at + 1}: integer if d{at} = {at} then {at + 1} if d{at} < 0 then -1\n"
        for at in range(10)
    )
    assert said(engine, rules, column("d0", [0, -5, 9])) == [(10, "1"), (-1, "2"), (None, None)]


def test_many_decisions_of_different_types_feed_one(engine):
    outcomes = [("integer", "1"), ("text", '"a"'), ("boolean", "true"), ("date", "2027-01-31")] * 20
    rules = "input x: integer\n" + "".join(
        f"decision d{at}: {type} if x = {at} then {value}\n"
        for at, (type, value) in enumerate(outcomes)
    )
    rules += "decision last: integer\n" + "".join(
        f"if d{at} = {value} then {at}\n" for at, (_, value) in enumerate(outcomes)
    )
    found = said(engine, rules, column("x", [0, 41, 42, 79, 80]))
    assert [prediction for prediction, _ in found] == [0, 41, 42, 79, None]


def test_a_sqlite_table_of_text_gets_the_answers_of_its_csv_file(examples):
    path = examples / "golf-missing.csv"
    header, *rows = csv.reader(path.read_text().splitlines())
    rules = rulec.learn(path, target=header[-1], algorithm="c45")
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE golf ({', '.join(f'{name} TEXT' for name in header)})")
    database.executemany(f"INSERT INTO golf VALUES ({', '.join('?' * len(header))})", rows)
    expression = rules.compile("sql", dialect="sqlite")
    found = [answer for (answer,) in database.execute(f"SELECT {expression} FROM golf")]
    assert found == list(rules.predict(path))
    assert len(set(found)) == 2
