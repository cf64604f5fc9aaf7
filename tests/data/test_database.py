"""Databases as data, on the real engines."""

import json
import socket
import sys
import traceback
from datetime import date
from importlib import import_module

import pyarrow as pa
import pytest

import rulec
from rulec.data.database import connect
from rulec.data.engines.urls import parse_url
from rulec.errors import RulecError
from tests.engine_servers import PASSWORD
from tests.engines import on

SERVERS = ("postgres", "mysql")


def failure(work):
    """The message of the error, whose traceback shows no password either."""
    with pytest.raises(RulecError) as caught:
        work()
    assert "s3cret" not in "".join(traceback.format_exception(caught.value, limit=0))
    return str(caught.value)


def fetched(engine, source):
    with connect(engine.url) as database:
        return pa.Table.from_batches(list(database.batches(source)))


@pytest.fixture
def closed_port():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def golf(engine, examples):
    header, *lines = (examples / "golf.csv").read_text().splitlines()
    rows = [line.split(",") for line in lines]
    text = "STRING" if engine.name == "spark" else "TEXT"
    types = ["INT" if cell.isdigit() else text for cell in rows[0]]
    values = (", ".join(cell if cell.isdigit() else f"'{cell}'" for cell in row) for row in rows)
    columns = map(" ".join, zip(header.split(","), types, strict=True))
    return engine.table(", ".join(columns), *values)


def test_learning_from_a_table_or_a_query_gives_the_rules_of_the_file(engine, golf, examples):
    expected = rulec.learn(examples / "golf.csv", target="play").model
    assert rulec.learn(golf, target="play", db=engine.url).model == expected
    query = f"-- all of it\nselect * from {golf};"
    assert rulec.learn(query, target="play", db=engine.url).model == expected


@on("sqlite", "postgres")
def test_predict_and_evaluate_read_a_table(engine, golf, examples, run, tmp_path):
    rules = tmp_path / "golf.rules"
    rulec.learn(examples / "golf.csv", target="play").save(rules)
    scored = run("predict", rules, golf, "--db", engine.url)
    assert scored.stdout == run("predict", rules, examples / "golf.csv").stdout
    measured = json.loads(run("evaluate", rules, golf, "--db", engine.url, "--json").stdout)
    assert (measured["rows"], measured["error"]) == (14, 0)


@on("duckdb", "postgres", "mysql")
def test_values_arrive_exactly(engine):
    single = "real" if engine.name == "postgres" else "FLOAT"
    table = engine.table(
        f"f {single}, big DECIMAL(20), d DATE", f"0.1234567, {2**53 + 1}, '2027-01-31'"
    )
    [row] = fetched(engine, table).to_pylist()
    assert row["f"] == pa.scalar(0.1234567, pa.float32()).as_py()
    assert (int(row["big"]), row["d"]) == (2**53 + 1, date(2027, 1, 31))


@on("duckdb", "mysql", "clickhouse")
def test_an_enum_arrives_as_its_labels_and_is_tested_as_text(engine):
    table = engine.table("x Enum('low', 'high')", "'high'")
    assert fetched(engine, table).to_pylist() == [{"x": "high"}]
    rules = rulec.parse('input x: text decision d: text if x in {"high", "other"} then "yes"')
    for how in ({"db": engine.url}, {"dialect": engine.name}):
        assert engine.rows(rules.compile("sql", table=table, **how))[0]["prediction"] == "yes"


@on("sqlite")
def test_a_sqlite_column_takes_the_one_type_that_holds_its_cells(engine):
    table = engine.table("a, b, c", "1, 1, 0.1", "2, 2.5, ''")
    assert fetched(engine, table).to_pydict() == {"a": [1, 2], "b": [1.0, 2.5], "c": ["0.1", ""]}


def test_an_empty_table_still_has_its_columns(engine):
    assert fetched(engine, engine.table("a INT, b INT")).column_names == ["a", "b"]


@on("spark")
def test_a_failed_query_does_not_log_its_java_stack(engine, notices):
    failures = import_module("pyspark.logger").PySparkLogger.getLogger("SQLQueryContextLogger")
    failures.addHandler(notices)
    try:
        assert "cannot be found" in failure(lambda: fetched(engine, "absent"))
    finally:
        failures.removeHandler(notices)
    assert not notices.text


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
def test_an_unknown_table_gets_a_suggestion(engine):
    table = engine.table("a INT")
    message = failure(lambda: fetched(engine, f"{table}x"))
    assert f"has no table '{table}x'" in message
    assert "did you mean" in message


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
def test_a_connection_cannot_write_unless_asked(engine):
    table = engine.table("a INT", 1)
    for statement in (f"INSERT INTO {table} VALUES (2)", f"DROP TABLE {table}"):
        with connect(engine.url) as database:
            failure(lambda: database.execute(statement))  # noqa: B023
    assert engine.rows(f"SELECT a FROM {table}") == [{"a": 1}]


