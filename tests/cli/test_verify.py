import json
from pathlib import Path

import pytest

from rulec.analyze.verify import compare
from rulec.emit.python import emit_python
from rulec.read.rule_text import parse_rules
from tests.engines import on

RULES = """input x: number input c: text
    decision d: text if x > 10 and c != "a" then "high" otherwise "low" """


@pytest.fixture
def rules(tmp_path):
    path = tmp_path / "m.rules"
    path.write_text(RULES)
    return path


def verified(run, *arguments, status=0):
    result = run("verify", *arguments, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def test_made_rows_and_a_files_rows(run, rules, tmp_path):
    data = tmp_path / "d.csv"
    data.write_text("value,c\n9,a\n11,b\n,\n")
    made = verified(run, rules)
    assert (made["targets"], made["disagreements"]) == (["python", "sqlite", "duckdb"], 0)
    assert made["rows"] > 5
    assert verified(run, rules, data, "--map", "x=value")["rows"] == made["rows"] + 3
    assert verified(run, rules, data, "--map", "x=value", "--limit", 2)["rows"] == made["rows"] + 2


def test_a_real_table_with_its_own_types_and_letter_case(run, rules, engine):
    text = "STRING" if engine.name == "spark" else "TEXT"
    table = engine.table(f"X {text}, C {text}", "'9', 'a'", "'11', 'A'", "'', ''")
    found = verified(run, rules, table, "--db", engine.url)
    assert (found["rows"] - found["made_rows"], found["disagreements"]) == (3, 0)


@on("sqlite", "duckdb")
def test_the_database_is_left_as_it_was(run, rules, engine):
    table = engine.table("x INT, c TEXT", "9, 'a'")
    file = Path(engine.url.partition(":///")[2])
    before = file.read_bytes()
    verified(run, rules, table, "--db", engine.url)
    assert file.read_bytes() == before


@on("postgres")
def test_a_column_of_the_wrong_type_is_an_error(run, rules, engine):
    result = run("verify", rules, engine.table("x DATE, c TEXT"), "--db", engine.url)
    assert result.exit_code == 2
    assert "column 'x' holds dates" in result.stderr


def test_wrong_code_is_caught_and_shown_with_both_answers(run, rules, monkeypatch):
    off_by_one = parse_rules(RULES.replace("x > 10", "x >= 10"))
    monkeypatch.setattr(compare, "emit_python", lambda *_: emit_python(off_by_one))
    found = verified(run, rules, status=1)
    assert found["disagreements"] > 0
    assert {(each["target"], each["row"]["x"]) for each in found["examples"]} == {("python", 10)}
    shown = run("verify", rules).stdout
    assert 'the rules:  "low" by rule otherwise\n  python:     "high" by rule 1' in shown
