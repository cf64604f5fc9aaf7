"""Counting a node's classes by value, into the entries that the chooser reads.

An input with few values for the node's size is counted in a histogram, [class, bin] in one row.
The others would leave theirs mostly empty, so their ranks are put in order instead.
"""

import numpy as np

from rulec.kernels import Array, at, inline, kernel, records
from rulec.learn.choose.search import Work
from rulec.learn.grow.cases import Cases, weight_at
from rulec.learn.grow.table import RankTable, four_bytes, rank_at
from rulec.learn.sorting import radix_sort
from rulec.threads import in_threads

LANE = records("base mask bin")
_LEAST = 1  # The rank of an input's least value.
_UNSEEN = -1.0


def shared_histogram(table: RankTable, cases: Cases, classes: int, threads: int) -> Array | None:
    """The root's histogram, if it pays to count it in threads and their parts add up exactly."""
    size, cells = len(cases.rows), classes * table.histogram_bins
    if threads == 1 or not cases.whole or not 0 < cells * threads <= size:
        return None
    places = table.places[table.places["bins"] <= table.most_bins]
    lanes = places[["base", "mask", "bin"]].astype(LANE)
    parts = np.zeros((threads, cells))

    def count(part: int) -> None:
        start, end = size * part // threads, size * (part + 1) // threads
        fill_histogram(table, cases, start, end, lanes, parts[part], places["stride"][0])

    in_threads(count, range(threads), threads)
    histogram: Array = parts.sum(axis=0)
    return histogram


@kernel
def fill_histogram(
    table: RankTable,
    cases: Cases,
    start: int,
    end: int,
    lanes: Array,
    histogram: Array,
    stride: int,
) -> None:
    """Add the cases to the bins of the inputs that `lanes` describes."""
    for index in range(start, end):
        row, weight = cases.rows[at(index)], weight_at(cases.weights, index)
        origin, bins = row * stride, table.labels[row] * table.histogram_bins
        for each in range(len(lanes)):
            lane = lanes[each]
            rank = four_bytes(table.cells, origin + lane.base) & lane.mask
            histogram[at(bins + lane.bin + rank)] += weight


@inline
def histogram_entries(table: RankTable, work: Work, histogram: Array, input: int) -> int:
    place, classes, columns = table.places[at(input)], work.classes, work.node[0].classes
    first, count = place.bin, 0
    for rank in range(place.bins):
        for column in range(columns):
            label = classes[column].present
            weight = histogram[at(label * table.histogram_bins + first + rank)]
            entry = work.entries[at(count)]
            entry.rank, entry.label, entry.weight = rank, label, weight
            count += weight > 0
    return count


@inline
def sorted_entries(
    table: RankTable, work: Work, cases: Cases, start: int, end: int, input: int
) -> int:
    """One entry for each case; only one in all, if they share a value.

    Cases often crowd at missing or at the least value, as zeros do, and there each class has one.
    """
    place, keys, count = table.places[at(input)], work.keys, 0
    crowds = work.cells  # Free until scoring; here it holds weights by [rank, class].
    # A key carries the class itself if that is all there is to know, which saves looking it up in
    # an order that no cache can follow.
    weighted = len(cases.weights) > 0
    lowest, highest = place.bins + _LEAST, 0
    for index in range(end - start):
        row = cases.rows[at(start + index)]
        rank, label = rank_at(table.cells, place, row), at(table.labels[row])
        if rank <= _LEAST:
            if lowest > _LEAST:  # The first such case.
                for column in range(work.node[0].classes):
                    present = at(work.classes[column].present)
                    crowds[0, present] = crowds[_LEAST, present] = _UNSEEN
            so_far = crowds[at(rank), label]
            crowds[at(rank), label] = max(so_far, 0.0) + weight_at(cases.weights, start + index)
            if so_far != _UNSEEN:
                continue
        keys[at(count)] = rank << 32 | (index if weighted else table.labels[row])
        count += 1
        lowest, highest = min(lowest, rank), max(highest, rank)
    if lowest == highest:
        return 1
    width = 1
    while (highest - lowest) >> width:
        width += 1
    source = radix_sort(keys, count, lowest, width, work.buckets)
    for turn in range(count):
        index = turn if source else count - 1 - turn  # Entries overwrite only keys already read.
        key, entry = keys[at(source + index)], work.entries[at(index)]
        entry.rank, entry.label, entry.weight = key >> 32, key & 0xFFFFFFFF, 1.0
        if weighted:
            case = at(start + entry.label)
            entry.label, entry.weight = table.labels[cases.rows[case]], cases.weights[case]
    for entry in work.entries[:count]:
        if entry.rank > _LEAST:
            break
        entry.weight = crowds[at(entry.rank), at(entry.label)]
    return count
