"""A table or a query in a database, fetched as Arrow batches."""

from collections.abc import Iterator, Sequence

from rulec.data.database import connect
from rulec.data.options import ReadOptions
from rulec.data.source import Chunk, Source


class DatabaseSource(Source):
    spelled = True  # Tables loaded from CSV files often hold nothing but text.

    def __init__(self, url: str, table_or_query: str, reading: ReadOptions) -> None:
        self._url = url
        self._table_or_query = table_or_query
        with connect(url) as database:
            header = list(database.columns(table_or_query))
        is_query = len(table_or_query) > 60 or "\n" in table_or_query
        super().__init__("the query" if is_query else table_or_query, reading, header)

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        names = [self.header[position] for position in positions]
        with connect(self._url) as database:
            for batch in database.batches(self._table_or_query, names):
                yield Chunk.of(batch, positions, None)
