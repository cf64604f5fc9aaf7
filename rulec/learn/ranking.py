"""A column's values replaced by their ranks, once, before any counting."""

from typing import Any, NamedTuple

import numpy as np

from rulec.data.table import Column
from rulec.kernels import Array, at, kernel
from rulec.learn.scales import Scale, distinct, ordered_scale, scale_of
from rulec.learn.sorted_ranks import comparable_bits, sorted_ranks
from rulec.model.types import Type

MOST_HASHED = 2**14
_LANES = 4  # Tallies of one value take turns, so that a run of it does not wait on one sum.
_NO_BLANKS = np.frombuffer(b"", np.bool_)  # Read-only, as `_frozen` makes the others.
_NO_WEIGHTS = np.frombuffer(b"")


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
        _NO_BLANKS if column.blank is None else _frozen(column.blank),
        _NO_WEIGHTS if weights is None else _frozen(weights),
        np.zeros(4 << most.bit_length(), np.uint16),
        found,
        tallies,
        ids,
    )
    if count < 0:
        return None
    by_id = _comparable(column, found[1 : count + 1].view(values.dtype))
    order = by_id.argsort()
    ranks, by_rank = np.zeros(count + 1, np.uint32), np.zeros(count + 1)
    real, coded = column.type is Type.NUMBER, not column.type.ordered
    size = _rank_ids(by_id.view(np.int64), real, coded, order, tallies, ranks, by_rank)
    scale = _scale(column, by_id[order[:size]], by_rank[1 : size + 1], bool(by_rank[0]))
    return Ranked(scale, ranks)


def rank_by_sorting(column: Column, weights: Array | None) -> Ranked:
    blank = column.blank if column.type.ordered else column.missing()
    ranks, by_rank = sorted_ranks(
        _frozen(_comparable(column, column.values).view(np.int64)),
        column.type is Type.NUMBER,
        _NO_BLANKS if blank is None else _frozen(blank),
        _NO_WEIGHTS if weights is None else _frozen(weights),
    )
    has_missing = blank is not None and bool(blank.any())

    def ordinals() -> Array:
        known = column.values.copy() if blank is None else column.values[~blank]
        return distinct(_comparable(column, known))

    def value_at(place: int) -> Any:
        return _comparable(column, column.values[(ranks == place + 1).argmax()])

    if not column.type.ordered:
        return Ranked(_scale(column, ordinals(), by_rank, has_missing), ranks)
    scale = ordered_scale(column.name, column.type, ordinals, value_at, by_rank, has_missing)
    return Ranked(scale, ranks)


def _comparable(column: Column, values: Array) -> Array:
    return values.astype(np.float64 if column.type is Type.NUMBER else np.int64, copy=False)


def _scale(column: Column, known: Array, weights: Array, has_missing: bool) -> Scale:
    values: Any = known
    if not column.type.ordered:
        values = [column.categories[code] for code in known.tolist()]
    return scale_of(column.name, column.type, values, weights, has_missing, column.trimmed)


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


@kernel
def _rank_ids(
    bits: Array, real: bool, coded: bool, order: Array, tallies: Array, ranks: Array, by_rank: Array
) -> int:
    """Rank and weigh the ids, leave one of each rank at the start of `order`, and count those.

    Two ids share a rank if they are the two zeros, or integers that one double stands for.
    """
    size = last = 0
    by_rank[0] = tallies[0, 0]
    for index in order:
        value = comparable_bits(bits[index], real)
        if not (coded and value < 0) and (not size or value != last):
            order[size], size, last = index, size + 1, value
        ranks[index + 1] = size
        by_rank[size] += tallies[index + 1, 0]
    return size
