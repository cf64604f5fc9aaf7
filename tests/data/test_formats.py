import gzip
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from rulec.data.sources import open_source
from rulec.data.workbooks import read_sheets
from rulec.errors import RulecError
from rulec.model.types import Type
from tests.data.reading import inferred, saved
from tests.data.test_csv import CLEAN, HEADER, ROWS, text

TABLE = pa.table({name: values for name, (_, values) in CLEAN.items()})
TYPED_ROWS = [list(row.values()) for row in TABLE.to_pylist()]
JSON_LINES = "".join(json.dumps(row, default=str) + "\n" for row in TABLE.to_pylist())


def workbook(folder, **sheets):
    path = folder / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return path


def test_parquet_comes_back_unchanged(tmp_path):
    path = tmp_path / "a [1].data"
    pq.write_table(TABLE, path)
    assert inferred(path) == CLEAN
    table = TABLE.append_column("City", pa.array([[1]] * 4)).append_column("a.b", TABLE["income"])
    pq.write_table(table, path)
    (batch,) = open_source(path).batches({"a.b": Type.NUMBER})
    assert batch.raw.equals(pq.read_table(path))
    assert batch.table["a.b"].to_list() == CLEAN["income"][1]


def test_a_folder_of_parquet_files(tmp_path):
    parts = {
        "year=2025/a.parquet": pa.table({"x": [1], "y": ["a"]}),
        "year=2026/b.parquet": pa.table({"y": ["b"], "x": [2.5], "z": [True]}),
        "_temporary/c.parquet": pa.table({"x": [9]}),
    }
    for name, part in parts.items():
        (tmp_path / name).parent.mkdir()
        pq.write_table(part, tmp_path / name)
    assert inferred(tmp_path) == {
        "x": ("number", [1, 2.5]),
        "y": ("text", ["a", "b"]),
        "z": ("boolean", [None, True]),
        "year": ("number", [2025, 2026]),
    }
    assert open_source(tmp_path).read({"year": Type.INTEGER})["year"].to_list() == [2025, 2026]
    pq.write_table(pa.table({"x": ["one"]}), tmp_path / "d.parquet")
    with pytest.raises(RulecError, match="do not make one table"):
        open_source(tmp_path)


@pytest.mark.parametrize(
    "content",
    [JSON_LINES, gzip.compress(JSON_LINES.encode()), json.dumps(TABLE.to_pylist(), default=str)],
    ids=["lines", "gzip", "array"],
)
def test_json(content, tmp_path):
    assert inferred(saved(tmp_path, content, "it's [1].data")) == CLEAN


@pytest.mark.parametrize(
    "content", [' {"a": 1}\r\n\t{"a": 2} \r\n', '[\n  {"a": 1},\n  {"a": 2}\n]']
)
def test_indented_json(content, tmp_path):
    assert inferred(saved(tmp_path, content, "t.json")) == {"a": ("number", [1, 2])}


def test_json_keys_and_mixed_values(tmp_path):
    rows = [{"a": 1, "A": "x", "b/c": 2**53 + 1}, {"a": "2", "0": "03/04/2026"}]
    path = saved(tmp_path, "\n".join(map(json.dumps, rows)), "t.jsonl")
    assert inferred(path, date_order="dmy") == {
        "a": ("number", [1, 2]),
        "A": ("text", ["x", None]),
        "b/c": ("integer", [2**53 + 1, None]),
        "0": ("date", [None, date(2026, 4, 3)]),
    }


def test_a_workbook_as_people_lay_it_out(tmp_path, notices):
    rows = [["Members"], [], HEADER, *TYPED_ROWS[:2], [], ["South"], HEADER, *ROWS[2:]]
    path = workbook(tmp_path, Notes=[["Read me"]], Members=rows)
    for sheet in (None, "members", "2"):
        assert inferred(path, "verdict", sheet=sheet) == CLEAN
    assert "Reading sheet 'Members' of" in notices.text
    assert read_sheets(path)["Notes"] == [["", "Read me"]]
    with pytest.raises(RulecError, match="did you mean 'Members'"):
        inferred(path, sheet="Membrs")
    with pytest.raises(RulecError, match=r"\[Members\]:4: column 'city', row 1"):
        open_source(path).read({"city": Type.NUMBER})


def test_the_error_of_a_formula_is_a_damaged_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["ratio", 1, 2, 3])
        sheet.write_formula(4, 0, "=1/0", value="#DIV/0!")
    with pytest.raises(RulecError, match="row 4: '#DIV/0!' is not a number"):
        inferred(tmp_path / "book.xlsx")


def test_opendocument(tmp_path):
    def row(cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    table = f'<table:table table:name="S">{"".join(map(row, [HEADER, *ROWS]))}</table:table>'
    path = tmp_path / "book.ods"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    assert inferred(path) == CLEAN


def test_a_database_table_of_text_reads_as_its_csv(tmp_path):
    path = tmp_path / "members.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE members ({' TEXT, '.join(HEADER)} TEXT)")
        connection.executemany("INSERT INTO members VALUES (?, ?, ?, ?, ?)", ROWS)
    for data in ("members", "SELECT * FROM members"):
        assert inferred(data, "verdict", db=f"sqlite:///{path}") == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.parquet", "a,b\n", "as Parquet"),
        ("t.xlsx", b"PK\x03\x04 cut short", "cannot read the workbook"),
        ("t.jsonl", '{"a": 1}\n{"a": \n', "as JSON"),
        ("t.jsonl", "[1, 2]\n", "not a JSON object"),
        ("t.jsonl", '{"a": 1}\n7\n', "not a JSON object"),
    ],
)
def test_broken_files(name, content, message, tmp_path):
    with pytest.raises(RulecError, match=message):
        inferred(saved(tmp_path, content, name))


def test_reading_files_never_imports_pandas(tmp_path):
    pq.write_table(TABLE, tmp_path / "t.parquet")
    many = [[f"c{n}", f"${n},5", f"2026-01-01 00:{n:02}", "true", "no"] for n in range(60)]
    paths = [
        saved(tmp_path, text([HEADER, *many])),
        saved(tmp_path, JSON_LINES, "t.jsonl"),
        tmp_path / "t.parquet",
        workbook(tmp_path, Members=[HEADER, *TYPED_ROWS]),
    ]
    script = """if True:
        import sys
        import rulec.data.text_files, rulec.data.workbooks, rulec.cli.data_options
        assert not {"numpy", "pyarrow", "duckdb"} & set(sys.modules)
        from rulec.data.sources import open_source
        for path in sys.argv[1:]:
            source = open_source(path)
            types = {name: column.type for name, column in source.infer().columns.items()}
            assert all(batch.raw.num_rows for batch in source.batches(types))
            assert "pandas" not in sys.modules, path
    """
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
