"""Running the generated Python and SQL, and comparing each row's answer with the evaluator's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.policies import prove_hit_policies
from rulec.analyze.verify.replies import (
    Reply,
    Row,
    evaluator_replies,
    python_replies,
    sql_replies,
    table_replies,
)
from rulec.analyze.verify.verification import Verification
from rulec.data.chunks import Batch
from rulec.data.database import Database, connect
from rulec.data.dialect import dialect_named
from rulec.data.options import ReadOptions
from rulec.data.sources import open_source
from rulec.emit.python import emit_python, load_module
from rulec.emit.sql.fitting import columns_for
from rulec.errors import RulecError
from rulec.messages import notice, progress
from rulec.model.decisions import Decision, Model
from rulec.plan.scoring import input_types

EMBEDDED = {
    "sqlite": "sqlite://",
    "duckdb": "duckdb://",
    "clickhouse": "chdb://",
    "spark": "spark://",
}
_TASK = "Verifying"
_DEFAULT_ENGINES = ("sqlite", "duckdb")

_Round = tuple[Sequence[Row], dict[str, Iterable[Reply]]]


def verify(
    model: Model,
    data: Any = None,
    reading: ReadOptions | None = None,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    dialects: Sequence[str] = (),
    limit: int | None = None,
) -> Verification:
    """Compare on rows made at the rules' edges, and on at most `limit` rows of `data`.

    SQL runs in `reading.db`, which is only read, or else in the embedded engines of `dialects`.
    """
    reading, mapped = reading or ReadOptions(), columns or {}
    final = model.decision(decision)
    types = input_types(model, decision, mapped)
    prove_hit_policies(model, final)
    module = load_module(emit_python(model, decision))
    with ExitStack() as stack:
        databases = [stack.enter_context(connect(url)) for url in _urls(reading.db, dialects)]
        result = Verification(("python", *(each.dialect.name for each in databases)))

        def staged(rows: Sequence[Row]) -> _Round:
            return rows, {db.dialect.name: sql_replies(db, model, final, rows) for db in databases}

        def compare(rows: Sequence[Row], by_target: dict[str, Iterable[Reply]]) -> None:
            expected = list(evaluator_replies(model, final, rows))
            result.add(rows, expected, {"python": python_replies(module, final, rows)} | by_target)

        compare(
            *staged([{name: row[name] for name in types} for row in edge_rows(model, decision)])
        )
        result.made_rows = result.rows
        if data is not None and reading.db:
            for each in _table_rounds(databases[0], model, final, data, mapped, limit):
                compare(*each)
        elif data is not None:
            batches = open_source(data, reading).batches(types, columns=mapped)
            for rows in _file_rows(batches, limit):
                compare(*staged(rows))
        progress(_TASK, 1)
    return result


def _urls(db: str | None, dialects: Sequence[str]) -> list[str]:
    if db and dialects:
        raise RulecError("--db already says which engine to use", "leave out --dialect")
    if db:
        return [db]
    chosen = dict.fromkeys(map(dialect_named, dialects or _DEFAULT_ENGINES))
    for dialect in chosen:
        if dialect.name not in EMBEDDED:
            can_connect = dialect.name in ("postgres", "mysql")
            raise RulecError(
                f"rulec cannot run {dialect.title} in its own process",
                "name a server with --db URL" if can_connect else f"use {', '.join(EMBEDDED)}",
            )
    return [EMBEDDED[dialect.name] for dialect in chosen]


def _file_rows(batches: Iterable[Batch], limit: int | None) -> Iterator[Sequence[Row]]:
    for batch in batches:
        yield batch.table.take(slice(limit)).to_rows()
        progress(_TASK, batch.fraction or 0)
        if limit is not None and (limit := limit - batch.table.rows) <= 0:
            return


def _table_rounds(
    database: Database,
    model: Model,
    decision: Decision,
    source: str,
    mapped: Mapping[str, str],
    limit: int | None,
) -> Iterator[_Round]:
    """Run the SQL that is fitted to a real table, on that table."""
    stored, inputs = database.columns(source), model.inputs_of(decision)
    for input, column in zip(inputs, columns_for(inputs, mapped, stored).values(), strict=True):
        if stored[column].name.lower() in database.dialect.fitted.get(input.type, {}):
            notice(
                f"Column {column!r} holds {stored[column]} for the {input.type} input "
                f"{input.name!r}: compile with --db and --table for the SQL that is checked here."
            )
    counted = database.query(f"SELECT COUNT(*) AS n FROM {database.relation(source)}")
    done, total = 0, min(filter(None, [limit, counted["n"][0].as_py() or 1]))
    for rows, replies in table_replies(database, model, decision, source, mapped, stored, limit):
        yield rows, {database.dialect.name: replies}
        progress(_TASK, (done := done + len(rows)) / total)