@on(*SERVERS)
def test_all_queries_see_one_snapshot(engine):
    table = engine.table("a INT", 1)
    with connect(engine.url) as database:
        before = database.query(f"SELECT a FROM {table}")
        engine.execute(f"INSERT INTO {table} VALUES (2)")
        assert database.query(f"SELECT a FROM {table}") == before


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_an_absent_file_is_not_created_and_another_file_is_named(scheme, tmp_path):
    path = tmp_path / "absent.db"
    assert "no database file" in failure(lambda: connect(f"{scheme}:///{path}"))
    assert not path.exists()
    path.write_text("this is not a database, though it is long enough to be taken for one\n" * 99)
    assert "absent.db" in failure(lambda: connect(f"{scheme}:///{path}").columns("t"))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3cret@127.0.0.1:{port}/shop",
        "postgresql+psycopg2://ann:s3cret@s3cret/#?@127.0.0.1:{port}/shop",
        "postgresql://127.0.0.1:{port}/shop?user=ann&password=s3cret",
        "postgresql://127.0.0.1:{port}/shop?sslpassword=s3cret&pwd=s3cret",
        "postgresql://ann:s3cret%20x@127.0.0.1:{port}x/shop",
        "postgresql://ann:s3cret?a=s3cret@127.0.0.1:{port}/shop",
        "postgresql://ann:s3cret",
        "postgresql:/ann:s3cret@127.0.0.1:{port}/shop",
        "mysql://ann:s3cret@127.0.0.1:{port}/shop",
        "mariadb://127.0.0.1:{port}/shop?password=s3cret",
        "mysql://127.0.0.1:{port}/shop?pwd=s3cret",
        "oracle://ann:s3cret@127.0.0.1:{port}/shop",
        "sqlite://ann:s3cret@/shop.db",
        "host=127.0.0.1 port={port} password=s3cret",
    ],
)
@pytest.mark.parametrize("command", ["learn", "compile", "verify"])
def test_a_wrong_url_gets_one_line_with_no_password(url, command, closed_port, run, tmp_path):
    rules = tmp_path / "m.rules"
    rules.write_text('input x: number decision d: text if x > 1 then "a"')
    arguments = {"learn": ["t", "--target", "y"], "compile": [rules, "--to", "sql"]}
    result = run(command, *arguments.get(command, [rules]), "--db", url.format(port=closed_port))
    assert result.exit_code == 2
    assert len(result.output.splitlines()) == 1
    assert "s3cret" not in result.output


def test_a_password_may_be_escaped_or_pasted_as_it_is():
    for written in ("p%40ss%2Fw%23rd", "p@ss/w#rd"):
        url = parse_url(f"postgresql://ann:{written}@db.example:5433/shop?sslmode=require")
        assert (url.password, url.shown) == ("p@ss/w#rd", "postgresql://ann@db.example:5433/shop")
        assert url.redacted("no p@ss/w#rd here") == "no *** here"


@on(*SERVERS)
def test_a_wrong_password_is_not_repeated(engine):
    if PASSWORD not in engine.url:
        pytest.skip("the server is not a scratch one")
    message = failure(lambda: connect(engine.url.replace(PASSWORD, "wrong-s3cret")))
    assert "cannot connect to" in message


def test_a_missing_driver_names_what_to_install(monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "rulec.data.engines.postgres", raising=False)
    message = failure(lambda: connect(f"postgresql://ann:s3cret@127.0.0.1:{closed_port}/shop"))
    assert "pip install 'psycopg[binary]'" in message


@on(*SERVERS)
def test_a_dropped_connection_is_one_clear_error(engine):
    own_id, drop = {
        "postgres": ("pg_backend_pid()", "SELECT pg_terminate_backend({}, 5000)"),
        "mysql": ("CONNECTION_ID()", "KILL {}"),
    }[engine.name]
    table = engine.table("a INT", 1)
    with connect(engine.url) as database:
        engine.execute(drop.format(database.query(f"SELECT {own_id} AS id")["id"][0]))
        for _ in range(2):
            assert "a query failed on" in failure(lambda: list(database.batches(table)))
