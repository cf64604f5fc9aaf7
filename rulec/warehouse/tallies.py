"""The one query that learning rests on: rows counted by column and value, all columns in a scan."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulec.data.arrays import one_chunk, to_arrow, to_numpy
from rulec.data.dialect import Dialect
from rulec.kernels import Array
from rulec.model.types import Type


class Key(NamedTuple):
    """An expression that the engine can group by exactly. NULL is its only missing value."""

    sql: str
    type: Type


def slot(type: Type) -> str:
    """The column of a tally that holds the keys of this type."""
    return f"a_{type}"


def slots(keys: Sequence[Key]) -> str:
    return ", ".join(dict.fromkeys(slot(key.type) for key in keys))


def tally_sql(
    dialect: Dialect, rows: str, keys: Sequence[Key], by: Sequence[str] = (), weighted: bool = False
) -> str:
    """The `cases` and their `weight` by the columns `by`, a key's `position`, and its value."""
    lists = {"position": [str(position) for position in range(len(keys))]}
    for type in dict.fromkeys(key.type for key in keys):
        null = dialect.literal(None, type)
        lists[slot(type)] = [key.sql if key.type is type else null for key in keys]
    templates = dialect.counting
    spread = templates["spread"].format(
        lists=", ".join(
            templates["list"].format(name=name, items=", ".join(items))
            for name, items in lists.items()
        ),
        count=len(keys),
        cells=", ".join(cell for row in zip(*lists.values(), strict=True) for cell in row),
    )
    carried = ", ".join([*by, *["weight"] * weighted, spread])
    groups = ", ".join([*by, *lists])
    return (
        f"SELECT {groups}, {sums(weighted)} "
        f"FROM (SELECT {carried} FROM {rows}) AS spread GROUP BY {groups}"
    )


def sums(weighted: bool) -> str:
    return "COUNT(*) AS cases" + ", SUM(weight) AS weight" * weighted


def by_key(tally: pa.Table, keys: Sequence[Key]) -> list[pa.Table]:
    """Each key's part of a tally, with its values in the column `cell`."""
    positions = numbers(tally, "position").astype(np.int16)
    order = positions.argsort(kind="stable")
    ends = np.bincount(positions, minlength=len(keys)).cumsum().tolist()
    tally = tally.combine_chunks()
    shared = [name for name in tally.column_names if name not in map(slot, Type)]
    return [
        tally.select([slot(key.type), *shared])
        .rename_columns(["cell", *shared])
        .take(to_arrow(order[start:end]))
        for key, start, end in zip(keys, [0, *ends], ends, strict=False)
    ]


def numbers(table: pa.Table | pa.RecordBatch, name: str) -> Array:
    """A column that has no NULLs."""
    return to_numpy(one_chunk(table[name]))


def weights_in(tally: pa.Table) -> Array:
    return numbers(tally, "weight" if "weight" in tally.column_names else "cases").astype(float)
