"""An input that is an `integer` in one model and a `number` in the other.

Its axis holds the integers. All other numbers are one case: only one of the models can read them.
"""

import math
from collections.abc import Iterable
from contextlib import suppress

from rulec.errors import InvalidRow
from rulec.model.axes import OrderedAxis
from rulec.model.inputs import Input
from rulec.model.sets import Cut, Ranges, ValueSet
from rulec.model.types import INT64_MAX, INT64_MIN, Type

_BEYOND_INT64 = 2.0**64


class WholeAxis(OrderedAxis):
    """An axis of integers that sets of numbers cut too."""

    def __init__(self, sets: Iterable[ValueSet]) -> None:
        super().__init__(Type.INTEGER, map(_integers_in, sets))

    def mask(self, values: ValueSet) -> int:
        return super().mask(_integers_in(values))


def _integers_in(values: ValueSet) -> ValueSet:
    assert isinstance(values, Ranges)
    if values.type is Type.INTEGER:
        return values
    cuts = (Cut.at(_first_integer(cut.key), after=False) for cut in values.cuts)
    return Ranges.flipping(Type.INTEGER, values.from_start, cuts).with_missing(values.missing)


def _first_integer(bound: float) -> int:
    """The least that reaches the bound once it is rounded to a double."""
    bound = min(max(bound, -_BEYOND_INT64), _BEYOND_INT64)
    halfway = (math.floor(math.nextafter(bound, -math.inf)) + math.ceil(bound)) // 2
    return halfway if float(halfway) >= bound else halfway + 1


def valid_non_integer(input: Input) -> float | None:
    """A number that the input takes and an `integer` cannot hold, if there is one."""
    assert isinstance(input.allowed, Ranges)
    borders = [cut.key for cut in input.allowed.cuts if math.isfinite(cut.key)]
    plain = [math.floor(border) + 0.5 for border in borders]
    just_above = [math.nextafter(border, math.inf) for border in borders]
    for number in (0.5, *plain, *borders, *just_above, _BEYOND_INT64, -_BEYOND_INT64):
        if number % 1 or not INT64_MIN <= number <= INT64_MAX:
            with suppress(InvalidRow):
                input.prepare(number)
                return number
    return None
