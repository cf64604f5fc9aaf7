"""Fixtures that run generated SQL on the real engines.

`engine` repeats a test for each engine; narrow it with `@on("duckdb", "spark")`.
"""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count

import pytest

from rulec.analyze.verify.replies import evaluator_replies, sql_replies
from rulec.data.database import connect
from tests.engine_servers import ENGINES, Engines, absence

_table_numbers = count()


@dataclass(frozen=True)
class Engine:
    """`name` is also the dialect's."""

    name: str
    url: str

    def replies(self, model, rows, decision=None):
        """Each row's `Reply` (.prediction, .confidence, .rule) from the generated SELECT."""
        with connect(self.url) as database:
            return sql_replies(database, model, model.decision(decision), rows)

    def disagreements(self, model, rows, decision=None):
        return disagreements(model, rows, self.replies(model, rows, decision), decision)

    def execute(self, *statements):
        with connect(self.url, writable=True) as database:
            for statement in statements:
                database.execute(statement)
            database.commit()

    def rows(self, query, zone=None):
        """What a query returns, in a session with the given time zone."""
        with connect(self.url) as database, ExitStack() as stack:
            if zone and self.name != "sqlite":
                setting = "session_timezone =" if self.name == "clickhouse" else "TIME ZONE"
                database.execute(f"SET {setting} '{zone}'")
                if self.name == "spark":  # Its session outlives the connection.
                    stack.callback(database.execute, "SET TIME ZONE LOCAL")
            return database.query(query).to_pylist()

    def new_name(self):
        return f"t{os.getpid()}_{next(_table_numbers)}"

    def table(self, columns, *rows):
        """Create a table from SQL for its columns and for each row, and return its name."""
        name = self.new_name()
        storage = {"clickhouse": " ENGINE = Memory", "spark": " USING parquet"}.get(self.name, "")
        values = ", ".join(f"({row})" for row in rows)
        inserts = [f"INSERT INTO {name} VALUES {values}"] if rows else []
        self.execute(f"CREATE TABLE {name} ({columns}){storage}", *inserts)
        return name


def disagreements(model, rows, replies, decision=None):
    """(row, the evaluator's reply, the given one) wherever the two differ."""
    expected = evaluator_replies(model, model.decision(decision), rows)
    triples = zip(rows, expected, replies, strict=True)
    return [(row, want, got) for row, want, got in triples if not want.agrees(got)]


def on(*names):
    return pytest.mark.parametrize("engine", _grouped(names), indirect=True)


def _grouped(names):
    """One worker takes all of an engine's tests, so that it starts only once."""
    return [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names]


@pytest.fixture(scope="session")
def engines():
    with Engines() as running:
        yield running


@pytest.fixture(params=_grouped(ENGINES))
def engine(request, engines):
    if reason := absence(request.param):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return Engine(request.param, engines.url(request.param))
