"""Between an input's keys in the engine and the ranks that the learner works on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulec.data.arrays import to_numpy
from rulec.kernels import Array
from rulec.learn.ranking import rank_column
from rulec.learn.scales import Scale
from rulec.model.sets import Cut, Ranges, ValueSet, one_of
from rulec.warehouse.keyed import Field
from rulec.warehouse.located import table_changed

_NO_ROWS = -1  # As the rank of a cell.


@dataclass(frozen=True)
class RankedInput:
    field: Field
    scale: Scale
    ranks: Array  # By the place of a cell.

    @classmethod
    def of(cls, field: Field, weights: Array) -> "RankedInput":
        """`weights` are by the place of a cell."""
        used = weights > 0
        scale, own = rank_column(field.coding.values.take(used), weights[used])
        ranks = np.full(len(weights), _NO_ROWS, np.int32)
        ranks[used] = own
        return cls(field, scale, ranks)

    def ranks_of(self, places: Array) -> Array:
        ranks: Array = self.ranks.take(places)
        if ranks.min(initial=0) == _NO_ROWS:
            raise table_changed()
        return ranks

    def cells_with(self, chosen: Array) -> ValueSet:
        """The cells, or the values, whose ranks are marked in `chosen`."""
        type, (cells, ranks) = self.field.tested.type, self._known
        inside, missing = chosen[ranks], bool(chosen[0]) and self._has_null
        if type.ordered and self.scale.type.ordered:
            flips = np.flatnonzero(inside[1:] != inside[:-1]).tolist()
            cuts = [_cut_between(cells[flip], cells[flip + 1]) for flip in flips]
            return Ranges.flipping(type, bool(inside[:1].any()), cuts).with_missing(missing)
        if 2 * inside.sum() > len(inside):
            return (~one_of(type, cells[~inside])).with_missing(missing)
        return one_of(type, cells[inside]).with_missing(missing)

    @cached_property
    def _has_null(self) -> bool:
        return bool((self.ranks[to_numpy(self.field.coding.cells.is_null())] != _NO_ROWS).any())

    @cached_property
    def _known(self) -> tuple[Array, Array]:
        """The cells that rows have, but for NULL, and the rank of each."""
        coding, by_edges = self.field.coding, self.field.by_edges
        cells = coding.values.values.astype(float) if by_edges else coding.cells.to_pylist()
        known = to_numpy(coding.cells.is_valid()) & (self.ranks != _NO_ROWS)
        return np.array(cells, object)[known], self.ranks[known]


def _cut_between(low: Any, high: Any) -> Cut:
    """Infinities have no literal."""
    if low != -math.inf:
        return Cut.at(low, after=True)
    return Cut.at(high if high != math.inf else 0.0, after=False)
