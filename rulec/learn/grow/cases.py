"""The cases at a node, and sending them down its branches."""

from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, at, enlarged, inline, records, scratch, step
from rulec.learn.grow.table import RankTable, rank_at
from rulec.learn.tree import ORDERED, SPREAD, Tree, ordered_branch, weight_of

SPAN = records("start end")


class Cases(NamedTuple):
    """Each node's cases are a span of these. A blended row stands in several."""

    rows: Array
    weights: Array  # Empty if each weighs 1.
    whole: bool  # Whether weights are and stay whole numbers, so that differences are exact.
    spreads: bool  # Whether a case may be cut into fractions. If not, spans never move.

    def take(self, chosen: slice | Array) -> "Cases":
        weights = self.weights[chosen] if len(self.weights) else self.weights
        return self._replace(rows=self.rows[chosen].copy(), weights=weights.copy())

    def with_room(self, length: int) -> "Cases":
        weights = enlarged(self.weights, length) if len(self.weights) else self.weights
        return self._replace(rows=enlarged(self.rows, length), weights=weights)


def all_cases(rows: int, weights: Array | None, spreads: bool) -> Cases:
    whole = weights is None or bool((weights % 1 == 0).all() and weights.sum() < 2**53)
    if weights is None:
        weights = np.ones(rows if spreads else 0)
    return Cases(
        np.arange(rows, dtype=np.uint32), np.array(weights, float), whole and not spreads, spreads
    )


def class_weights(table: RankTable, cases: Cases, classes: int) -> Array:
    weights = cases.weights if len(cases.weights) else None
    return np.bincount(table.labels[cases.rows], weights, classes).astype(np.float64)


class Spare(NamedTuple):
    """Scratch space for `partition`, which leaves each branch's place in `spans`."""

    rows: Array
    weights: Array
    branches: Array
    branch_by_rank: Array
    spans: Array


def spare_for(table: RankTable, cases: Cases, length: int, room: Array | None = None) -> Spare:
    """`room` is two int64 for each case, lent by work that is never under way at the same time."""
    room = scratch((2 * length,), np.int64) if room is None else room
    halves = room[:length].view(np.uint32)
    return Spare(
        halves[:length],
        room[length : length + length * bool(len(cases.weights))].view(np.float64),
        halves[length:].view(np.int32),
        np.empty(table.most_categories + 1, np.int32),
        np.empty(table.most_categories + 4, SPAN),
    )


@inline
def weight_at(weights: Array, index: int) -> float:
    return weights[at(index)] if len(weights) else 1.0


@inline
def copy_span(cases: Cases, start: int, end: int, to: int) -> int:
    for index in range(end - start):
        cases.rows[at(to + index)] = cases.rows[at(start + index)]
        cases.weights[at(to + index)] = cases.weights[at(start + index)]
    return to + end - start


@inline
def room_to_spread(
    table: RankTable, cases: Cases, input: int, branches: int, start: int, end: int
) -> int:
    """How long a span may become when its missing cases are copied to every branch."""
    missing = 0
    for index in range(start, end):
        missing += not rank_at(table.cells, table.places[input], cases.rows[at(index)])
    return end - start + missing * (branches - 1)


@step
def partition(
    table: RankTable, tree: Tree, node: int, cases: Cases, spare: Spare, start: int, end: int
) -> int:
    """Reorder a span by branch, the heaviest first, and count the children. Returns its new end."""
    test, counts, spans = tree.nodes[node], tree.counts, spare.spans
    first, heaviest, weighted = test.first, test.heaviest, len(cases.weights) > 0
    kept = _set_aside(table, tree, node, cases, spare, start, end)
    aside = end - kept
    for branch in range(test.branches):
        spans[branch].end = 0
        for label in range(counts.shape[1]):
            counts[at(first + branch), label] = 0.0
    spread = 0
    for index in range(aside):
        branch, label = spare.branches[index], table.labels[spare.rows[index]]
        if branch == SPREAD:
            spread += 1
        else:
            spans[at(branch)].end += 1
            counts[at(first + branch), at(label)] += weight_at(spare.weights, index)
    if cases.whole:
        for label in range(counts.shape[1]):
            rest = counts[node, label]
            for child in range(first, first + test.branches):
                rest -= counts[at(child), label]
            counts[first + heaviest, label] = rest
    else:
        for index in range(start, kept):
            label = table.labels[cases.rows[at(index)]]
            counts[at(first + heaviest), at(label)] += cases.weights[at(index)]

    spans[heaviest].start, spans[heaviest].end = start, kept
    end, known = kept + spread, weight_of(counts, first + heaviest) if spread else 0.0
    for branch in range(test.branches):
        size = spans[branch].end
        if branch != heaviest:
            spans[branch].start = spans[branch].end = end
            if size:
                end += size + spread
                known += weight_of(counts, first + branch) if spread else 0.0
    for index in range(aside):
        if spare.branches[index] != SPREAD:
            span = spans[at(spare.branches[index])]
            cases.rows[at(span.end)] = spare.rows[index]
            if weighted:
                cases.weights[at(span.end)] = spare.weights[index]
            span.end += 1
    for branch in range(test.branches if spread else 0):
        span = spans[branch]
        share = weight_of(counts, first + branch) / known if known else 1.0 * (branch == heaviest)
        for index in range(aside if share else 0):
            if spare.branches[index] == SPREAD:
                row, weight = spare.rows[index], spare.weights[index] * share
                cases.rows[at(span.end)], cases.weights[at(span.end)] = row, weight
                counts[at(first + branch), at(table.labels[row])] += weight
                span.end += 1
    return end


@inline
def _set_aside(
    table: RankTable, tree: Tree, node: int, cases: Cases, spare: Spare, start: int, end: int
) -> int:
    """Close up the heaviest branch's cases, move the others to `spare`, and return the new end."""
    test = tree.nodes[node]
    place, heaviest, ordered = table.places[test.input], test.heaviest, test.routed == ORDERED
    if not ordered:
        for rank in range(place.bins):
            spare.branch_by_rank[rank] = test.other
        spare.branch_by_rank[0] = test.missing
        for index in range(test.routes, test.routes + test.routed):
            spare.branch_by_rank[at(tree.routes[at(index)].rank)] = tree.routes[at(index)].branch
    kept = start
    for index in range(start, end):
        row = cases.rows[at(index)]
        rank = rank_at(table.cells, place, row)
        branch = ordered_branch(test, rank) if ordered else spare.branch_by_rank[at(rank)]
        # Writing to both places spares the processor a guess at the branch.
        aside = at(index - kept)
        cases.rows[at(kept)] = spare.rows[aside] = row
        spare.branches[aside] = branch
        if len(cases.weights):
            cases.weights[at(kept)] = spare.weights[aside] = cases.weights[at(index)]
        kept += branch == heaviest
    return kept
