"""Making sure that an engine reads a real table's text as rulec would."""

import sys
from collections.abc import Mapping, Sequence

from rulec.data.database import Database
from rulec.data.declared import BadCell, ColumnReader
from rulec.data.dialect import Stored
from rulec.data.options import ReadOptions
from rulec.data.raw import raw_column
from rulec.emit.sql.fitting import columns_for
from rulec.emit.sql.reading import read_column
from rulec.errors import RulecError
from rulec.model.inputs import Input
from rulec.model.types import Type, Value

_SAMPLE_ROWS = _MOST_CELLS = 100_000
_FIX = "correct such cells, or convert the column in a view"


def checked_columns(
    database: Database, table: str, inputs: Sequence[Input], mapped: Mapping[str, str]
) -> dict[str, Stored]:
    """What each column holds, once the table's first rows have been checked."""
    stored = database.columns(table)
    for input, name in zip(inputs, columns_for(inputs, mapped, stored).values(), strict=True):
        sample = f"SELECT {database.dialect.quote(name)} FROM {database.relation(table)}"
        rows = f"({sample} LIMIT {_SAMPLE_ROWS}) AS sample"
        refuse_misread_cells(database, rows, name, stored[name], input.type, ReadOptions())
    return stored


def refuse_misread_cells(
    database: Database, rows: str, name: str, stored: Stored, type: Type, reading: ReadOptions
) -> None:
    """Refuse text, such as 31.01.2027 or $50, that is another value to the engine, or none."""
    if type is Type.TEXT or stored not in (Stored.TEXT, Stored.ANY):
        return
    dialect = database.dialect
    cell, value = (read_column(dialect, name, it, stored=stored).clean for it in (Type.TEXT, type))
    if stored is Stored.ANY:  # Any cell may hold any type, and only text needs reading.
        cell = f"CASE WHEN TYPEOF({dialect.quote(name)}) = 'text' THEN {cell} END"
    # The cells that the engine makes nothing of come first, so that the limit hides none.
    listed = database.query(
        f"SELECT cell, reading FROM (SELECT {cell} AS cell, {value} AS reading FROM {rows}) "
        "AS cells WHERE cell IS NOT NULL GROUP BY cell, reading "
        f"ORDER BY CASE WHEN reading IS NULL THEN 0 ELSE 1 END LIMIT {_MOST_CELLS}"
    )
    cells = raw_column(listed["cell"])
    try:
        own = ColumnReader(name, reading).read(cells, type).to_list()
        engines = ColumnReader(name, reading).read(raw_column(listed["reading"]), type).to_list()
    except BadCell as fault:
        raise RulecError(f"column {name!r}: {fault.problem}", _FIX) from None
    for at, (meant, read) in enumerate(zip(own, engines, strict=True)):
        if _finite(meant) != _finite(read):
            text = ColumnReader(name, reading).read(cells, Type.TEXT).to_list()[at]
            raise RulecError(f"{dialect.title} would misread {text!r} in column {name!r}", _FIX)


def _finite(value: Value | None) -> Value | None:
    """An engine that has no infinity reads the largest double for it."""
    if not isinstance(value, float):
        return value
    return max(-sys.float_info.max, min(value, sys.float_info.max))
