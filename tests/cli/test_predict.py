"""`rulec predict`, and the generated module's `__main__`, which must write the same."""

import csv
import gzip
import io
import subprocess
import sys
import time
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.data import chunks
from rulec.emit.python import emit_python
from rulec.emit.rule_text import print_model
from rulec.model.types import value_text
from rulec.read.models import load_model
from tests.plan.tables import MODELS, random_models

LOANS = """
input age: integer in 0..120
input income: number default 0
input region: text in {"north", "south"} else "south"
decision verdict: text
  rule minor: if age < 18 then "refuse"
    seen "refuse": 4
  if income >= 1000.5 and region = "north" then "approve"
    seen "approve": 3, "refuse": 1
  otherwise "review"
"""
OFFERS = """
input age: integer
decision offer: (rate: number, until: date, insured: boolean) hit {policy}
  rule young: if age < 30 then 3.0, 2027-01-31, true
  rule adult: if age >= 18 then 4.5, missing, false
"""
ROWS = 'id,age,income,region\n007,17,1.50,north\n"a,""b""",40,2e3,north\n"x\ny",40,,mars\n'


@pytest.fixture
def files(tmp_path):
    def write(rules=LOANS, rows=ROWS):
        (tmp_path / "m.rules").write_bytes(rules.encode())
        (tmp_path / "rows.csv").write_bytes(rows.encode())
        return tmp_path / "m.rules", tmp_path / "rows.csv"

    return write


def run_module(rules, *arguments):
    module = rules.with_name("generated.py")
    module.write_bytes(emit_python(load_model(rules)).encode())
    command = [sys.executable, "-S", module, *arguments]
    return subprocess.run(command, capture_output=True, check=False)


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_the_users_cells_come_back_as_they_were(run, files):
    result = run("predict", *files(), "--proba")
    assert result.exit_code == 0
    assert result.stdout == (
        "id,age,income,region,prediction,confidence,rule,p_approve,p_refuse,p_review\n"
        "007,17,1.50,north,refuse,1,minor,0,1,0\n"
        '"a,""b""",40,2e3,north,approve,0.75,2,0.75,0.25,0\n'
        '"x\ny",40,,mars,review,,otherwise,0,0,1\n'
    )


def test_unseen_categories_are_counted_over_all_batches(run, files):
    count = 2 * chunks.BATCH_ROWS + 5
    result = run("predict", *files(rows="age,income,region\n" + "40,1234.5678,mars\n" * count))
    assert result.stdout.count("\n") == count + 1
    assert result.stderr.count("unseen") == 1
    assert (
        f"""'region' has unseen categories, read as "south": "mars" ({count:,}""" in result.stderr
    )


def test_an_invalid_row_gets_no_answer_and_status_1(run, files, tmp_path):
    rules, rows = files(rows="age,income,region\n30,1,north\n-1,1,north\n")
    result = run("predict", rules, rows, "-o", tmp_path / "out.csv")
    assert result.exit_code == 1
    assert cells((tmp_path / "out.csv").read_text())[2][3:] == ["", "", "invalid:age"]
    assert "in row 2, -1 is outside the domain of 'age'" in result.stderr


def test_added_columns_never_take_a_name_that_is_in_use(run, files):
    paths = files(rows="age,income,region,Rule\n30,1,north,x\n")
    result = run("predict", *paths)
    assert cells(result.stdout)[0][3:] == [
        "Rule",
        "rulec_prediction",
        "rulec_confidence",
        "rulec_rule",
    ]
    assert "'rulec_'" in result.stderr
    assert cells(run("predict", *paths, "--prefix", "m_").stdout)[0][4] == "m_prediction"
    assert run("predict", *paths, "--prefix", "").exit_code == 2


def test_an_input_may_be_read_from_another_column(run, files):
    paths = files(rows="years,income,region\n3,1,north\n")
    assert "no column 'age'" in run("predict", *paths).stderr
    assert cells(run("predict", *paths, "--map", "age=years").stdout)[1][3] == "refuse"
    assert "did you mean 'age'" in run("predict", *paths, "--map", "agee=years").stderr


