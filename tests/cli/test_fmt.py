import json
import random
import re
from pathlib import Path

import pytest
from pygments.token import Error, Keyword, Name

from rulec.emit import formatting
from rulec.emit.formatting import format_rules
from rulec.emit.highlighting import RuleLexer
from rulec.emit.rule_text import WIDTH
from rulec.read.rule_text import parse_rules

STORED = (Path(__file__).parents[1] / "read" / "stored" / "format-1.rules").read_text("utf-8")
UNTIDY = 'input   age:integer #years\ndecision d:text if 65<age<18 then"a"otherwise"b"'
TIDY = (
    "input age: integer  #years\n\n"
    'decision d: text\n  if age > 65 and age < 18 then "a"\n  otherwise "b"\n'
)


@pytest.fixture
def paths(tmp_path):
    for name, text in {"untidy": UNTIDY, "tidy": TIDY, "broken": "decision"}.items():
        (tmp_path / f"{name}.rules").write_text(text)
    return [tmp_path / f"{name}.rules" for name in ("untidy", "tidy", "broken")]


def test_check_finds_and_fmt_mends(run, paths):
    untidy, tidy, _ = paths
    result = run("fmt", "--check", "--json", untidy, tidy)
    assert (result.exit_code, json.loads(result.stdout)["changed"]) == (1, [str(untidy)])
    assert untidy.read_text() == UNTIDY
    assert run("fmt", untidy, tidy).exit_code == 0
    assert untidy.read_text() == TIDY
    assert run("fmt", "--check", untidy, tidy).exit_code == 0


def test_standard_input(run):
    assert run("fmt", "-", stdin=UNTIDY).stdout == TIDY


def test_an_error_in_one_file_leaves_all_alone(run, paths):
    assert run("fmt", *paths).exit_code == 2
    assert paths[0].read_text() == UNTIDY


def test_a_layout_that_changes_the_model_is_not_written(run, paths, monkeypatch):
    monkeypatch.setattr(formatting, "print_model", lambda *_, **__: TIDY.replace("65", "66"))
    result = run("fmt", paths[0])
    assert (result.exit_code, paths[0].read_text()) == (2, UNTIDY)
    assert "nothing was written" in result.stderr


def test_a_decision_table_is_not_overwritten(run, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("age,verdict\n< 18,no\n")
    assert "only a rule file" in run("fmt", path).stderr


def test_windows_line_ends_stay():
    assert format_rules(TIDY.replace("\n", "\r\n")) == TIDY.replace("\n", "\r\n")


def test_comments_anywhere_are_kept_and_the_layout_is_stable():
    pieces = [text for _, text in RuleLexer().get_tokens(STORED) if text[0] != "#"]
    for seed in range(40):
        rng, numbers = random.Random(seed), iter(range(1000))
        gaps = [" "] * 8 + ["\n", " #c{}\n", "\n# c{}\n", "\n\n## c{}\n\n"]
        text = "".join(
            rng.choice(gaps).format(next(numbers)) if piece.isspace() else piece for piece in pieces
        )
        laid_out = format_rules(text)
        assert sorted(re.findall(r"#.*", laid_out)) == sorted(re.findall(r"#.*", text))
        assert format_rules(laid_out) == laid_out
        assert parse_rules(laid_out) == parse_rules(STORED)


def test_long_rules_wrap_but_never_inside_a_value():
    values = ", ".join(f'"{number}, or; {number}"' for number in range(60))
    ranges = " or ".join(f"{number} < x < {number}.5" for number in range(30))
    text = f"input t: text input x: number decision d: integer if t in {{{values}}} and ({ranges})"
    assert max(map(len, format_rules(f"{text} then 1").splitlines())) <= WIDTH


def test_the_lexer_knows_every_token():
    tokens = list(RuleLexer().get_tokens(STORED))
    assert Error not in dict(tokens)
    assert {(Keyword.Declaration, "input"), (Name, "income"), (Keyword.Type, "date")} <= set(tokens)
