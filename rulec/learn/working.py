"""The working of a run as a textbook would show it, for --trace."""

from collections.abc import Callable, Iterator

import numpy as np

from rulec.emit.rule_text import condition_text
from rulec.kernels import Array, kernel
from rulec.learn.choose.counted import score
from rulec.learn.choose.search import ENTRY, Search, Work, work_for
from rulec.learn.grow.cases import Cases, Spare, partition, spare_for
from rulec.learn.grow.recount import room_to_partition
from rulec.learn.grow.table import RankTable
from rulec.learn.options import Method
from rulec.learn.paths import Paths
from rulec.learn.problem import Problem
from rulec.learn.prune.bottom_up import Comparison
from rulec.learn.prune.estimates import CUT, KEEP, RAISE
from rulec.learn.ranking import rank_column
from rulec.learn.thresholds import midpoint
from rulec.learn.training import Training
from rulec.learn.tree import Tree
from rulec.model.types import from_ordinal, literal_text, value_text
from rulec.model.words import name_text
from rulec.text_tables import aligned, amount

_MOST_CUTS = 20
_MEASURES = {"gini": "Gini", "error": "error"}
_VERDICTS = {KEEP: "kept", CUT: "pruned", RAISE: "largest branch raised"}


class Working:
    def __init__(self, problem: Problem, training: Training, say: Callable[[str], None]) -> None:
        self._problem, self._say = problem, say
        self._ranks = [rank_column(column).ranks for column in training.inputs]
        self._numbers: dict[int, int] = {}  # Nodes are numbered as they are told.

    def growth(self, method: Method, table: RankTable, tree: Tree, cases: Cases) -> None:
        """Tell every node of a grown tree, with the candidates at each that has a test."""
        problem, measure = self._problem, _MEASURES.get(method.criterion, "entropy")
        search = problem.search(method)
        work = work_for(search, problem.costs.emphasis, len(cases.rows))
        work = work._replace(cut_losses=np.empty(len(cases.rows)))
        paths = Paths(problem, tree, method.missing, every_node=True)
        self._numbers = {node: number for number, node in enumerate(paths.ends.tolist(), 1)}
        waiting = {0: cases}
        for node, conditions in zip(self._numbers, paths.conditions, strict=True):
            where = " and ".join(condition_text(each.ref, each.values) for each in conditions)
            counts = zip(problem.classes, tree.counts[node].tolist(), strict=True)
            seen = ", ".join(f"{literal_text(label)} {amount(n)}" for label, n in counts if n)
            self._say(f"Node {self._numbers[node]}, {where or 'all cases'}: {seen or 'no cases'}")
            own = waiting.pop(node)
            if tree.children(node):
                self._candidates(search, work, table, tree, node, own, measure)
                waiting.update(_by_child(table, tree, node, own))

    def heading(self, measure: str) -> None:
        self._say(f"Pruning by {measure}")

    def comparisons(
        self, measure: str, tree: Tree, comparison: Comparison, per: Array | None
    ) -> None:
        order = [node for node in tree.preorder()[0][::-1].tolist() if tree.children(node)]
        if order:
            self.heading(measure)
        for node in order:
            as_leaf, as_subtree = (
                each[node] / (1 if per is None else per[node]) for each in comparison[:2]
            )
            self.verdict(node, as_leaf, as_subtree, None, CUT if comparison.cut[node] else KEEP)

    def verdict(
        self, node: int, as_leaf: float, as_subtree: float, as_branch: float | None, outcome: int
    ) -> None:
        branch = "" if as_branch is None else f", largest branch {as_branch:.3f}"
        self._say(
            f"  node {self._numbers[node]}: leaf {as_leaf:.3f}, subtree {as_subtree:.3f}{branch}: "
            f"{_VERDICTS[outcome]}"
        )

    def raised(self, child: int, node: int) -> None:
        self._numbers[node] = self._numbers[child]

    def _candidates(
        self,
        search: Search,
        work: Work,
        table: RankTable,
        tree: Tree,
        node: int,
        cases: Cases,
        measure: str,
    ) -> None:
        rows, cuts = [], []
        for input, scale in enumerate(self._problem.scales):
            entries = _entries(self._ranks[input], table.labels, cases)
            score(search, work, tree, node, input, entries)
            state, best, name = work.node[0], work.scores[input], name_text(scale.name)
            if entries["rank"][0] == entries["rank"][-1]:
                continue
            if scale.type.ordered:
                cuts += [f"  cuts of {name}: {text}" for text in self._cuts(work, input, entries)]
            if not best["branches"]:
                rows.append([name, *"-" * 7])
                continue
            known = state["known" if search.blend else "total"]
            before = state["known_impurity" if search.blend else "impurity"] / known
            after = before - best["gain"] * state["total"] / known
            ratio = (best["gain"] - best["penalty"]) / best["split"] if best["split"] else 0.0
            figures = (before, after, best["gain"], best["penalty"], best["split"], ratio)
            rows.append([name, str(best["branches"]), *map(_figure, figures)])
        header = (
            "input",
            "branches",
            measure,
            "after",
            "gain",
            "penalty",
            "split information",
            "gain ratio",
        )
        for line in aligned(header, rows).split("\n"):
            self._say(f"  {line}")
        for line in cuts:
            self._say(line)
        self._say(f"  chosen: {name_text(self._problem.scales[tree.nodes['input'][node]].name)}")

    def _cuts(self, work: Work, input: int, entries: Array) -> Iterator[str]:
        """The gain of each cut where the class changes, as no other can be best."""
        state, scale, ranks = work.node[0], self._problem.scales[input], entries["rank"]
        lasts = np.diff(ranks, append=-1).nonzero()[0]
        firsts = np.append(0, lasts[:-1] + 1)
        lowest, highest = entries["label"][firsts], entries["label"][lasts]
        alike = (
            (lowest[:-1] == highest[1:]) & (highest[:-1] == lowest[1:]) & (lowest == highest)[1:]
        )
        places = lasts[:-1][~alike & (ranks[lasts[:-1]] > 0)]
        gains = (state["known_impurity"] - work.cut_losses[places]) / state["total"]
        ordinals, texts = scale.ordinals(), []
        for index in np.sort((-gains.round(9)).argsort(kind="stable")[:_MOST_CUTS]):
            middle = midpoint(*ordinals[ranks[places[index] : places[index] + 2] - 1].tolist())
            texts.append(
                f"{value_text(from_ordinal(middle, scale.type))} gains {_figure(gains[index])}"
            )
        if texts:
            more = f" (the best of {len(places):,})" if len(places) > len(texts) else ""
            yield ", ".join(texts) + more


