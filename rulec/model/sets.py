"""The one algebra: sets of an input's values, in which missing is one more value.

Ordered types use `Ranges`, text and booleans use `Members`. Both are canonical, so two sets are
equal exactly when they hold the same values, however they were written.
"""

import math
import operator
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from functools import cache
from typing import Self

from rulec.immutable import immutable
from rulec.model.types import ORDINAL_RANGE, Type, Value, to_ordinal

Logic = Callable[[bool, bool], bool]
_key = operator.attrgetter("key")


class _Algebra(ABC):
    __slots__ = ()
    missing: bool

    @abstractmethod
    def _combine(self, other: "ValueSet", logic: Logic) -> Self: ...

    @property
    @abstractmethod
    def has_known(self) -> bool:
        """Whether any value but missing is in the set."""

    def __and__(self, other: "ValueSet") -> Self:
        return self._combine(other, operator.and_)

    def __or__(self, other: "ValueSet") -> Self:
        return self._combine(other, operator.or_)

    def __sub__(self, other: "ValueSet") -> Self:
        return self._combine(other, operator.gt)

    def __bool__(self) -> bool:
        return self.missing or self.has_known


@immutable(slots=True)
class Cut:
    """The gap just before or just after a value.

    `key` is the ordinal of the first value above the gap, so `< 18` and `<= 17` on integers are
    one cut, while each still prints as it was written.
    """

    key: float
    value: Value = field(compare=False)
    after: bool = field(compare=False)

    @classmethod
    def at(cls, value: Value, after: bool) -> "Cut":
        key = to_ordinal(value)
        if after:
            key = math.nextafter(key, math.inf) if isinstance(value, float) else key + 1
        return cls(key, value, after)


@immutable(slots=True)
class Ranges(_Algebra):
    """Intervals: membership starts as `from_start` and flips at each of the ascending `cuts`."""

    type: Type
    from_start: bool
    cuts: tuple[Cut, ...]
    missing: bool = False

    @classmethod
    def flipping(cls, type: Type, from_start: bool, cuts: Iterable[Cut]) -> "Ranges":
        """Build from ascending cuts, dropping those that separate no values."""
        lowest, highest = ORDINAL_RANGE[type]
        kept: list[Cut] = []
        for cut in cuts:
            if cut.key <= lowest:
                from_start = not from_start
            elif kept and kept[-1].key == cut.key:
                kept.pop()
            elif cut.key <= highest:
                kept.append(cut)
        return cls(type, from_start, tuple(kept))

    def __contains__(self, value: Value | None) -> bool:
        if value is None:
            return self.missing
        return self.from_start != bisect_right(self.cuts, to_ordinal(value), key=_key) % 2

    def __invert__(self) -> "Ranges":
        return Ranges(self.type, not self.from_start, self.cuts, not self.missing)

    @property
    def has_known(self) -> bool:
        return self.from_start or bool(self.cuts)

    def with_missing(self, missing: bool) -> "Ranges":
        return Ranges(self.type, self.from_start, self.cuts, missing)

    def intervals(self) -> Iterator[tuple[Cut | None, Cut | None]]:
        """Each interval's lower and upper cut; None is no bound."""
        edges = [None] * self.from_start + [*self.cuts, None]
        return zip(edges[::2], edges[1::2], strict=False)

    def _combine(self, other: "ValueSet", logic: Logic) -> "Ranges":
        assert isinstance(other, Ranges)
        mine = {cut.key: cut for cut in self.cuts}
        theirs = {cut.key: cut for cut in other.cuts}
        in_mine, in_theirs = self.from_start, other.from_start
        from_start = inside = logic(in_mine, in_theirs)
        cuts = []
        for key, cut in sorted((theirs | mine).items()):
            in_mine ^= key in mine
            in_theirs ^= key in theirs
            if logic(in_mine, in_theirs) != inside:
                inside = not inside
                cuts.append(cut)
        return Ranges(self.type, from_start, tuple(cuts), logic(self.missing, other.missing))


_BOOLEANS: frozenset[Value] = frozenset({False, True})


@immutable(slots=True)
class Members(_Algebra):
    """The listed values or, if `negated`, all others. A set of booleans is never negated."""

    type: Type
    listed: frozenset[Value]
    negated: bool = False
    missing: bool = False

    def __post_init__(self) -> None:
        if self.negated and self.type is Type.BOOLEAN:
            object.__setattr__(self, "listed", _BOOLEANS - self.listed)
            object.__setattr__(self, "negated", False)

    def __contains__(self, value: Value | None) -> bool:
        return self.missing if value is None else (value in self.listed) != self.negated

    def __invert__(self) -> "Members":
        return Members(self.type, self.listed, not self.negated, not self.missing)

    @property
    def has_known(self) -> bool:
        return self.negated or bool(self.listed)

    def with_missing(self, missing: bool) -> "Members":
        return Members(self.type, self.listed, self.negated, missing)

    def _combine(self, other: "ValueSet", logic: Logic) -> "Members":
        assert isinstance(other, Members)
        negated = logic(self.negated, other.negated)
        listed: frozenset[Value] = frozenset()
        if logic(not self.negated, not other.negated) != negated:
            listed |= self.listed & other.listed
        if logic(not self.negated, other.negated) != negated:
            listed |= self.listed - other.listed
        if logic(self.negated, not other.negated) != negated:
            listed |= other.listed - self.listed
        return Members(self.type, listed, negated, logic(self.missing, other.missing))


ValueSet = Ranges | Members


def one_of(type: Type, values: Iterable[Value]) -> ValueSet:
    """The given values, each of which must already be of the type (a float for `number`)."""
    if not type.ordered:
        return Members(type, frozenset(values))
    ascending = sorted(set(values), key=to_ordinal)
    return Ranges.flipping(
        type, False, (Cut.at(value, after) for value in ascending for after in (False, True))
    )


def nothing(type: Type) -> ValueSet:
    return one_of(type, ())


def anything(type: Type) -> ValueSet:
    return ~nothing(type)


def only_missing(type: Type) -> ValueSet:
    return nothing(type).with_missing(True)


@cache
def any_known(type: Type) -> ValueSet:
    return ~only_missing(type)


def compared(type: Type, op: str, value: Value) -> ValueSet:
    """The values x for which `x op value` holds; a missing value fails every comparison."""
    if op == "=":
        return one_of(type, [value])
    if op == "!=":
        return any_known(type) - one_of(type, [value])
    return Ranges.flipping(type, op in ("<", "<="), [Cut.at(value, after=op in ("<=", ">"))])
