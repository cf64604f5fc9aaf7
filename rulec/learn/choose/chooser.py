"""Choosing a node's test: `open_node`, `score_input` for each input, `pick`, then `write_test`."""

import math

from rulec.kernels import Array, at, inline, step
from rulec.learn.choose.cuts import score_cuts
from rulec.learn.choose.groups import score_groups
from rulec.learn.choose.impurity import fold, impurity, merit
from rulec.learn.choose.search import EACH, ERROR, MOST_EMPTY, Search, Work
from rulec.learn.tree import LEAF, ORDERED, SPREAD, Tree
from rulec.model.rules import TIE

_MEAN_GAIN_SLACK = 1e-3


@inline
def may_split(search: Search, tree: Tree, node: int) -> bool:
    cases = most = 0.0
    for label in range(tree.counts.shape[1]):
        cases += tree.counts[at(node), label]
        most = max(most, tree.counts[at(node), label])
    deep: bool = tree.nodes[at(node)].depth >= search.max_depth
    return cases - most > search.few_errors and cases >= 2 * search.least and not deep


@inline
def open_node(search: Search, work: Work, tree: Tree, node: int) -> None:
    state, classes = work.node[0], work.classes
    state.stage = tree.nodes[node].stage
    columns, cases, total, folded = 0, 0.0, 0.0, 0.0
    for label in range(len(classes)):
        count, each = tree.counts[at(node), label], classes[label]
        if count > 0:
            classes[at(columns)].present, each.column = label, columns
            each.total = count * each.emphasis
            columns, cases, total = columns + 1, cases + count, total + each.total
            folded = fold(search, folded, each.total)
    state.classes, state.cases, state.total = columns, cases, max(total, TIE)
    state.impurity = impurity(search, total, folded)


@inline
def score_input(search: Search, work: Work, input: int, count: int) -> None:
    """Find the input's best test from the first `count` of `work.entries`, at least one."""
    node, classes, score = work.node[0], work.classes, work.scores[at(input)]
    score.branches, score.gain, score.penalty, score.split = 0, 0.0, 0.0, 0.0
    if work.entries[0].rank == work.entries[at(count - 1)].rank:
        return
    for column in range(node.classes):
        each = classes[at(classes[column].present)]
        each.known = each.total
    node.known, node.known_cases, node.known_impurity = node.total, node.cases, node.impurity
    start = 0
    while not work.entries[at(start)].rank:
        entry = work.entries[at(start)]
        each = classes[at(entry.label)]
        each.known -= entry.weight * each.emphasis
        node.known -= entry.weight * each.emphasis
        node.known_cases -= entry.weight
        start += 1
    if start:
        folded = 0.0
        for column in range(node.classes):
            folded = fold(search, folded, classes[at(classes[column].present)].known)
        node.known_impurity = impurity(search, node.known, folded)
    if search.inputs[at(input)].ordered:
        score_cuts(search, work, input, start, count)
    else:
        score_groups(search, work, input, start * search.blend, count)


@inline
def pick(search: Search, work: Work, inputs: Array, count: int) -> int:
    """The best of the first `count` inputs, which have been scored, or LEAF."""
    forced, gains, voters = LEAF, 0.0, 0
    for index in range(count):
        input = inputs[index]
        score, about = work.scores[at(input)], search.inputs[at(input)]
        if not score.branches:
            continue
        gain = score.gain - score.penalty
        earliest = forced == LEAF or about.forced < search.inputs[forced].forced
        if about.forced >= work.node[0].stage and earliest:
            forced = input
        if (gain > TIE or not (about.ordered or score.penalty)) and not about.crowded:
            gains, voters = gains + gain, voters + 1
    if forced != LEAF:
        return forced
    # Without guards a test that gains nothing may still open the way, as it does for XOR.
    floor = TIE if search.guards or search.criterion == ERROR else -math.inf
    if search.guards and search.by_ratio:
        floor = max(floor, gains / voters - _MEAN_GAIN_SLACK) if voters else math.inf
    if work.node[0].cases < search.small_node:
        floor = max(floor, search.least_bits / work.node[0].total)
    best, top = LEAF, -math.inf
    for choosing in (False, True):
        for index in range(count):
            input = inputs[index]
            score = work.scores[at(input)]
            if score.branches and score.gain - score.penalty >= floor:
                worth = merit(search, score.gain - score.penalty, score.split)
                top = max(top, worth)
                if choosing and worth >= top - TIE and (best == LEAF or input < best):
                    best = input
    return best


@step
def write_test(search: Search, work: Work, tree: Tree, node: int, input: int) -> None:
    """Give the node the input's best test, and children whose counts are yet to be filled in."""
    test, score, about = tree.nodes[node], work.scores[input], search.inputs[input]
    test.input, test.first, test.fixed = input, tree.used[0], about.forced >= test.stage
    test.above, test.bound, test.routes = 0, -1, tree.used[1]
    if about.ordered:
        test.below, test.above, test.routed = score.below, score.above, ORDERED
        test.branches, test.missing, test.heaviest = score.branches, score.missing, score.heaviest
    else:
        _write_routes(search, work, tree, node)
    if search.blend and about.has_missing:
        test.missing = SPREAD
    for index in range(test.first, test.first + test.branches):
        child = tree.nodes[index]
        child.input, child.depth, child.above, child.fixed = LEAF, test.depth + 1, 0, False
        child.first = child.branches = child.routes = 0
        child.stage = about.forced + 1 if test.fixed else test.stage
    tree.used[0] += test.branches


@inline
def _write_routes(search: Search, work: Work, tree: Tree, node: int) -> None:
    """Number the branches by their first category, with one for missing values alone last."""
    test, groups = tree.nodes[node], work.groups
    about, values = search.inputs[test.input], work.scores[test.input].values
    members = work.members[about.members : about.members + values]
    first_known = int(members[0].rank == 0)
    for value in range(values):
        groups[value].cases, groups[value].branch = 0.0, -1
    for value in range(values):
        groups[members[value].group].cases += members[value].cases
    usual = members[first_known].group
    for value in range(first_known, values):
        if groups[members[value].group].cases > groups[usual].cases * (1 + TIE):
            usual = members[value].group
    # A branch with no cases may get a few once a subtree is raised, which C4.5 allows.
    empties = search.categories == EACH and (search.blend or search.least <= 1)
    absent = (about.size - values + first_known) * empties
    branches, routes, rank, value = 0, test.routes, 1, first_known
    while value < values or (0 < absent <= MOST_EMPTY and rank <= about.size):
        if 0 < absent <= MOST_EMPTY and (value == values or rank < members[value].rank):
            branch, branches = branches, branches + 1
        else:
            rank, group = members[value].rank, groups[members[value].group]
            value += 1
            if group.branch < 0:
                group.branch, branches = branches, branches + 1
            branch = group.branch
        if branch != groups[usual].branch or absent > MOST_EMPTY:
            tree.routes[routes].rank, tree.routes[routes].branch = rank, branch
            routes += 1
        rank += 1
    test.other = test.missing = test.heaviest = groups[usual].branch
    if absent > MOST_EMPTY:
        test.other, branches = branches, branches + 1
    if first_known:
        group = groups[members[0].group]
        if group.branch < 0:
            group.branch, branches = branches, branches + 1
        test.missing = group.branch
        if group.cases > groups[usual].cases * (1 + TIE):
            test.heaviest = group.branch
    test.branches, test.routed, tree.used[1] = branches, routes - test.routes, routes
