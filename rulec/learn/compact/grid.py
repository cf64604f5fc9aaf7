"""Cutting inputs into bins, and laying the cases out for the search."""

import math

import numpy as np

from rulec.kernels import Array, kernel
from rulec.learn.compact.bits import ONE
from rulec.learn.compact.cases import Cases
from rulec.learn.compact.state import Grid

_MOST_BITS = 2**31  # In `Grid.up_to`.
_MOST_BINS = 2**15
_FEW_BINS = 8  # What each input may have however many inputs there are.
_MOST_RANGES = 256
_MOST_CATEGORIES = 10_000
_MANY_CATEGORIES = 256  # With more, those of a single row get no bin.


def bin_inputs(cases: Cases) -> list[Array]:
    """For each input, the bin of each rank."""
    rows = len(cases.labels)
    room = min(_MOST_BINS, _MOST_BITS // rows)
    wide = [scale for scale, _ in cases.inputs if scale.size > _FEW_BINS]
    # Few rows cannot tell close thresholds apart, and the choice among many would fit their noise.
    ranges = min(_MOST_RANGES, max(2 * _FEW_BINS, math.isqrt(rows)))
    wanted = [min(each.size, ranges if each.type.ordered else _MOST_CATEGORIES) for each in wide]
    share = _MOST_CATEGORIES
    while share > _FEW_BINS and np.minimum(wanted, share).sum() > room:
        share = max(_FEW_BINS, share * 9 // 10)
    return [
        _ranges(ranks, scale.size, cases.labels, min(share, ranges))
        if scale.type.ordered
        else _categories(ranks, scale.size, share)
        for scale, ranks in cases.inputs
    ]


def _ranges(ranks: Array, size: int, labels: Array, most: int) -> Array:
    """Bins part only where the class may change: at every such place, or at an even spread."""
    rows = np.bincount(ranks, minlength=size + 1)
    rows[0] = 0
    met = np.flatnonzero(rows)
    some_class = np.zeros(size + 1, labels.dtype)
    some_class[ranks] = labels
    mixed = np.zeros(size + 1, np.bool_)
    mixed[ranks[some_class[ranks] != labels]] = True
    below, above = met[:-1], met[1:]
    cuts = above[mixed[below] | mixed[above] | (some_class[below] != some_class[above])]
    if len(cuts) >= most:
        under = rows.cumsum()[cuts - 1]
        by_rows = under.searchsorted(np.linspace(under[0], under[-1], most // 2))
        by_cuts = np.linspace(0, len(cuts) - 1, most // 2).astype(np.intp)
        cuts = cuts[np.union1d(by_rows, by_cuts)]
    bins: Array = cuts.searchsorted(np.arange(size + 1), "right").astype(np.uint16)
    bins[0] = len(cuts) + 1
    return bins


def _categories(ranks: Array, size: int, most: int) -> Array:
    rows = np.bincount(ranks, minlength=size + 1)[1:]
    met = int(np.count_nonzero(rows > (size > _MANY_CATEGORIES)))
    commonest = np.argsort(-rows, kind="stable")[: min(most, met)]
    bins = np.full(size + 1, len(commonest), np.uint16)
    bins[commonest + 1] = np.arange(len(commonest))
    bins[0] += 1
    return bins


def lay_out(cases: Cases, binnings: list[Array]) -> Grid:
    bins = np.empty((len(binnings), len(cases.labels)), np.uint16)
    for own, binning, (_, ranks) in zip(bins, binnings, cases.inputs, strict=True):
        binning.take(ranks, out=own, mode="clip")
    starts = np.cumsum([0, *(int(binning[0]) + 1 for binning in binnings)])
    tallies = [np.bincount(own) for own in bins]
    grid = Grid(
        starts=starts,
        ordered=np.array([scale.type.ordered for scale, _ in cases.inputs], np.bool_),
        bins=bins,
        up_to=np.zeros((starts[-1], cases.wrong.shape[1]), np.uint64),
        commonest=starts[:-1] + np.array([each.argmax() for each in tallies], np.int64),
        entries=np.empty(bins.size - sum(each.max() for each in tallies) + 1, np.uint32),
        entry_starts=np.zeros(len(cases.labels) + 1, np.uint32),
        labels=cases.labels,
        weights=cases.weights,
        wrong=cases.wrong,
    )
    _index_rows(grid)
    return grid


@kernel
def _index_rows(grid: Grid) -> None:
    """Fill `up_to`, `entries` and `entry_starts`."""
    filled = 0
    for row in range(len(grid.labels)):
        for input in range(len(grid.ordered)):
            bin = grid.starts[input] + grid.bins[input, row]
            grid.entries[filled] = bin
            filled += bin != grid.commonest[input]
        grid.entry_starts[row + 1] = filled
    for input in range(len(grid.ordered)):
        up_to = grid.up_to[grid.starts[input] : grid.starts[input + 1]]
        for row, bin in enumerate(grid.bins[input]):
            up_to[bin, row >> 6] |= ONE << np.uint64(row & 63)
        for bin in range(1, len(up_to)):
            for at in range(up_to.shape[1]):
                up_to[bin, at] |= up_to[bin - 1, at]
