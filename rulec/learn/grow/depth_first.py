"""The kernel that grows a tree, lighter branches first.

The heaviest branch comes last and takes over its parent's histogram, from which the lighter ones
have subtracted theirs by then. So a case is counted only when it is in a lighter branch.
"""

from rulec.kernels import Array, Record, at, inline, kernel
from rulec.learn.choose.chooser import may_split, open_node, pick, score_input, write_test
from rulec.learn.choose.search import Search, Work
from rulec.learn.grow.cases import Cases, Spare, partition, room_to_spread
from rulec.learn.grow.counting import fill_histogram, histogram_entries, sorted_entries
from rulec.learn.grow.locality import move_rows
from rulec.learn.grow.table import RankTable
from rulec.learn.grow.tasks import Stack
from rulec.learn.tree import LEAF, Tree

_CELLS_PER_CASE = 6  # Reading this many cells of a histogram takes as long as sorting one case.
_CASES_PER_NODE = 100  # Scoring an input takes about as long as counting this many cases.


@kernel
def grow_some(
    search: Search,
    table: RankTable,
    work: Work,
    tree: Tree,
    cases: Cases,
    spare: Spare,
    stack: Stack,
    room: tuple[int, int],
    effort: int,
) -> int:
    """Grow until done, until `effort` cells have been looked at, or until an array is too short.

    `room` is the nodes and routes that a test may add. Returns the length that `cases` needs.
    """
    while stack.height[0] and effort > 0:
        top = stack.height[0] - 1
        task = stack.tasks[top]
        node, start, end = task.node, task.start, task.end
        level = task.level
        if (
            tree.used[0] + room[0] > len(tree.nodes)
            or tree.used[1] + room[1] > len(tree.routes)
            or top + room[0] > len(stack.tasks)
            or level + 1 >= len(stack.alive)
        ):
            break
        splits = may_split(search, tree, node)
        open_node(search, work, tree, node)
        columns = work.node[0].classes
        most_bins = min(task.most_bins, _CELLS_PER_CASE * (end - start) // columns) * splits
        histogram = stack.histograms[level * cases.whole]
        inherited, alive = stack.alive[level - 1 + task.heavy], stack.alive[level]
        if not task.counted:
            _count(table, work, cases, stack, task, inherited, max(most_bins, task.owed))
        varying = 0
        for index in range(1, 1 + inherited[0] * splits):
            input = inherited[index]
            if table.places[at(input)].bins <= most_bins:
                count = histogram_entries(table, work, histogram, input)
            else:
                count = sorted_entries(table, work, cases, start, end, input)
            if work.entries[0].rank != work.entries[at(count - 1)].rank:
                score_input(search, work, input, count)
                varying += 1
                alive[varying] = input
        alive[0] = varying
        effort -= (end - start + _CASES_PER_NODE) * (varying + 1)
        input = pick(search, work, alive[1:], varying)
        if input != LEAF and search.blend and search.inputs[input].has_missing:
            branches = work.scores[input].branches
            needed = start + room_to_spread(table, cases, input, branches, start, end)
            if needed > len(cases.rows):
                return int(needed)
        stack.height[0] = top
        if input != LEAF:
            write_test(search, work, tree, node, input)
            partition(table, tree, node, cases, spare, start, end)
            if end - start > table.most_scattered:
                move_rows(table, cases, start, end, spare.rows)
            _push_children(search, tree, spare, stack, node, level, most_bins, columns, cases.whole)
    return 0


@inline
def _count(
    table: RankTable, work: Work, cases: Cases, stack: Stack, task: Record, alive: Array, most: int
) -> None:
    """Count the inputs with up to `most` bins, and take what is owed from the parent's counts."""
    lanes = bins = owed = stride = 0
    while lanes < alive[0] and table.places[alive[lanes + 1]].bins <= most:
        place, lane = table.places[alive[lanes + 1]], stack.lanes[lanes]
        lane.base, lane.mask, lane.bin = place.base, place.mask, place.bin
        lanes, bins, stride = lanes + 1, place.bin + place.bins, place.stride
        if place.bins <= task.owed:
            owed = bins
    if not lanes:
        return
    histogram, parents = (
        stack.histograms[task.level * cases.whole],
        stack.histograms[task.level - 1],
    )
    for column in range(work.node[0].classes):
        first = work.classes[column].present * table.histogram_bins
        for bin in range(bins):
            histogram[at(first + bin)] = 0.0
    fill_histogram(table, cases, task.start, task.end, stack.lanes[:lanes], histogram, stride)
    for column in range(work.node[0].classes):
        first = work.classes[column].present * table.histogram_bins
        for bin in range(owed):
            parents[at(first + bin)] -= histogram[at(first + bin)]


@inline
def _push_children(
    search: Search,
    tree: Tree,
    spare: Spare,
    stack: Stack,
    node: int,
    level: int,
    most_bins: int,
    columns: int,
    whole: bool,
) -> None:
    test, owed = tree.nodes[node], 0
    for turn in range(-1, test.branches):
        heavy = turn < 0
        branch = test.heaviest if heavy else turn
        span, splits = spare.spans[branch], may_split(search, tree, test.first + branch)
        child = tree.nodes[test.first + branch]
        child.start, child.end = span.start, span.end
        if turn == test.heaviest or span.start == span.end or not (splits or owed):
            continue
        task = stack.tasks[stack.height[0]]
        stack.height[0] += 1
        task.node, task.start, task.end = test.first + branch, span.start, span.end
        task.level, task.heavy, task.counted = level + 1 - heavy, heavy, heavy and whole
        task.most_bins, task.owed = most_bins, owed
        if heavy and whole:
            owed = min(most_bins, _CELLS_PER_CASE * (span.end - span.start) // columns)
            task.most_bins = owed
