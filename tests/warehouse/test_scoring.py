"""Measuring and scoring inside an engine give what they give in memory."""

import duckdb
import pyarrow as pa
import pytest

import rulec
from rulec.data.database import Database, connect
from rulec.errors import RulecError
from tests.engines import on
from tests.warehouse.tables import mixed_table, store, table_names

RULES = """
input count: integer in 0..10
input size: number default 0
input `the colour`: text in {"red", "green"} else "red"
decision grade: text
  rule big: if size > 0.5 and `the colour` = "red" then "top"
  if count < 4 then "low"
  if count < 9 then "mid"
"""
TABLE = mixed_table(120, nans=0).select(["count", "size", "the colour", "weight", "grade"])


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "m.rules").write_text(RULES)
    return path


@pytest.fixture
def stored(engine):
    return store(engine.url, engine.new_name(), TABLE)


def test_evaluate_counts_inside_the_engine(engine, stored, monkeypatch, notices):
    monkeypatch.delattr(Database, "batches")
    rules = rulec.parse(RULES)
    blended = rulec.learn(TABLE, "grade", algorithm="c45", max_depth=2)
    for each, weight in ((rules, None), (blended, "weight")):
        inside = each.evaluate(stored, db=engine.url, weight=weight)
        assert inside.tally == each.evaluate(TABLE, weight=weight).tally
    assert "had a value of 'the colour' outside its domain" in notices.text
    assert "with an invalid 'count'" in notices.text


@on("duckdb", "sqlite", "postgres")
@pytest.mark.parametrize(("cell", "fetched"), [("1.5", False), ("1,5", True), ("150%", True)])
def test_cells_that_the_engine_would_misread_are_read_here(engine, notices, cell, fetched):
    rules = rulec.parse('input x: number\ndecision y: text\n if x > 1.2 then "a"\n otherwise "b"')
    name = engine.table("x TEXT, y TEXT", f"'{cell}', 'a'", "'', 'b'", "'1', 'b'")
    assert rules.evaluate(name, db=engine.url).error == 0
    assert ("are fetched" in notices.text) == fetched


def test_a_relation_is_measured_and_a_bad_cell_or_weight_is_an_error():
    rules, connection = rulec.parse(RULES), duckdb.connect()
    assert rules.evaluate(connection.from_arrow(TABLE)).tally == rules.evaluate(TABLE).tally
    with pytest.raises(RulecError, match="weight 'size' is missing, negative"):
        rules.evaluate(connection.from_arrow(TABLE), weight="size")
    with pytest.raises(RulecError, match="'many' is not a number"):
        rules.evaluate(connection.from_arrow(TABLE).select("* REPLACE ('many' AS size)"))


def test_into_writes_the_scores_and_replaces_only_when_asked(engine, stored, model, run):
    into, before = engine.new_name(), table_names(engine)
    command = ["predict", model, stored, "--db", engine.url, "--into", into]
    assert run(*command).exit_code == 1  # Some rows are invalid.
    written = engine.rows(f"SELECT * FROM {into}")
    assert list(written[0]) == [*TABLE.column_names, "prediction", "confidence", "rule"]
    expected = rulec.parse(RULES).predict(pa.Table.from_pylist(written))
    assert [row["prediction"] for row in written] == expected.tolist()
    assert len(written) == len(TABLE)

    refused = run(*command, "--prefix", "new_")
    assert (refused.exit_code, "--replace" in refused.stderr) == (2, True)
    assert "prediction" in engine.rows(f"SELECT * FROM {into}")[0]
    run(*command, "--prefix", "new_", "--replace")
    assert "new_prediction" in engine.rows(f"SELECT * FROM {into}")[0]
    assert table_names(engine) == before | {into}


@pytest.mark.parametrize("exists", [False, True])
def test_an_interrupted_run_leaves_the_tables_as_they_were(
    engine, stored, model, run, monkeypatch, exists
):
    into = engine.table("old INT", "7") if exists else engine.new_name()
    before, execute = table_names(engine), Database.execute

    def interrupted(database, sql):
        execute(database, sql)
        if sql.startswith("CREATE TABLE"):
            raise KeyboardInterrupt

    monkeypatch.setattr(Database, "execute", interrupted)
    done = run("predict", model, stored, "--db", engine.url, "--into", into, "--replace")
    assert done.exit_code != 0
    assert table_names(engine) == before
    assert not exists or engine.rows(f"SELECT * FROM {into}") == [{"old": 7}]


@on("postgres")
def test_a_lost_connection_leaves_no_table(engine, stored, model, run):
    before = table_names(engine)
    query = f"SELECT *, count = 5 AND pg_terminate_backend(pg_backend_pid()) AS gone FROM {stored}"
    done = run("predict", model, query, "--db", engine.url, "--into", engine.new_name())
    assert (done.exit_code, done.stderr.count("error:")) == (2, 1)
    assert table_names(engine) == before


@on("duckdb")
def test_into_refuses_what_it_cannot_do_safely(engine, stored, model, run, tmp_path):
    where = [stored, "--db", engine.url]
    for arguments, message in (
        ([*where, "--into", stored.upper(), "--replace"], "is being scored"),
        ([*where, "--into", "new", "--na", "3"], "--na"),
        ([*where, "--into", "new", "-o", tmp_path / "o.csv"], "two places"),
        ([*where, "--replace"], "only to --into"),
        (["rows.csv", "--into", "new"], "needs --db"),
    ):
        done = run("predict", model, *arguments)
        assert (done.exit_code, message in done.stderr) == (2, True)


@on("spark")
def test_to_spark_is_a_column(engine, stored):
    rules = rulec.parse(RULES)
    with connect(engine.url) as database:
        frame = database.session.table(stored).withColumnRenamed("size", "width")
    renamed = {"size": "width"}
    scored = frame.select("*", rules.to_spark(columns=renamed)).toArrow()
    assert scored["prediction"].to_pylist() == rules.predict(scored, columns=renamed).tolist()
    fired = frame.select(rules.to_spark("rule", columns=renamed)).distinct().collect()
    assert {row.rule for row in fired} == {"big", "2", "3", None, "invalid:count"}

    long = rulec.learn(TABLE, "grade", algorithm="id3")
    scored = frame.select("*", long.to_spark(columns=renamed)).toArrow()
    assert scored["prediction"].to_pylist() == long.predict(scored, columns=renamed).tolist()
