"""DuckDB."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from rulec.data.engines.base import BATCH_ROWS, STAGED, Database, at_least_one
from rulec.data.engines.urls import Url


class DuckDB(Database):
    faults = (duckdb.Error, pa.ArrowException, OSError)
    tables_query = """SELECT table_schema, table_name, table_schema = current_schema()
        FROM information_schema.tables WHERE table_catalog IN (current_database(), 'temp')"""

    def __init__(self, url: Url, writable: bool) -> None:
        super().__init__(url)
        with self.reporting("cannot open"):
            if url.name in ("", ":memory:"):
                self.connection = duckdb.connect()
            else:
                self.connection = duckdb.connect(url.existing_file(), read_only=not writable)
            self.connection.execute("SET enable_progress_bar = false; BEGIN")

    @contextmanager
    def reporting(self, doing: str = "a query failed on") -> Iterator[None]:
        try:
            with super().reporting(doing):
                yield
        except RuntimeError as error:
            if "interrupted" in str(error):  # What DuckDB makes of a signal during a query.
                raise KeyboardInterrupt from None
            raise

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        self.connection.register(STAGED, rows)
        yield STAGED
        self.connection.unregister(STAGED)

    def _execute(self, sql: str) -> None:
        self._awaited(lambda: self.connection.execute(sql))

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        reader = self._reader(sql)
        return at_least_one(reader, reader.schema)

    def _reader(self, sql: str) -> pa.RecordBatchReader:
        return self._awaited(lambda: self.connection.sql(sql).to_arrow_reader(BATCH_ROWS))

    def _awaited(self, work: Callable[[], Any]) -> Any:
        """DuckDB may not look for signals until a query ends, so it runs beside this thread."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(work)
            try:
                return running.result()
            finally:
                while not running.done():
                    self.connection.interrupt()
                    wait([running], 0.1)


class LentRelation(DuckDB):
    """A relation does not give its connection away, but runs queries on itself as a `view`."""

    def __init__(self, relation: duckdb.DuckDBPyRelation, view: str) -> None:
        Database.__init__(self, Url("duckdb", "duckdb", ""))
        self._relation, self._view = relation, view

    def close(self) -> None:
        """The connection is its owner's."""

    def _execute(self, sql: str) -> None:
        self._relation.query(self._view, sql)

    def _reader(self, sql: str) -> pa.RecordBatchReader:
        result: Any = self._relation.query(self._view, sql)
        return result.to_arrow_reader(BATCH_ROWS)


open_url = DuckDB
