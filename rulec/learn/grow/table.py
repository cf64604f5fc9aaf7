"""Every input's ranks, packed into one block of bytes that kernels read.

Inputs with few values stand side by side in rows, since they are counted together. Each other
input is a column of its own. A rank takes only the bytes that it needs.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from rulec.kernels import Array, Record, at, inline, kernel, scratch
from rulec.learn.ranking import MOST_HASHED, Ranked, rank_by_hashing, rank_by_sorting
from rulec.learn.scales import Scale
from rulec.learn.training import Training
from rulec.threads import column_threads, in_threads

# A row's rank is the bytes at base + row·stride, under the mask. `bin` is rank 0 in a histogram.
_PLACE = np.dtype([(name, np.int64) for name in ("base", "stride", "mask", "bin", "bins")])
_HISTOGRAM_CELLS = 2**19
_ROWS_AT_ONCE = 256


class RankTable(NamedTuple):
    cells: Array
    places: Array  # By input.
    labels: Array
    by_size: Array  # The inputs, by ascending number of values.
    most_bins: int  # Inputs with up to so many bins have a place in a histogram,
    histogram_bins: int  # which has so many for each class.
    most_categories: int
    most_scattered: int = 2**62  # A node with more rows has them moved; see `locality`.


class _Ids:
    """By input and row, an id of up to two bytes. Most inputs never touch their second."""

    def __init__(self, inputs: int, rows: int) -> None:
        self.low, self.high = (scratch((inputs, rows), np.uint8) for _ in range(2))

    def keep(self, input: int, ids: Array, count: int) -> None:
        self.low[input] = ids
        if count > 256:
            self.high[input] = ids >> 8


def rank_table(training: Training, threads: int) -> tuple[list[Scale], RankTable]:
    columns, weights = training.inputs, training.weights
    ids = _Ids(len(columns), len(training.labels))

    def by_id(input: int) -> Ranked | None:
        own = np.empty(len(training.labels), np.uint16)
        if hashed := rank_by_hashing(columns[input], weights, own):
            ids.keep(input, own, len(hashed.ranks))
        return hashed

    hashed = in_threads(by_id, range(len(columns)), column_threads(threads, len(training.labels)))
    return _packed(
        training, ids, hashed, lambda input: rank_by_sorting(columns[input], weights), threads
    )


def table_of_ranks(training: Training, ranked: Sequence[Ranked], threads: int) -> RankTable:
    """The table of rows that are already ranked, on scales that may hold other values too."""
    ids = _Ids(len(ranked), len(training.labels))
    by_id: list[Ranked | None] = [None] * len(ranked)
    for input, (scale, ranks) in enumerate(ranked):
        if scale.size <= MOST_HASHED:
            ids.keep(input, ranks, scale.size + 1)
            by_id[input] = Ranked(scale, np.arange(scale.size + 1, dtype=np.uint32))
    most = max((scale.size for scale, _ in ranked), default=0)
    return _packed(training, ids, by_id, ranked.__getitem__, threads, most)[1]


def _packed(
    training: Training,
    ids: _Ids,
    by_id: Sequence[Ranked | None],
    by_row: Callable[[int], Ranked],
    threads: int,
    most_values: int = 0,
) -> tuple[list[Scale], RankTable]:
    rows = len(training.labels)
    narrow = {input: ranked for input, ranked in enumerate(by_id) if ranked}
    wide = [input for input in range(len(by_id)) if input not in narrow]
    wide_bytes = (max(rows, most_values).bit_length() + 7) // 8
    widths = np.array([1 + (len(each.ranks) > 256) if each else wide_bytes for each in by_id], int)
    in_rows = np.array(list(narrow), np.int64)
    stride = widths[in_rows].sum()
    places = np.empty(len(by_id), _PLACE)
    places["mask"] = (1 << 8 * widths) - 1
    places["stride"][in_rows], places["stride"][wide] = stride, wide_bytes
    places["base"][in_rows] = widths[in_rows].cumsum() - widths[in_rows]
    places["base"][wide] = rows * (stride + wide_bytes * np.arange(len(wide)))
    cells = np.empty(rows * widths.sum() + 4, np.uint8)

    lookups = [np.empty(0, np.uint32), *(each.ranks for each in narrow.values())]
    starts, lookup = np.array([*accumulate(map(len, lookups))]), np.concatenate(lookups)
    in_threads(
        lambda part: _interleave(
            cells,
            places,
            in_rows,
            ids.low,
            ids.high,
            lookup,
            starts,
            rows * part // threads,
            rows * (part + 1) // threads,
        ),
        range(threads),
        threads,
    )

    def store(input: int) -> Scale:
        scale, ranks = by_row(input)
        store_ranks(cells, places, input, ranks, 0)
        return scale

    stored = dict(zip(wide, in_threads(store, wide, threads), strict=True))
    scales = [each.scale if each else stored[input] for input, each in enumerate(by_id)]
    bins = places["bins"] = np.array([scale.size + 1 for scale in scales], np.int64)
    by_size = bins.argsort(kind="stable").astype(np.int32)
    ends = bins[by_size].cumsum()
    places["bin"][by_size] = ends - bins[by_size]
    left_out = by_size[ends * len(training.classes) > max(_HISTOGRAM_CELLS, len(cells) // 32)]
    most_bins = int(bins[[*left_out[:1], *wide]].min(initial=2**30)) - 1
    labels = np.require(training.labels, np.int32, ["C", "W"])
    return scales, RankTable(
        cells,
        places,
        labels,
        by_size,
        most_bins,
        int(bins[bins <= most_bins].sum()),
        max((len(scale.categories) for scale in scales), default=0),
    )


def _four_bytes(typing: Any, cells: Any, offset: Any) -> Any:
    """The little-endian number that starts at any byte, read in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        word = context.get_value_type(types.uint32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), word.as_pointer())
        return builder.zext(builder.load(address, align=1), context.get_value_type(types.int64))

    return types.int64(cells, types.int64), generate


four_bytes: Any = intrinsic(_four_bytes)


@inline
def rank_at(cells: Array, place: Record, row: int) -> int:
    rank: int = four_bytes(cells, place.base + row * place.stride) & place.mask
    return rank


@kernel
def store_ranks(cells: Array, places: Array, input: int, ranks: Array, first_row: int) -> None:
    base, stride, mask = places[input].base, places[input].stride, places[input].mask
    for index in range(len(ranks)):
        place, rank = base + (first_row + index) * stride, ranks[index]
        for byte in range(4):
            if mask >> 8 * byte:
                cells[at(place + byte)] = rank >> 8 * byte


@kernel
def _interleave(
    cells: Array,
    places: Array,
    inputs: Array,
    low: Array,
    high: Array,
    lookup: Array,
    starts: Array,
    first_row: int,
    end_row: int,
) -> None:
    for block in range(first_row, end_row, _ROWS_AT_ONCE):
        for index in range(len(inputs)):
            input, start = at(inputs[index]), starts[index]
            base, stride, mask = places[input].base, places[input].stride, places[input].mask
            for row in range(block, min(block + _ROWS_AT_ONCE, end_row)):
                place = base + row * stride
                if mask > 255:
                    rank = lookup[at(start + low[input, at(row)] + 256 * high[input, at(row)])]
                    cells[at(place)], cells[at(place + 1)] = rank, rank >> 8
                else:
                    cells[at(place)] = lookup[at(start + low[input, at(row)])]
