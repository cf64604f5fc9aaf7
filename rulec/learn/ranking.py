"""A column's values replaced by their ranks, once, before any counting."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rulec.data.table import Column
from rulec.kernels import Array, at, kernel
from rulec.learn.scales import Scale, scale_of
from rulec.model.types import Type

MOST_HASHED = 2**14
_LANES = 4  # Tallies of one value take turns, so that a run of it does not wait on one sum.
_NO_BLANKS = np.empty(0, np.bool_)
_NO_WEIGHTS = np.empty(0)


class Ranked(NamedTuple):
    scale: Scale
    ranks: Array  # uint32, by row: 0 for missing, else from 1 in ascending order of value.


def rank_column(column: Column, weights: Array | None = None) -> Ranked:
    ids = np.empty(len(column), np.uint16)
    if hashed := rank_by_hashing(column, weights, ids):
        return Ranked(hashed.scale, hashed.ranks[ids])
    return rank_by_sorting(column, weights)


def rank_by_hashing(column: Column, weights: Array | None, ids: Array) -> Ranked | None:
    """Give each row its value's id, and return ranks by id; None if there are many values."""
    values = column.values
    values = values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    most = min(MOST_HASHED, max(min(len(values), 255), len(values) // 16))
    found = np.empty(most + 1, np.int64)
    tallies = np.empty((most + 1, _LANES))
    count = _identify(
        _frozen(values.view(np.int64)),
        _frozen(_NO_BLANKS if column.blank is None else column.blank),
        _frozen(_NO_WEIGHTS if weights is None else weights),
        np.zeros(4 << most.bit_length(), np.uint16),
        found,
        tallies,
        ids,
    )
    if count < 0:
        return None
    distinct = _comparable(column, found[1 : count + 1].view(values.dtype))
    ranks = np.zeros(count + 1, np.uint32)
    known = _rank(distinct, None if column.type.ordered else distinct < 0, ranks[1:])
    by_rank = np.bincount(ranks, tallies[: count + 1, 0])
    return Ranked(_scale(column, known, by_rank), ranks)


def rank_by_sorting(column: Column, weights: Array | None) -> Ranked:
    blank = column.blank if column.type.ordered else column.missing()
    ranks = np.zeros(len(column), np.uint32)
    known = _rank(_comparable(column, column.values), blank, ranks)
    scale = _scale(column, known, np.bincount(ranks, weights))

    def ordinals() -> Array:
        values = np.sort(_comparable(column, column.values[... if blank is None else ~blank]))
        return values[_starts(values)]

    return Ranked(replace(scale, ordinals=ordinals), ranks)


def _comparable(column: Column, values: Array) -> Array:
    return values.astype(np.float64 if column.type is Type.NUMBER else np.int64, copy=False)


def _rank(values: Array, blank: Array | None, ranks: Array) -> Array:
    """Fill in the ranks of the known values, and return the distinct ones."""
    if blank is None:
        order = values.argsort()
    else:
        order = (~blank).nonzero()[0]
        order = order[values[order].argsort()]
    ascending = values[order]
    starts = _starts(ascending)
    ranks[order] = starts.cumsum(dtype=np.uint32)
    del order  # Each of these is as large as the column.
    known: Array = ascending[starts]
    return known


def _starts(ascending: Array) -> Array:
    starts = np.empty(len(ascending), np.bool_)
    starts[:1] = True
    np.not_equal(ascending[1:], ascending[:-1], out=starts[1:])
    return starts


def _scale(column: Column, known: Array, by_rank: Array) -> Scale:
    values: Any = known
    if not column.type.ordered:
        values = [column.categories[code] for code in known.tolist()]
    return scale_of(column.name, column.type, values, by_rank[1:], bool(by_rank[0]), column.trimmed)


def _frozen(array: Array) -> Array:
    """One kind of array whatever the user's was, as each kind would be compiled for anew."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _identify(
    bits: Array,
    blank: Array,
    weights: Array,
    slots: Array,
    found: Array,
    tallies: Array,
    ids: Array,
) -> int:
    """Number the distinct values from 1, and weigh each; -1 if `found` cannot hold them all."""
    mask = at(len(slots) - 1)
    count = 0
    for lane in range(_LANES):
        tallies[0, lane] = 0.0
    for row in range(len(bits)):
        id = at(0)
        if not (len(blank) and blank[at(row)]):
            value = bits[at(row)]
            mixed = (at(value) ^ (at(value) >> at(32))) * at(0x9E3779B97F4A7C15)
            slot = (mixed >> at(46)) & mask
            id = at(slots[slot])
            while id and found[id] != value:
                slot = (slot + at(1)) & mask
                id = at(slots[slot])
            if not id:
                count += 1
                if count == len(found):
                    return -1
                id = at(count)
                slots[slot] = id
                found[id] = value
                for lane in range(_LANES):
                    tallies[id, lane] = 0.0
        ids[at(row)] = id
        tallies[id, at(row) % at(_LANES)] += weights[at(row)] if len(weights) else 1.0
    for each in range(count + 1):
        for lane in range(1, _LANES):
            tallies[each, 0] += tallies[each, lane]
    return count
