"""The training rows as a relation of keys, one for each input or for several small ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulec.data.arrays import nulls, one_chunk, to_arrow, to_numpy
from rulec.data.dialect import Dialect
from rulec.kernels import Array
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import table_changed
from rulec.warehouse.long_cases import kept_apart
from rulec.warehouse.survey import Coding
from rulec.warehouse.tallies import Key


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
        columns.append(f"{cell_sql(dialect, coding, at)} AS {column.sql}")
        fields.append(Field(coding, column, Key(f"m{at}", coding.key.type), bool(coding.grid)))
    return Keyed(f"({query_of_keys(labelled, codings, ['*', *columns])}) AS coded", fields)


def query_of_keys(labelled: Labelled, codings: Sequence[Coding], columns: Sequence[str]) -> str:
    """A query for `columns`, which find the key of input i as `m<i>`."""
    read = labelled.select({f"m{at}": coding.key.sql for at, coding in enumerate(codings)})
    return f"SELECT {', '.join(columns)} FROM {read}"


def cell_sql(dialect: Dialect, coding: Coding, at: int) -> str:
    """What input `at` is counted by."""
    if coding.grid:
        return kept_apart(dialect, coding.grid.sql(dialect, f"m{at}"), "label")
    return f"m{at}"


def _comparable(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = one_chunk(cells)
    if pa.types.is_floating(array.type):  # An engine may return either zero for both.
        return to_arrow(to_numpy(array) + 0.0, nulls(array))
    return array
