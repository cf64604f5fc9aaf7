import csv
import gzip
import io
import os
import sys
import tempfile
from datetime import date
from pathlib import Path

import pytest

from rulec.data import csv_arrow
from rulec.data.limits import MAX_CELL_SIZE, MAX_COLUMNS
from rulec.data.options import ReadOptions
from rulec.data.sources import open_source
from rulec.errors import RulecError
from rulec.model.types import Type
from rulec.read.tables.grids import csv_grid
from tests.data.reading import inferred, saved

HEADER = ["city", "income", "joined", "member", "verdict"]
ROWS = [
    ["Zürich", "1200.5", "2026-01-31", "true", "yes"],
    ["Köln, Süd", "980", "2026-03-04", "false", "no"],
    ["München", "", "2026-12-01", "true", "no"],
    ["Zürich", "-31000.25", "", "false", "yes"],
]
CLEAN = {
    "city": ("text", ["Zürich", "Köln, Süd", "München", "Zürich"]),
    "income": ("number", [1200.5, 980, None, -31000.25]),
    "joined": ("date", [date(2026, 1, 31), date(2026, 3, 4), date(2026, 12, 1), None]),
    "member": ("boolean", [True, False, True, False]),
    "verdict": ("text", ["yes", "no", "no", "yes"]),
}


def text(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def respelled(name, *cells, **dialect):
    at = HEADER.index(name)
    rows = ([*row[:at], cell, *row[at + 1 :]] for row, cell in zip(ROWS, cells, strict=True))
    return text([HEADER, *rows], **dialect)


FORMS = {
    "clean": text(),
    "gzip": gzip.compress(text().encode()),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t").encode("utf-16"),
    "cp1252": text(delimiter=";").encode("cp1252"),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "pipes": text(delimiter="|"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\n" + text(delimiter=";"),
    "title": "Members, 2026\n\n" + text(delimiter=";"),
    "padded title": text([["Members", "", "", "", ""], [""] * 5, HEADER, *ROWS]),
    "details": text([["Exported", "by", "me"], ["Rows", "4"], [], HEADER, *ROWS]),
    "group names": text([["Who", "Money", "When", "", ""], HEADER, *ROWS]),
    "empty rows": text([[], HEADER, [""] * 5, *ROWS[:2], [], [" "], *ROWS[2:], [""] * 5]),
    "empty columns": text([["", *row[:2], "", *row[2:], ""] for row in (HEADER, *ROWS)]),
    "trailing separators": text([HEADER, *([*row, ""] for row in ROWS)]),
    "header again": text([HEADER, *ROWS[:2], ["South", "", "", "", ""], HEADER, *ROWS[2:]]),
    "footnote": text() + "Source: our books\n",
    "totals": text([HEADER, *ROWS, ["Total", "-28819.75", "", "2", "4"]]),
    "units": text([HEADER, ["", "EUR", "day", "", ""], *ROWS]),
    "padding": text([[f" {cell}\t" for cell in row] for row in (HEADER, *ROWS)]),
    "space before quotes": "\n".join(", ".join(f'"{c}"' for c in r) for r in (HEADER, *ROWS)),
    "decimal commas": respelled("income", "1.200,5", "980", "", "-31.000,25", delimiter=";"),
    "currency": respelled("income", "$1,200.50", "$980.00", "?", "($31,000.25)"),
    "percent": respelled("income", "1200.5%", "980 %", " ", "-31000.25%"),
    "day first": respelled("joined", "31/01/2026", "04/03/2026", "01/12/2026", "NA"),
    "month first": respelled("joined", "1/31/2026", "3/4/2026", "12/1/2026", ""),
    "booleans": respelled("member", "TRUE", "False", "true", "FALSE"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form, tmp_path):
    assert inferred(saved(tmp_path, FORMS[form]), "Verdict") == CLEAN


def test_standard_input_leaves_no_file_behind(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["cp1252"])))
    assert inferred("-") == CLEAN
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="no /dev/fd")
def test_a_pipe():
    out, into = os.pipe()
    os.write(into, FORMS["gzip"])
    os.close(into)
    assert inferred(f"/dev/fd/{out}") == CLEAN
    os.close(out)


def test_what_is_skipped_is_reported(tmp_path, notices):
    inferred(saved(tmp_path, "Members\n" + FORMS["header again"] + "The end\n"))
    assert "Skipped 1 row above the header" in notices.text
    assert "which is row 2" in notices.text
    assert "not data: 5, 6, 9" in notices.text


