"""The look at a table before learning: each input's type, and the few values that stand for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rulec.data.arrays import nulls, one_chunk, to_arrow, to_numpy
from rulec.data.limits import too_many_categories
from rulec.data.table import Column
from rulec.errors import Place, RulecError
from rulec.learn.preparation import leave_out_identifiers
from rulec.learn.roles import Roles
from rulec.learn.suspects import identifies_rows, named_as_identifier
from rulec.messages import notice, progress
from rulec.model.cells import read_number
from rulec.model.types import Type, Value
from rulec.warehouse.cells import MOST_VALUES, Cells, Typed, list_cells, typed
from rulec.warehouse.grids import Grid
from rulec.warehouse.keys import StoredColumns
from rulec.warehouse.labels import Labelled, case_settled
from rulec.warehouse.spelled import MOST_ODD, Spelling
from rulec.warehouse.tallies import Key, numbers

SURVEYING = "Surveying the table"
_FIRST_ROWS = 2 * MOST_VALUES  # A column with too many values in these is not grouped whole.
_FEW_SPELLINGS = 100  # So many numbers in text are simply listed in each test.
_SAMPLED_ROWS, _THINNEST_SAMPLE = 20_000, 1_021


@dataclass(frozen=True)
class Coding:
    """An input as the engine counts it: the `cells` that its key can be, and each one's value."""

    key: Key
    cells: pa.Array  # Ascending, if the key's type is ordered.
    values: Column
    grid: Grid | None = None  # If there is one, the cells number the intervals of the key.

    @property
    def cell_type(self) -> Type:
        return Type.INTEGER if self.grid else self.key.type


