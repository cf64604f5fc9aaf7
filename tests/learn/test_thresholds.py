from datetime import date, datetime

import pytest

from rulec.learn.thresholds import midpoint, roundest
from rulec.model.types import Type, from_ordinal, to_ordinal


@pytest.mark.parametrize(
    ("type", "low", "high", "expected"),
    [
        (Type.NUMBER, 70.0, 85.0, 80),
        (Type.NUMBER, 29_746.4, 30_000.1, 30_000),
        (Type.NUMBER, 20.0, 100.0, 60),
        (Type.NUMBER, 3.0, 4.0, 3),
        (Type.NUMBER, 0.5, 1.5, 1),
        (Type.NUMBER, 0.1, 0.2, 0.15),
        (Type.NUMBER, -7.0, 300.0, 0),
        (Type.NUMBER, -85.0, -70.0, -80),
        (Type.NUMBER, 1e-300, 3e-300, 2e-300),
        (Type.INTEGER, 10**18 - 7, 10**18 + 90, 10**18),
        (Type.INTEGER, 2**60, 2**60 + 2, 2**60 + 1),
        (Type.DATE, date(2024, 1, 1), date(2024, 1, 5), date(2024, 1, 3)),
        (Type.DATETIME, datetime(2024, 1, 1, 23), datetime(2024, 1, 2, 9), datetime(2024, 1, 2)),
    ],
)
def test_round_thresholds(type, low, high, expected):
    assert from_ordinal(roundest(type, to_ordinal(low), to_ordinal(high)), type) == expected


def test_a_midpoint_shows_no_float_error():
    assert midpoint(0.1, 0.2) == 0.15
