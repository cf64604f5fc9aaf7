"""A column's distinct cells as an engine lists them, and typing them as if the rows were here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rulec.data.arrays import one_chunk, to_arrow
from rulec.data.database import Database
from rulec.data.declared import BadCell, ColumnReader
from rulec.data.inference import infer_column, infer_target
from rulec.data.limits import MAX_CATEGORIES
from rulec.data.raw import Coded, Unreadable, raw_column
from rulec.data.source import Source
from rulec.data.table import Column
from rulec.errors import Place, RulecError
from rulec.kernels import Array
from rulec.model.types import Type
from rulec.warehouse.tallies import Key, by_key, numbers, slots, tally_sql

MOST_VALUES = MAX_CATEGORIES
_SAMPLED_VALUES = 2_000
_STAND_IN_ROWS = 500_000


@dataclass(frozen=True)
class Cells:
    """Distinct cells and the rows of each; only a sample, if there are over `MOST_VALUES`."""

    key: Key
    cells: pa.Array
    cases: Array
    size: int  # How many there are in all, NULL included.

    @property
    def complete(self) -> bool:
        return self.size == len(self.cells) and self.size - self.cells.null_count <= MOST_VALUES


def list_cells(database: Database, rows: str, keys: Sequence[Key]) -> list[Cells]:
    if not keys:
        return []
    listed = database.query(
        f"""SELECT * FROM (
  SELECT *, COUNT(*) OVER (PARTITION BY position) AS size,
    ROW_NUMBER() OVER (PARTITION BY position ORDER BY {slots(keys)}) AS place
  FROM ({tally_sql(database.dialect, rows, keys)}) AS tally
) AS listed WHERE size <= {MOST_VALUES + 1}
  OR (place - 1) % CAST(FLOOR(size / {_SAMPLED_VALUES}) + 1 AS BIGINT) = 0"""
    )
    parts = (part.sort_by("place") for part in by_key(listed, keys))
    return [
        Cells(
            key,
            one_chunk(part["cell"]),
            numbers(part, "cases"),
            int(numbers(part, "size").max(initial=0)),
        )
        for key, part in zip(keys, parts, strict=True)
    ]


@dataclass(frozen=True)
class Typed:
    """A small stand-in for a column, in which cells are about as common as in the table."""

    column: Column
    firsts: Array  # Each cell's first row in it.

    @property
    def by_cell(self) -> Column:
        return self.column.take(self.firsts)


def typed(
    source: Source,
    name: str,
    listed: Cells,
    type: Type | None,
    is_target: bool = False,
    categorical: bool = False,
) -> Typed:
    repeats = np.ones(len(listed.cells), np.int64)
    if listed.key.type is Type.TEXT:  # Whether a stray cell is damage hangs on how rare it is.
        repeats = np.ceil(listed.cases * min(1, _STAND_IN_ROWS / listed.cases.sum())).astype(int)
    reader = ColumnReader(name, source.reading, tidy=True, is_target=is_target)
    with reading_column(source, name):
        raw = raw_column(listed.cells.take(to_arrow(np.arange(len(repeats)).repeat(repeats))))
        if categorical and isinstance(raw, Coded):
            raw = Coded(raw.dictionary, raw.codes, categorical=True)
        if type is not None:
            column = reader.read(raw, type)
        elif is_target:
            column = infer_target(raw, reader, source.spelled)
        else:
            column = infer_column(raw, reader)
    return Typed(column, repeats.cumsum() - repeats)


@contextmanager
def reading_column(source: Source, name: str) -> Iterator[None]:
    """Report a cell that cannot be read. An engine's rows have no numbers to give."""
    try:
        yield
    except BadCell as fault:
        problem = f"column {name!r}: {fault.problem}"
        raise RulecError(problem, fault.fix, Place(source.name)) from None
    except Unreadable as kind:
        raise kind.error(name, source.name) from None
