"""SQLite, in which any cell may hold any type."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import pyarrow as pa

from rulec.data.dialect import Stored
from rulec.data.engines.base import STAGED, Database, batch_of, cursor_batches
from rulec.data.engines.urls import Url

_COLUMN_TYPES = {pa.float64(): "REAL", pa.int64(): "INTEGER", pa.bool_(): "INTEGER"}


class SQLite(Database):
    faults = (sqlite3.Error, sqlite3.Warning)
    tables_query = "SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view')"

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        where = ":memory:"
        if url.name not in ("", ":memory:"):
            where = f"{url.existing_file().as_uri()}?mode={'rw' if writable else 'ro'}"
        with self.reporting("cannot open"):
            self.connection = sqlite3.connect(where, uri=True, isolation_level=None)
            self.connection.execute("BEGIN")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        quote = self.dialect.quote
        columns = (f"{quote(f.name)} {_COLUMN_TYPES.get(f.type, 'TEXT')}" for f in rows.schema)
        cells = (
            [str(cell) if isinstance(cell, date) else cell for cell in column.to_pylist()]
            for column in rows.columns
        )
        self.execute(f"CREATE TEMP TABLE {STAGED} ({', '.join(columns)})")
        try:
            insert = f"INSERT INTO temp.{STAGED} VALUES ({', '.join('?' * rows.num_columns)})"
            self.connection.executemany(insert, zip(*cells, strict=True))
            yield f"temp.{STAGED}"
        finally:
            self.execute(f"DROP TABLE temp.{STAGED}")

    def _execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def _described(self, sql: str) -> list[tuple[str, Stored]]:
        return [(name, Stored.ANY) for name, *_ in self.connection.execute(sql).description]

    def _table(self, sql: str) -> pa.Table:
        cursor = self.connection.execute(sql)
        names, rows = [name for name, *_ in cursor.description], cursor.fetchall()
        kinds = [{type(row[at]) for row in rows} for at in range(len(names))]
        types = [_type(str in each or bytes in each, float in each) for each in kinds]
        return pa.table(batch_of(rows, pa.schema(zip(names, types, strict=True))))

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        """A first pass finds the one type that holds all of a column's cells."""
        names = [name for name, _ in self._described(f"SELECT * FROM ({sql}) LIMIT 0")]
        # The names of the storage classes sort so that the widest comes last.
        widest = ", ".join(
            f"MAX(NULLIF(REPLACE(TYPEOF({self.dialect.quote(name)}), 'blob', 'text'), 'null'))"
            for name in names
        )
        kinds = self.connection.execute(f"SELECT {widest} FROM ({sql})").fetchone()
        types = [_type(kind in ("text", None), kind == "real") for kind in kinds]
        schema = pa.schema(zip(names, types, strict=True))
        return cursor_batches(self.connection.execute(sql), schema)


def _type(has_text: bool, has_real: bool) -> pa.DataType:
    return pa.string() if has_text else pa.float64() if has_real else pa.int64()


open_url = SQLite