def test_a_bad_cell_leaves_the_output_file_alone(run, files, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("before")
    result = run("predict", *files(rows=ROWS + "9,40,lots,north\n"), "-o", output)
    assert (result.exit_code, output.read_text()) == (2, "before")
    assert "column 'income', row 4" in result.stderr


def test_lists_are_json_arrays(run, files):
    result = run("predict", *files(OFFERS.format(policy="collect"), "age,id\n20,a\n,b\n"))
    young = '{"rate":3,"until":"2027-01-31","insured":true}'
    adult = '{"rate":4.5,"until":null,"insured":false}'
    assert [row[2:] for row in cells(result.stdout)] == [
        ["prediction", "confidence", "rule"],
        [f"[{young},{adult}]", "", "young,adult"],
        ["[]", "", ""],
    ]


def test_a_row_that_breaks_the_hit_policy_is_an_error(run, files):
    paths = files(OFFERS.format(policy="unique"), "age\n10\n20\n")
    result = run("predict", *paths)
    assert result.exit_code == 2
    assert "in row 2, rules young and adult of 'offer' both hold" in result.stderr
    assert "no probabilities" in run("predict", *paths, "--proba").stderr


def test_parquet_keeps_types(run, files, tmp_path):
    rules, _ = files(OFFERS.format(policy="first"))
    given, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(pa.table({"age": [20, None], "tags": [["a"], None]}), given)
    assert run("predict", rules, given, "-o", output).exit_code == 0
    assert pq.read_table(output).to_pydict() == {
        "age": [20, None],
        "tags": [["a"], None],
        "prediction_rate": [3.0, None],
        "prediction_until": [date(2027, 1, 31), None],
        "prediction_insured": [True, None],
        "confidence": [None, None],
        "rule": ["young", None],
    }
    assert cells(run("predict", rules, given).stdout)[1][:3] == ["20", '["a"]', "3"]


def test_the_name_of_the_output_sets_its_format(run, files, tmp_path):
    paths = files(rows="age,income,region\n")
    run("predict", *paths, "-o", tmp_path / "out.tsv.gz")
    header = gzip.decompress((tmp_path / "out.tsv.gz").read_bytes())
    assert header == b"age\tincome\tregion\tprediction\tconfidence\trule\n"
    assert "not written as .xlsx" in run("predict", *paths, "-o", tmp_path / "out.xlsx").stderr


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        '"age", "income", "region"\n40, 1000.75, "north"\n',
        "\ufeffAge ;INCOME;region\r\n40;1.000,75;north\r\n\r\n  \r\n40;999,5;north\r\n?;NA;\r\n",
        'age\tincome\tregion\trule\n40\t"$1,000.75"\tnorth\t\n121\t1\tnorth\t\n',
    ],
)
def test_the_module_scores_a_file_as_predict_does(run, files, rows):
    paths = files(rows=rows)
    expected, found = run("predict", *paths, "--proba"), run_module(*paths, "--proba")
    assert (found.returncode, found.stdout) == (expected.exit_code, expected.stdout_bytes)
    assert b"approve,0.75" in found.stdout


def test_the_module_settles_doubtful_cells_as_predict_does(run, files):
    paths = files(rows="age;income;region\n40;52.000;north\n-9;;north\n")
    assert run("predict", *paths).exit_code == run_module(*paths).returncode == 2
    flags = ("--decimal", ",", "--na=-9")
    expected, found = run("predict", *paths, *flags), run_module(*paths, *flags)
    assert (found.returncode, found.stdout) == (0, expected.stdout_bytes)


@pytest.mark.parametrize("rows", ["a,b\nx,1\na,b\nx,2\n", 'a,b\nx,"1\nx,2\n'])
def test_the_module_refuses_a_repeated_header_and_a_stray_quote(files, rows):
    done = run_module(*files('input a: text decision d: text if a = "x" then "y"', rows))
    assert (done.returncode, done.stdout) == (2, b"")


def test_swapped_arguments_are_pointed_out(run, files):
    result = run("predict", *reversed(files()))
    assert result.exit_code == 2
    assert result.stderr.count("\n") == 1
    assert "MODEL comes before DATA" in result.stderr


@pytest.mark.parametrize("above", ["Loans of March\n", "\n", "Loans,,,\n\n"])
def test_the_module_says_that_the_header_must_come_first(files, above):
    done = run_module(*files(rows=above + ROWS))
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"remove it: the header must come first" in done.stderr


def test_the_module_tells_of_unseen_categories(files):
    assert run_module(*files()).stderr == b"Column 'region' has unseen categories: 'mars' (1).\n"


def test_the_module_says_which_cell_it_cannot_read(files):
    done = run_module(*files(rows=ROWS + "9,40,lots,north\n"))
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"column 'income', row 4: 'lots' is not a number" in done.stderr


def test_the_module_and_predict_agree_on_random_models(run, files):
    for model in random_models(MODELS // 5, shares=False):
        text = io.StringIO()
        rows = [["id", *(each.name for each in model.inputs)]]
        for at, row in enumerate(edge_rows(model, limit=30)):
            rows.append([at, *(value_text(row[each.name]) for each in model.inputs)])
        csv.writer(text).writerows(rows)
        paths = files(print_model(model), text.getvalue())
        expected, found = run("predict", *paths), run_module(*paths)
        assert (found.returncode, found.stdout) == (expected.exit_code, expected.stdout_bytes)


def test_a_reader_that_has_stalled_does_not_keep_the_command_from_ending(tmp_path):
    (tmp_path / "m.rules").write_text('input x: number decision y: text if x > 1 then "a"')
    (tmp_path / "rows.csv").write_text("x\n" + "2\n" * 100_000)
    command = [sys.executable, "-m", "rulec", "predict", "m.rules", "rows.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.read(100).startswith(b"x,prediction")
            time.sleep(0.5)  # Until the pipe is full.
            process.terminate()
            assert process.wait(30)
        finally:
            process.kill()
