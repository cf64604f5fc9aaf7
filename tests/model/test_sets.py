"""The algebra of value sets, against plain sets of every value that matters."""

import math
import operator
import random
from datetime import date, datetime

import pytest

from rulec.model.axes import axis_for
from rulec.model.sets import any_known, anything, compared, nothing, one_of, only_missing
from rulec.model.types import INT64_MAX, INT64_MIN, Type

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# For each type: the values that tests mention, and one from every stretch that they leave.
VALUES = {
    Type.INTEGER: ([INT64_MIN, 0, 1, 3, 2**53, 2**53 + 1, INT64_MAX], [-1, 2, 4, 2**53 + 2]),
    Type.NUMBER: ([0.0, 1.0, math.nextafter(1, 2), 2.5], [-math.inf, 0.5, 2.0, math.inf]),
    Type.DATE: ([date.min, date(1970, 1, 1), date.max], [date(1969, 12, 31), date(1970, 1, 2)]),
    Type.DATETIME: (
        [datetime(2027, 1, 1), datetime(2027, 1, 1, microsecond=1)],
        [datetime.min, datetime.max],
    ),
    Type.TEXT: (["a", "A", "á"], ["b"]),
    Type.BOOLEAN: ([False, True], []),
}


def random_sets(type):
    """Sets built by random operations, each with the plain set that it should equal."""
    rng = random.Random(0)
    mentioned, others = VALUES[type]
    known = {*mentioned, *others}
    made = [(only_missing(type), {None}), (any_known(type), known), (nothing(type), set())]
    made += [
        (compared(type, op, value), {each for each in known if holds(each, value)})
        for op, holds in OPERATORS.items()
        if type.ordered or op in ("=", "!=")
        for value in mentioned
    ]
    made.append((one_of(type, mentioned), set(mentioned)))
    for _ in range(300):
        (one, plain), (other, other_plain) = rng.sample(made, 2)
        combine = rng.choice([operator.and_, operator.or_, operator.sub])
        made.append((combine(one, other), combine(plain, other_plain)))
        made.append((~one, {None, *known} - plain))
    return made, {None, *known}


@pytest.mark.parametrize("type", Type)
def test_sets_hold_what_plain_sets_hold(type):
    made, universe = random_sets(type)
    for values, plain in made:
        assert {each for each in universe if each in values} == plain
        assert (bool(values), values.has_known) == (bool(plain), bool(plain - {None}))


@pytest.mark.parametrize("type", Type)
def test_sets_are_equal_just_when_they_hold_the_same_values(type):
    made, _ = random_sets(type)
    for one, plain in made[::9]:
        for other, other_plain in made[::7]:
            assert (one == other) == (plain == other_plain)
    assert len({values for values, _ in made}) == len({frozenset(plain) for _, plain in made})


@pytest.mark.parametrize("type", Type)
def test_a_set_goes_to_cells_and_back(type):
    made, universe = random_sets(type)
    axis = axis_for(type, [values for values, _ in made])
    assert axis.mask(anything(type)) == axis.every
    for values, plain in made:
        mask = axis.mask(values)
        assert {each for each in universe if axis.bit(each) & mask} == plain
        assert axis.values(mask, axis.every) == values
        assert not mask or axis.sample(mask) in values


def test_minus_zero_is_zero():
    assert -0.0 in compared(Type.NUMBER, ">=", 0.0)
    assert compared(Type.NUMBER, "=", -0.0) == compared(Type.NUMBER, "=", 0.0)
