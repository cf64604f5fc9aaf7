"""JSON Lines, or a JSON array of objects, through DuckDB."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from rulec.data.chunks import BATCH_ROWS, Chunk
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.text_files import GZIP_START, first_bytes, gist
from rulec.errors import Place, RulecError
from rulec.files import FilePath

# Each key in order of first use, with the kinds of its values. DuckDB's own detection looks at a
# sample, guesses the order of day and month, and takes keys that differ in case for one.
# A row that is no object has the key NULL.
_KEYS = """
SELECT key, list(DISTINCT kind), bool_or(kind = 'UBIGINT' AND length(cell) > 18)
FROM (
  SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS position,
         unnest(json_type(json, '$.*')) AS kind, unnest(json_extract_string(json, '$.*')) AS cell
  FROM (SELECT json, if(json LIKE '{%', json_keys(json), [NULL]) AS keys FROM {objects})
) GROUP BY key ORDER BY min(position), key
"""


class JsonSource(Source):
    def __init__(self, path: FilePath, name: str, reading: ReadOptions) -> None:
        self._path = path
        packing = "gzip" if first_bytes(path, 2) == GZIP_START else "uncompressed"
        pattern = _quoted(glob.escape(str(Path(path).absolute())))
        self._objects = f"read_json_objects({pattern}, format='auto', compression='{packing}')"
        with self._connected(name) as engine:
            keys = engine.sql(_KEYS.replace("{objects}", self._objects)).fetchall()
        if any(key is None for key, _, _ in keys):
            fix = 'write each row as an object, such as {"age": 17}'
            raise RulecError("a row is not a JSON object", fix, Place(name))
        if not keys:
            raise RulecError("the table is empty", "give at least one row", Place(name))
        self._types = [_sql_type(set(kinds) - {"NULL"}, huge) for _, kinds, huge in keys]
        super().__init__(name, reading, [key for key, _, _ in keys])

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        pointers = ("/" + self.header[at].replace("~", "~0").replace("/", "~1") for at in positions)
        extracted = f"json_extract_string(json, [{', '.join(map(_quoted, pointers))}])"
        cells = (f"cells[{index}]::{self._types[at]}" for index, at in enumerate(positions, 1))
        query = f"SELECT {', '.join(cells)} FROM (SELECT {extracted} AS cells FROM {self._objects})"
        with self._connected(self.name) as engine:
            for batch in pa.RecordBatchReader.from_stream(engine.sql(query)):
                for start in range(0, batch.num_rows, BATCH_ROWS):
                    yield Chunk.of(batch.slice(start, BATCH_ROWS), positions, None)

    @contextmanager
    def _connected(self, name: str) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as engine:
                engine.execute("SET enable_progress_bar = false")
                yield engine
        except (duckdb.Error, OSError, UnicodeError) as error:
            reason = gist(error).rpartition('", ')[2].strip(". ")
            fix = "write one JSON object on each line, in UTF-8"
            raise RulecError(f"cannot read it as JSON ({reason})", fix, Place(name)) from None


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _sql_type(kinds: set[str], huge: bool) -> str:
    """The type that holds all of a key's values; text is then read as in a CSV file."""
    if kinds == {"BOOLEAN"}:
        return "BOOLEAN"
    if not kinds or huge or not kinds <= {"BIGINT", "UBIGINT", "DOUBLE"}:
        return "VARCHAR"
    return "DOUBLE" if "DOUBLE" in kinds else "BIGINT"
