"""What rulec does with a database, whichever engine it is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, Self

import pyarrow as pa

from rulec.data.dialect import Dialect, Stored, dialect_named, name_parts
from rulec.data.engines.urls import Url
from rulec.errors import RulecError, suggest

BATCH_ROWS = 65_536
STAGED = "rulec_staged"

_QUERY = re.compile(
    r"(?:\s|--[^\n]*\n|/\*.*?\*/|\()*(?:select|with|values|from)[\s(*]", re.I | re.S
)
_LONGEST_MESSAGE = 300


class Database(ABC):
    """A connection. A `source` is a table's name, with or without its schema, or a query."""

    faults: ClassVar[tuple[type[Exception], ...]]
    tables_query: ClassVar[str]

    def __init__(self, url: Url) -> None:
        self.url = url
        self.shown = url.shown
        self.dialect: Dialect = dialect_named(url.engine)
        self._relations: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(*self.faults):
            self.close()

    def query(self, sql: str) -> pa.Table:
        with self.reporting():
            return self._table(sql)

    def execute(self, sql: str) -> None:
        """Run a statement. What it changes lasts only after `commit`, where the engine can undo."""
        with self.reporting():
            self._execute(sql)

    def commit(self) -> None:
        self.execute("COMMIT")

    def relation(self, source: str) -> str:
        """What stands after FROM. A table is found whatever its letter case."""
        if _QUERY.match(source):
            return f"({source.strip().rstrip(';')}\n) AS {self.dialect.quote('source')}"
        if source not in self._relations:
            self._relations[source] = self._found_table(source)
        return self._relations[source]

    def columns(self, source: str) -> dict[str, Stored]:
        with self.reporting():
            described = self._described(f"SELECT * FROM {self.relation(source)} LIMIT 0")
        columns = dict(described)
        if len(columns) < len(described):
            names = [name for name, _ in described]
            twice = next(name for name in names if names.count(name) > 1)
            raise RulecError(f"the query has two columns {twice!r}", "rename one of them with AS")
        return columns

    def batches(
        self, source: str, columns: Sequence[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """The rows in bounded memory: at least one batch, and all with one schema."""
        stored = self.columns(source)
        fetched = (
            f"{self._fetched(self.dialect.quote(name), stored[name])} AS {self.dialect.quote(name)}"
            for name in columns or stored
        )
        with self.reporting():
            yield from self._batches(f"SELECT {', '.join(fetched)} FROM {self.relation(source)}")

    @contextmanager
    def reporting(self, doing: str = "a query failed on") -> Iterator[None]:
        """Turn a driver's fault into one line, with no password and no cause that holds one."""
        try:
            yield
        except RulecError:
            raise
        except self.faults as fault:
            lines = self.url.redacted(self._message(fault)).strip().splitlines()
            message = " ".join((lines or [type(fault).__name__])[0].split())[:_LONGEST_MESSAGE]
            raise RulecError(
                f"{doing} {self.shown} ({message.rstrip('.')})",
                "check the URL, the names, your rights and that the database is up",
            ) from None

    def _found_table(self, name: str) -> str:
        parts = name_parts(name)
        if len(parts) > 2:
            return self.dialect.table(name)
        listed = self.query(self.tables_query)
        rows = zip(*(column.to_pylist() for column in listed.columns), strict=True)
        # A name with no schema means a table that the engine finds without one.
        paths = [(schema, table) for schema, table, is_near in rows if is_near or len(parts) == 2]
        tails = [list(path[-len(parts) :]) for path in paths]
        folded = [part.casefold() for part in parts]
        near = [tail for tail in tails if [part.casefold() for part in tail] == folded]
        if parts not in tails and len(near) == 1:
            parts = near[0]
        relation = ".".join(map(self.dialect.quote, parts))
        if parts not in tails:
            try:
                self._described(f"SELECT * FROM {relation} LIMIT 0")
            except self.faults:
                names = sorted(".".join(tail) for tail in tails)
                raise RulecError(
                    f"{self.shown} has no table {name!r} that you may read", suggest(name, names)
                ) from None
        return relation

    def _message(self, fault: Exception) -> str:
        return str(fault)

    def _fetched(self, column: str, stored: Stored) -> str:
        """How to select a column so that its exact values arrive."""
        return column

    def _table(self, sql: str) -> pa.Table:
        return pa.Table.from_batches(list(self._batches(sql)))

    def _described(self, sql: str) -> list[tuple[str, Stored]]:
        return [(each.name, stored_as(each.type)) for each in self._table(sql).schema]

    @abstractmethod
    def staged(self, rows: pa.Table) -> AbstractContextManager[str]:
        """Lend rows to this session alone, and yield what stands for them after FROM."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(self, sql: str) -> None: ...

    @abstractmethod
    def _batches(self, sql: str) -> Iterator[pa.RecordBatch]: ...


def stored_as(type: pa.DataType) -> Stored:
    if pa.types.is_timestamp(type):
        return Stored.ZONED if type.tz else Stored.DATETIME
    if pa.types.is_dictionary(type):
        return Stored.OTHER
    kinds = {
        Stored.TEXT: (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view),
        Stored.FLOAT: (pa.types.is_floating,),
        Stored.DECIMAL: (pa.types.is_decimal,),
        Stored.INTEGER: (pa.types.is_integer,),
        Stored.BOOLEAN: (pa.types.is_boolean,),
        Stored.DATE: (pa.types.is_date,),
    }
    found = (kind for kind, tests in kinds.items() if any(test(type) for test in tests))
    return next(found, Stored.OTHER)


def at_least_one(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rest = iter(batches)
    yield next(rest, pa.RecordBatch.from_pylist([], schema))
    yield from rest


def cursor_batches(cursor: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """What a DB-API cursor holds."""
    chunks = iter(lambda: list(cursor.fetchmany(BATCH_ROWS)), [])
    return at_least_one((batch_of(rows, schema) for rows in chunks), schema)


def batch_of(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.RecordBatch:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pa.record_batch(list(map(_array, columns, schema.types)), schema=schema)


def _array(cells: Sequence[Any], type: pa.DataType) -> pa.Array:
    try:
        return pa.array(cells, type)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        if pa.types.is_temporal(type):  # MySQL's zero dates come as text, and mean missing.
            return pa.array([None if isinstance(cell, str) else cell for cell in cells], type)
        convert = float if pa.types.is_floating(type) else str
        return pa.array([None if cell is None else convert(cell) for cell in cells], type)
