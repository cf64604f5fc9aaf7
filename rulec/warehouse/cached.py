"""The keyed rows in an engine's cache.

Inputs with few cells are cached by the cell's number, and several to a column: Spark reads a cache
of nothing but numbers many times faster, and a count takes time for each column.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate

import numpy as np

from rulec.data.arrays import to_arrow, to_numpy
from rulec.data.dialect import Dialect
from rulec.errors import RulecError
from rulec.model.types import Type
from rulec.warehouse.budget import packed
from rulec.warehouse.keyed import Field, Keyed, cell_sql, query_of_keys
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import temporary_name
from rulec.warehouse.survey import Coding
from rulec.warehouse.tallies import Key

_SHARED_BITS = 8  # With more, a column's combinations would make a count return too many rows.
_MOST_NUMBERED = 1_000  # A cell's number may be found by a search from the start.


@contextmanager
def cached_rows(labelled: Labelled, codings: Sequence[Coding]) -> Iterator[Keyed]:
    database, name = labelled.located.database, temporary_name()
    templates = database.dialect.counting
    columns, fields = _laid_out(database.dialect, codings)
    # Keeping one column apart does so for the whole row, whose code is long.
    columns.append(f"{templates['apart'].format(sql='label', column='label')} AS label")
    query = query_of_keys(labelled, codings, columns + ["weight"] * labelled.weighted)
    try:
        database.execute(templates["cache"].format(name=name, query=query))
        yield Keyed(name, fields)
    finally:
        with suppress(RulecError):
            database.execute(f"DROP VIEW IF EXISTS {name}")


def _laid_out(dialect: Dialect, codings: Sequence[Coding]) -> tuple[list[str], list[Field]]:
    """SQL for the columns that hold the inputs, and where each input is among them."""
    listed = {at: cells for at, each in enumerate(codings) if (cells := _literals(dialect, each))}
    columns, fields = [], {}
    for at, coding in enumerate(codings):
        if at not in listed:
            column = Key(f"k{at}", coding.cell_type)
            columns.append(f"{cell_sql(dialect, coding, at)} AS {column.sql}")
            fields[at] = Field(coding, column, column)
    for shifts in _shared({at: _bits(codings[at]) for at in listed}):
        column, parts = Key(f"k{min(shifts)}", Type.INTEGER), []
        for at, shift in shifts.items():
            part, coding = _numbered(dialect, codings[at], listed[at], f"m{at}", shift)
            mask = (2 ** _bits(coding) - 1) << shift
            tested = Key(f"({column.sql} & {mask})", Type.INTEGER)
            fields[at] = Field(coding, column, tested, mask=mask)
            parts.append(part)
        columns.append(f"{' | '.join(parts)} AS {column.sql}")
    return columns, [fields[at] for at in range(len(codings))]


def _literals(dialect: Dialect, coding: Coding) -> list[str]:
    """The cells but for NULL, if they are worth numbering."""
    type = coding.key.type
    most = 2 ** (_SHARED_BITS - 1) if type in (Type.INTEGER, Type.NUMBER) else _MOST_NUMBERED
    if not coding.grid and len(coding.cells) <= most:
        with suppress(RulecError):  # Infinities and NUL characters have no literals.
            return [dialect.literal(cell, type) for cell in coding.cells.drop_null().to_pylist()]
    return []


def _bits(coding: Coding) -> int:
    return max(1, (len(coding.cells) - 1).bit_length())


def _shared(bits: dict[int, int]) -> list[dict[int, int]]:
    """Inputs of so many bits in groups that share a column, each with its lowest bit there."""
    groups = packed(sorted(bits, key=bits.__getitem__), bits.__getitem__, _SHARED_BITS)
    return [
        dict(zip(group, accumulate((bits[at] for at in group), initial=0), strict=False))
        for group in groups
    ]


def _numbered(
    dialect: Dialect, coding: Coding, literals: Sequence[str], key: str, shift: int
) -> tuple[str, Coding]:
    """SQL for the number of a row's cell, and the coding that has those numbers for cells.

    NULL has the last. So has a cell that is new since the survey, but the checksum shows that.
    """
    numbers = np.arange(len(coding.cells)) << shift
    pairs = ", ".join(f"{cell}, {number}" for cell, number in zip(literals, numbers, strict=False))
    sql = f"COALESCE({dialect.counting['lookup'].format(pairs=pairs, key=key)}, {numbers[-1]})"
    null_last = to_numpy(coding.cells.is_null()).argsort(kind="stable")
    return sql, replace(coding, cells=to_arrow(numbers), values=coding.values.take(null_last))