class Survey:
    def __init__(self, labelled: Labelled, stored: StoredColumns, roles: Roles) -> None:
        self._labelled, self._stored, self.roles = labelled, stored, roles
        self._database, self._source = labelled.located.database, labelled.located.source
        self.spellings: dict[str, Mapping[Value, tuple[Value, ...]]] = {}

    def codings(self, merge_case: bool) -> list[Coding]:
        """One for each of `roles.inputs`, from which this takes the identifiers out."""
        listed = self._listed({name: self._stored.key(name) for name in self.roles.inputs})
        progress(SURVEYING, 0.3)
        found = {name: self._typed(name, cells) for name, cells in listed.items()}
        read = {
            name: key
            for name, cells in listed.items()
            if (key := self._read_by_engine(name, cells, found)) is not None
        }
        for name, cells in self._listed(read).items():
            listed[name] = cells
            found[name] = typed(self._source, name, cells, found[name].column.type)
        identifiers = [n for n in listed if self._is_identifier(listed[n], found[n].by_cell)]
        self.roles = leave_out_identifiers(self.roles, identifiers)

        codings = {}
        for name in self.roles.inputs:
            if listed[name].complete:
                values, spellings = case_settled(found[name], merge_case)
                self.spellings.update(spellings)
                codings[name] = Coding(listed[name].key, listed[name].cells, values)
            elif not found[name].column.type.ordered:
                raise too_many_categories(name, self._distinct(listed[name].key)[0])
        crowded = [name for name in self.roles.inputs if name not in codings]
        progress(SURVEYING, 0.4)
        codings |= self._in_intervals({n: (listed[n].key, found[n].column.type) for n in crowded})
        return [codings[name] for name in self.roles.inputs]

    def _listed(self, keys: Mapping[str, Key]) -> dict[str, Cells]:
        listed: dict[str, Cells] = {}
        for first_rows in (True, False) if self._labelled.rows > 3 * _FIRST_ROWS else (False,):
            names = [name for name in keys if name not in listed or listed[name].complete]
            rows = self._labelled.select({f"k{at}": keys[n].sql for at, n in enumerate(names)})
            if first_rows:
                rows = f"(SELECT * FROM {rows} LIMIT {_FIRST_ROWS}) AS head"
            named = [Key(f"k{at}", keys[name].type) for at, name in enumerate(names)]
            for name, cells in zip(names, list_cells(self._database, rows, named), strict=True):
                listed[name] = replace(cells, key=keys[name])
        return listed

    def _typed(self, name: str, cells: Cells) -> Typed:
        categorical = self._stored.is_categorical(name)
        return typed(self._source, name, cells, self.roles.types.get(name), False, categorical)

    def _read_by_engine(self, name: str, listed: Cells, found: dict[str, Typed]) -> Key | None:
        """A key in the order of the values, for a column that holds them as text."""
        type = found[name].column.type
        if listed.key.type is not Type.TEXT or not type.ordered or listed.size <= _FEW_SPELLINGS:
            return None
        spelling = Spelling(self._database.dialect, listed, type, self._source.reading.decimal)
        if listed.complete:
            return spelling.key(listed.cells, found[name].by_cell)
        odd = self._listed({name: spelling.odd_cells()})[name]
        known = odd.cells.is_valid()
        plain_rows = self._labelled.rows - odd.cases[to_numpy(known)].sum()
        cases = [listed.cases * plain_rows / listed.cases.sum(), odd.cases[to_numpy(known)]]
        cells = pa.concat_arrays([listed.cells, odd.cells.filter(known)])
        found[name] = self._typed(name, replace(listed, cells=cells, cases=np.hstack(cases) + 1e-9))
        if not found[name].column.type.ordered:
            return None
        key = spelling.key(cells, found[name].by_cell) if odd.complete else None
        if key is None or found[name].column.type is not type:
            raise RulecError(
                f"column {name!r} holds its values as text, and over {MOST_ODD:,} of them in a "
                f"spelling that {self._database.dialect.title} cannot read",
                "convert the column first, or leave it out with --exclude",
                Place(self._source.name),
            )
        return key

    def _is_identifier(self, listed: Cells, values: Column) -> bool:
        numeric = values.type in (Type.NUMBER, Type.INTEGER) and named_as_identifier(values.name)
        if values.name in self.roles.asked_for or not (numeric or values.type is Type.TEXT):
            return False
        known = ~values.missing()
        if (values.values[known] != np.floor(values.values[known])).any():
            return False
        if not listed.complete:
            return identifies_rows(*self._distinct(listed.key), self._labelled.rows)
        distinct = len(np.unique(values.values[known]))
        return identifies_rows(distinct, int(listed.cases[known].sum()), self._labelled.rows)

    def _distinct(self, key: Key) -> tuple[int, int]:
        """How many different values there are, and how many rows have one."""
        counts = self._database.query(
            "SELECT COUNT(DISTINCT k) AS different, COUNT(k) AS known "
            f"FROM {self._labelled.select({'k': key.sql})}"
        )
        return int(numbers(counts, "different")[0]), int(numbers(counts, "known")[0])

    def _in_intervals(self, inputs: Mapping[str, tuple[Key, Type]]) -> dict[str, Coding]:
        if not inputs:
            return {}
        dialect = self._database.dialect
        measures = {f"k{at}": self._measure(*each) for at, each in enumerate(inputs.values())}
        # Chosen by their values, so that the order of the rows changes nothing.
        one_in = min(self._labelled.rows // _SAMPLED_ROWS + 1, _THINNEST_SAMPLE)
        columns = ", ".join(measures)
        sample = self._database.query(
            f"SELECT {columns} FROM {self._labelled.select(measures)} "
            f"WHERE {dialect.counting['hash'].format(items=columns)} % {one_in} = 0"
        )
        codings = {}
        for (name, (_, type)), (column, measure) in zip(
            inputs.items(), measures.items(), strict=True
        ):
            grid = Grid(to_numpy(one_chunk(sample[column].drop_null())), type)
            edges = np.append(grid.edges, 0)
            cells = to_arrow(np.arange(len(edges)), np.arange(len(edges)) == len(grid.edges))
            ordinals = (
                edges if type is Type.NUMBER else edges.clip(None, 2.0**63 - 1024).astype(int)
            )
            codings[name] = Coding(
                Key(measure, Type.NUMBER), cells, Column(name, type, ordinals, nulls(cells)), grid
            )
            notice(
                f"{name!r} has more than {MOST_VALUES:,} different values, so it is cut at "
                f"quantiles into {len(grid.edges):,} intervals, and thresholds lie between those."
            )
        return codings

    def _measure(self, key: Key, type: Type) -> str:
        """The ordinal of a key's value as a double, or NULL for one that --na names."""
        dialect = self._database.dialect
        if key.type in (Type.DATE, Type.DATETIME):
            unit = 86_400e6 if type is Type.DATE else 1
            microseconds = dialect.counting["microseconds"].format(
                moment=f"CAST({key.sql} AS {dialect.types[Type.DATETIME]})"
            )
            sql = f"FLOOR({microseconds} / {dialect.literal(unit, Type.NUMBER)})"
            return f"CAST({sql} AS {dialect.types[Type.NUMBER]})"
        sql = f"CAST({key.sql} AS {dialect.types[Type.NUMBER]})"
        for marker in self._source.reading.na:
            try:
                number = read_number(marker)
            except ValueError:
                continue
            if number is not None:
                sql = f"NULLIF({sql}, {dialect.literal(number, Type.NUMBER)})"
        return sql