@pytest.mark.parametrize("line", ["17", "17;b;yes"])
def test_a_damaged_row_does_not_pass_for_a_note(tmp_path, line):
    with pytest.raises(RulecError, match=":3: this row has 1 cell"):
        inferred(saved(tmp_path, f"x,t,y\n1,a,no\n{line}\n2,a,no\n3,b,yes\n"))


def test_utf8_is_never_taken_for_another_encoding(tmp_path, notices):
    for filler in ("", "x", "xx"):  # One of them cuts the sample inside a character.
        path = saved(tmp_path, f"sign{filler}\n" + "£€€€\n" * 100_000)
        assert open_source(path).infer()[f"sign{filler}"].categories == ("£€€€",)
    assert not notices.text


def test_flags_override_what_is_worked_out(tmp_path):
    path = saved(tmp_path, "a:b\nx:y\nż:1,234\n".encode("iso8859_2"))
    found = inferred(path, separator=":", encoding="latin2", header_row=2, decimal=",")
    assert found == {"x": ("text", ["ż"]), "y": ("number", [1.234])}
    assert list(inferred(saved(tmp_path, "1,a\n2,b\n"), header_row=0)) == ["column_1", "column_2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "2"}, "--sheet does not apply to a CSV file"),
        ({"encoding": "zip"}, "no encoding 'zip'"),
        ({"separator": "::"}, "one character"),
        ({"header_row": 99}, "row 99 has no names"),
    ],
)
def test_flags_that_cannot_hold_are_refused(options, message, tmp_path):
    with pytest.raises(RulecError, match=message):
        inferred(saved(tmp_path, text()), **options)


def test_marks_inside_cells_are_not_separators(tmp_path):
    found = inferred(saved(tmp_path, "colours,y\n" + "red;green;blue,a|b\n" * 20))
    assert list(found) == ["colours", "y"]


