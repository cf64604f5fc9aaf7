"""A table or a query in a database, fetched as Arrow batches."""

from collections.abc import Iterator, Sequence

from rulec.data.chunks import Chunk
from rulec.data.database import connect
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.errors import RulecError


def source_name(table_or_query: object) -> str:
    if not isinstance(table_or_query, str):
        raise RulecError("with a database, the data is a table's name or a query", "give one")
    return "the query" if len(table_or_query) > 60 or "\n" in table_or_query else table_or_query


class DatabaseSource(Source):
    spelled = True  # Tables loaded from CSV files often hold nothing but text.

    def __init__(self, url: str, table_or_query: str, reading: ReadOptions) -> None:
        name = source_name(table_or_query)
        self._url = url
        self._table_or_query = table_or_query
        with connect(url) as database:
            header = list(database.columns(table_or_query))
        super().__init__(name, reading, header)

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        names = [self.header[position] for position in positions]
        with connect(self._url) as database:
            for batch in database.batches(self._table_or_query, names):
                yield Chunk.of(batch, positions, None)
