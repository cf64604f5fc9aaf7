"""A table where it lives: in a database, a Spark frame, a DuckDB relation or an embedded engine."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rulec.data.chunks import Chunk
from rulec.data.database import Database, connect
from rulec.data.database_source import source_name
from rulec.data.engines.urls import Url
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.sources import refuse_layout
from rulec.errors import RulecError
from rulec.warehouse.tallies import numbers

_CELLS_A_SLICE = 20_000_000


@dataclass(frozen=True)
class Located:
    database: Database
    table: str  # A table's name, or a query.
    source: Source  # The same rows, as the rest of rulec sees them.
    renamed: Mapping[str, str] = field(default_factory=dict)  # The engine's name for a column.
    categorical: frozenset[str] = frozenset()  # Text that the engine does not know to be so.
    steady: bool = False  # Whether it takes no checksum to know that the rows stayed the same.

    @property
    def relation(self) -> str:
        return self.database.relation(self.table)

    @property
    def in_process(self) -> bool:
        return self.database.dialect.name == "duckdb"

    def column(self, name: str) -> str:
        return self.renamed.get(name, name)


def table_changed() -> RulecError:
    return RulecError(
        "the table changed while rulec was reading it",
        "use a copy or a fixed version of it, and no query that picks rows at random",
    )


def streamed(database: Database, table: str, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """These columns of every row. Spark's driver holds a whole result, so it gives slices."""
    if database.dialect.name != "spark":
        yield from database.batches(table, names)
        return
    relation, columns = database.relation(table), ", ".join(map(database.dialect.quote, names))
    left = numbers(database.query(f"SELECT COUNT(*) AS cases FROM {relation}"), "cases")[0]
    slices = left * len(names) // _CELLS_A_SLICE + 1
    slice_of_row = f"PMOD(XXHASH64({columns}), {slices})"
    for number in range(slices):
        chosen = f"WHERE {slice_of_row} = {number}" if slices > 1 else ""
        for batch in database.batches(f"SELECT {columns} FROM {relation} {chosen}"):
            left -= batch.num_rows
            yield batch
    if left:
        raise table_changed()


class _Connected(Source):
    """A table that is read over a connection that is already open, and so in its snapshot."""

    def __init__(self, database: Database, table: str, name: str, reading: ReadOptions) -> None:
        self._database, self._table_or_query = database, table
        self.spelled = reading.db is not None
        super().__init__(name, reading, list(database.columns(table)))

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        names = [self.header[position] for position in positions]
        for batch in streamed(self._database, self._table_or_query, names):
            yield Chunk.of(batch, positions, None)


def temporary_name() -> str:
    return f"rulec_{os.urandom(6).hex()}"


def located_in(database: Database, table: str, name: str, reading: ReadOptions) -> Located:
    refuse_layout(reading, "a database")
    source = _Connected(database, table, name, reading)
    renamed = dict(zip(source.names, source.header, strict=True))
    # DuckDB has snapshots too, but they do not cover the files that a view or a query reads.
    return Located(database, table, source, renamed, steady=database.dialect.name == "postgres")


@contextmanager
def locate(data: Any, reading: ReadOptions) -> Iterator[Located]:
    """A table or query of `reading.db`, a Spark DataFrame or a DuckDB relation."""
    if reading.db is not None:
        name = source_name(data)
        with connect(reading.db) as database:
            yield located_in(database, data, name, reading)
        return
    view = temporary_name()
    if type(data).__module__.startswith("pyspark"):
        from rulec.data.engines.spark import Spark

        database = Spark(Url("spark", "spark", ""), data.sparkSession)
        with database.reporting():
            data.createTempView(view)
    else:
        from rulec.data.engines.duckdb import LentRelation

        database = LentRelation(data, view)
    try:
        yield located_in(database, f"SELECT * FROM {view}", "the table", reading)
    finally:
        with suppress(RulecError):
            if database.dialect.name == "spark":
                # Dropping a view uncaches its plan, which is the user's own cached frame.
                database.execute(f"CREATE OR REPLACE TEMP VIEW {view} AS SELECT '{view}'")
            database.execute(f"DROP VIEW IF EXISTS {view}")
