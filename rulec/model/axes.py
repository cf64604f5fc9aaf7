"""An input's values, cut into the cells that no condition tells apart. Cell 0 is missing."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable
from itertools import count

from rulec.model.bits import below, lowest, members, without
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.sets import Members, Ranges, ValueSet
from rulec.model.types import ORDINAL_RANGE, Type, Value, from_ordinal, sorted_values, to_ordinal

MISSING = 1


class Axis(ABC):
    type: Type
    every: int

    @abstractmethod
    def mask(self, values: ValueSet) -> int:
        """The cells of a set that the axis was cut by."""

    @abstractmethod
    def cell(self, value: Value) -> int: ...

    @abstractmethod
    def _value_in(self, cell: int) -> Value: ...

    @abstractmethod
    def _known_values(self, mask: int, among: int) -> ValueSet: ...

    def bit(self, value: Value | None) -> int:
        return MISSING if value is None else 1 << self.cell(value)

    def sample(self, mask: int) -> Value | None:
        """A plain value from the cells: a known one if there is any."""
        return None if mask == MISSING else self._value_in(lowest(without(mask, MISSING)))

    def values(self, mask: int, among: int) -> ValueSet:
        """The simplest set that picks `mask` from the cells `among`, whatever it does to others."""
        known = self._known_values(without(mask, MISSING), without(among, MISSING))
        return known.with_missing(bool(mask & MISSING))


class OrderedAxis(Axis):
    def __init__(self, type: Type, sets: Iterable[ValueSet]) -> None:
        cuts = {cut.key: cut for each in sets if isinstance(each, Ranges) for cut in each.cuts}
        self.type = type
        self._keys = sorted(cuts)
        self._cuts = [cuts[key] for key in self._keys]
        self._cell_above = {key: cell for cell, key in enumerate(self._keys, 2)}
        self.every = below(len(cuts) + 2)

    def mask(self, values: ValueSet) -> int:
        assert isinstance(values, Ranges)
        mask = self.every ^ MISSING if values.from_start else 0
        for cut in values.cuts:
            cell = self._cell_above[cut.key]
            mask ^= self.every >> cell << cell
        return mask | values.missing

    def cell(self, value: Value) -> int:
        return bisect_right(self._keys, to_ordinal(value)) + 1

    def _value_in(self, cell: int) -> Value:
        cuts = self._cuts[max(cell - 2, 0) : cell]
        written = [to_ordinal(cut.value) for cut in cuts]
        finite = [at for at in written if math.isfinite(at)]
        step = 1_000_000 if self.type is Type.DATETIME else 1
        near = [at for each in finite for at in (math.floor(each) + step, math.ceil(each) - step)]
        first, last = ORDINAL_RANGE[self.type]
        plain = [*written, *near, sum(written) / 2, *(at * 2 for at in written)]
        for at in [*plain, *(cut.key for cut in cuts), first]:
            if first <= at <= last and self.cell(value := from_ordinal(at, self.type)) == cell:
                return value
        raise AssertionError("a cell holds its own first value")

    def _known_values(self, mask: int, among: int) -> ValueSet:
        here, there = mask, without(among, mask)
        from_start = bool(here) and (not there or lowest(here) < lowest(there))
        if not from_start:
            here, there = there, here
        cuts = []
        while here and there:
            cell = lowest(there)
            cuts.append(self._cuts[cell - 2])
            here, there = there, here >> cell << cell
        return Ranges(self.type, from_start, tuple(cuts))


class ListedAxis(Axis):
    """A cell for each value that is mentioned and, for text, a last one for all the others."""

    def __init__(self, type: Type, sets: Iterable[ValueSet], padded: bool = False) -> None:
        """`padded` adds cells for text that only a `trimmed` input takes for a mentioned value."""
        listed = {value for each in set(sets) if isinstance(each, Members) for value in each.listed}
        self.type = type
        self._values = sorted_values({False, True} if type is Type.BOOLEAN else listed - {""})
        if padded:
            for text in sorted({str(value).strip(TRIMMED_CHARACTERS) for value in listed} | {""}):
                self._values.append(_first_unused((text + " " * n for n in count(1)), listed))
        if type is Type.TEXT:
            taken = {str(value).strip(TRIMMED_CHARACTERS) for value in listed}
            self._values.append(_first_unused(("other" + "'" * n for n in count()), taken))
        self._cells = {value: cell for cell, value in enumerate(self._values, 1)}
        self._masks: dict[frozenset[Value], int] = {}
        self.every = below(len(self._values) + 1)

    def mask(self, values: ValueSet) -> int:
        assert isinstance(values, Members)
        if (mask := self._masks.get(values.listed)) is None:
            mask = sum(1 << self._cells[value] for value in values.listed if value != "")
            self._masks[values.listed] = mask
        return (mask ^ self.every ^ MISSING if values.negated else mask) | values.missing

    def cell(self, value: Value) -> int:
        return self._cells.get(value, len(self._values))

    def _value_in(self, cell: int) -> Value:
        return self._values[cell - 1]

    def _known_values(self, mask: int, among: int) -> ValueSet:
        others = 1 << len(self._values) if self.type is Type.TEXT else 0
        rest = without(among, mask)
        negated = bool(mask & others) or (not rest & others and rest.bit_count() < mask.bit_count())
        listed = frozenset(map(self._value_in, members(rest if negated else mask)))
        return Members(self.type, listed, negated)


def _first_unused(texts: Iterable[str], taken: set[Value] | set[str]) -> str:
    return next(text for text in texts if text not in taken)


def axis_for(type: Type, sets: Iterable[ValueSet], padded: bool = False) -> Axis:
    return OrderedAxis(type, sets) if type.ordered else ListedAxis(type, sets, padded)
