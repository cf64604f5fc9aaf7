"""Between an input's keys in the engine and the ranks that the learner works on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulec.data.arrays import nulls, one_chunk, to_arrow, to_numpy
from rulec.kernels import Array
from rulec.learn.ranking import rank_column
from rulec.learn.scales import Scale
from rulec.model.sets import Cut, Ranges, ValueSet, one_of
from rulec.model.types import Type
from rulec.warehouse.located import table_changed
from rulec.warehouse.survey import Coding

_NO_ROWS = -1  # As the rank of a cell.


def places_of(found: pa.Array | pa.ChunkedArray, cells: pa.Array) -> Array:
    """Where each of `found` stands among `cells`."""
    places = pc.index_in(_comparable(found), _comparable(cells))
    if places.null_count:
        raise table_changed()
    return to_numpy(places)


def _comparable(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    array = one_chunk(cells)
    if pa.types.is_floating(array.type):  # An engine may return either zero for both.
        return to_arrow(to_numpy(array) + 0.0, nulls(array))
    return array


@dataclass(frozen=True)
class RankedInput:
    coding: Coding
    scale: Scale
    ranks: Array  # By cell.
    by_edges: bool  # Whether tests compare the value with edges, and need no interval.

    @classmethod
    def of(cls, coding: Coding, weights: Array, by_edges: bool) -> "RankedInput":
        """`weights` are by cell."""
        used = weights > 0
        scale, own = rank_column(coding.values.take(used), weights[used])
        ranks = np.full(len(weights), _NO_ROWS, np.int32)
        ranks[used] = own
        return cls(coding, scale, ranks, by_edges)

    def ranks_of(self, found: pa.Array | pa.ChunkedArray) -> Array:
        ranks: Array = self.ranks[places_of(found, self.coding.cells)]
        if ranks.min(initial=0) == _NO_ROWS:
            raise table_changed()
        return ranks

    @property
    def tested_type(self) -> Type:
        return Type.NUMBER if self.by_edges else self.coding.cell_type

    def cells_with(self, chosen: Array) -> ValueSet:
        """The cells, or the values, whose ranks are marked in `chosen`."""
        type, (cells, ranks) = self.tested_type, self._known
        inside, missing = chosen[ranks], bool(chosen[0])
        if type.ordered and self.scale.type.ordered:
            flips = np.flatnonzero(inside[1:] != inside[:-1]).tolist()
            cuts = [_cut_between(cells[flip], cells[flip + 1]) for flip in flips]
            return Ranges.flipping(type, bool(inside[:1].any()), cuts).with_missing(missing)
        if 2 * inside.sum() > len(inside):
            return (~one_of(type, cells[~inside])).with_missing(missing)
        return one_of(type, cells[inside]).with_missing(missing)

    @cached_property
    def _known(self) -> tuple[Array, Array]:
        """The cells that rows have, but for NULL, and the rank of each."""
        coding = self.coding
        cells = coding.values.values.astype(float) if self.by_edges else coding.cells.to_pylist()
        known = to_numpy(coding.cells.is_valid()) & (self.ranks != _NO_ROWS)
        return np.array(cells, object)[known], self.ranks[known]


def _cut_between(low: Any, high: Any) -> Cut:
    """Infinities have no literal."""
    if low != -math.inf:
        return Cut.at(low, after=True)
    return Cut.at(high if high != math.inf else 0.0, after=False)
