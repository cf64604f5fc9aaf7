"""A Parquet file or a folder of them, through Arrow, which hands every column back unchanged."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rulec.data.arrays import text_array, to_arrow
from rulec.data.chunks import BATCH_ROWS, Chunk
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.text_files import gist, reading_file
from rulec.errors import Place, RulecError
from rulec.files import FilePath

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_BATCH_CELLS = 8_000_000


class ParquetSource(Source):
    def __init__(self, path: FilePath, name: str, reading: ReadOptions) -> None:
        self._path = path
        root = Path(path)
        self.files = _files_under(root, name) if root.is_dir() else [root]
        self._partitions = [_partition(file.relative_to(root)) for file in self.files]
        schemas, self._rows = [], 0
        for file in self.files:
            with self._opened(file, name) as parquet:
                schemas.append(parquet.schema_arrow)
                self._rows += parquet.metadata.num_rows
        schema = _common_schema(schemas, name)
        keys = dict.fromkeys(key for partition in self._partitions for key in partition)
        self._fields = [*schema, *(pa.field(k, pa.string()) for k in keys if k not in schema.names)]
        super().__init__(name, reading, [field.name for field in self._fields])
        self.rows_known = self._rows

    @property
    def is_plain(self) -> bool:
        """Whether the files alone hold the table, under names that any engine can tell apart."""
        distinct = len({name.casefold() for name in self.header}) == len(self.header)
        return distinct and self.names == self.header and not any(self._partitions)

    def _chunks(self, positions: Sequence[int]) -> Iterator[Chunk]:
        fields = {at: self._fields[at] for at in positions}
        size = min(BATCH_ROWS, _BATCH_CELLS // max(len(positions), 1))
        done = 0
        for file, partition in zip(self.files, self._partitions, strict=True):
            with self._opened(file, self.name) as parquet:
                stored = parquet.schema_arrow.names
                # Arrow takes a name with a dot for a path into a nested column.
                by_name = len(set(stored)) == len(stored) and not any("." in n for n in stored)
                wanted = [field.name for field in fields.values() if field.name in stored]
                for batch in parquet.iter_batches(size, columns=wanted if by_name else None):
                    batch.validate(full=True)  # The reader does not check that text is UTF-8.
                    done += batch.num_rows
                    columns = {at: self._cells(batch, at, partition) for at in positions}
                    yield Chunk(columns, batch.num_rows, done / self._rows)
        if not done:
            yield Chunk({at: pa.nulls(0, field.type) for at, field in fields.items()}, 0, 1.0)

    def _cells(self, batch: pa.RecordBatch, at: int, partition: dict[str, str | None]) -> pa.Array:
        field = self._fields[at]
        found = batch.schema.get_all_field_indices(field.name)
        if found:
            cells = batch.column(at if len(found) > 1 else found[0])
        elif field.name in partition:
            every_row = to_arrow(np.zeros(batch.num_rows, np.int8))
            cells = text_array([partition[field.name]]).take(every_row)
        else:
            return pa.nulls(batch.num_rows, field.type)
        return cells if cells.type == field.type else cells.cast(field.type)

    @contextmanager
    def _opened(self, file: Path, name: str) -> Iterator[pq.ParquetFile]:
        name = name if file == Path(self._path) else str(file)
        with reading_file(name), pa.OSFile(bytes(file)) as stream:
            try:
                yield pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            except pa.ArrowException as error:
                problem = f"cannot read it as Parquet ({gist(error)})"
                raise RulecError(problem, "export it again", Place(name)) from None


def _files_under(folder: Path, name: str) -> list[Path]:
    """The data files, without the hidden and `_`-named ones in which writers keep their books."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in PARQUET_SUFFIXES
        and file.is_file()
        and not any(p[0] in "._" and "=" not in p for p in file.relative_to(folder).parts)
    )
    if not files:
        fix = "give a file, or a folder of .parquet files"
        raise RulecError("this folder has no Parquet files", fix, Place(name))
    return files


def _partition(relative: Path) -> dict[str, str | None]:
    """The cells that folders named like `year=2026` give to every row under them."""
    pairs = (part.split("=", 1) for part in relative.parent.parts if "=" in part)
    return {unquote(k): None if cell == _NULL_PARTITION else unquote(cell) for k, cell in pairs}


def _common_schema(schemas: list[pa.Schema], name: str) -> pa.Schema:
    if len(schemas) == 1:
        return schemas[0]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        fix = "give each column one type in all of them"
        raise RulecError(
            f"the files do not make one table ({gist(error)})", fix, Place(name)
        ) from None
