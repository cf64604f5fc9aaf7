"""Training rows that stay in their engine, where queries route and count them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from rulec.kernels import Array
from rulec.learn.levels import Fetched
from rulec.learn.tree import Tree
from rulec.model.types import Type
from rulec.warehouse.budget import MOST_LEAVES
from rulec.warehouse.keyed import Keyed
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import streamed
from rulec.warehouse.long_cases import kept_apart
from rulec.warehouse.routing import Router
from rulec.warehouse.rows import Rows, Tally
from rulec.warehouse.tallies import Key, by_key, numbers, sums, tally_sql, weights_in


class EngineRows(Rows):
    def __init__(self, labelled: Labelled, keyed: Keyed) -> None:
        self.database, self._keyed = labelled.located.database, keyed
        self.weighted = labelled.weighted
        super().__init__(
            labelled,
            keyed.fields,
            self._tallied(f"(SELECT *, 0 AS node FROM {keyed.relation}) AS routed"),
        )
        self._router = Router(self.database.dialect, self.inputs)

    def count_raised(self, tree: Tree, raised: Mapping[int, int]) -> Array:
        wanted = [(pair, leaf) for pair in raised.items() for leaf in tree.leaves(pair[1]).tolist()]
        counts = np.zeros_like(tree.counts)
        for start in range(0, len(wanted), MOST_LEAVES):
            some: dict[tuple[int, int], list[int]] = {}
            for pair, leaf in wanted[start : start + MOST_LEAVES]:
                some.setdefault(pair, []).append(leaf)
            rows = self._routed(self._router.to_raised_leaves(tree, some))
            tally = self.database.query(
                f"SELECT node, label, {sums(self.weighted)} FROM {rows} GROUP BY 1, 2"
            )
            classes = self._classes_of(numbers(tally, "label"))
            counts[numbers(tally, "node"), classes] = weights_in(tally)
        return counts

    def fetch(self, tree: Tree, nodes: Sequence[int]) -> Iterator[tuple[Array, Fetched]]:
        for start in range(0, len(nodes), MOST_LEAVES):
            rows = self._routed(self._router.to_nodes(tree, nodes[start : start + MOST_LEAVES]))
            names = ["node", "label", *["weight"] * self.weighted]
            names += [column.sql for column in self._keyed.columns]
            for batch in streamed(self.database, f"SELECT * FROM {rows}", names):
                places = [field.places(batch[field.column.sql]) for field in self._keyed.fields]
                weights = numbers(batch, "weight") if self.weighted else None
                labels = numbers(batch, "label")
                reached = numbers(batch, "node").astype(np.int32)
                yield reached, self._fetched(places, labels, weights)

    def _tally(self, tree: Tree, nodes: Sequence[int]) -> list[Tally]:
        return self._tallied(self._routed(self._router.to_nodes(tree, nodes)))

    def _routed(self, route: str) -> str:
        dialect = self.database.dialect
        node = kept_apart(dialect, route, "label")
        routed = dialect.counting["routed"].format(node=node, rows=self._keyed.relation)
        return f"(SELECT * FROM ({routed}) AS routed WHERE node IS NOT NULL) AS wanted"

    def _tallied(self, rows: str) -> list[Tally]:
        keys = self._keyed.columns or [Key("0", Type.INTEGER)]
        sql = tally_sql(self.database.dialect, rows, keys, ["node", "label"], self.weighted)
        parts = by_key(self.database.query(sql), keys)
        if not self._keyed.fields:
            return [_tally_of(parts[0], numbers(parts[0], "cell"))]
        by_column = dict(zip(keys, parts, strict=True))
        return [
            _tally_of(part := by_column[field.column], field.places(part["cell"]))
            for field in self._keyed.fields
        ]


def _tally_of(part: pa.Table, places: Array) -> Tally:
    nodes, labels, cases = (numbers(part, name) for name in ("node", "label", "cases"))
    return Tally(nodes, places, labels, cases, weights_in(part))
