"""Inputs with too many values, and how much memory a run may count on."""

import json
import resource
import subprocess
import sys

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import rulec
from rulec.data.database import connect
from rulec.errors import RulecError
from rulec.model.types import Type
from rulec.warehouse import cells, memory, survey
from rulec.warehouse.grids import Grid
from tests.benchmarks.bench_warehouse import capped, write_generated
from tests.engines import on
from tests.warehouse.tables import LEARNING_ENGINES, store

RNG = np.random.default_rng(0)
SAMPLES = {
    "normal": RNG.normal(size=5000),
    "skewed": RNG.lognormal(sigma=4, size=5000),
    "mostly zero": RNG.random(5000) * (RNG.random(5000) < 0.2),
    "far from zero": 1.7e15 + RNG.integers(0, 10**6, 5000),
    "tiny": RNG.random(5000) * 1e-30,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_engine_numbers_intervals_by_their_edges(name):
    sample = SAMPLES[name]
    grid = Grid(sample, Type.NUMBER)
    edges = grid.edges[:-1]
    near = [np.nextafter(edges, way) for way in (-np.inf, np.inf)]
    values = np.concatenate([sample, edges, *near, [-np.inf, np.inf]])
    with connect("duckdb://") as database, database.staged(pa.table({"x": values})) as rows:
        found = database.query(f"SELECT x, {grid.sql(database.dialect, 'x')} AS at FROM {rows}")
    assert found["at"].to_pylist() == edges.searchsorted(found["x"].to_numpy()).tolist()
    distinct = np.unique(sample)
    assert np.bincount(edges.searchsorted(distinct)).max() < len(distinct) / 50


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(cells, "MOST_VALUES", 300)
    monkeypatch.setattr(survey, "_FIRST_ROWS", 600)


def crowded_table(rows):
    x, moment = RNG.normal(size=rows), RNG.integers(0, 10**13, rows) + 1_700_000_000_000_000
    y = ((x > 0.5) | (moment > np.median(moment))) ^ (RNG.random(rows) < 0.03)
    spelled = [f"{each:.6f}" if each < 2 else "NA" for each in x + RNG.normal(size=rows)]
    columns = {"x": pa.array(x, mask=x < -2), "at": moment.astype("M8[us]"), "text": spelled}
    return pa.table(columns | {"user id": np.arange(rows), "y": y})


@on(*LEARNING_ENGINES)
def test_intervals_give_rules_whose_counts_are_true(engine, low_limit, notices):
    table = crowded_table(1000)
    name = store(engine.url, engine.new_name(), table)
    rules = rulec.learn(name, "y", db=engine.url, fetch_rows=700, first=["text"])
    assert notices.text.count("cut at quantiles") == 3
    assert rules.summary.inputs == {"at": "datetime", "text": "number", "x": "number"}
    measured = rules.evaluate(table)
    assert measured.tally == rules.summary.evaluation.tally
    assert measured.error < 0.05


def test_neither_row_order_nor_fetching_moves_an_interval(low_limit):
    table, connection = crowded_table(3000), duckdb.connect()
    backwards = table.take(np.arange(len(table))[::-1])
    one = rulec.learn(connection.from_arrow(table), "y", fetch_rows=0)
    assert str(rulec.learn(connection.from_arrow(backwards), "y", fetch_rows=2000)) == str(one)


def test_the_limit_itself_is_exact(notices):
    def learned(values):
        rows = duckdb.sql(f"SELECT range / 7 AS x, range > 70001 AS y FROM range({values})")
        return rulec.learn(rows, "y", fetch_rows=0).summary.evaluation.error

    assert learned(100_000) == 0
    assert "quantiles" not in notices.text
    assert 0 < learned(100_001) < 0.001
    assert "'x' has more than 100,000 different values" in notices.text


def test_too_many_categories_are_refused(low_limit):
    rows = duckdb.sql("SELECT 'c' || range % 400 || 'x' AS x, range % 2 AS y FROM range(2000)")
    with pytest.raises(RulecError, match="'x' has 400 different values"):
        rulec.learn(rows, "y", fetch_rows=0)


@pytest.mark.parametrize(
    ("membership", "limit"),
    [("0::/pod/job", "pod/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_is_respected(tmp_path, monkeypatch, membership, limit):
    (tmp_path / "own").write_text(f"1:cpu:/\n{membership}\n")
    (tmp_path / limit).parent.mkdir()
    (tmp_path / limit).write_text(f"{10**12}\n")
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)
    [spare] = memory._under_control_groups(tmp_path / "own")
    assert 0.9e12 < spare <= 1e12


def test_a_limit_on_address_space_is_respected():
    code = "from rulec.warehouse.memory import spare_memory; print(spare_memory())"
    done = subprocess.run(
        [sys.executable, "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29)),
        capture_output=True,
        check=True,
    )
    assert 1 << 28 < int(done.stdout) < 1 << 29


def test_a_file_is_learned_on_disk_under_a_cap_on_address_space(tmp_path):
    write_generated(tmp_path / "t.parquet", 300_000)
    output, _, _ = capped("learn", tmp_path / "t.parquet", "-t", "label", "--in-database", "--json")
    assert json.loads(output)["error"] < 0.14
