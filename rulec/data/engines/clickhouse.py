"""ClickHouse inside this process, through chdb."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import chdb
import pyarrow as pa

from rulec.data.dialect import Stored
from rulec.data.engines.base import Database, at_least_one
from rulec.data.engines.urls import Url

_chdb: Any = chdb  # It has no annotations.
_KINDS = {
    "String": Stored.TEXT,
    "Float": Stored.FLOAT,
    "Decimal": Stored.DECIMAL,
    "U?Int\\d": Stored.INTEGER,
    "Bool": Stored.BOOLEAN,
    "DateTime": Stored.ZONED,
    "Date": Stored.DATE,
}


class ClickHouse(Database):
    faults = (RuntimeError,)
    tables_query = """SELECT database, name, database = currentDatabase() FROM system.tables
        WHERE lower(database) NOT IN ('system', 'information_schema')"""

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        where = ":memory:" if url.name in ("", ":memory:") else str(url.existing_file())
        with self.reporting("cannot open"):
            self.connection = _chdb.connect(where)
            if not writable:
                self._execute("SET readonly = 2")  # Which still lets settings change.

    def close(self) -> None:
        self.connection.close()

    def commit(self) -> None:
        """Each statement has already lasted."""

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        with TemporaryDirectory() as folder:
            path = str(Path(folder, "rows.arrow"))
            with pa.ipc.new_file(path, rows.schema) as file:
                file.write_table(rows)
            yield f"file({self.dialect.text(path)}, Arrow)"

    def _execute(self, sql: str) -> None:
        self.connection.query(sql)

    def _described(self, sql: str) -> list[tuple[str, Stored]]:
        def kind(type: str) -> Stored:
            bare = re.sub(r"^(?:Nullable\(|LowCardinality\()*", "", type)
            return next((_KINDS[each] for each in _KINDS if re.match(each, bare)), Stored.OTHER)

        columns = self._table(f"DESCRIBE ({sql})").to_pylist()
        return [(each["name"], kind(each["type"])) for each in columns]

    def _fetched(self, column: str, stored: Stored) -> str:
        """Enums, and the shorter dates and times, would arrive as the numbers that store them."""
        changes = {
            Stored.OTHER: "toString({})",
            Stored.DATE: "toDate32({})",
            Stored.ZONED: "toDateTime64({}, 6, 'UTC')",
        }
        return changes.get(stored, "{}").format(column)

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        reader = pa.ipc.open_stream(self.connection.query(sql, "ArrowStream").bytes())
        return at_least_one(reader, reader.schema)


open_url = ClickHouse
