from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from rulec.model import cells

READERS = [
    cells.read_text,
    cells.read_number,
    cells.read_integer,
    cells.read_boolean,
    cells.read_date,
    cells.read_datetime,
]


@pytest.mark.parametrize("read", READERS)
def test_missing_in_every_type(read):
    for cell in (
        None,
        "",
        float("nan"),
        np.float32("nan"),
        pd.NA,
        pd.NaT,
        np.datetime64("NaT", "s"),
    ):
        assert read(cell) is None


def test_markers_are_missing_everywhere_but_in_text():
    for cell in (" ", "?", "NA", "n/a", "#N/A", "NaN", "NULL", "None", "-", " NA "):
        assert [read(cell) for read in READERS] == [cell, None, None, None, None, None]


def test_false_and_zero_are_not_missing():
    assert not any(map(cells.is_missing, (False, np.False_, 0, 0.0, Decimal(0))))
    assert cells.read_boolean(False) is False


@pytest.mark.parametrize(
    ("cell", "text"),
    [(1.0, "1"), (np.int8(7), "7"), (2.5, "2.5"), (True, "true"), ("1.0", "1.0"), ("True", "True")],
)
def test_text_from_other_values(cell, text):
    assert cells.read_text(cell) == text


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 12 ", 12),
        ("1e-3", 0.001),
        ("1.234", 1.234),
        ("12,5", 12.5),
        ("0,123", 0.123),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1’234.5", 1234.5),
        ("-$1,200.50", -1200.5),
        ("$1,200", 1200),
        ("$-3", -3),
        ("R$ 3,50", 3.5),
        ("3,50\xa0€", 3.5),
        ("(45.5)", -45.5),
        ("45.5-", -45.5),
        ("\u22127", -7),
        ("12.5 %", 12.5),
        ("1,5E+3", 1500),
        ("１２", 12),
        (Decimal("0.1"), 0.1),
        (True, 1),
    ],
)
def test_numbers_as_people_write_them(cell, number):
    assert cells.read_number(cell) == number


@pytest.mark.parametrize(
    "cell", ["14.6 9", "1,2,3", "18_24", "12 kg", "(5", "--5", "-5-", "$", "1.2.3", "0x10", "V57"]
)
def test_what_is_no_number(cell):
    with pytest.raises(ValueError, match="not a number"):
        cells.read_number(cell)


def test_the_column_decides_the_decimal_mark():
    with pytest.raises(cells.Ambiguous, match="--decimal"):
        cells.read_number("1,234")
    assert cells.decimal_mark(["1,234", "999"]) is None
    assert cells.read_number("1,234", cells.decimal_mark(["1,234", "2.5"])) == 1234
    assert cells.read_number("1,234", cells.decimal_mark(["1,234", "2,5"])) == 1.234
    assert cells.read_number("1.234", cells.decimal_mark(["1.234", "2,5"])) == 1234
    with pytest.raises(cells.Ambiguous):
        cells.read_number("1.234", cells.decimal_mark(["1.234"], nearby=["2,5"]))
    with pytest.raises(ValueError, match="not a number"):
        cells.read_number("1.5", ",")


def test_integers_are_exact_and_fit_64_bits():
    assert cells.read_integer("9,007,199,254,740,993") == 2**53 + 1
    assert [cells.read_integer(cell) for cell in ("12.0", 12.0, "1.2e1")] == [12, 12, 12]
    assert cells.read_integer(str(-(2**63))) == -(2**63)
    for cell in (2**63, str(2**63), "1e999999999", "inf", 1.5, "1.5"):
        with pytest.raises(ValueError, match="64 bits"):
            cells.read_integer(cell)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024"),
        *("31-JAN-24", "January 31, 2024", "2024-01-31 23:59", "2024-02-01T00:30+01:00"),
        *(pd.Timestamp("2024-01-31 08:00"), np.datetime64("2024-01-31"), date(2024, 1, 31)),
    ],
)
def test_dates(cell):
    assert cells.read_date(cell) == date(2024, 1, 31)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T20:30:00",
        "2024-01-31 20:30:00.000000999Z",
        "1/31/2024 8:30 PM",
        "2024-01-31 15:30:00-0500",
        datetime(2024, 1, 31, 21, 30, tzinfo=timezone(timedelta(hours=1))),
        pd.Timestamp("2024-01-31 20:30:00.000000999", tz=UTC).tz_convert("Asia/Tokyo"),
    ],
)
def test_moments_are_taken_in_utc(cell):
    moment = cells.read_datetime(cell)
    assert (type(moment), moment) == (datetime, datetime(2024, 1, 31, 20, 30))


def test_the_column_decides_the_date_order():
    with pytest.raises(cells.Ambiguous, match="--date-order"):
        cells.read_date("03/04/2026")
    assert cells.read_date("03/03/2026") == date(2026, 3, 3)
    for other, month in (("13/04/2026", 4), ("04/13/2026", 3)):
        assert cells.read_date("03/04/2026", cells.date_order(["03/04/2026", other])).month == month


@pytest.mark.parametrize(
    "cell",
    ["2024-02-30", "24-01-31", "45322", "2024-01-31 25:00", "1/31/24 13:00 pm", "31 Jax 2024"],
)
def test_what_is_no_date(cell):
    with pytest.raises(ValueError, match="not a date"):
        cells.read_date(cell)


def test_booleans():
    assert all(cells.read_boolean(cell) for cell in ("TRUE", " true", "Yes", 1, 1.0, np.True_))
    assert {cells.read_boolean(cell) for cell in ("False", "no", "0", 0.0)} == {False}
    with pytest.raises(ValueError, match="neither"):
        cells.read_boolean(2)
