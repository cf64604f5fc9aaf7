"""The training rows as a relation of keys, one for each input or for several small ones."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulec.data.arrays import nulls, one_chunk, to_arrow, to_numpy
from rulec.data.dialect import Dialect
from rulec.errors import RulecError
from rulec.kernels import Array
from rulec.model.types import Type
from rulec.warehouse.budget import packed
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import table_changed, temporary_name
from rulec.warehouse.long_cases import kept_apart
from rulec.warehouse.survey import Coding
from rulec.warehouse.tallies import Key

_SHARED_BITS = 8  # A column that inputs share would with more return more rows than it saves.
_MOST_NUMBERED = 1_000  # A cell's number may be found by a search from the start.


@dataclass(frozen=True)
class Field:
    """Where an input is found in the keyed rows."""

    coding: Coding
    column: Key
    tested: Key  # What the input's tests compare.
    by_edges: bool = False  # Whether that is the value itself, and not its interval.
    mask: int = 0  # If set, the cell is just these bits of the column.

    def places(self, found: pa.Array | pa.ChunkedArray) -> Array:
        """For each value of the column, where the input's cell stands among `coding.cells`."""
        if self.mask:
            found = to_arrow(to_numpy(one_chunk(found)) & np.int64(self.mask))
        places = pc.index_in(_comparable(found), _comparable(self.coding.cells))
        if places.null_count:
            raise table_changed()
        return to_numpy(places)


class Keyed(NamedTuple):
    relation: str  # What stands after FROM. It has `label` too, and `weight` if there is one.
    fields: list[Field]  # By input.

    @property
    def columns(self) -> list[Key]:
        return list(dict.fromkeys(field.column for field in self.fields))


def keyed_rows(labelled: Labelled, codings: Sequence[Coding]) -> Keyed:
    """The keys as a query, which works them out anew in each scan."""
    dialect, columns, fields = labelled.located.database.dialect, [], []
    for at, coding in enumerate(codings):
        column = Key(f"k{at}", coding.cell_type)
        columns.append(f"{_cell(dialect, coding, at)} AS {column.sql}")
        fields.append(Field(coding, column, Key(f"m{at}", coding.key.type), bool(coding.grid)))
    return Keyed(f"({_selected(labelled, codings, ['*', *columns])}) AS coded", fields)


@contextmanager
def cached_rows(labelled: Labelled, codings: Sequence[Coding]) -> Iterator[Keyed]:
    """The keys in the engine's cache, if it has one that takes no right to write.

    Inputs with few cells are cached by the cell's number, and several to a column: a cache of
    nothing but numbers is read many times faster, and a count takes time for each column.
    """
    database = labelled.located.database
    dialect = database.dialect
    if "cache" not in dialect.counting:
        yield keyed_rows(labelled, codings)
        return
    listed = {at: cells for at, each in enumerate(codings) if (cells := _literals(dialect, each))}
    label = dialect.counting["apart"].format(sql="label", column="label")  # The whole row is long.
    columns, fields = [f"{label} AS label", *["weight"] * labelled.weighted], {}
    for at, coding in enumerate(codings):
        if at not in listed:
            column = Key(f"k{at}", coding.cell_type)
            columns.append(f"{_cell(dialect, coding, at)} AS {column.sql}")
            fields[at] = Field(coding, column, column)
    for shifts in _shared({at: _bits(codings[at]) for at in listed}):
        column, parts = Key(f"k{min(shifts)}", Type.INTEGER), []
        for at, shift in shifts.items():
            part, coding = _numbered(dialect, codings[at], listed[at], f"m{at}", shift)
            mask = (1 << _bits(coding)) - 1 << shift
            fields[at] = Field(
                coding, column, Key(f"({column.sql} & {mask})", Type.INTEGER), mask=mask
            )
            parts.append(part)
        columns.append(f"{' | '.join(parts)} AS {column.sql}")
    name, query = temporary_name(), _selected(labelled, codings, columns)
    try:
        database.execute(dialect.counting["cache"].format(name=name, query=query))
        yield Keyed(name, [fields[at] for at in range(len(codings))])
    finally:
        with suppress(RulecError):
            database.execute(f"DROP VIEW IF EXISTS {name}")


def _selected(labelled: Labelled, codings: Sequence[Coding], columns: Sequence[str]) -> str:
    """A query for `columns`, which find the key of input i as `m<i>`."""
    read = labelled.select({f"m{at}": coding.key.sql for at, coding in enumerate(codings)})
    return f"SELECT {', '.join(columns)} FROM {read}"


def _cell(dialect: Dialect, coding: Coding, at: int) -> str:
    if coding.grid:
        return kept_apart(dialect, coding.grid.sql(dialect, f"m{at}"), "label")
    return f"m{at}"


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


def _comparable(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = one_chunk(cells)
    if pa.types.is_floating(array.type):  # An engine may return either zero for both.
        return to_arrow(to_numpy(array) + 0.0, nulls(array))
    return array
