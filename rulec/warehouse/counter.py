"""Answering the learner with as few scans, over as few rows, as the budget allows."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rulec.kernels import Array
from rulec.learn.choose.search import ENTRY
from rulec.learn.levels import Fetched, Splitter
from rulec.learn.tree import Tree
from rulec.messages import progress
from rulec.warehouse.budget import MOST_LEAVES, Budget, packed
from rulec.warehouse.located import table_changed
from rulec.warehouse.routing import branch_by_rank
from rulec.warehouse.rows import Entries, Rows
from rulec.warehouse.spool import Spool
from rulec.warehouse.tallies import grouped

PRUNING = "Pruning the tree"


@dataclass
class _Family:
    """Siblings to count. The `heir` is not counted: it has what the others leave of `whole`."""

    counted: list[int]
    heir: int | None = None
    whole: Entries | None = None


class BudgetedCounter:
    """The `Counter` of one tree."""

    def __init__(self, rows: Rows, budget: Budget) -> None:
        self._rows, self._budget = rows, budget
        self._sizes = {0: int(rows.class_cases.sum())}  # Rows, whatever they weigh.
        self._parents: dict[int, Entries | None] = {}  # Of the last level, if there was room.
        self._kept = 0  # How many entries those hold.

    def count_level(self, tree: Tree, leaves: list[int], split: Splitter) -> list[int]:
        if leaves == [0] and self._rows.root:
            self._split(0, self._rows.root, split)
            return []
        fetchable = sum(self._sizes[leaf] for leaf in leaves) <= self._budget.rows_in_all
        most = self._budget.rows_at_once if fetchable else 0
        due = {leaf for leaf in leaves if self._sizes[leaf] > most}
        families = list(self._families(tree, due))
        self._parents, self._kept = {}, 0
        for batch in packed(families, self._share_of_a_scan, 1.0):
            level = tree.nodes["depth"][min(due)] + 1
            settled = 1 - sum(self._sizes[leaf] for leaf in due) / self._sizes[0]
            progress(f"Counting level {level} of the tree", settled)
            entries = self._count(tree, batch)
            for leaf in sorted(due.intersection(entries)):
                self._split(leaf, entries.pop(leaf), split)
        return [leaf for leaf in leaves if leaf not in due]

    def fetch(self, tree: Tree, leaves: list[int]) -> Iterator[tuple[Fetched, dict[int, int]]]:
        """One scan sorts the rows into batches on disk. Asking for each would take a scan each."""
        if not leaves:
            return
        batches = list(packed(sorted(leaves), self._sizes.__getitem__, self._budget.rows_at_once))
        batch_of = np.zeros(len(tree.nodes), np.min_scalar_type(len(batches)))
        for number, batch in enumerate(batches):
            batch_of[batch] = number
        found = np.zeros(len(tree.nodes), np.int64)
        total = sum(self._sizes[leaf] for leaf in leaves)
        with closing(Spool()) as spool:
            for nodes, (ranks, labels, weights) in self._rows.fetch(tree, leaves):
                columns = [nodes, labels, *ranks, *([] if weights is None else [weights])]
                for number, chosen in enumerate(grouped(batch_of[nodes], len(batches))):
                    if len(chosen):
                        spool.write(number, [column.take(chosen) for column in columns])
                found += np.bincount(nodes, minlength=len(found))
                progress("Fetching the branches", found.sum() / (total + 1))
            if any(found[leaf] != self._sizes[leaf] for leaf in leaves):
                raise table_changed()
            for number, batch in enumerate(batches):
                progress("Finishing the branches", number / len(batches))
                sizes = {leaf: self._sizes[leaf] for leaf in batch}
                yield self._by_leaf(spool.read(number), batch), sizes

    def count_leaves(self, tree: Tree, trial: Tree, roots: Array) -> Array:
        """The raised child's own rows stay where they are, so only its siblings' are counted."""
        progress(PRUNING, min(0.99, tree.counts[roots].sum() / tree.counts[0].sum()))
        raised = {
            root: next(c for c in tree.children(root) if tree.nodes[c] == trial.nodes[root])
            for root in roots.tolist()
        }
        counts: Array = tree.counts + self._rows.count_raised(tree, raised)
        for root, child in raised.items():
            if not np.allclose(
                counts[tree.leaves(child)].sum(axis=0), tree.counts[root], rtol=1e-9
            ):
                raise table_changed()
        return counts

    def _families(self, tree: Tree, due: set[int]) -> Iterator[_Family]:
        """A leaf is due only just after it was made, so its parent is of the last level."""
        for parent, whole in self._parents.items():
            children = [child for child in tree.children(parent) if self._sizes[child]]
            heir = max(children, key=self._sizes.__getitem__)
            extra = sum(self._sizes[child] for child in children if child not in due)
            if whole is not None and heir in due and extra < self._sizes[heir]:
                yield _Family([child for child in children if child != heir], heir, whole)
            else:
                yield from (_Family([child]) for child in children if child in due)

    def _share_of_a_scan(self, family: _Family) -> float:
        entries = sum(self._rows.most_entries(self._sizes[node]) for node in family.counted)
        return max(entries / self._budget.entries, len(family.counted) / MOST_LEAVES)

    def _count(self, tree: Tree, families: Sequence[_Family]) -> dict[int, Entries]:
        sizes = {node: self._sizes[node] for family in families for node in family.counted}
        entries = self._rows.count(tree, sizes)
        for family in families:
            if family.heir is not None and family.whole is not None:
                others = [entries[node] for node in family.counted]
                entries[family.heir], family.whole = family.whole.without(others), None
        return entries

    def _split(self, node: int, counted: Entries, split: Splitter) -> None:
        firsts = self._rows.firsts
        entries = np.empty(len(counted.bins), ENTRY)
        places, entries["label"] = np.divmod(counted.bins, len(self._rows.classes))
        edges = places.searchsorted(firsts)
        entries["rank"] = places - firsts[:-1].repeat(np.diff(edges))
        entries["weight"] = counted.weights
        tree = split(node, entries, edges)
        if not (children := tree.children(node)):
            return
        input = tree.nodes["input"][node]
        own = slice(*edges[input : input + 2])
        by_rank = branch_by_rank(tree, node, self._rows.inputs[input].scale.size)
        branches = by_rank[entries["rank"][own]]
        sizes = np.bincount(branches, counted.cases[own], len(children)).astype(int).tolist()
        self._sizes.update(zip(children, sizes, strict=True))
        # Fractions would not cancel exactly.
        keep = self._rows.whole and self._kept < 2 * self._budget.entries
        self._kept += len(entries) * keep
        self._parents[node] = counted if keep else None

    def _by_leaf(self, columns: list[Array], leaves: list[int]) -> Fetched:
        nodes = columns.pop(0)
        if len(leaves) > 1:
            turns = np.zeros(leaves[-1] + 1, np.min_scalar_type(len(leaves)))  # These sort faster.
            turns[leaves] = np.arange(len(leaves))
            order = turns[nodes].argsort(kind="stable")
            for column in columns:
                column[:] = column[order]
        labels, *ranks = columns
        weights = ranks.pop() if self._rows.weighted else None
        return Fetched(ranks, labels, weights)
