"""Learning a level at a time from rows that someone else holds and counts, such as a database.

The chooser, pruners and converter are those of `learn_tree`, and so are the rules.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from rulec.errors import RulecError
from rulec.kernels import Array
from rulec.learn.choose.counted import split, splittable
from rulec.learn.choose.search import ENTRY, Search, room_for_a_test, work_for
from rulec.learn.grow.cases import all_cases
from rulec.learn.grow.grower import grow
from rulec.learn.grow.table import table_of_ranks
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.by_levels import prune_by_levels
from rulec.learn.prune.stages import finished_model, pruned
from rulec.learn.ranking import rank_on
from rulec.learn.threads import thread_count
from rulec.learn.training import Training
from rulec.learn.tree import Tree, grafted, sapling
from rulec.model.decisions import Model


class ValueCounts(NamedTuple):
    """The positive weight of each (node, input, rank, class) that occurs, in any order."""

    nodes: Array
    inputs: Array  # Places in `Problem.scales`.
    ranks: Array  # 0 is missing.
    labels: Array
    weights: Array


class Counter(Protocol):
    """The holder of the rows. `Paths` gives the conditions that lead to a tree's leaves."""

    def count_values(self, tree: Tree, leaves: Array) -> Iterable[ValueCounts]:
        """Count every input at these leaves, in batches that each hold whole nodes."""

    def count_leaves(self, tree: Tree, roots: Array) -> Array:
        """Weights by node and class; only those of the leaves under `roots` are read."""

    def fetch(self, tree: Tree, leaves: Array) -> Mapping[int, Training]:
        """The rows of whichever of these leaves should be finished in memory."""


def refuse_what_needs_rows(method: Method) -> None:
    needs = {
        "--missing blend": method.missing == "blend",
        "--prune reduced-error": method.prune == "reduced-error",
        "--prune cost-complexity without --strength": method.prune == "cost-complexity"
        and method.strength is None,
    }
    for option in (option for option, asked in needs.items() if asked):
        raise RulecError(f"{option} needs the rows in memory", "choose another, or learn in memory")


def learn_by_levels(problem: Problem, method: Method, counter: Counter) -> Model:
    refuse_what_needs_rows(method)

    def pruned_tree(method: Method) -> Tree:
        tree = _grown_tree(problem, method, counter)
        return pruned(
            problem, method, tree, lambda view: prune_by_levels(view, tree, counter.count_leaves)
        )

    return finished_model(problem, method, pruned_tree)


def _grown_tree(problem: Problem, method: Method, counter: Counter) -> Tree:
    search, tree = problem.search(method), sapling(problem.class_weights)
    room = room_for_a_test(search)
    scions: list[tuple[int, int, Tree]] = []
    level = np.zeros(1 if problem.scales else 0, np.int64)
    while len(level := _open(search, tree, level)):
        fetched = counter.fetch(tree, level)
        for leaf, rows in fetched.items():
            scions.append((0, leaf, _finished_in_memory(problem, search, tree, leaf, rows, method)))
        counted, first_child = level[~np.isin(level, list(fetched))], tree.used[0]
        for batch in counter.count_values(tree, counted) if len(counted) else ():
            work = work_for(search, problem.costs.emphasis, len(batch.nodes))
            for node, entries in _by_node(batch):
                tree = tree.with_room(*room)
                split(search, work, tree, node, entries)
        tree = tree.trimmed()
        problem.place_thresholds(tree, method.threshold)
        level = np.arange(first_child, tree.used[0])
    tree = grafted(tree, scions)
    problem.place_thresholds(tree, method.threshold)
    return tree


def _open(search: Search, tree: Tree, nodes: Array) -> Array:
    answers = np.empty(len(nodes), np.bool_)
    splittable(search, tree, nodes, answers)
    chosen: Array = nodes[answers]
    return chosen


def _by_node(counts: ValueCounts) -> Iterator[tuple[int, dict[int, Array]]]:
    order = np.lexsort((counts.labels, counts.ranks, counts.inputs, counts.nodes))
    nodes, inputs = counts.nodes[order].astype(np.int64), counts.inputs[order].astype(np.int64)
    entries = np.empty(len(order), ENTRY)
    entries["rank"], entries["label"] = counts.ranks[order], counts.labels[order]
    entries["weight"] = counts.weights[order]
    starts = (np.diff(nodes, prepend=-1) | np.diff(inputs, prepend=-1)).nonzero()[0].tolist()
    by_node: dict[int, dict[int, Array]] = {}
    for start, end in zip(starts, [*starts[1:], len(order)], strict=False):
        by_node.setdefault(int(nodes[start]), {})[int(inputs[start])] = entries[start:end]
    yield from by_node.items()


def _finished_in_memory(
    problem: Problem, search: Search, tree: Tree, leaf: int, rows: Training, method: Method
) -> Tree:
    ranked = [rank_on(*pair) for pair in zip(problem.scales, rows.inputs, strict=True)]
    threads = thread_count(method.threads, len(rows.labels) * len(ranked))
    cases = all_cases(len(rows.labels), rows.weights, spreads=False)
    counts = np.bincount(rows.labels, rows.weights, len(problem.classes))
    root = sapling(counts, tree.nodes["depth"][leaf], tree.nodes["stage"][leaf])
    table = table_of_ranks(rows, ranked, threads)
    return grow(search, table, problem.costs.emphasis, root, cases, threads)
