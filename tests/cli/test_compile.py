import subprocess
import sys

import pytest

RULES = 'input x: number decision d: text hit unique if x > 1 then "a" if x <= 1 then "b"'


@pytest.fixture
def rules(tmp_path):
    path = tmp_path / "m.rules"
    path.write_text(RULES)
    return path


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("out.sql", b"CASE"),
        ("out.py", b"def predict"),
        ("out.rules", b"hit unique"),
        ("out.dmn", b"<decisionTable"),
        ("out.md", b"|"),
        ("out.xlsx", b"PK"),
    ],
)
def test_the_outputs_name_says_which_target(run, rules, tmp_path, name, mark):
    assert run("compile", rules, "-o", tmp_path / name).exit_code == 0
    assert mark in (tmp_path / name).read_bytes()


def test_the_default_dialect_is_named(run, rules):
    assert "for duckdb" in run("compile", rules, "--to", "sql").stderr
    assert run("compile", rules, "--to", "sql", "--dialect", "duckdb").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "add --to"), (["--to", "python", "--table", "t"], "--table does not apply")],
)
def test_bad_usage(run, rules, arguments, message):
    result = run("compile", rules, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_broken_hit_policy_is_refused_and_leaves_the_old_file(run, rules, tmp_path):
    rules.write_text(RULES.replace("x <= 1", "x <= 2"))
    (output := tmp_path / "out.sql").write_text("old")
    assert run("compile", rules, "-o", output).exit_code == 2
    assert output.read_text() == "old"


def test_compiling_to_sql_imports_nothing_heavy(rules):
    command = ["-X", "importtime", "-m", "rulec", "compile", rules, "--to", "sql", "--table", "t"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported
    assert not imported & {"numpy", "numba", "pyarrow", "duckdb", "rich"}
