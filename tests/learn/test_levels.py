"""Learning from counts alone gives the rules that learning from rows does."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from rulec.learn.choose.search import ENTRY
from rulec.learn.levels import Fetched, tree_by_levels
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.paths import Paths
from rulec.learn.problem import Problem
from rulec.learn.prune.stages import finished_model
from rulec.learn.ranking import rank_column
from rulec.learn.trees import learn_tree
from tests.learn.tables import random_training, rows_of


class PlainCounter:
    """Finds each row's leaf by the conditions that a database would be given."""

    def __init__(self, table, fetch_rows):
        self.table, self.fetch_rows, self.rows = table, fetch_rows, rows_of(table)
        self.weights = np.ones(len(self.rows)) if table.weights is None else table.weights
        scales, self.ranks = zip(
            *(rank_column(c, table.weights) for c in table.inputs), strict=True
        )
        totals = np.bincount(table.labels, self.weights)
        self.problem = Problem(scales, table.output, totals, costs=table.costs)

    def leaf_by_row(self, tree):
        paths = Paths(self.problem, tree.trimmed(), "route")
        leaves = []
        for row in self.rows:
            (leaf,) = (
                leaf
                for leaf, tests in zip(paths.ends, paths.conditions, strict=True)
                if all(row[test.ref.name] in test.values for test in tests)
            )
            leaves.append(leaf)
        return np.array(leaves)

    def count_level(self, tree, leaves, split):
        at = self.leaf_by_row(tree)
        small = [leaf for leaf in leaves if (at == leaf).sum() <= self.fetch_rows]
        for leaf in (leaf for leaf in leaves if leaf not in small):
            parts = [self.entries(ranks, at == leaf) for ranks in self.ranks]
            split(leaf, np.concatenate(parts, dtype=ENTRY), np.cumsum([0, *map(len, parts)]))
        return small

    def entries(self, ranks, rows):
        totals = {}
        for row in rows.nonzero()[0]:
            key = (ranks[row], self.table.labels[row])
            totals[key] = totals.get(key, 0) + self.weights[row]
        return np.array([(weight, *key) for key, weight in sorted(totals.items())], ENTRY)

    def count_leaves(self, tree, trial, roots):
        counts = np.zeros_like(trial.counts)
        np.add.at(counts, (self.leaf_by_row(trial), self.table.labels), self.weights)
        return counts

    def fetch(self, tree, leaves):
        at = self.leaf_by_row(tree)
        for rows, leaf in ((at == leaf, leaf) for leaf in leaves):
            ranks = [each[rows] for each in self.ranks]
            yield Fetched(ranks, self.table.labels[rows], self.weights[rows]), {leaf: rows.sum()}


METHODS = [
    Method(),
    Method(prune="pessimistic", threshold="seen"),
    Method(prune="pessimistic", categories="each", first=("kind",)),
    Method(max_rules=5),
    Method(prune="laplace", criterion="gini", max_depth=4),
    replace(ALGORITHMS["cart"], strength=0.004),
    ALGORITHMS["id3"],
]


@pytest.mark.parametrize("fetch_rows", [0, 30])
@pytest.mark.parametrize("seed", range(14))
def test_counts_give_the_rules_that_rows_do(seed, fetch_rows):
    table = random_training(seed, weights=[None, (1, 2, 3), (0.3, 1.7)][seed % 3])
    if seed % 4 == 3:
        classes = len(table.classes)
        table = replace(table, costs=(1 - np.eye(classes)) * np.arange(1, classes + 1)[:, None])
    method, counter = METHODS[seed % len(METHODS)], PlainCounter(table, fetch_rows)
    pruned_tree = partial(tree_by_levels, counter.problem, counter=counter)
    assert finished_model(counter.problem, method, pruned_tree) == learn_tree(table, method)
