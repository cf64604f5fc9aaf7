"""The training rows in their engine, and all that the learner asks of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulec.errors import Place, RulecError
from rulec.kernels import Array
from rulec.learn.levels import Fetched
from rulec.learn.preparation import no_rows
from rulec.warehouse.budget import packed
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import streamed, table_changed, temporary_name
from rulec.warehouse.long_cases import kept_apart
from rulec.warehouse.ranks import RankedInput, places_of
from rulec.warehouse.survey import Coding
from rulec.warehouse.tallies import Key, by_key, numbers, sums, tally_sql, weights_in


class Entries(NamedTuple):
    """A node's rows by cell, which is (its input's first + rank) · classes + class."""

    cells: Array  # Ascending.
    cases: Array
    weights: Array

    def without(self, parts: Sequence["Entries"]) -> "Entries":
        cases, weights = self.cases.copy(), self.weights.copy()
        for part in parts:
            places = self.cells.searchsorted(part.cells).clip(None, len(self.cells) - 1)
            cases[places] -= part.cases
            weights[places] -= part.weights
            if (self.cells[places] != part.cells).any() or cases.min() < 0:
                raise table_changed()
        left = cases > 0
        return Entries(self.cells[left], cases[left], weights[left])


@contextmanager
def keyed_rows(labelled: Labelled, codings: Sequence[Coding]) -> Iterator[tuple[str, bool]]:
    """What stands after FROM for the rows' keys, and whether that is a copy of them.

    A copy spares each later scan the reading. It is made where it takes no right to write.
    """
    database = labelled.located.database
    read = labelled.select({f"m{at}": coding.key.sql for at, coding in enumerate(codings)})
    keys = ["label", *["weight"] * (labelled.weight is not None)]
    for at, coding in enumerate(codings):
        cell = coding.grid.sql(database.dialect, f"m{at}") if coding.grid else f"m{at}"
        keys.append(f"{kept_apart(database.dialect, cell, 'label')} AS k{at}")
    template = database.dialect.counting["copy" if labelled.located.scratch else "cache"]
    if not template:
        keys += [f"m{at}" for at, coding in enumerate(codings) if coding.grid]
        yield f"(SELECT {', '.join(keys)} FROM {read}) AS coded", False
        return
    name = temporary_name()
    try:
        database.execute(template.format(name=name, query=f"SELECT {', '.join(keys)} FROM {read}"))
        yield name, True
    finally:
        if not labelled.located.scratch:
            with suppress(RulecError):
                database.execute(f"DROP VIEW IF EXISTS {name}")


class EngineRows:
    """Making one counts the whole table, which gives the ranks and the `root`'s entries."""

    def __init__(
        self, labelled: Labelled, codings: Sequence[Coding], rows: str, copied: bool
    ) -> None:
        self.database, self._rows = labelled.located.database, rows
        self._weighted = labelled.weight is not None
        self.whole = labelled.whole
        self._keys = [Key(f"k{at}", coding.cell_type) for at, coding in enumerate(codings)]
        totals = self.database.query(f"SELECT label, {sums(self._weighted)} FROM {rows} GROUP BY 1")
        totals = totals.sort_by("label")
        if not totals.num_rows:
            raise no_rows(labelled.target.name, Place(labelled.located.source.name))
        labels = numbers(totals, "label")
        self.classes = [labelled.classes[label] for label in labels]
        self.class_cases, self.class_weights = numbers(totals, "cases"), weights_in(totals)
        self._class_of = np.full(len(labelled.classes), -1, np.int32)
        self._class_of[labels] = np.arange(len(labels))

        parts = self._tally(f"(SELECT *, 0 AS node FROM {rows}) AS routed") if codings else []
        self.inputs = []
        for coding, part in zip(codings, parts, strict=True):
            places = places_of(part["cell"], coding.cells)
            weights = np.bincount(places, weights_in(part), len(coding.cells))
            self.inputs.append(RankedInput.of(coding, weights, bool(coding.grid) and not copied))
        self.firsts = np.cumsum([0, *(each.scale.size + 1 for each in self.inputs)])
        self.root = self._entries(parts, {0: int(self.class_cases.sum())})[0] if parts else None

    def cases_by_rank(self, input: int) -> Array:
        """The whole table's rows by the rank of one input and by class."""
        assert self.root
        start, end = self.firsts[input : input + 2] * len(self.classes)
        own = (start <= self.root.cells) & (self.root.cells < end)
        counts = np.bincount(self.root.cells[own] - start, self.root.cases[own], end - start)
        return counts.reshape(-1, len(self.classes))

    def count(self, route: str, sizes: dict[int, int]) -> dict[int, Entries]:
        """The entries of the nodes that `route` leads to, which should have so many rows."""
        return self._entries(self._tally(self._routed(route)), sizes)

    def count_classes(self, route: str, nodes: int) -> Array:
        """Weights by node and class."""
        tally = self.database.query(
            f"SELECT node, label, {sums(self._weighted)} FROM {self._routed(route)} GROUP BY 1, 2"
        )
        counts = np.zeros((nodes, len(self.classes)))
        counts[numbers(tally, "node"), self._labels(tally)] = weights_in(tally)
        return counts

    def fetch(self, route: str, at_once: int) -> Iterator[list[Array]]:
        """The rows that `route` leads anywhere, about so many at a time: their nodes, and then
        the columns that `as_fetched` takes."""
        columns = ["node", "label", *["weight"] * self._weighted, *(key.sql for key in self._keys)]
        batches = streamed(self.database, f"SELECT * FROM {self._routed(route)}", columns)
        for parts in packed(map(self._ranked, batches), lambda part: len(part[0]), at_once):
            # Each part lets go of a column as it is joined, so that little is held twice.
            yield [np.concatenate([part.pop(0) for part in parts]) for _ in range(len(parts[0]))]

    def as_fetched(self, columns: list[Array]) -> Fetched:
        labels, *rest = columns
        return Fetched(rest[self._weighted :], labels, rest[0] if self._weighted else None)

    def _ranked(self, batch: pa.RecordBatch) -> list[Array]:
        weights = [numbers(batch, "weight").copy()] if self._weighted else []
        ranks = (
            input.ranks_of(batch[key.sql]).astype(np.min_scalar_type(input.scale.size))
            for input, key in zip(self.inputs, self._keys, strict=True)
        )
        labels = self._labels(batch).astype(np.int16)
        return [numbers(batch, "node").astype(np.int32), labels, *weights, *ranks]

    def _routed(self, route: str) -> str:
        dialect = self.database.dialect
        node = kept_apart(dialect, route, "label")
        routed = dialect.counting["routed"].format(node=node, rows=self._rows)
        return f"(SELECT * FROM ({routed}) AS routed WHERE node IS NOT NULL) AS wanted"

    def _tally(self, rows: str) -> list[pa.Table]:
        sql = tally_sql(self.database.dialect, rows, self._keys, ["node", "label"], self._weighted)
        return by_key(self.database.query(sql), self._keys)

    def _labels(self, table: pa.Table | pa.RecordBatch) -> Array:
        labels: Array = self._class_of[numbers(table, "label")]
        if labels.min(initial=0) < 0:
            raise table_changed()
        return labels

    def _entries(self, parts: Sequence[pa.Table], sizes: dict[int, int]) -> dict[int, Entries]:
        classes = len(self.classes)
        width = self.firsts[-1] * classes
        cells = np.concatenate(
            [
                numbers(part, "node") * width
                + (first + input.ranks_of(part["cell"])) * classes
                + self._labels(part)
                for input, first, part in zip(self.inputs, self.firsts, parts, strict=False)
            ]
        )
        cells, places = np.unique(cells, return_inverse=True)  # Several spellings share a rank.
        cases = np.bincount(places, np.concatenate([numbers(part, "cases") for part in parts]))
        weights = np.bincount(places, np.concatenate([weights_in(part) for part in parts]))
        entries = {}
        for node, size in sizes.items():
            span = slice(*cells.searchsorted([node * width, (node + 1) * width]))
            own = Entries(cells[span] - node * width, cases[span].copy(), weights[span].copy())
            if own.cases.sum() != size * len(parts):
                raise table_changed()
            entries[node] = own
        return entries
