"""Rules learned inside an engine are those learned in memory, byte for byte."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulec
from rulec.data.database import Database, connect
from rulec.data.engines import duckdb as duckdb_engine
from rulec.errors import RulecError
from rulec.warehouse import budget, counter, engine_rows, located, placement
from rulec.warehouse.budget import Budget
from rulec.warehouse.engine_rows import EngineRows
from tests.engines import on
from tests.warehouse.tables import LEARNING_ENGINES, mixed_table, store, table_names


def relation(table):
    return duckdb.connect().from_arrow(table)


def assert_same(table, target="grade", fetch_rows=0, **options):
    expected = rulec.learn(table, target, **options)
    learned = rulec.learn(relation(table), target, fetch_rows=fetch_rows, **options)
    assert str(learned) == str(expected)
    assert learned.summary.to_json().keys() == expected.summary.to_json().keys()
    for part in ("inputs", "classes", "ignored"):
        assert getattr(learned.summary, part) == getattr(expected.summary, part)
    return learned


@on(*LEARNING_ENGINES)
@pytest.mark.parametrize(
    "options",
    [
        {"fetch_rows": 0},
        {"fetch_rows": 150, "weight": "weight", "missing": "refuse", "criterion": "gini"},
    ],
    ids=["counted", "fetched"],
)
def test_each_engine_learns_what_memory_does(engine, options):
    table = mixed_table(300)
    name = store(engine.url, engine.new_name(), table)
    before = table_names(engine)
    learned = rulec.learn(name, "grade", db=engine.url, in_database=True, **options)
    shared = {option: value for option, value in options.items() if option != "fetch_rows"}
    assert str(learned) == str(rulec.learn(table, "grade", **shared))
    assert len(learned.model.decisions[0].rules) > 5
    assert table_names(engine) == before


@pytest.mark.parametrize("seed", range(6))
def test_raising_and_fetching_change_nothing(seed):
    table = mixed_table(700, seed, noise=0.3)
    assert_same(table, fetch_rows=[0, 100, 600][seed % 3], prune="pessimistic")


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "id3"},
        {"algorithm": "c45", "missing": "route"},
        {"algorithm": "cart", "strength": 0.005},
        {"prune": "laplace", "min_cases": 5},
        {"max_depth": 0},
        {"max_depth": 3, "criterion": "error"},
        {"max_rules": 6},
        {"first": ["label", "count"]},
        {"include": ["size", "day"]},
        {"exclude": ["size"], "type": {"count": "text", "node": "date"}},
        {"weight": "share"},
        {"cost": {"low:top": 8}, "balance": True},
        {"na": ["3", "mid"]},
        {"na": ["3"], "missing": "refuse"},
    ],
    ids=str,
)
@pytest.mark.parametrize("fetch_rows", [0, 200])
def test_options_mean_the_same(options, fetch_rows):
    assert_same(mixed_table(), fetch_rows=fetch_rows, **options)


@pytest.mark.parametrize("target", ["count", "label", "the colour"])
def test_targets_of_any_type(target):
    assert_same(mixed_table(), target, max_depth=3)


def test_cells_are_typed_as_in_memory(notices):
    rng = np.random.default_rng(1)
    amount, day, case = rng.normal(size=600), rng.integers(0, 300, 600), rng.integers(0, 4, 600)
    days = (np.datetime64("2026-01-01") + day).tolist()
    table = pa.table(
        {
            "plain": [
                f"{x:.3f}" if x > -1 else ["NA", "", " 1,000.5 "][int(x * 9) % 3] for x in amount
            ],
            "comma": [f"{x:.2f}".replace(".", ",") for x in amount + rng.normal(size=600)],
            "dmy": [each.strftime("%d/%m/%Y") for each in days],
            "zip": [f"{each:05}" for each in case],
            "word": np.array(["Yes", "yes", "yes", "no"])[case],
            "truth": np.array(["TRUE", "false", "true", "False"])[case],
            "big": 2**60 + day,
            "wild": np.choose(case, [-np.inf, np.inf, 0.0, -0.0]),
            "order id": np.arange(600),
            "code": [f"c{each}x" for each in range(600)],
            "empty": pa.nulls(600, pa.float64()),
            "y": (amount > 0) * 1 + (day > 200) + (case == 3) + (rng.random(600) < 0.1),
        }
    )
    for names in (["plain", "dmy", "word"], ["comma", "big", "zip"], ["truth", "wild"]):
        assert_same(table, "y", merge_case=True, first=names)
    assert notices.text.count("Left out 'code'") == 6


def test_a_stray_cell_is_the_same_error_without_a_row():
    table = pa.table({"x": [*map(str, range(300)), "oops"], "y": [0, 1] * 150 + [0]})
    with pytest.raises(RulecError, match=r"column 'x': 'oops' is not a number.*--na"):
        rulec.learn(relation(table), "y", fetch_rows=0)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": [[1], [2]], "y": [0, 1]}, {}, "'x' holds list"),
        ({"x": [1, 2], "y": pa.nulls(2, pa.string())}, {}, "no rows to learn from"),
        ({"x": [1, None], "y": [None, 1]}, {"missing": "refuse"}, "no rows to learn from"),
        ({"x": [1, -1], "y": [0, 1]}, {"weight": "x"}, "negative or infinite in 1 row"),
        ({"x": range(50), "y": range(50)}, {}, "nearly all values of 'y' are distinct"),
    ],
)
def test_bad_tables_are_refused(columns, options, message):
    with pytest.raises(RulecError, match=message):
        rulec.learn(pa.table(columns), "y", in_database=True, **options)
    with pytest.raises(RulecError, match=message):
        rulec.learn(relation(pa.table(columns)), "y", fetch_rows=0, **options)


def test_a_table_with_no_inputs_and_a_leak(notices):
    assert_same(pa.table({"y": [0, 1, 1]}), "y")
    assert_same(pa.table({"x": [3, 4] * 20, "y": [0, 1] * 20}), "y")
    assert notices.text.count("suggests leakage") == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--compact"], "--compact"),
        (["--frontier"], "--frontier"),
        (["--folds", 3], "--folds"),
        (["--holdout", 0.3], "--holdout"),
        (["--trace"], "--trace"),
        (["--missing", "blend"], "--missing blend"),
        (["--prune", "reduced-error"], "--prune reduced-error"),
        (["--algorithm", "cart"], "--prune cost-complexity"),
    ],
)
def test_options_that_need_the_rows_are_refused_by_name(run, options, named):
    done = run("learn", "t", "-t", "y", "--db", "duckdb://", "--in-database", *options)
    assert done.exit_code == 2
    assert done.stderr.startswith(f"error: {named}")


def test_other_engines_are_refused(run):
    done = run("learn", "SELECT 1 AS y", "-t", "y", "--db", "sqlite://", "--in-database")
    assert (done.exit_code, "not on SQLite" in done.stderr) == (2, True)


def test_queries_grow_with_depth_and_no_more_rows_are_fetched_than_asked(monkeypatch):
    queries, fetched = [], []
    query, fetch = Database.query, EngineRows.fetch
    monkeypatch.setattr(Database, "query", lambda *given: queries.append(1) or query(*given))

    def counted_fetch(*given):
        for nodes, rows in fetch(*given):
            fetched.append(len(nodes))
            yield nodes, rows

    monkeypatch.setattr(EngineRows, "fetch", counted_fetch)
    options = {"algorithm": "id3", "max_depth": 10}
    rules = assert_same(mixed_table(3000, noise=0.5), fetch_rows=1000, **options)
    assert len(rules.model.decisions[0].rules) > 300
    assert len(queries) <= 10 + 8
    assert 0 < sum(fetched) <= 1000


def test_little_memory_means_more_queries_and_the_same_rules(monkeypatch):
    monkeypatch.setattr(budget, "spare_memory", lambda: 60_000)
    monkeypatch.setattr(counter, "MOST_LEAVES", 7)
    monkeypatch.setattr(engine_rows, "MOST_LEAVES", 7)
    for fetch_rows in (None, 500):
        assert_same(mixed_table(900, noise=0.3), fetch_rows=fetch_rows, prune="pessimistic")


@pytest.mark.parametrize(
    "options",
    [{}, {"weight": "weight", "missing": "refuse"}, {"weight": "share"}, {"algorithm": "id3"}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_may_all_be_fetched_are_counted_on_disk(monkeypatch, seed, options):
    monkeypatch.setattr(Budget, "of", lambda *_: Budget(10**9, rows_at_once=60, entries=2_000))
    monkeypatch.setattr(duckdb_engine, "BATCH_ROWS", 256)
    monkeypatch.delattr(EngineRows, "_tallied")
    assert_same(mixed_table(900, seed, noise=0.3), **{"prune": "pessimistic", **options})


@pytest.mark.parametrize("change", ["size = size + 0.001", "grade = 'low'", "count = 11 - count"])
def test_a_table_that_changes_under_the_run_is_noticed(monkeypatch, change):
    connection, count = duckdb.connect(), EngineRows.count
    connection.from_arrow(mixed_table()).create("t")

    def after_a_change(*given):
        connection.execute(f"UPDATE t SET {change} WHERE share < 0.2")
        monkeypatch.undo()
        return count(*given)

    monkeypatch.setattr(EngineRows, "count", after_a_change)
    with pytest.raises(RulecError, match="the table changed"):
        rulec.learn(connection.table("t"), "grade", fetch_rows=0)
    assert connection.sql("SHOW TABLES").fetchall() == [("t",)]


def test_a_file_that_changes_under_the_run_is_noticed(monkeypatch, tmp_path):
    path, count = tmp_path / "t.parquet", EngineRows.count
    pq.write_table(mixed_table(), path)
    monkeypatch.setattr(EngineRows, "count", lambda *given: path.touch() or count(*given))
    with pytest.raises(RulecError, match="the table changed"):
        rulec.learn(path, "grade", fetch_rows=0, max_depth=2)


@on("postgres")
def test_postgres_reads_one_snapshot_with_no_right_but_to_select(engine, monkeypatch):
    table, count = mixed_table(200), EngineRows.count
    name = store(engine.url, engine.new_name(), table)
    engine.execute(f"CREATE ROLE {name}", f"GRANT SELECT ON {name} TO {name}")

    def after_a_change(*given):
        engine.execute(f"DELETE FROM {name} WHERE share < 0.5")
        return count(*given)

    monkeypatch.setattr(EngineRows, "count", after_a_change)
    learned = rulec.learn(name, "grade", db=f"{engine.url}?options=-crole={name}", fetch_rows=0)
    assert str(learned) == str(rulec.learn(table, "grade"))


@on("postgres")
def test_a_lost_connection_is_one_error_and_no_file(engine, run, tmp_path, monkeypatch):
    name, count = store(engine.url, engine.new_name(), mixed_table(200)), EngineRows.count

    def after_a_loss(rows, *given):
        engine.rows(
            f"SELECT pg_terminate_backend({rows.database.connection.info.backend_pid}, 5000)"
        )
        return count(rows, *given)

    monkeypatch.setattr(EngineRows, "count", after_a_loss)
    options = ["--db", engine.url, "--fetch-rows", 0, "-o", tmp_path / "m.rules"]
    done = run("learn", name, "-t", "grade", *options)
    assert (done.exit_code, done.stderr.count("error:")) == (2, 1)
    assert list(tmp_path.iterdir()) == []


@on("spark")
def test_a_spark_frame_is_learned_from_and_left_as_it_was(engine, monkeypatch):
    monkeypatch.setattr(located, "_CELLS_A_SLICE", 1000)
    table = mixed_table(200)
    with connect(engine.url) as database:
        frame = database.session.table(store(engine.url, engine.new_name(), table)).cache()
    before = table_names(engine)
    for options in ({"fetch_rows": 0}, {}):
        learned = rulec.learn(frame, "grade", max_depth=2, **options)
        assert str(learned) == str(rulec.learn(table, "grade", max_depth=2))
    assert table_names(engine) == before
    assert frame.storageLevel.useMemory


@on("postgres", "spark")
def test_a_table_that_may_be_fetched_but_does_not_fit_is_counted_on_disk(engine, monkeypatch):
    monkeypatch.setattr(Budget, "of", lambda *_: Budget(10**9, rows_at_once=60, entries=2_000))
    monkeypatch.delattr(EngineRows, "_tallied")
    table = mixed_table(300)
    name = store(engine.url, engine.new_name(), table)
    learned = rulec.learn(name, "grade", db=engine.url, in_database=True)
    assert str(learned) == str(rulec.learn(table, "grade"))


@on("spark")
def test_spark_numbers_cells_of_every_kind(engine):
    rng = np.random.default_rng(0)
    picks = rng.integers(0, 4, (6, 400))
    columns = {
        "word": pa.array(["a", "A", "a\\'", None]).take(picks[0]),
        "zero": np.array([-0.0, 0.0, 0.1, np.nan])[picks[1]],
        "wild": np.array([-np.inf, 1, 2, np.inf])[picks[2]],
        "big": 2**62 + picks[3],
        "flag": picks[4] > 1,
        "empty": pa.nulls(400, pa.float64()),
    }
    table = pa.table(columns | {"y": picks.sum(axis=0) // 4})
    name = store(engine.url, engine.new_name(), table)
    options = {"max_depth": 4, "criterion": "gini", "first": ["wild", "word"]}
    learned = rulec.learn(name, "y", db=engine.url, fetch_rows=100, **options)
    assert str(learned) == str(rulec.learn(table, "y", **options))


@pytest.mark.parametrize("name", ["t[1].parquet", "t.csv", "t.jsonl", "parts"])
def test_a_file_too_large_for_memory_is_counted_on_disk(run, tmp_path, monkeypatch, name):
    path, table = tmp_path / name, mixed_table().drop_columns("size")
    form = {"parts": "FORMAT parquet, PARTITION_BY count", "t.jsonl": "FORMAT json"}.get(name)
    if name.endswith("parquet"):
        codes = table["count"].cast(pa.string()).dictionary_encode()
        pq.write_table(table.append_column("code", codes), path)
    else:
        relation(table).query("t", f"COPY t TO '{path}' ({form or 'FORMAT csv'})")
    expected = json.loads(run("learn", path, "-t", "grade", "--json").stdout)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr(placement, "spare_memory", lambda: 10_000)
    done = run("learn", path, "-t", "grade", "--json")
    assert "stays on disk" in done.stderr
    assert json.loads(done.stdout) == expected
    assert list(scratch.iterdir()) == []
    assert "--compact cannot work on disk" in run("learn", path, "-t", "grade", "--compact").stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_query_leaves_no_file(tmp_path, stop):
    endless = "SELECT range % 7 AS x, range % 2 AS y FROM range(1000000000000)"
    options = ["-t", "y", "--db", "duckdb://", "--fetch-rows", "0", "-o", tmp_path / "m.rules"]
    with subprocess.Popen(
        [sys.executable, "-m", "rulec", "learn", endless, *options],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while process.poll() is None and not any(tmp_path.glob("rulec-*")):
            time.sleep(0.05)
        time.sleep(4)
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode not in (0, -signal.SIGKILL)
    assert list(tmp_path.iterdir()) == []
