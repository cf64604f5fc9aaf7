"""Training rows that were fetched once and are kept on disk, where kernels route and count them.

A scan of these takes a fraction of a query's time, however large the table.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, at, kernel
from rulec.learn.levels import Fetched
from rulec.learn.tree import LEAF, Tree, branch_of
from rulec.messages import progress
from rulec.warehouse.keyed import Keyed
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import streamed
from rulec.warehouse.routing import on_the_way
from rulec.warehouse.rows import Rows, Tally
from rulec.warehouse.spool import Spool
from rulec.warehouse.tallies import numbers

_BINS_AN_ENTRY = 8  # A histogram's bin takes less memory than a row of counts from an engine.
_NOWHERE = -1  # As a row's node or histogram.


class _Block(NamedTuple):
    places: Array  # [row, input]: where the cell stands among its input's.
    labels: Array
    weights: Array  # [row, 1], or [row, 0] if each weighs 1.


def histogram_entries(labelled: Labelled, keyed: Keyed) -> float:
    """What one node's histogram takes of `Budget.entries`."""
    cells = sum(len(field.coding.cells) for field in keyed.fields)
    return cells * len(labelled.classes) / _BINS_AN_ENTRY


class DiskRows(Rows):
    def __init__(self, labelled: Labelled, keyed: Keyed, spool: Spool) -> None:
        self._spool, self._blocks = spool, 0
        self._histogram_entries = histogram_entries(labelled, keyed)
        self._starts = np.cumsum([0, *(len(field.coding.cells) for field in keyed.fields)])
        self._shape = (1 + labelled.weighted, self._starts[-1], len(labelled.classes))
        root, done = np.zeros((1, *self._shape)), 0
        for block in _blocks_of(labelled, keyed):
            spool.write(self._blocks, block)
            _count(block, self._starts, np.zeros(len(block.labels), np.int32), root)
            self._blocks, done = self._blocks + 1, done + len(block.labels)
            progress("Reading the table", done / (labelled.rows + 1))
        super().__init__(labelled, keyed.fields, self._tallies(root, [0]))
        self._ranks = np.concatenate([input.ranks for input in self.inputs])

    def most_entries(self, rows: int) -> float:
        return super().most_entries(rows) + self._histogram_entries

    def count_raised(self, tree: Tree, raised: Mapping[int, int]) -> Array:
        instead = {c: own for root, own in raised.items() for c in tree.children(root) if c != own}
        counts, has_test = np.zeros_like(tree.counts), tree.nodes["input"] != LEAF
        for block, nodes in self._routed(tree, instead):
            _descend(tree, has_test, self._ranks, self._starts, block.places, nodes)
            moved = (nodes != _NOWHERE).nonzero()[0]
            bins = nodes[moved] * len(self.classes) + self._classes_of(block.labels[moved])
            np.add.at(counts.ravel(), bins, block.weights[moved, 0] if self.weighted else 1.0)
        return counts

    def fetch(self, tree: Tree, nodes: Sequence[int]) -> Iterator[tuple[Array, Fetched]]:
        for block, found in self._routed(tree, {node: node for node in nodes}):
            wanted = (found != _NOWHERE).nonzero()[0]
            places, labels, weights = (each.take(wanted, axis=0) for each in block)
            own = weights[:, 0] if self.weighted else None
            yield found[wanted], self._fetched(list(places.T), labels, own)

    def _tally(self, tree: Tree, nodes: Sequence[int]) -> list[Tally]:
        histograms = np.zeros((len(nodes), *self._shape))
        for block, turns in self._routed(tree, {node: turn for turn, node in enumerate(nodes)}):
            _count(block, self._starts, turns, histograms)
        return self._tallies(histograms, nodes)

    def _routed(self, tree: Tree, marks: Mapping[int, int]) -> Iterator[tuple[_Block, Array]]:
        """Each block, and for each of its rows the mark of the node that it reaches, if any."""
        passes = on_the_way(tree.preorder()[1], marks)
        passes[list(marks)] = False
        mark_of = np.full(len(passes), _NOWHERE, np.int32)
        mark_of[list(marks)] = list(marks.values())
        for number in range(self._blocks):
            block = _Block(*self._spool.read(number))
            nodes = np.zeros(len(block.labels), np.int32)
            _descend(tree, passes, self._ranks, self._starts, block.places, nodes)
            yield block, mark_of.take(nodes)

    def _tallies(self, histograms: Array, nodes: Sequence[int]) -> list[Tally]:
        tallies = []
        for start, end in pairwise(self._starts):
            cases, weights = histograms[:, 0, start:end], histograms[:, -1, start:end]
            turns, places, labels = found = cases.nonzero()
            tallies.append(
                Tally(np.take(nodes, turns), places, labels, cases[found], weights[found])
            )
        return tallies


def _blocks_of(labelled: Labelled, keyed: Keyed) -> Iterator[_Block]:
    most = max(len(field.coding.cells) for field in keyed.fields)
    names = ["label", *["weight"] * labelled.weighted, *(key.sql for key in keyed.columns)]
    for batch in streamed(labelled.located.database, f"SELECT * FROM {keyed.relation}", names):
        places = np.empty(
            (len(batch), len(keyed.fields)), np.uint16 if most <= 2**16 else np.uint32
        )
        for input, field in enumerate(keyed.fields):
            places[:, input] = field.places(batch[field.column.sql])
        weights = np.empty((len(batch), int(labelled.weighted)))
        if labelled.weighted:
            weights[:, 0] = numbers(batch, "weight")
        yield _Block(places, numbers(batch, "label").astype(np.int16), weights)


@kernel
def _descend(
    tree: Tree, passes: Array, ranks: Array, starts: Array, places: Array, nodes: Array
) -> None:
    """Move each row down from its node until it is at one that it does not pass."""
    for row in range(len(nodes)):
        node = nodes[row]
        while node != _NOWHERE and passes[at(node)]:
            test = tree.nodes[at(node)]
            rank = ranks[at(starts[at(test.input)] + places[row, at(test.input)])]
            node = test.first + branch_of(test, tree.routes, rank)
        nodes[row] = node


@kernel
def _count(block: _Block, starts: Array, turns: Array, histograms: Array) -> None:
    """Add each row to the histogram that `turns` gives it: [cases or weights, cell, label]."""
    for row in range(len(turns)):
        if turns[row] != _NOWHERE:
            turn, label = at(turns[row]), at(block.labels[row])
            for input in range(block.places.shape[1]):
                cell = at(starts[input] + block.places[row, input])
                histograms[turn, 0, cell, label] += 1.0
                if block.weights.shape[1]:
                    histograms[turn, 1, cell, label] += block.weights[row, 0]
