import csv
from collections import Counter
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest

from rulec.data.sources import open_source
from rulec.errors import RulecError
from rulec.model.types import Type
from tests.data.reading import inferred, saved

MEASURED = [f"{number * 1.5}" for number in range(200)]


def column(cells, **options):
    return inferred({"x": cells}, **options)["x"]


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "1234"],
        [f"{number:05}" for number in range(990, 1100)],
        ["NA", "US", "None", "none"],
        ["NA", "None"],
        ["Yes", "No"],
        ["true", "false", "NA"],
        ["2", "3", "4", "5more"] * 9,
        ["1", "2", "3"] * 400 + ["4+"] * 4,
        ["1.2.10", "2.0.11"],
        ["18_24", "25_34"],
        ["08:30", "09:15"],
        [*MEASURED, "V57", "V57", "E880"],
    ],
)
def test_text_stays_text_and_distinct(cells):
    assert column(cells) == ("text", cells)


def test_markers_are_missing_among_numbers():
    assert column(["1", "NA", "?", " ", "2"]) == ("number", [1, None, None, None, 2])
    assert column(["NA"] * 5000 + MEASURED[:70])[0] == "number"


@pytest.mark.parametrize("good", [MEASURED, MEASURED[:5], ["0", "1"] * 50, ["2026-01-31"] * 9])
@pytest.mark.parametrize("damage", ["14.6 9", "l2", "#DIV/0!"])
def test_one_damaged_cell_is_an_error_with_its_way_out(good, damage):
    cells = [good[0], damage, *good[1:]]
    with pytest.raises(RulecError, match=f"column 'x', row 2: '{damage}'.*--na '{damage}'.*--type"):
        column(cells)
    type, values = column(cells, na=damage)
    assert (type, values) == (column(good)[0], column([good[0], "", *good[1:]])[1])
    assert open_source({"x": cells}).infer(types={"X": Type.TEXT})["x"].to_list() == cells


def test_a_word_that_stands_for_no_measurement_is_an_error():
    with pytest.raises(RulecError, match="--na 'unknown'"):
        column(MEASURED + ["unknown"] * 40)


@pytest.mark.parametrize("cells", [["1", "2", "x"], [*MEASURED, "V57", "V58"], ["1", "2", "007"]])
def test_numbers_never_become_categories_in_silence(cells, notices):
    assert column(cells)[0] == "text"
    assert "Column 'x' is read as text" in notices.text


def test_a_number_can_be_a_marker():
    for cells in ([1, -999], ["1", "-999"], [1.0, -999.0]):
        assert column(cells, na="-999") == ("number", [1, None])


def test_integers_past_doubles_stay_exact():
    assert column([str(2**53), str(2**53 + 1)]) == ("integer", [2**53, 2**53 + 1])
    assert column([str(2**53), "1"])[0] == "number"
    assert column([str(2**64), "1"]) == ("number", [2.0**64, 1])


def test_trimming_is_recorded_and_only_done_for_learning():
    source = open_source({"padded": [" a", "a\t", "  "], "tidy": ["a", "b", ""]})
    table = source.infer()
    assert (table["padded"].trimmed, table["tidy"].trimmed) == (True, False)
    assert table["padded"].to_list() == ["a", "a", None]
    assert source.read({"padded": Type.TEXT})["padded"].to_list() == [" a", "a\t", "  "]
    assert source.read({"padded": Type.TEXT}, target="padded")["padded"].categories == ("a",)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0 1 2 NA", ("integer", [0, 1, 2])),
        ("0.0 1.0", ("integer", [0, 1])),
        ("0.5 1", ("number", [0.5, 1])),
        ("True FALSE", ("boolean", [True, False])),
        ("1 2 U", ("text", ["1", "2", "U"])),
        ("1 2 none", ("text", ["1", "2", "none"])),
        ("01 02", ("text", ["01", "02"])),
        ("10% 20%", ("text", ["10%", "20%"])),
        ("yes NA", ("text", ["yes", "NA"])),
    ],
)
def test_the_classes_of_a_file(cells, expected, tmp_path):
    assert inferred(saved(tmp_path, "\n".join(["y", *cells.split()])), "y")["y"] == expected


def test_the_classes_of_a_frame_keep_their_kind():
    assert inferred({"y": ["0", "1"]}, "y")["y"] == ("text", ["0", "1"])
    assert inferred({"y": [0.0, 1.0, None]}, "y")["y"] == ("integer", [0, 1])


