"""The training rows, wherever they are kept: their counts, and what can be asked of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rulec.errors import Place
from rulec.kernels import Array
from rulec.learn.labels import no_rows
from rulec.learn.levels import Fetched
from rulec.learn.tree import Tree
from rulec.warehouse.keyed import Field
from rulec.warehouse.labels import Labelled
from rulec.warehouse.located import table_changed
from rulec.warehouse.ranks import RankedInput


class Tally(NamedTuple):
    """Rows counted by node, by the place of one input's cell, and by label."""

    nodes: Array
    places: Array
    labels: Array
    cases: Array
    weights: Array


class Entries(NamedTuple):
    """A node's rows by bin, which is (its input's first + rank) · classes + class."""

    bins: Array  # Ascending.
    cases: Array
    weights: Array

    def without(self, parts: Sequence["Entries"]) -> "Entries":
        cases, weights = self.cases.copy(), self.weights.copy()
        for part in parts:
            places = self.bins.searchsorted(part.bins).clip(None, len(self.bins) - 1)
            cases[places] -= part.cases
            weights[places] -= part.weights
            if (self.bins[places] != part.bins).any() or cases.min() < 0:
                raise table_changed()
        left = cases > 0
        return Entries(self.bins[left], cases[left], weights[left])


class Rows(ABC):
    def __init__(self, labelled: Labelled, fields: Sequence[Field], root: Sequence[Tally]) -> None:
        """`root` counts all rows by each input, or by anything if there is none."""
        self.weighted, self.whole = labelled.weighted, labelled.whole
        totals = root[0]
        cases = np.bincount(totals.labels, totals.cases, len(labelled.classes)).astype(np.int64)
        present = cases.nonzero()[0]
        if not len(present):
            raise no_rows(labelled.target.name, Place(labelled.located.source.name))
        self.classes = [labelled.classes[label] for label in present]
        self.class_cases = cases[present]
        self.class_weights: Array = np.bincount(totals.labels, totals.weights)[present]
        self._class_of = np.full(len(cases), -1, np.int16)
        self._class_of[present] = np.arange(len(present))
        self.inputs = [
            RankedInput.of(field, np.bincount(own.places, own.weights, len(field.coding.cells)))
            for field, own in zip(fields, root, strict=False)
        ]
        groups = {field.column: len(present) for field in fields}
        for field in fields:
            groups[field.column] *= len(field.coding.cells)
        self._groups = np.array(list(groups.values()))  # The most that each column can have.
        self.firsts = np.cumsum([0, *(each.scale.size + 1 for each in self.inputs)])
        self.root = self._entries(root, {0: int(cases.sum())})[0] if fields else None

    def cases_by_rank(self, input: int) -> Array:
        """The whole table's rows by the rank of one input and by class."""
        assert self.root
        start, end = self.firsts[input : input + 2] * len(self.classes)
        own = (start <= self.root.bins) & (self.root.bins < end)
        counts = np.bincount(self.root.bins[own] - start, self.root.cases[own], end - start)
        return counts.reshape(-1, len(self.classes))

    def count(self, tree: Tree, sizes: Mapping[int, int]) -> dict[int, Entries]:
        """The entries of these nodes, which should have so many rows."""
        return self._entries(self._tally(tree, list(sizes)), sizes)

    def most_entries(self, rows: int) -> float:
        """What counting a node of so many rows may take of `Budget.entries`."""
        return int(self._groups.clip(None, rows).sum())

    @abstractmethod
    def count_raised(self, tree: Tree, raised: Mapping[int, int]) -> Array:
        """Weights by leaf and class that would be new, if at each of some nodes the rows of the
        other children went to the one that is `raised`."""

    @abstractmethod
    def fetch(self, tree: Tree, nodes: Sequence[int]) -> Iterator[tuple[Array, Fetched]]:
        """The rows of these nodes, a few at a time, and the node of each."""

    @abstractmethod
    def _tally(self, tree: Tree, nodes: Sequence[int]) -> list[Tally]:
        """The rows of these nodes, by input."""

    def _classes_of(self, labels: Array) -> Array:
        classes: Array = self._class_of[labels]
        if classes.min(initial=0) < 0:
            raise table_changed()
        return classes

    def _fetched(self, places: Sequence[Array], labels: Array, weights: Array | None) -> Fetched:
        ranks = [
            input.ranks_of(own).astype(np.min_scalar_type(input.scale.size))
            for input, own in zip(self.inputs, places, strict=True)
        ]
        return Fetched(ranks, self._classes_of(labels), weights)

    def _entries(self, tallies: Sequence[Tally], sizes: Mapping[int, int]) -> dict[int, Entries]:
        classes = len(self.classes)
        width = self.firsts[-1] * classes
        bins = np.concatenate(
            [
                own.nodes * width
                + (first + input.ranks_of(own.places)) * classes
                + self._classes_of(own.labels)
                for input, first, own in zip(self.inputs, self.firsts, tallies, strict=False)
            ]
        )
        bins, places = np.unique(bins, return_inverse=True)  # Several cells may share a rank.
        cases = np.bincount(places, np.concatenate([own.cases for own in tallies]))
        weights = np.bincount(places, np.concatenate([own.weights for own in tallies]))
        entries = {}
        for node, size in sizes.items():
            span = slice(*bins.searchsorted([node * width, (node + 1) * width]))
            found = Entries(bins[span] - node * width, cases[span].copy(), weights[span].copy())
            if found.cases.sum() != size * len(tallies):
                raise table_changed()
            entries[node] = found
        return entries
