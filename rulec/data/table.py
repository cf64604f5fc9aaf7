"""Typed columns: the one form in which the learner and the scorer see data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.errors import Place, RulecError, suggest
from rulec.model.types import Type, Value, from_ordinal

Rows = NDArray[np.bool_] | NDArray[np.intp] | slice


@dataclass(frozen=True, eq=False)
class Column:
    """One column, whose arrays may be read-only views of the user's own.

    Text and booleans: `values` are signed integer codes into the sorted `categories`, -1 for
    missing. A category need not occur.
    Ordered types: `values` are ordinals (see `to_ordinal`) and `blank` marks the missing rows,
    whose values mean nothing. A `number` column keeps whatever numeric dtype it came in.
    """

    name: str
    type: Type
    values: NDArray[Any]
    blank: NDArray[np.bool_] | None = None
    categories: tuple[Value, ...] = ()
    trimmed: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def missing(self) -> NDArray[np.bool_]:
        if not self.type.ordered:
            return self.values < 0
        return np.zeros(len(self), dtype=bool) if self.blank is None else self.blank

    def take(self, rows: Rows) -> "Column":
        blank = None if self.blank is None else self.blank[rows]
        return replace(self, values=self.values[rows], blank=blank)

    def to_list(self) -> list[Value | None]:
        if not self.type.ordered:
            by_code = (*self.categories, None)
            return [by_code[code] for code in self.values.tolist()]
        cells = zip(self.values.tolist(), self.missing().tolist(), strict=True)
        return [None if blank else from_ordinal(value, self.type) for value, blank in cells]


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    rows: int
    source: str = "the table"

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise RulecError(
                f"there is no column {name!r}", suggest(name, self.columns), Place(self.source)
            )
        return self.columns[name]

    def take(self, rows: Rows) -> "Table":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Table(columns, len(np.arange(self.rows)[rows]), self.source)

    def to_rows(self) -> list[dict[str, Value | None]]:
        lists = {name: column.to_list() for name, column in self.columns.items()}
        return [{name: cells[row] for name, cells in lists.items()} for row in range(self.rows)]
