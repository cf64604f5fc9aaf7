"""Queries that count rows, by the values of many columns in one scan, and their results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulec.data.arrays import one_chunk, to_arrow, to_numpy
from rulec.data.database import Database
from rulec.data.dialect import Dialect
from rulec.kernels import Array
from rulec.model.types import Type


class Key(NamedTuple):
    """An expression that the engine can group by exactly. NULL is its only missing value."""

    sql: str
    type: Type


def _slot(type: Type) -> str:
    """The column of a tally that holds the keys of this type."""
    return f"a_{type}"


def slots(keys: Sequence[Key]) -> str:
    return ", ".join(dict.fromkeys(_slot(key.type) for key in keys))


def tally_sql(
    dialect: Dialect, rows: str, keys: Sequence[Key], by: Sequence[str] = (), weighted: bool = False
) -> str:
    """The `cases` and their `weight` by the columns `by`, a key's `position`, and its value."""
    lists = {"position": [str(position) for position in range(len(keys))]}
    for type in dict.fromkeys(key.type for key in keys):
        null = dialect.literal(None, type)
        lists[_slot(type)] = [key.sql if key.type is type else null for key in keys]
    templates = dialect.counting
    spread = templates["spread"].format(
        carried="".join(f"{name}, " for name in [*by, *["weight"] * weighted]),
        lists=", ".join(
            templates["list"].format(name=name, items=", ".join(items))
            for name, items in lists.items()
        ),
        picks=", ".join(templates.get("pick", "").format(name=name) for name in lists),
        rows=rows,
    )
    groups = ", ".join([*by, *lists])
    return f"SELECT {groups}, {sums(weighted)} FROM ({spread}) AS spread GROUP BY {groups}"


def rows_passing(database: Database, rows: str, tests: Sequence[str]) -> list[int]:
    """How many rows pass each test."""
    if not tests:
        return []
    counts = (f"COUNT(CASE WHEN {test} THEN 1 END) AS n{at}" for at, test in enumerate(tests))
    [found] = database.query(f"SELECT {', '.join(counts)} FROM {rows}").to_pylist()
    return list(found.values())


def sums(weighted: bool) -> str:
    return "COUNT(*) AS cases" + ", SUM(weight) AS weight" * weighted


def by_key(tally: pa.Table, keys: Sequence[Key]) -> list[pa.Table]:
    """Each key's part of a tally, with its values in the column `cell`."""
    parts = grouped(numbers(tally, "position").astype(np.min_scalar_type(len(keys))), len(keys))
    tally = tally.combine_chunks()
    shared = [name for name in tally.column_names if name not in map(_slot, Type)]
    return [
        tally.select([_slot(key.type), *shared])
        .rename_columns(["cell", *shared])
        .take(to_arrow(part))
        for key, part in zip(keys, parts, strict=True)
    ]


def grouped(groups: Array, count: int) -> list[Array]:
    """For each of so many groups, the indices at which it is found."""
    ends = np.bincount(groups, minlength=count).cumsum()
    return np.split(groups.argsort(kind="stable"), ends[:-1])


def numbers(table: pa.Table | pa.RecordBatch, name: str) -> Array:
    """A column that has no NULLs."""
    return to_numpy(one_chunk(table[name]))


def weights_in(tally: pa.Table) -> Array:
    return numbers(tally, "weight" if "weight" in tally.column_names else "cases").astype(float)
