import csv
import io
import random
import zipfile
from datetime import date

import openpyxl
import pytest

from rulec.emit.table import emit_table
from rulec.errors import RulecError
from rulec.files import write_file
from rulec.model.evaluator import decide
from rulec.read.models import load_model
from rulec.read.rule_text import parse_rules
from rulec.read.tables.grids import MAX_UNPACKED_BYTES
from tests.random_models import random_model

TYPED = [
    ["age", "region", "income", "verdict"],
    ["< 18", "-", "", "refuse"],
    ["[18..25)", "north, south", "<= 1234.5", "review"],
    [">= 25 and < 70", "not(Isle of Man)", "> 30000, missing", "approve, at once"],
    ["otherwise", "", "", "review"],
]
MEANT = parse_rules("""
    input age: number input region: text input income: number
    decision verdict: text
      if age < 18 then "refuse"
      if 18 <= age < 25 and region in {"north", "south"} and income <= 1234.5 then "review"
      if age >= 25 and age < 70 and (region != "Isle of Man" or missing)
        and (income > 30000 or missing) then "approve, at once"
      otherwise "review"
""")


def changed(row, column, cell):
    rows = [list(each) for each in TYPED]
    rows[row][column] = cell
    return rows


def save_book(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(path)
    return path


@pytest.fixture
def from_csv(tmp_path):
    def load(rows, separator=",", encoding="utf-8"):
        with (tmp_path / "loans.csv").open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=separator).writerows(rows)
        return load_model(tmp_path / "loans.csv")

    return load


@pytest.mark.parametrize(("format", "count"), [("csv", 300), ("xlsx", 80)])
def test_a_table_reads_back_as_the_same_model(tmp_path, format, count):
    path = tmp_path / f"model.{format}"
    for seed in range(count):
        model = random_model(random.Random(seed))
        write_file(path, emit_table(model, format))
        assert load_model(path) == model, seed


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "name", ["seen", "Comment", "then x", "a: text", "=A1", " a", "x\ny", "V", "v.v", "#", "-"]
)
def test_names_that_look_like_something_else(tmp_path, format, name):
    model = parse_rules(
        f"input `{name}`: text decision v: text\n"
        f'rule `{name}`: if `{name}` in {{"missing", "not a", "a and b", "_x000D_"}} then "-"\n'
        f'seen "a: 1, b": 2 shares `{name}`: 0.5 rule `7`: if true then "otherwise"'
    )
    write_file(tmp_path / f"model.{format}", emit_table(model, format))
    assert load_model(tmp_path / f"model.{format}") == model


