"""Finding each input's column, and fitting its reading to what the column really holds."""

from collections.abc import Mapping, Sequence

from rulec.data.dialect import Dialect, Stored
from rulec.emit.sql.operands import Operand
from rulec.emit.sql.reading import read_column
from rulec.errors import RulecError, suggest
from rulec.model.cells import name_key
from rulec.model.inputs import Input
from rulec.model.types import Type

_NUMERIC = {Stored.FLOAT, Stored.DECIMAL, Stored.INTEGER}
_MOMENTS = {Stored.DATE, Stored.DATETIME, Stored.ZONED}
# Text columns can be read as anything. A double's or a timestamp's text differs by engine.
_READABLE = {
    Type.TEXT: {Stored.INTEGER, Stored.BOOLEAN, Stored.DATE, Stored.OTHER},
    Type.NUMBER: _NUMERIC,
    Type.INTEGER: _NUMERIC,
    Type.BOOLEAN: {Stored.BOOLEAN, Stored.INTEGER},
    Type.DATE: _MOMENTS,
    Type.DATETIME: _MOMENTS,
}


def columns_for(
    inputs: Sequence[Input], mapped: Mapping[str, str], stored: Mapping[str, Stored] | None
) -> dict[str, str]:
    """Each input's column. Among a real table's, letter case and spacing are forgiven."""
    columns = {each.name: mapped.get(each.name, each.name) for each in inputs}
    if stored is None:
        return columns
    for input, column in columns.items():
        near = [name for name in stored if name_key(name) == name_key(column)]
        if column not in stored and len(near) != 1:
            raise RulecError(
                f"the table has no column {column!r}",
                f"{suggest(column, stored)} (--map {input}=COLUMN reads the input from another)",
            )
        columns[input] = column if column in stored else near[0]
    return columns


def read_inputs(
    dialect: Dialect,
    inputs: Sequence[Input],
    columns: Mapping[str, str],
    stored: Mapping[str, Stored] | None = None,
) -> dict[str, Operand]:
    operands, seen = {}, dict[bytes, str]()
    for input in inputs:
        column = columns[input.name]
        if (other := seen.setdefault(dialect.identity(column), column)) != column:
            raise RulecError(
                f"{dialect.title} takes {other!r} and {column!r} for the same column",
                "give one of them another with --map INPUT=COLUMN",
            )
        holds = stored[column] if stored else Stored.ANY
        if holds not in {Stored.ANY, Stored.TEXT, *_READABLE[input.type]}:
            raise RulecError(
                f"{input.name!r} is declared {input.type}, but column {column!r} holds {holds}",
                "change the input's type, or cast the column in a view",
            )
        operands[input.name] = read_column(dialect, column, input.type, input.trimmed, holds)
    return operands
