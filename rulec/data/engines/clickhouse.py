"""ClickHouse inside this process, through chdb."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import chdb
import pyarrow as pa

from rulec.data.engines.base import Database, at_least_one
from rulec.data.engines.urls import Url


class ClickHouse(Database):
    faults = (RuntimeError,)
    tables_query = """SELECT database, name, database = currentDatabase() FROM system.tables
        WHERE lower(database) NOT IN ('system', 'information_schema')"""

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        where = ":memory:" if url.name in ("", ":memory:") else str(url.existing_file())
        with self.reporting("cannot open"):
            self.connection = chdb.connect(where)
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

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        reader = pa.ipc.open_stream(self.connection.query(sql, "ArrowStream").bytes())
        return at_least_one(reader, reader.schema)


open_url = ClickHouse
