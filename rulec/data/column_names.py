"""What a table's columns are called, and finding the one that a user means."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from rulec.data.layout import Row, cell_text
from rulec.errors import Place, RulecError, suggest
from rulec.messages import notice
from rulec.model.cells import name_key


class ColumnNames:
    """`positions` has each column by a name of its own, but for a sheet's empty, unnamed ones."""

    def __init__(self, header: Sequence[str], top_rows: Sequence[Row] | None, source: str) -> None:
        self._top_rows, self._place = top_rows or (), Place(source)
        given = list(header) if top_rows is None else list(map(cell_text, header))
        self.positions = {
            chosen: position
            for position, chosen in enumerate(_distinct_names(given, source))
            if given[position] or top_rows is None or _is_used(position, top_rows)
        }

    def find(self, name: str) -> str:
        if name in self.positions:
            return name
        alike = self._by_key.get(name_key(name), [])
        if len(alike) != 1:
            fix = suggest(name, alike or self.positions)
            below = (cell for row in self._top_rows[:20] for cell in row)
            if not alike and name_key(name) in map(name_key, map(cell_text, below)):
                fix = "it stands below what was taken for the header: give its row as --header-row"
            raise RulecError(f"there is no column {name!r}", fix, self._place)
        return alike[0]

    def match(self, inputs: Iterable[str], mapped: Mapping[str, str]) -> dict[str, int]:
        """Each input's position. None is read from a column that another names exactly."""
        wanted = {name: mapped.get(name, name) for name in inputs}
        exact = set(wanted.values())
        positions = {}
        for name, column in wanted.items():
            found = self.find(column)
            if found != column and found in exact:
                fix = f"add it: {found!r} is another input"
                raise RulecError(f"there is no column {column!r}", fix, self._place)
            positions[name] = self.positions[found]
        return positions

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.positions:
            by_key.setdefault(name_key(name), []).append(name)
        return by_key


def _is_used(position: int, rows: Sequence[Row]) -> bool:
    return any(cell_text(row[position]) for row in rows if position < len(row))


def _distinct_names(names: Sequence[str], source: str) -> list[str]:
    """Name the unnamed columns by position, and number the repeats of a name."""
    taken = set(names)
    if len(taken) == len(names) and "" not in taken:
        return list(names)
    chosen, renamed = [], []
    uses: Counter[str] = Counter()
    for position, name in enumerate(names, 1):
        uses[name] += 1
        if not name or uses[name] > 1:
            fresh = f"{name}_{uses[name]}" if name else f"column_{position}"
            while fresh in taken:
                fresh += "_"
            taken.add(fresh)
            if name:
                renamed.append(f"{name!r} in column {position} is renamed {fresh!r}")
            name = fresh
        chosen.append(name)
    if renamed:
        notice(f"There are duplicate column names in {source}: {'; '.join(renamed[:10])}.")
    return chosen
