"""DuckDB in this process, for a file that does not fit in memory."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from rulec.data.database import Database, connect
from rulec.data.parquet import ParquetSource
from rulec.data.source import Source
from rulec.messages import progress
from rulec.warehouse.located import Located, table_changed
from rulec.warehouse.memory import spare_memory
from rulec.warehouse.spool import needing_room

_SHARE_OF_MEMORY = 0.15
_BYTES_A_THREAD = 100 << 20


@contextmanager
def embedded(source: Source, names: Sequence[str], threads: int | None) -> Iterator[Located]:
    """These columns of the source, in a database that has no table of its own."""
    with TemporaryDirectory(prefix="rulec-") as folder:
        batches = source.cell_batches(names)
        first = next(batches)
        categorical = [each.name for each in first[0].schema if pa.types.is_dictionary(each.type)]
        if isinstance(source, ParquetSource) and source.is_plain:
            files, renamed = source.files, {}
        else:
            files, renamed = [Path(folder, "cells")], {n: f"c{at}" for at, n in enumerate(names)}
            _write(chain([first], batches), list(renamed.values()), files[0])
        del first, batches
        before = _stamps(files)
        with connect("duckdb://") as database:
            confine(database, folder, threads)
            quoted = (database.dialect.text(glob.escape(str(each.absolute()))) for each in files)
            columns = ", ".join(database.dialect.quote(renamed.get(name, name)) for name in names)
            table = (
                f"SELECT {columns} FROM read_parquet([{', '.join(quoted)}], "
                "union_by_name = true, hive_partitioning = false)"
            )
            yield Located(database, table, source, renamed, frozenset(categorical), steady=True)
        if _stamps(files) != before:
            raise table_changed()


def confine(database: Database, folder: str, threads: int | None) -> None:
    """Keep a DuckDB that rulec opened to its share of the memory, and have it spill to `folder`."""
    memory = int(spare_memory() * _SHARE_OF_MEMORY)
    most = max(1, memory // _BYTES_A_THREAD)
    [cores] = database.query("SELECT current_setting('threads') AS cores")["cores"].to_pylist()
    settings = {
        "memory_limit": f"{max(memory, _BYTES_A_THREAD)}B",
        "temp_directory": str(Path(folder, "spilled")),
        "threads": str(min(threads or cores, most)),
        "preserve_insertion_order": "false",
        "enable_progress_bar": "false",
    }
    for name, value in settings.items():
        database.execute(f"SET {name} = {database.dialect.text(value)}")


def _stamps(files: Sequence[Path]) -> list[tuple[int, int] | None]:
    """What tells a file that has changed, with no scan for a checksum."""
    found = (file.stat() if file.exists() else None for file in files)
    return [each and (each.st_mtime_ns, each.st_size) for each in found]


def _write(batches: Iterator[tuple[pa.Table, float | None]], names: list[str], path: Path) -> None:
    """Copy the cells as rulec's own reader finds them, so that they mean what they do in memory."""
    first = next(batches)
    with needing_room(), pq.ParquetWriter(path, first[0].rename_columns(names).schema) as writer:
        for cells, fraction in chain([first], batches):
            writer.write_table(cells.rename_columns(names))
            progress("Copying the table", min(fraction or 0.0, 0.99))
