"""Whether a run belongs in an engine, and the options that cannot work there."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rulec.data.source import Source
from rulec.data.text_files import GZIP_START, first_bytes
from rulec.errors import RulecError
from rulec.learn.request import Request
from rulec.messages import notice
from rulec.warehouse.memory import spare_memory

# The peak of learning in memory.
_BYTES_A_ROW, _BYTES_A_CELL, _BYTES_A_CHARACTER = 100, 24, 5
_PACKING = 5
_MARGIN = 3  # The estimate may be this many times too high.


def is_engine_frame(data: Any) -> bool:
    """Whether this is a Spark DataFrame or a DuckDB relation."""
    kind = type(data)
    is_spark = kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame"
    return is_spark or kind.__name__ == "DuckDBPyRelation"


def outgrows_memory(data: Any, source: Source, columns: int, request: Request) -> bool:
    """Whether a file is better learned from on disk. If so, this says so."""
    if request.reading.db is not None or not isinstance(data, str | os.PathLike):
        return False
    needed, spare = _bytes_to_learn(Path(data), source, columns), spare_memory()
    has_obstacle = any(_obstacles(request))
    if needed <= spare * (_MARGIN if has_obstacle else 1):
        return False
    why = f"{source.name} needs about {needed >> 20:,} MB of memory, with {spare >> 20:,} free"
    for option, fix in _obstacles(request):
        raise RulecError(f"{why}; {option} cannot work on disk", f"{fix}, or learn from fewer rows")
    notice(f"{why}, so it stays on disk.")
    return True


def refuse_obstacles(request: Request) -> None:
    for option, fix in _obstacles(request):
        raise RulecError(
            f"{option} cannot work inside a database",
            f"{fix}, or learn in memory with --no-in-database",
        )


def _obstacles(request: Request) -> Iterator[tuple[str, str]]:
    """The options that need the rows themselves, each with what to do instead."""
    method, testing = request.method, request.testing
    on_other_rows = "measure on another table with --test"
    unset_strength = method.prune == "cost-complexity" and method.strength is None
    for given, option, fix in (
        (testing.frontier, "--frontier", "leave it out"),
        (method.compact, "--compact", "use --max-rules"),
        (request.steering.keep, "--keep", "leave it out"),
        (request.trace, "--trace", "leave it out"),
        (testing.folds, "--folds", on_other_rows),
        (testing.holdout, "--holdout", on_other_rows),
        (method.prune == "reduced-error", "--prune reduced-error", "use --prune pessimistic"),
        (unset_strength, "--prune cost-complexity without --strength", "give a --strength"),
        (method.missing == "blend", "--missing blend", "use --missing route"),
    ):
        if given:
            yield option, fix


def _bytes_to_learn(path: Path, source: Source, columns: int) -> int:
    if source.rows_known is not None:
        return source.rows_known * (_BYTES_A_ROW + _BYTES_A_CELL * columns)
    if not path.is_file():
        return 0
    packed = first_bytes(path, 2) == GZIP_START
    return path.stat().st_size * _BYTES_A_CHARACTER * (_PACKING if packed else 1)