def test_two_columns_of_one_name_are_renamed_with_a_notice(tmp_path, notices):
    found = inferred(saved(tmp_path, "x,x,x_2,\n1,2,3,4\n"))
    assert {name: values[0] for name, (_, values) in found.items()} == {
        "x": 1,
        "x_2_": 2,
        "x_2": 3,
        "column_4": 4,
    }
    assert "'x' in column 2 is renamed 'x_2_'" in notices.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the table is empty"),
        ("a,b\n", "has no rows"),
        ("a,b,c\n1,2,3\n\n4,5\n", r"csv:4: this row has 2 cells, but the header has 3"),
        ("a,b\n1,5,x\n2,5,y\n", r"csv:2: this row has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "csv:2: a quote opens"),
        ("a,b\n" + "1,x\n" * 200 + '1,"x\n2,y\n3,"z"\n', "csv:202: a quote opens"),
        (
            'a,b\n"1,234",x\n"5,678",y\n',
            r"csv:2: column 'a', row 1: '1,234' is ambiguous.*--decimal",
        ),
        ("a;b\n1.234;2,5\n999;1,5\n", r"'1.234' is ambiguous.*--decimal"),
        ("a;b\n52.000;x\n980;y\n", r"'52.000' is ambiguous.*--decimal"),
        ("a,b\n03/04/2026,x\n", r"'03/04/2026' is ambiguous.*--date-order"),
        ('a,b\n1,"x\ny"\n\n2,x\n3,x\n4o,x\n', r"csv:7: column 'a', row 4: '4o'.*--na '4o'"),
        (b"a,b\n" + b"1,x\n" * 300_000 + b"1,\xe9\n", "not utf-8 text.*--encoding"),
        (gzip.compress(b"a,b\n" + b"1,x\n" * 500_000)[:-20], "cannot read the file"),
        (bytes(range(256)) * 4, "not a text file"),
        ("," * MAX_COLUMNS + "a\n", "limit is 20,000"),
        ("a,b\n" + "1,x\n" * 200 + "1," + "x" * (MAX_CELL_SIZE + 1), "csv:202: a cell is longer"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_bad_files_get_one_clear_error(content, message, tmp_path):
    with pytest.raises(RulecError, match=message):
        inferred(saved(tmp_path, content))


def test_no_such_file_and_no_password_in_the_message(tmp_path):
    with pytest.raises(RulecError, match="no such file"):
        open_source(tmp_path / "absent.csv")
    with pytest.raises(RulecError, match="--db") as caught:
        open_source("postgresql://me:secret@localhost/db")
    assert "secret" not in str(caught.value)


def test_scoring_hands_back_the_cells_as_they_were(tmp_path):
    path = saved(tmp_path, ' Age ,id,id\n"1,5",007, a \n,,\n?,"x\r\ny",NA\n')
    (batch,) = open_source(path).batches({"age": Type.NUMBER, "id": Type.TEXT})
    assert batch.table["age"].to_list() == [1.5, None, None]
    assert batch.table["id"].to_list() == ["007", None, "x\r\ny"]
    assert batch.raw.column_names == [" Age ", "id", "id"]
    assert [column.to_pylist() for column in batch.raw.columns] == [
        ["1,5", "", "?"],
        ["007", "", "x\r\ny"],
        [" a ", "", "NA"],
    ]


def test_a_blank_line_is_a_missing_cell_where_there_is_one_column(tmp_path):
    table = open_source(saved(tmp_path, 'x\n1\n\n""\n4\n')).read({"x": Type.NUMBER})
    assert table["x"].to_list() == [1, None, None, 4]


class TestAcrossBatches:
    @pytest.fixture(autouse=True)
    def small_blocks(self, monkeypatch):
        monkeypatch.setattr(csv_arrow, "BLOCK_BYTES", 256)

    def scored(self, folder, content, type, **options):
        batches = list(
            open_source(saved(folder, content), ReadOptions(**options)).batches({"x": type})
        )
        assert len(batches) > 2
        return [value for batch in batches for value in batch.table["x"].to_list()]

    @pytest.mark.parametrize("at", [0, 30, 31, 32, 33, 250, 399])
    def test_no_row_is_lost_or_repeated_around_an_irregular_one(self, at, tmp_path):
        rows = [f"{number:03}0,a,b\n" for number in range(400)]
        rows.insert(at, "Next,,\nx,name,other\n")
        content = "x,name,other\n" + "".join(rows)
        assert self.scored(tmp_path, content, Type.INTEGER) == list(range(0, 4000, 10))

    def test_a_later_batch_settles_an_ambiguous_one(self, tmp_path):
        content = "x,y\n" + "03/04/2026,a\n" * 100 + "04/13/2026,a\n" + "03/04/2026,a\n" * 100
        assert set(self.scored(tmp_path, content, Type.DATE)) == {
            date(2026, 3, 4),
            date(2026, 4, 13),
        }

    def test_a_late_decimal_comma_is_an_error_once_points_were_read(self, tmp_path):
        content = "x|y\n" + "1.234|a\n" * 300 + "2,5|a\n"
        with pytest.raises(RulecError, match="--decimal"):
            self.scored(tmp_path, content, Type.NUMBER)
        assert set(self.scored(tmp_path, content, Type.NUMBER, decimal=",")) == {1234, 2.5}
        # Semicolons put the points in doubt from the start, so the column is searched first.
        assert set(self.scored(tmp_path, content.replace("|", ";"), Type.NUMBER)) == {1234, 2.5}

    def test_an_error_counts_rows_from_the_top(self, tmp_path):
        with pytest.raises(RulecError, match="csv:302: column 'x', row 301: 'old'"):
            self.scored(tmp_path, "x,y\n" + "17,a\n" * 300 + "old,a\n", Type.NUMBER)


@pytest.mark.parametrize("form", ["clean", "byte-order mark", "utf-16", "cp1252", "cr", "sep line"])
def test_the_grid_of_a_decision_table(form, tmp_path):
    assert list(filter(None, csv_grid(saved(tmp_path, FORMS[form])).rows)) == [HEADER, *ROWS]


@pytest.mark.parametrize("early", [False, True])
def test_a_line_break_in_a_cell_is_kept_wherever_a_block_ends(early, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_arrow, "BLOCK_BYTES", 64)
    for at in range(80, 100):
        notes = ["a"] * 120
        notes[at] = "b\n7,c\n8,d"
        content = "x,note\n" + "".join(f'{x},"{note}"\n' for x, note in enumerate(notes))
        source = open_source(saved(tmp_path, content))
        if early:
            source.start_reading()
        batches = source.batches({"note": Type.TEXT})
        assert [note for each in batches for note in each.table["note"].to_list()] == notes