class TestColumnsToScore:
    TYPES = (("age", Type.NUMBER), ("Region", Type.TEXT))

    def test_extra_reordered_and_recased_columns_are_fine(self):
        table = open_source({"other": [[]], " region": ["a"], "AGE": ["7"]}).read(dict(self.TYPES))
        assert table.to_rows() == [{"age": 7, "Region": "a"}]

    def test_an_absent_column_is_an_error(self):
        with pytest.raises(RulecError, match="no column 'Region'; did you mean 'regions'"):
            open_source({"age": [1], "regions": ["a"]}).read(dict(self.TYPES))

    def test_text_where_a_number_belongs_is_an_error(self):
        with pytest.raises(RulecError, match="column 'age', row 2: 'old' is not a number"):
            open_source({"age": [1, "old"], "Region": ["a", "b"]}).read(dict(self.TYPES))

    def test_one_input_is_never_read_from_the_column_of_another(self):
        with pytest.raises(RulecError, match="no column 'A'"):
            open_source({"a": [1]}).read({"a": Type.NUMBER, "A": Type.NUMBER})

    def test_an_input_may_be_mapped(self):
        table = open_source({"years": [7]}).read({"age": Type.NUMBER}, columns={"age": "years"})
        assert table.to_rows() == [{"age": 7}]


def test_published_files_need_only_their_target(shared):
    folder = shared / "data" / "messy"
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as listing:
        entries = list(csv.DictReader(listing, delimiter="\t"))
    for entry in entries:
        path, sheet = folder / entry["file"], entry["sheet"] or None
        try:
            found = inferred(path, entry["target"], sheet=sheet)
        except RulecError as error:
            damaged = error.fix.split("--na '")[1].split("'")[0]
            assert f"'{damaged}'" in entry["messy"]
            found = inferred(path, entry["target"], sheet=sheet, na=damaged)
        classes = Counter(map(str, found.pop(entry["target"])[1]))
        counted = (each.rpartition("=") for each in entry["class_counts"].split("; "))
        assert classes == {label: int(count) for label, _, count in counted}
        numeric = {name for name, (type, _) in found.items() if type == "number"}
        assert numeric == set(entry["numeric_columns"].split(","))


def test_clean_tables_are_numeric_exactly_where_all_cells_are(shared):
    for path in [*shared.glob("data/uci/*.csv"), *shared.glob("data/large/diabetes130*")]:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        table = open_source(path).infer(target=frame.columns[-1])
        for name, cells in frame.iloc[:, :-1].dropna(axis=1, how="all").items():
            assert (table[name].type is Type.NUMBER) == (cells.dtype.kind in "if"), (path, name)
            assert table[name].missing().tolist() == cells.isna().tolist()


@pytest.mark.parametrize(
    ("odd", "expected"),
    [("1.234,5", 1234.5), ("1.234", 1234), ("-2,5E-3", -0.0025), ("", None), ("7", 7)],
)
def test_an_odd_cell_among_many_decimal_commas(odd, expected):
    cells = pa.array([*(f"{n},25" for n in range(200)), odd])
    assert inferred({"x": cells})["x"] == ("number", [*(n + 0.25 for n in range(200)), expected])


@pytest.mark.parametrize("odd", ["5,", "5,e3"])
def test_a_comma_needs_digits_after_it(odd):
    with pytest.raises(RulecError, match=f"row 201: '{odd}' is not a number"):
        inferred({"x": pa.array([*(f"{n},25" for n in range(200)), odd])})


@pytest.mark.parametrize("spelling", ["%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p"])
def test_many_moments_as_a_spreadsheet_saves_them(spelling):
    moments = [datetime(2026, 1, 1) + timedelta(seconds=40_007 * n) for n in range(200)]
    cells = pa.array([each.strftime(spelling) for each in moments])
    assert inferred({"x": cells})["x"] == ("datetime", moments)


@pytest.mark.parametrize(("name", "told"), [("Start date", True), ("income", False)])
@pytest.mark.parametrize("cells", [["46085", "", "46053"], [46085.0, None, 46053.0]])
def test_serial_numbers_under_the_name_of_a_date_get_a_notice(name, told, cells, notices):
    assert inferred({name: cells})[name][0] == "number"
    assert ("serial number for the date 2026-01-31" in notices.text) == told


def test_the_notices_of_long_columns_come_in_the_order_of_the_columns(notices):
    names = [f"zip{number}" for number in range(12)]
    open_source({name: ["01234", "20000"] * 15_000 for name in names}).infer(threads=3)
    assert [message.split("'")[1] for message in notices.messages] == names


@pytest.mark.parametrize("cycle", ["01", "YN", "7", ["a", "", "bc"], ["x", "é"], ["1", None]])
def test_a_long_column_of_single_characters_reads_as_a_short_one(cycle):
    short, long = ({"x": pa.array(list(cycle) * times)[1:]} for times in (3, 3000))
    few, many = (open_source(table).infer()["x"] for table in (short, long))
    assert (many.type, many.categories) == (few.type, few.categories)
    assert many.to_list()[: len(few)] == few.to_list()
