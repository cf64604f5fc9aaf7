"""Looking at the table that SQL is to be fitted to."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from rulec.data.database import Database
from rulec.data.dialect import Stored
from rulec.emit.sql.fitting import columns_for, read_inputs
from rulec.errors import RulecError
from rulec.model.evaluator import CELL_READERS
from rulec.model.inputs import Input
from rulec.model.types import Type

_SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 200


def checked_columns(
    database: Database, source: str, inputs: Sequence[Input], mapped: Mapping[str, str]
) -> dict[str, Stored]:
    """What each column holds. Refuses text, such as 31.01.2027, that SQL would take for missing."""
    stored, dialect = database.columns(source), database.dialect
    columns = columns_for(inputs, mapped, stored)
    operands = read_inputs(dialect, inputs, columns, stored)
    for input in inputs:
        name = columns[input.name]
        if input.type is Type.TEXT or stored[name] not in (Stored.TEXT, Stored.ANY):
            continue
        column = dialect.quote(name)
        sample = f"SELECT {column} FROM {database.relation(source)} LIMIT {_SAMPLE_ROWS}"
        unread = database.query(
            f"SELECT DISTINCT {column} FROM ({sample}) AS sample "
            f"WHERE {operands[input.name].missing} LIMIT {_SAMPLE_CELLS}"
        )
        for cell in unread.column(0).to_pylist():
            with suppress(ValueError):
                if CELL_READERS[input.type](cell) is None:
                    continue
            raise RulecError(
                f"{dialect.title} cannot read {cell!r} in column {name!r} as the {input.type} "
                f"input {input.name!r}",
                "correct such cells, or convert the column in a view",
            )
    return stored
