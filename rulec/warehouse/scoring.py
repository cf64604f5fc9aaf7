"""Writing a table's scores to another table, with no row leaving the engine."""

from collections.abc import Mapping
from contextlib import suppress

from rulec.data.database import Database, connect
from rulec.data.database_source import source_name
from rulec.data.dialect import name_parts
from rulec.data.options import ReadOptions
from rulec.emit.sql.statements import allow_length_of
from rulec.errors import RulecError
from rulec.model.decisions import Model
from rulec.warehouse.located import located_in, temporary_name
from rulec.warehouse.readings import fitted_selector, tell_of_strays

_UNDOES_CREATE = ("duckdb", "postgres", "sqlite")


def score_into(
    model: Model,
    table: str,
    reading: ReadOptions,
    into: str,
    replace: bool = False,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    prefix: str | None = None,
    proba: bool = False,
) -> int:
    """Make `into`, whole or not at all. Returns how many rows were invalid."""
    if reading.db is None:
        raise RulecError("--into names a table, so it needs --db", "for a file, use -o")
    name = source_name(table)
    existing = _existing(reading.db, into)
    with connect(reading.db, writable=True) as database:
        located = located_in(database, table, name, reading)
        if existing and _is_same_table(table, into):
            raise RulecError(f"{into!r} is the table that is being scored", "name another")
        if existing and not replace:
            raise RulecError(f"the table {into!r} exists already", "name another, or add --replace")
        selector = fitted_selector(located, model, model.decision(decision), columns or {})
        select = selector.select(located.relation, selector.added(prefix, proba))
        allow_length_of(database, select)
        invalid = tell_of_strays(located, selector)
        _write(
            database, reading.db, select, existing or database.dialect.table(into), bool(existing)
        )
    return invalid


def _existing(url: str, table: str) -> str | None:
    """SQL for the table of that name, if there is one. Asking may end a transaction."""
    with connect(url) as database, suppress(RulecError):
        quoted = database.dialect.table(table)  # So that it cannot be taken for a query.
        database.columns(quoted)
        return database.relation(quoted)
    return None


def _is_same_table(table: str, into: str) -> bool:
    """With no schema on one side, the same name is taken for the same table."""
    one, other = ([part.casefold() for part in name_parts(each)] for each in (table, into))
    shared = min(len(one), len(other))
    return one[-shared:] == other[-shared:]


def _write(database: Database, url: str, select: str, table: str, replaces: bool) -> None:
    """A table that is replaced goes only once its successor is whole."""
    dialect = database.dialect
    *schema, own = (dialect.quote(part) for part in name_parts(table))
    draft, aside = (".".join([*schema, temporary_name()]) for _ in range(2))
    if dialect.name in _UNDOES_CREATE:
        first_name = draft if replaces else table
        database.execute(f"CREATE TABLE {first_name} AS {select}")
        if replaces:
            database.execute(f"DROP TABLE {table}")
            database.execute(f"ALTER TABLE {draft} RENAME TO {own}")
        database.commit()
        return
    storage = " ENGINE = MergeTree ORDER BY ()" if dialect.name == "clickhouse" else ""
    try:
        database.execute(f"CREATE TABLE {draft}{storage} AS {select}")
        _swap(database, draft, table, aside if replaces else None)
        database.commit()
    finally:
        # A fresh connection, since the first may be what failed.
        with suppress(RulecError), connect(url, writable=True) as fresh:
            fresh.execute(f"DROP TABLE IF EXISTS {draft}")


def _swap(database: Database, draft: str, table: str, aside: str | None) -> None:
    """Without transactions, the old table steps `aside` first, and returns if the new one fails."""
    rename = "RENAME TABLE {} TO {}"
    if database.dialect.name == "spark":
        rename = "ALTER TABLE {} RENAME TO {}"
    if not aside:
        database.execute(rename.format(draft, table))
        return
    database.execute(rename.format(table, aside))
    try:
        database.execute(rename.format(draft, table))
    except BaseException:
        database.execute(rename.format(aside, table))
        raise
    database.execute(f"DROP TABLE {aside}")
