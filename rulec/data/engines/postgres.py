"""PostgreSQL, through psycopg."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import psycopg
import pyarrow as pa
from psycopg import sql as composed

from rulec.data.dialect import Stored
from rulec.data.engines.base import Database, cursor_batches, stored_as
from rulec.data.engines.urls import Url

_TYPES = {
    **{"bool": pa.bool_(), "float4": pa.float32(), "float8": pa.float64(), "date": pa.date32()},
    **{"int2": pa.int64(), "int4": pa.int64(), "int8": pa.int64(), "text": pa.string()},
    **{"timestamp": pa.timestamp("us"), "timestamptz": pa.timestamp("us", "UTC")},
    **{"varchar": pa.string(), "numeric": pa.float64()},
}
_NAMES = {type: name for name, type in reversed(_TYPES.items())} | {pa.int64(): "int8"}
_BY_OID = {psycopg.postgres.types[name].oid: type for name, type in _TYPES.items()}
_NUMERIC = psycopg.postgres.types["numeric"].oid


class Postgres(Database):
    faults = (psycopg.Error, UnicodeError)
    tables_query = """SELECT nspname::text, relname::text, pg_table_is_visible(pg_class.oid)
        FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^(pg_|information_schema)'"""

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        given = {"host": url.host.strip("[]"), "port": url.port, "dbname": url.name}
        given |= {"user": url.user, "password": url.password, "connect_timeout": 10}
        settings: dict[str, Any] = {key: value for key, value in given.items() if value}
        with self.reporting("cannot connect to"):
            self.connection = psycopg.connect(
                psycopg.conninfo.make_conninfo(**settings | url.options), client_encoding="utf8"
            )
            self.connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            self.connection.read_only = not writable
            self.connection.execute("SET extra_float_digits = 3")
        self._cursors = 0
        compiles = "SELECT current_setting('jit')::boolean AND pg_jit_available() AS compiles"
        if not self.query(compiles)["compiles"][0].as_py():
            self.dialect = replace(self.dialect, long_expression="{sql}")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        """Arrays in the query itself, since a read-only session may not even make a temp table."""
        arrays = ", ".join(
            composed.quote([None if cell is None else str(cell) for cell in column.to_pylist()])
            + f"::{_NAMES[column.type]}[]"
            for column in rows.columns
        )
        names = ", ".join(map(self.dialect.quote, rows.schema.names))
        yield f"UNNEST({arrays}) AS staged ({names})"

    def _execute(self, sql: str) -> None:
        self.connection.execute(sql.encode())

    def _described(self, sql: str) -> list[tuple[str, Stored]]:
        kinds = {oid: stored_as(type) for oid, type in _BY_OID.items()} | {_NUMERIC: Stored.DECIMAL}
        columns = self.connection.execute(sql.encode()).description or []
        return [(each.name, kinds.get(each.type_code, Stored.OTHER)) for each in columns]

    def _fetched(self, column: str, stored: Stored) -> str:
        return f"{column}::text" if stored is Stored.OTHER else column

    def _table(self, sql: str) -> pa.Table:
        """Not through a cursor on the server, with which no query runs in parallel."""
        cursor = self.connection.execute(sql.encode())
        return pa.Table.from_batches(list(cursor_batches(cursor, _schema(cursor))))

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        self._cursors += 1
        with self.connection.cursor(f"rulec_{self._cursors}") as cursor:
            cursor.execute(sql.encode())
            yield from cursor_batches(cursor, _schema(cursor))


def _schema(cursor: psycopg.Cursor[Any]) -> pa.Schema:
    return pa.schema((each.name, _arrow_type(each)) for each in cursor.description or [])


def _arrow_type(column: psycopg.Column) -> pa.DataType:
    if column.type_code == _NUMERIC and column.scale == 0:
        return pa.string()  # Whole numbers past 2^53 must stay exact, and one may be NaN.
    return _BY_OID.get(column.type_code, pa.string())


open_url = Postgres
