"""Learning from counts alone gives the rules that learning from rows does."""

from dataclasses import replace

import numpy as np
import pytest

from rulec.errors import RulecError
from rulec.learn.levels import ValueCounts, learn_by_levels
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.paths import Paths
from rulec.learn.problem import Problem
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
        self.scans = 0

    def leaf_by_row(self, tree):
        self.scans += 1
        paths = Paths(self.problem, tree, "route")
        leaves = []
        for row in self.rows:
            (leaf,) = (
                leaf
                for leaf, tests in zip(paths.ends, paths.conditions, strict=True)
                if all(row[test.ref.name] in test.values for test in tests)
            )
            leaves.append(leaf)
        return np.array(leaves)

    def count_values(self, tree, leaves):
        at = self.leaf_by_row(tree)
        totals = {}
        for row in np.isin(at, leaves).nonzero()[0]:
            for input, ranks in enumerate(self.ranks):
                key = (at[row], input, ranks[row], self.table.labels[row])
                totals[key] = totals.get(key, 0) + self.weights[row]
        yield ValueCounts(*np.array(list(totals)).T, np.array(list(totals.values())))

    def count_leaves(self, tree, roots):
        counts = np.zeros_like(tree.counts)
        np.add.at(counts, (self.leaf_by_row(tree), self.table.labels), self.weights)
        return counts

    def fetch(self, tree, leaves):
        small = leaves[tree.counts[leaves].sum(axis=1) <= self.fetch_rows]
        at = self.leaf_by_row(tree) if len(small) else None
        return {leaf: self.table.take(at == leaf) for leaf in small.tolist()}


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
    assert learn_by_levels(counter.problem, method, counter) == learn_tree(table, method)


@pytest.mark.parametrize(
    ("method", "named"),
    [
        (ALGORITHMS["c45"], "--missing blend"),
        (ALGORITHMS["cart"], "without --strength"),
        (Method(prune="reduced-error"), "reduced-error"),
    ],
)
def test_options_that_need_rows_are_refused_by_name(method, named):
    counter = PlainCounter(random_training(0), 0)
    with pytest.raises(RulecError, match=named):
        learn_by_levels(counter.problem, method, counter)
