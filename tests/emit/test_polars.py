from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.emit.polars import to_polars
from rulec.emit.polars.values import DTYPES
from rulec.model.decisions import Hit
from rulec.read.rule_text import parse_rules
from tests.plan import shapes
from tests.plan.tables import MODELS, random_models, reference


def assert_predicts_as_evaluator(model, rows, engine="auto"):
    schema = {each.name: DTYPES[each.type] for each in model.inputs}
    frame = pl.LazyFrame(rows, schema).select(to_polars(model))
    found = frame.collect(engine=engine)["prediction"].to_list()
    assert found == [reference(model, row).prediction for row in rows]


@pytest.mark.parametrize("features", [{}, {"policies": (Hit.FIRST,), "max_rules": 30}], ids=str)
def test_predicts_as_the_evaluator_does(features):
    for at, model in enumerate(random_models(MODELS // 2, **features)):
        engine = "streaming" if at % 2 else "in-memory"
        assert_predicts_as_evaluator(model, edge_rows(model, limit=60), engine)


@pytest.mark.parametrize(
    "make",
    [lambda: shapes.tree(1500), lambda: shapes.blended_tree(200), lambda: shapes.chain(700)],
    ids=["tree", "blended", "deep"],
)
def test_large_models(make):
    model = make()
    assert_predicts_as_evaluator(model, shapes.random_rows(model, 20))


def predictions(declared, test, column):
    model = parse_rules(
        f"input x: {declared}\ndecision d: text\n"
        f'if x is missing then "missing"\nif {test} then "yes"\notherwise "no"'
    )
    return pl.DataFrame({"x": column}).with_columns(to_polars(model))["prediction"].to_list()


@pytest.mark.parametrize(
    ("declared", "test", "column"),
    [
        ("number", "x > 0.1", pl.Series([0.1, 0.0, float("nan")], dtype=pl.Float32)),
        ("number", "x > 0.1", [Decimal("0.2"), Decimal("0.1"), None]),
        ("number", "x > 9", [" 10", "9", "NA"]),
        ("integer", "x > 9", [10.0, 9.0, float("nan")]),
        ("text", 'x = "1"', [1.0, 1.5, None]),
        ("text", 'x = "a"', pl.Series(["a", "A", ""], dtype=pl.Categorical)),
        ("boolean", "x = true", ["TRUE", "0", ""]),
        ("date", "x > 1969-12-31", [datetime(1970, 1, 1), datetime(1969, 12, 31, 23), None]),
        ("date", "x = 2027-01-31", ["2027-01-31", "2027-02-01T08:30:00", ""]),
        ("datetime", "x >= 2027-01-31T00:00:00", [date(2027, 1, 31), date(2027, 1, 30), None]),
        (
            "datetime",
            "x < 2027-01-31T09:00:00",
            pl.Series(
                [datetime(2027, 1, 31, 8, tzinfo=UTC), datetime(2027, 1, 31, 9, tzinfo=UTC), None]
            ).dt.convert_time_zone("Asia/Tokyo"),
        ),
    ],
)
def test_a_column_of_another_dtype_is_read_as_declared(declared, test, column):
    assert predictions(declared, test, column) == ["yes", "no", "missing"]


@pytest.mark.parametrize(("declared", "cell"), [("number", "1,5"), ("integer", 2.5)])
def test_a_cell_that_does_not_fit_is_an_error(declared, cell):
    with pytest.raises(pl.exceptions.InvalidOperationError):
        predictions(declared, "x > 1", [cell])


def test_the_expression_calls_no_python():
    model = shapes.blended_tree(10)
    frame = pl.LazyFrame(shapes.random_rows(model, 5)).select(to_polars(model))
    assert "python" not in frame.explain().lower()