@pytest.mark.parametrize(
    "rows",
    [
        TYPED,
        [["Loan rules, 2027"], [], *TYPED[:3], [], TYPED[0], *TYPED[3:], [""] * 4],
        [["", *(f" {cell} " for cell in row), ""] for row in TYPED],
        [[label, *row] for label, row in zip("#1234", TYPED, strict=True)],
        [[label, *row] for label, row in zip("F1234", TYPED, strict=True)],
        [[*row, note] for note, row in zip(["Notes", *"abcd"], TYPED, strict=True)],
        [[row[3], *row[:3]] for row in changed(0, 3, "then verdict")],
        changed(2, 2, "≤ 1,234.5"),
        changed(2, 2, "<= 1234,5"),
        changed(3, 2, "> $30,000, null"),
        changed(2, 1, "“north”, “south”"),
    ],
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_typed_from_scratch(from_csv, rows, separator):
    assert from_csv(rows, separator, "utf-8-sig") == MEANT


@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_written_table_saved_again_with_another_separator(from_csv, separator):
    assert from_csv(csv.reader(io.StringIO(emit_table(MEANT, "csv"))), separator) == MEANT


@pytest.mark.parametrize(("last", "rules"), [("350.5", 2), ("9000", 3)])
def test_a_total_is_no_rule_if_it_adds_up_the_others(from_csv, notices, last, rules):
    model = from_csv(
        [["loss", "then pay"], ["Glass", "100"], ["Partial", "250.5"], ["Total", last]]
    )
    assert len(model.decision().rules) == rules
    assert ("is a total" in notices.text) == (rules == 2)


@pytest.mark.parametrize(
    ("cell", "told"),
    [
        *((cell, "only that very text") for cell in ("18-25", "65+", "18<=x<25", "Other")),
        ("NORTH", "only in letter case"),
    ],
)
def test_doubtful_text_gets_a_notice_unless_quoted(from_csv, notices, cell, told):
    quoted = from_csv([["a", "then b"], ["north", "x"], [f'"{cell}"', "y"]])
    assert not notices.text
    assert from_csv([["a", "then b"], ["north", "x"], [cell, "y"]]) == quoted
    assert told in notices.text


def test_a_sheet_saved_without_its_declarations_gets_a_notice(from_csv, notices):
    model = parse_rules('input x: number default 1 decision y: text if x < 2 then "a" seen "a": 3')
    rows = list(csv.reader(io.StringIO(emit_table(model, "csv"))))
    assert (from_csv(rows), notices.text) == (model, "")
    from_csv(rows[:2])
    assert "lost its declarations" in notices.text


def test_types_come_from_the_cells_or_the_header(from_csv):
    model = from_csv([
        ["hit collect", "zip", "member", "day", "n: integer in 0..9", "then fee", "then band"],
        ["a", "01234, 1234", "TRUE", ">= 2027-01-31", "1,2,3", "2.5", "1"],
        ["b", "1234", "false", "< 31/01/2027", "1..5", "3", ""],
    ])  # fmt: skip
    assert [each.type for each in model.inputs] == ["text", "boolean", "date", "integer"]
    row = {"zip": "01234", "member": True, "day": date(2027, 2, 1), "n": 2}
    assert decide(model, row).prediction == [{"fee": 2.5, "band": 1}]


@pytest.mark.parametrize(
    ("row", "column", "cell", "message"),
    [
        (1, 0, "<< 18", "A2: '<< 18' is not a test"),
        (1, 0, "18-25", "A2: '18-25' is not a test"),
        (1, 0, "1,234", "A2: '1,234' "),
        (1, 0, "any", "A2: 'any' could mean two things"),
        (1, 0, date(2027, 1, 5), "A2: the spreadsheet has made this a date"),
        (1, 1, date(2027, 1, 5), "B2: the spreadsheet has made this a date"),
        (1, 0, "=17+1", r"A2: the spreadsheet has made this a formula \(=17\+1\)"),
        (1, 1, "#NAME?", "B2: the spreadsheet has made this a formula"),
        (1, 1, "north or south", "B2: 'north or south' could be a test or a value"),
        (1, 3, "", "D2: this rule has no answer"),
        (4, 1, "north", "B5: an `otherwise` row tests nothing"),
        (0, 1, "", "B1: this column has cells but no header"),
        (0, 1, "region: text in {", "B1: this line stops too soon"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, row, column, cell, message):
    path = save_book(tmp_path / "rules.xlsx", loans=changed(row, column, cell))
    with pytest.raises(RulecError, match=f"rules.xlsx, sheet 'loans', cell {message}"):
        load_model(path)


@pytest.mark.parametrize(
    ("header", "others"),
    [
        ("start date", [46085]),
        ("validUntil", [">= 46085"]),
        ("start: date", [46085]),
        ("start", [date(2026, 3, 4), "> 2026-05-01"]),
    ],
)
def test_a_dates_serial_number_is_named(tmp_path, header, others):
    rows = [[header, "then fee"], *([cell, 5] for cell in (46053, *others))]
    with pytest.raises(RulecError, match=r"A2: 46053 looks like .* the date 2026-01-31; format"):
        load_model(save_book(tmp_path / "rules.xlsx", fees=rows))


@pytest.mark.parametrize(
    ("header", "cell", "doubted"),
    [
        ("start", "46053", True),
        ("start date: number", "46053", False),
        ("income", "> 45000", False),
        ("candidate", "12345", False),
        ("day", "< 15", False),
    ],
)
def test_numbers_that_are_not_surely_dates_stay_numbers(from_csv, notices, header, cell, doubted):
    assert from_csv([[header, "then fee"], [cell, "5"]]).inputs[0].type == "number"
    assert ("serial number" in notices.text) == doubted


def test_merged_cells_hold_for_each_row_and_sheets_chain(tmp_path):
    bands = [["region", "age", "band"], ["north", "< 18", "low"], [None, ">= 18", "high"]]
    fees = [["Band", "fee"], ["low", 1], [None, 2]]
    model = load_model(save_book(tmp_path / "rules.xlsx", "A2:A3", fees=fees, bands=bands))
    assert decide(model, {"region": "north", "age": 3}).prediction == 1
    assert decide(model, {"region": "south", "age": 30}, "band").prediction is None


def test_an_edit_to_a_written_workbook(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(emit_table(MEANT, "xlsx")))
    sheet = book["verdict"]
    assert (sheet.freeze_panes, sheet["B1"].value, sheet["B2"].value) == ("B2", "age", "< 18")
    sheet["B2"] = "< 16"
    book.save(tmp_path / "edited.xlsx")
    row = {"age": 17, "region": None, "income": None}
    assert decide(load_model(tmp_path / "edited.xlsx"), row).prediction == "review"
    sheet["B1"] = "agee"
    book.save(tmp_path / "edited.xlsx")
    with pytest.raises(RulecError, match=r"B1: no input is named 'agee'.*did you mean 'age'"):
        load_model(tmp_path / "edited.xlsx")


def test_text_stays_text():
    model = parse_rules("""
        input `=cmd`: text input x: number
        decision `@d`: text
          # =comment
          rule `+r`: if `=cmd` in {"=1+1", "<script>"} and x in {-5, 3} then "=1+1" seen "=1+1": 1
          if `=cmd` = "@SUM(A1)" then "-2+3|a"
    """)
    book = openpyxl.load_workbook(io.BytesIO(emit_table(model, "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert '"=1+1"' in [cell.value for cell in cells]
    assert all(cell.data_type != "f" for cell in cells)
    for row in csv.reader(io.StringIO(emit_table(model, "csv"))):
        assert not any(cell.startswith(tuple("=+-@")) for cell in row if cell != "-")
    markdown = emit_table(model, "markdown")
    assert "<script>" not in markdown
    assert r'"-2+3\|a"' in markdown


def test_one_decision_comes_with_those_that_it_uses(tmp_path):
    needed = "decision a: integer otherwise 1 decision b: integer if a = 1 then 2 "
    model = parse_rules(f"{needed} decision c: integer if b = 2 then 3 example gives 3")
    write_file(tmp_path / "b.csv", emit_table(model, "csv", "b"))
    assert load_model(tmp_path / "b.csv") == parse_rules(needed)


def test_a_cell_too_long_for_a_workbook_is_refused():
    model = parse_rules(f'decision d: text otherwise "{"a" * 40_000}"')
    with pytest.raises(RulecError, match="write the table as CSV"):
        emit_table(model, "xlsx")


def test_an_oversized_archive_is_refused(tmp_path):
    path = save_book(tmp_path / "rules.xlsx", loans=TYPED)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(16):
            archive.writestr(f"xl/filler{number}.xml", bytes(MAX_UNPACKED_BYTES // 16))
    with pytest.raises(RulecError, match="limit of 256 MB"):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", "not an .xlsx"), ("a.ods", "save the decision table as"), ("a.csv", "no decision")],
)
def test_a_file_that_is_no_table(tmp_path, name, message):
    (tmp_path / name).write_text("hello")
    with pytest.raises(RulecError, match=message):
        load_model(tmp_path / name)
