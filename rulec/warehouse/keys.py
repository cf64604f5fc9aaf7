"""What an engine groups each of a table's columns by: its cells, as they are stored."""

from collections.abc import Mapping

import pyarrow as pa

from rulec.data.dialect import Dialect, Stored
from rulec.data.raw import Coded, raw_column
from rulec.emit.sql.reading import read_column
from rulec.model.types import Type
from rulec.warehouse.cells import reading_column
from rulec.warehouse.located import Located
from rulec.warehouse.tallies import Key

_KEY_TYPES = {
    Stored.FLOAT: Type.NUMBER,
    Stored.DECIMAL: Type.NUMBER,
    Stored.INTEGER: Type.INTEGER,
    Stored.BOOLEAN: Type.BOOLEAN,
    Stored.DATE: Type.DATE,
    Stored.DATETIME: Type.DATETIME,
    Stored.ZONED: Type.DATETIME,
}


def stored_key(
    dialect: Dialect, column: str, stored: Mapping[str, Stored], type: Type | None = None
) -> Key:
    """The column's own cells or, given a `type`, the engine's reading of them."""
    type = type or _KEY_TYPES.get(stored[column], Type.TEXT)
    return Key(read_column(dialect, column, type, stored=stored[column]).clean, type)


class StoredColumns:
    def __init__(self, located: Located) -> None:
        self._located = located
        self._stored = located.database.columns(located.table)
        [self._empty] = located.database.batches(f"SELECT * FROM {located.relation} LIMIT 0")

    def key(self, name: str, type: Type | None = None) -> Key:
        column, dialect = self._located.column(name), self._located.database.dialect
        self.is_categorical(name)  # Refuses lists, structures and the like.
        if type is None and self._empty[column].type == pa.uint64():
            type = Type.NUMBER
        sql, type = stored_key(dialect, column, self._stored, type)
        # Integers and timestamps come in several widths, and a tally has room for one.
        widened = type in (Type.INTEGER, Type.DATETIME)
        return Key(f"CAST({sql} AS {dialect.types[type]})" if widened else sql, type)

    def is_categorical(self, name: str) -> bool:
        with reading_column(self._located.source, name):
            raw = raw_column(self._empty[self._located.column(name)])
        return name in self._located.categorical or (isinstance(raw, Coded) and raw.categorical)
