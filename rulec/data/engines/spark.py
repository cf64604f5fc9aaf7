"""Spark: a session that is lent, one in this process, or one reached by Spark Connect."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from rulec.data.engines.base import BATCH_ROWS, STAGED, Database, at_least_one
from rulec.data.engines.urls import Url
from rulec.errors import RulecError

_LOCAL = {
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.log.level": "OFF",
    # Otherwise the parser's cache grows with each new long query, until the heap is full.
    "spark.sql.parser.manageParserCaches": "true",
    "spark.sql.parser.parserDfaCacheFlushRatio": "30",
    "spark.sql.shuffle.partitions": "2",
}


class Spark(Database):
    faults = (PySparkException, Py4JError, OSError)

    def __init__(self, url: Url, session: SparkSession | None = None) -> None:
        super().__init__(url)
        with self.reporting("cannot connect to"):
            if session is None and url.scheme == "sc":
                session = SparkSession.builder.remote(url.text).getOrCreate()
            self.session = session or SparkSession.getActiveSession() or local_session()

    def close(self) -> None:
        """The session is shared with whatever else this process does."""

    def commit(self) -> None:
        """Each statement has already lasted."""

    @contextmanager
    def staged(self, rows: pa.Table) -> Iterator[str]:
        names = [f"c{at}" for at in range(rows.num_columns)]
        types = [
            "TIMESTAMP_NTZ" if each == pa.timestamp("us") else _TYPE_NAMES[each]
            for each in rows.schema.types
        ]
        schema = ", ".join(map(" ".join, zip(names, types, strict=True)))
        frame = self.session.createDataFrame(rows.rename_columns(names), schema)
        frame.toDF(*rows.schema.names).createOrReplaceTempView(STAGED)
        try:
            yield STAGED
        finally:
            self.session.catalog.dropTempView(STAGED)

    @contextmanager
    def reporting(self, doing: str = "a query failed on") -> Iterator[None]:
        # PySpark would also print each failed query's Java stack.
        failures = PySparkLogger.getLogger("SQLQueryContextLogger")
        silence = logging.Filter("nothing")
        failures.addFilter(silence)
        try:
            with super().reporting(doing):
                yield
        finally:
            failures.removeFilter(silence)

    def _found_table(self, name: str) -> str:
        return self.dialect.table(name)  # Spark ignores letter case, and suggests names itself.

    def _execute(self, sql: str) -> None:
        self.session.sql(sql)

    def _table(self, sql: str) -> pa.Table:
        return self.session.sql(sql).toArrow()

    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        table = self._table(sql)
        return at_least_one(table.to_batches(BATCH_ROWS), table.schema)


_TYPE_NAMES = {
    pa.float64(): "DOUBLE",
    pa.int64(): "BIGINT",
    pa.bool_(): "BOOLEAN",
    pa.date32(): "DATE",
    pa.string(): "STRING",
}


def local_session(settings: Mapping[str, str] | None = None) -> SparkSession:
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    return SparkSession.builder.config(map={**_LOCAL, **(settings or {})}).getOrCreate()


def open_url(url: Url, writable: bool) -> Spark:
    if url.scheme == "spark" and url.host:
        raise RulecError(
            "rulec reaches a cluster through Spark Connect, not through its master",
            "write sc://host:port, or spark:// alone for a session in this process",
        )
    return Spark(url)
