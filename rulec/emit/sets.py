"""What several targets ask about a set of values before they write its test."""

from rulec.errors import InvalidRow
from rulec.model.inputs import Input
from rulec.model.sets import Cut, Ranges, ValueSet, nothing
from rulec.model.types import Value

Interval = tuple[Cut | None, Cut | None]


def point_of(interval: Interval) -> Value | None:
    """The interval's value, if it was written as just one."""
    low, high = interval
    return low.value if low and high and low.value == high.value else None


def holes_in(values: Ranges) -> list[Value] | None:
    """The known values that a set leaves out, if it leaves out only single ones."""
    if not values.from_start or len(values.cuts) % 2:
        return None
    holes = [point_of(interval) for interval in (~values).intervals()]
    return None if None in holes else [hole for hole in holes if hole is not None]


def raw_values(input: Input, prepared: ValueSet) -> ValueSet:
    """The cells that `input` prepares into the set. Invalid ones may fall inside it or not."""
    try:
        missing_passes = input.prepare(None) in prepared
    except InvalidRow:
        missing_passes = False
    raw = prepared
    if input.has_else:
        else_passes = missing_passes if input.else_value is None else input.else_value in prepared
        raw = prepared | ~input.allowed if else_passes else prepared & input.allowed
    return raw.with_missing(missing_passes)


def invalid_values(input: Input) -> ValueSet:
    """The cells that leave a row without an answer."""
    takes_else = input.has_else and not (input.required and input.else_value is None)
    return (nothing(input.type) if takes_else else ~input.allowed).with_missing(input.required)