def _figure(number: float) -> str:
    return f"{round(number, 3) + 0.0:.3f}"


def _entries(ranks: Array, labels: Array, cases: Cases) -> Array:
    entries = np.empty(len(cases.rows), ENTRY)
    entries["rank"], entries["label"] = ranks[cases.rows], labels[cases.rows]
    entries["weight"] = cases.weights if len(cases.weights) else 1.0
    ordered: Array = entries[np.lexsort((entries["label"], entries["rank"]))]
    return ordered


def _by_child(table: RankTable, tree: Tree, node: int, cases: Cases) -> dict[int, Cases]:
    size = len(cases.rows)
    spare, moved = spare_for(table, cases, size), cases.take(slice(None))
    while needed := _split_cases(table, tree, node, moved, spare, size):
        moved = moved.with_room(needed)
    spans = zip(tree.children(node), spare.spans.tolist(), strict=False)
    return {child: moved.take(slice(*span)) for child, span in spans}


@kernel
def _split_cases(
    table: RankTable, tree: Tree, node: int, cases: Cases, spare: Spare, size: int
) -> int:
    """Partition the first `size` cases, or return the length that `cases` needs for that."""
    needed = room_to_partition(table, tree, node, cases, 0, size)
    if needed > len(cases.rows):
        return needed
    partition(table, tree, node, cases, spare, 0, size)
    return 0
