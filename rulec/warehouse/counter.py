"""Answering the learner with as few queries, over as few rows, as the budget allows."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rulec.kernels import Array
from rulec.learn.choose.search import ENTRY
from rulec.learn.grow.recount import recounted
from rulec.learn.levels import Fetched, Splitter
from rulec.learn.problem import Problem
from rulec.learn.tree import Tree
from rulec.messages import progress
from rulec.warehouse.budget import Budget, packed
from rulec.warehouse.located import table_changed
from rulec.warehouse.routing import Router, branch_by_rank
from rulec.warehouse.rows import EngineRows, Entries
from rulec.warehouse.spool import Spool

PRUNING = "Pruning the tree"
_MOST_LEAVES = 10_000  # In one query's CASE.
_FEW_LEAVES = 500  # With more, rows that are in this process anyway are quicker routed here.


@dataclass
class _Family:
    """Siblings to count. The `heir` is not counted: it has what the others leave of `whole`."""

    counted: list[int]
    heir: int | None = None
    whole: Entries | None = None


class EngineCounter:
    def __init__(self, rows: EngineRows, problem: Problem, budget: Budget) -> None:
        self._rows, self._problem, self._budget = rows, problem, budget
        self._router = Router(rows.database.dialect, rows.inputs)
        self._bins = np.diff(rows.firsts) * len(rows.classes)
        self._sizes = {0: int(rows.class_cases.sum())}  # Rows, whatever they weigh.
        self._parents: dict[int, Entries | None] = {}  # Of the last level, if there was room.
        self._kept = 0

    def count_level(self, tree: Tree, leaves: list[int], split: Splitter) -> list[int]:
        if leaves == [0] and self._rows.root:
            self._split(0, self._rows.root, split)
            return []
        fetchable = sum(self._sizes[leaf] for leaf in leaves) <= self._budget.rows_in_all
        most = self._budget.rows_at_once if fetchable else 0
        due = {leaf for leaf in leaves if self._sizes[leaf] > most}
        families = list(self._families(tree, due))
        self._parents, self._kept = {}, 0
        for batch in packed(families, self._share_of_a_query, 1.0):
            level = tree.nodes["depth"][min(due)] + 1
            settled = 1 - sum(self._sizes[leaf] for leaf in due) / self._sizes[0]
            progress(f"Counting level {level} of the tree", settled)
            entries = self._count(tree, batch)
            for leaf in sorted(due.intersection(entries)):
                self._split(leaf, entries.pop(leaf), split)
        return [leaf for leaf in leaves if leaf not in due]

    def fetch(self, tree: Tree, leaves: list[int]) -> Iterator[tuple[Fetched, dict[int, int]]]:
        batches = list(packed(sorted(leaves), self._sizes.__getitem__, self._budget.rows_at_once))
        batch_of = np.zeros(len(tree.nodes), np.min_scalar_type(len(batches)))
        for number, batch in enumerate(batches):
            batch_of[batch] = number
        total, done = sum(self._sizes[leaf] for leaf in leaves), 0
        with closing(Spool(len(batches))) as spool:
            for start in range(0, len(leaves), _MOST_LEAVES):
                route = self._router.to_nodes(tree, leaves[start : start + _MOST_LEAVES])
                for columns in self._rows.fetch(route, self._budget.rows_at_once // 4):
                    spool.write(batch_of[columns[0]], columns)
                    progress(
                        "Fetching the branches", (done := done + len(columns[0])) / (total + 1)
                    )
            for number, batch in enumerate(batches):
                progress("Finishing the branches", number / len(batches))
                sizes = {leaf: self._sizes[leaf] for leaf in batch}
                yield self._by_leaf(spool.read(number), sizes), sizes

    def count_leaves(self, tree: Tree, trial: Tree, roots: Array) -> Array:
        """The raised child's own rows stay where they are, so only its siblings' are counted."""
        progress(PRUNING, min(0.99, tree.counts[roots].sum() / tree.counts[0].sum()))
        raised = {
            root: next(c for c in tree.children(root) if tree.nodes[c] == trial.nodes[root])
            for root in roots.tolist()
        }
        leaves = {pair: tree.leaves(pair[1]).tolist() for pair in raised.items()}
        wanted = [(pair, leaf) for pair, own in leaves.items() for leaf in own]
        counts: Array = tree.counts.copy()
        if self._budget.rows_in_all == sys.maxsize and len(wanted) > _FEW_LEAVES:
            others = [
                c for root, child in raised.items() for c in tree.children(root) if c != child
            ]
            route = self._router.to_nodes(tree, others)
            for columns in self._rows.fetch(route, self._budget.rows_at_once // 2):
                table, cases = self._rows.as_fetched(columns[1:]).packed(self._problem)
                counts += recounted(table, trial, cases)
        else:
            for start in range(0, len(wanted), _MOST_LEAVES):
                some: dict[tuple[int, int], list[int]] = {}
                for pair, leaf in wanted[start : start + _MOST_LEAVES]:
                    some.setdefault(pair, []).append(leaf)
                route = self._router.to_raised_leaves(tree, some)
                counts += self._rows.count_classes(route, len(counts))
        for (root, _), own in leaves.items():
            if not np.allclose(counts[own].sum(axis=0), tree.counts[root], rtol=1e-9):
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

    def _share_of_a_query(self, family: _Family) -> float:
        entries = sum(int(self._bins.clip(None, self._sizes[n]).sum()) for n in family.counted)
        return max(entries / self._budget.entries, len(family.counted) / _MOST_LEAVES)

    def _count(self, tree: Tree, families: Sequence[_Family]) -> dict[int, Entries]:
        sizes = {node: self._sizes[node] for family in families for node in family.counted}
        entries = self._rows.count(self._router.to_nodes(tree, list(sizes)), sizes)
        for family in families:
            if family.heir is not None and family.whole is not None:
                others = [entries[node] for node in family.counted]
                entries[family.heir], family.whole = family.whole.without(others), None
        return entries

    def _split(self, node: int, counted: Entries, split: Splitter) -> None:
        firsts = self._rows.firsts
        entries = np.empty(len(counted.cells), ENTRY)
        places, entries["label"] = np.divmod(counted.cells, len(self._rows.classes))
        edges = places.searchsorted(firsts)
        entries["rank"] = places - firsts[:-1].repeat(np.diff(edges))
        entries["weight"] = counted.weights
        tree = split(node, dict(enumerate(np.split(entries, edges[1:-1]))))
        if not (children := tree.children(node)):
            return
        input = tree.nodes["input"][node]
        own = slice(*edges[input : input + 2])
        branches = branch_by_rank(tree, node, self._problem.scales[input].size)[
            entries["rank"][own]
        ]
        sizes = np.bincount(branches, counted.cases[own], len(children)).astype(int).tolist()
        self._sizes.update(zip(children, sizes, strict=True))
        # Fractions would not cancel exactly.
        keep = self._rows.whole and self._kept < 2 * self._budget.entries
        self._kept += len(entries) * keep
        self._parents[node] = counted if keep else None

    def _by_leaf(self, columns: list[Array], sizes: dict[int, int]) -> Fetched:
        nodes = columns.pop(0)
        found = np.bincount(nodes, minlength=max(sizes) + 1)
        if any(found[leaf] != size for leaf, size in sizes.items()):
            raise table_changed()
        if len(sizes) > 1:
            turns = (found > 0).cumsum().astype(np.min_scalar_type(len(sizes)))
            order = turns[nodes].argsort(kind="stable")
            for column in columns:
                column[:] = column[order]
        return self._rows.as_fetched(columns)
