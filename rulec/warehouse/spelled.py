"""Numbers and dates that a table holds as text. The engine reads the plain ones, and is told
what rulec makes of the rest."""

import re

import numpy as np
import pyarrow as pa

from rulec.data.dialect import Dialect
from rulec.data.raw import raw_column
from rulec.data.readers import NUMERIC, shown_spelling
from rulec.data.table import Column
from rulec.model.types import Type
from rulec.warehouse.cells import Cells
from rulec.warehouse.tallies import Key

MOST_ODD = 2_000
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PLAIN = {
    Type.NUMBER: "-?[0-9]+([.][0-9]+)?([eE][-+]?[0-9]{1,2})?",
    Type.INTEGER: "-?[0-9]+",
    Type.DATE: _DAY,
    Type.DATETIME: _DAY + "[ T][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,6})?",
}


class Spelling:
    def __init__(self, dialect: Dialect, listed: Cells, type: Type, decimal: str | None) -> None:
        self._dialect, self._text, self._type = dialect, listed.key.sql, type
        self._comma = (
            type in NUMERIC
            and (decimal or shown_spelling(raw_column(listed.cells).coded(), type)) == ","
        )
        self._plain = _PLAIN[type].replace(".", ",") if self._comma else _PLAIN[type]

    def odd_cells(self) -> Key:
        """The cell if it is not plain, and else NULL."""
        pattern = self._dialect.text(f"^({self._plain})$")
        plain = self._dialect.counting["matches"].format(text=self._text, pattern=pattern)
        return Key(f"CASE WHEN NOT {plain} THEN {self._text} END", Type.TEXT)

    def key(self, cells: pa.Array, values: Column) -> Key | None:
        """The value of a cell, given those of all odd ones; None if they are too many to name."""
        dialect, text, type = self._dialect, self._text, self._type
        is_plain = re.compile(self._plain).fullmatch
        odd = {
            dialect.text(cell): value
            for cell, value in zip(cells.to_pylist(), values.to_list(), strict=True)
            if cell is not None and (value is None or not is_plain(cell))
        }
        if len(odd) > MOST_ODD:
            return None
        plain = f"REPLACE({text}, ',', '.')" if self._comma else text
        sql = f"CAST({plain} AS {dialect.types[type]})"
        if odd:
            whens = "".join(
                f" WHEN {cell} THEN CAST('{value}' AS {dialect.types[type]})"
                if value in (np.inf, -np.inf)
                else f" WHEN {cell} THEN {dialect.literal(value, type)}"
                for cell, value in odd.items()
            )
            sql = (
                f"CASE WHEN {text} IN ({', '.join(odd)}) THEN CASE {text}{whens} END ELSE {sql} END"
            )
        return Key(sql, type)
