from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rulec.data import frames
from rulec.data.sources import open_source
from rulec.errors import RulecError
from rulec.model.types import Type
from tests.data.reading import described, inferred

COLUMNS = {
    "text": ("text", ["b", None, "a"]),
    "count": ("number", [3, None, -1]),
    "share": ("number", [0.1, 2.5, None]),
    "flag": ("boolean", [None, True, False]),
    "day": ("date", [date(1969, 12, 31), None, date(2026, 1, 31)]),
    "moment": ("datetime", [datetime(2026, 1, 31, 8, 30), datetime(1960, 1, 1), None]),
}
PLAIN = {name: values for name, (_, values) in COLUMNS.items()}
ARROW = pa.table(PLAIN)

KINDS = {
    "columns": lambda: PLAIN,
    "rows": ARROW.to_pylist,
    "named tuples": lambda: [namedtuple("Row", PLAIN)(**row) for row in ARROW.to_pylist()],
    "arrow": lambda: ARROW,
    "arrow in pieces": lambda: pa.concat_tables([ARROW, ARROW]).slice(1).take([2, 0, 1]),
    "arrow slices": lambda: pa.concat_tables([ARROW[:1], ARROW[1:]]),
    "arrow at an offset": lambda: pa.concat_tables([ARROW, ARROW]).combine_chunks()[3:],
    "arrow reader": ARROW.to_reader,
    "pandas": ARROW.to_pandas,
    "pandas objects": lambda: pd.DataFrame(PLAIN, dtype=object),
    "pandas nullable": lambda: ARROW.to_pandas().convert_dtypes(),
    "pandas on arrow": lambda: ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda: pl.from_arrow(ARROW),
    "polars lazy": lambda: pl.from_arrow(ARROW).lazy(),
    "duckdb": lambda: duckdb.from_arrow(ARROW),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_reads_alike(kind):
    assert inferred(KINDS[kind]()) == COLUMNS
    types = {name: Type(type) for name, (type, _) in COLUMNS.items()}
    assert described(open_source(KINDS[kind]()).read(types)) == COLUMNS


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pd.Series([Decimal("0.1"), None]), ("number", [0.1, None])),
        (pa.array([Decimal("1.15"), Decimal("8.41")]), ("number", [1.15, 8.41])),
        (pa.array([Decimal(2**53 + 1)]), ("integer", [2**53 + 1])),
        (pd.Series([2**53 + 1, None], dtype="Int64"), ("integer", [2**53 + 1, None])),
        ([2**53 + 1, None], ("integer", [2**53 + 1, None])),
        (np.array([2**64 - 1], np.uint64), ("number", [2.0**64])),
        (np.array([1.5, np.nan], np.float16), ("number", [1.5, None])),
        (np.array([1, 2], ">i4"), ("number", [1, 2])),
        (np.ma.array([1, 2], mask=[True, False]), ("number", [None, 2])),
        (
            pd.Series(["b", None, "2"], dtype=pd.CategoricalDtype(["z", "b", "2"])),
            ("text", ["b", None, "2"]),
        ),
        (pd.Series([10, 2, None], dtype="category"), ("text", ["10", "2", None])),
        (pd.cut(pd.Series([1, 7]), [0, 5, 10]), ("text", ["(0, 5]", "(5, 10]"])),
        (pd.Series([1, "2.5", " ", None, pd.NA]), ("number", [1, 2.5, None, None, None])),
        (pd.Series(["a", 1.0, True, "b", "c"]), ("text", ["a", "1", "true", "b", "c"])),
        (pd.Series([True, np.nan]), ("boolean", [True, None])),
        (pd.Series([time(8, 30)]), ("text", ["08:30:00"])),
        (pd.Series([None, None]), ("text", [None, None])),
        (
            pd.Series(pd.to_datetime(["2026-01-31 09:30", None])).dt.tz_localize("Europe/Paris"),
            ("datetime", [datetime(2026, 1, 31, 8, 30), None]),
        ),
        ([datetime(2026, 1, 31, tzinfo=UTC)], ("datetime", [datetime(2026, 1, 31)])),
    ],
)
def test_dtypes(cells, expected):
    assert inferred({"x": cells})["x"] == expected


def test_polars_categories():
    frame = pl.DataFrame({"x": ["b", None, "1"]})
    for dtype in (pl.Categorical, pl.Enum(["z", "b", "1"])):
        assert open_source(frame.cast(dtype)).infer()["x"].categories == ("1", "b")


def test_numbers_are_not_copied():
    frame = pd.DataFrame({"x": np.arange(9, dtype=np.int16), "y": np.linspace(0, 1, 9)})
    table = open_source(frame).infer()
    assert all(np.shares_memory(table[name].values, frame[name].values) for name in frame)


def test_names():
    assert open_source(np.zeros((2, 3))).names == ("x0", "x1", "x2")
    assert open_source([[1, "a"], [2, "b"]]).names == ("x0", "x1")
    assert open_source(np.zeros(2, dtype=[("a", "f8"), ("b", "U3")])).names == ("a", "b")
    source = open_source(pd.DataFrame([[1, 2, 3, 4]], columns=[0, ("a", 1), "0", " b"]))
    assert source.names == ("0", "('a', 1)", "0_2", " b")
    assert source.infer(target=0).to_rows() == [{"0": 1, "('a', 1)": 2, "0_2": 3, " b": 4}]


def test_declared_types_decide():
    source = open_source(
        pd.DataFrame({"code": [1.0, np.nan], "at": pd.to_datetime(["1969-12-31 23:00"] * 2)})
    )
    for type, expected in ((Type.TEXT, "1"), (Type.INTEGER, 1), (Type.BOOLEAN, True)):
        assert source.read({"code": type})["code"].to_list() == [expected, None]
    assert source.read({"at": Type.DATE})["at"].to_list() == [date(1969, 12, 31)] * 2
    for cells in (np.array([1, 1.5]), np.array([1, 2**63], np.uint64)):
        with pytest.raises(RulecError, match=r"row 2: .* is not a 64-bit whole number"):
            open_source({"x": cells}).read({"x": Type.INTEGER})


def test_batches_cover_the_frame(monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 2)
    batches = list(open_source(ARROW.to_pandas()).batches({"text": Type.TEXT}))
    assert [batch.table["text"].to_list() for batch in batches] == [["b", None], ["a"]]
    assert batches[1].raw["share"].to_pylist() == [None]
    (empty,) = open_source(ARROW[:0]).batches({"day": Type.DATE, "text": Type.TEXT})
    assert empty.table.rows == 0


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (42, "not a table"),
        (np.zeros(3), "not a table"),
        ([], "no rows"),
        ([1, 2], "row 1 is not like"),
        ({"age": 17}, r"\[row\]"),
        ({"a": [1], "b": [1, 2]}, "same length"),
        ({"a": [[1], [2]]}, "holds list values.*--exclude"),
        ({"a": [timedelta(1)]}, "holds durations"),
        (pa.table({"a": [{"b": 1}]}), "holds struct"),
    ],
)
def test_what_is_no_table(data, message):
    with pytest.raises(RulecError, match=message):
        inferred(data)
