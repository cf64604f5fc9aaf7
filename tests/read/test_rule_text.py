import random
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import pytest
from lark import Lark

from rulec.emit.rule_text import print_model
from rulec.errors import ManyErrors, RulecError
from rulec.model import words
from rulec.model.evaluator import decide
from rulec.read.drafts import MAX_ERRORS
from rulec.read.models import load_model
from rulec.read.rule_text import MAX_MODEL_BYTES, parse_rules
from rulec.read.syntax.repeats import LARGE_TEXT
from rulec.read.validation.models import MAX_DECISIONS
from tests.random_models import random_model

HERE = Path(__file__).parent
_, HEADING, *MISTAKES = (HERE / "mistakes.txt").read_text("utf-8").strip().split("\n\n")
STORED = (HERE / "stored" / "format-1.rules").read_text("utf-8")
PADDING = " " * LARGE_TEXT


def error_of(text):
    with pytest.raises(RulecError) as raised:
        parse_rules(text, "loans.rules")
    return raised.value


def test_the_grammar_has_no_conflicts_and_its_words_are_the_reserved_ones():
    text = files("rulec.grammars").joinpath("rules.lark").read_text("utf-8")
    grammar = Lark(text, parser="lalr", strict=True)
    keywords = {each.pattern.value for each in grammar.terminals if each.pattern.value.isalpha()}
    assert keywords == {*words.STATEMENT_WORDS, *words.CLAUSE_WORDS, *words.CONSTANT_WORDS}


def test_a_printed_model_parses_to_the_same_model():
    for seed in range(500):
        model = random_model(random.Random(seed))
        text = print_model(model)
        again = parse_rules(text)
        assert again == model, text
        assert print_model(again) == text


@pytest.mark.parametrize("case", MISTAKES, ids=lambda case: ascii(case.partition("\n")[0]))
def test_a_mistake_gets_one_error_with_its_place_and_fix(case):
    marked, message = case.split("\n")
    line = marked.replace("»", "")
    error = error_of(f"{HEADING}\n{line}\n")
    assert not isinstance(error, ManyErrors)
    assert message in str(error)
    assert str(error).startswith(f"loans.rules:5:{marked.index('»') + 1}: ")
    *_, excerpt, caret = str(error).splitlines()
    assert excerpt.startswith(f"    {line[:70]}")
    assert caret == f"    {' ' * marked.index('»')}^"


def test_all_the_errors_of_a_file_come_in_one_run(run, tmp_path):
    path = tmp_path / "loans.rules"
    path.write_text(
        f"{HEADING}\n"
        'if agee < 18 and region == north then "no"\n'
        'if age < then "no"\n'
        'if age < "18" then "no"\n'
        'if agee < 18 then "no"\n'
    )
    result = run("compile", path, "--to", "rules")
    assert (result.exit_code, result.stdout) == (2, "")
    lines = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert [line.split(":")[2] for line in lines] == ["5", "5", "5", "6", "7", "8"]


@pytest.mark.parametrize("line", ["input age number", "input age: numbr", "inptu age: number"])
def test_a_broken_declaration_is_not_blamed_on_its_uses(line):
    error = error_of(f'{line}\ndecision d: text\nif age < 1 then "a"\nexample age = 1 gives "a"')
    assert not isinstance(error, ManyErrors)
    assert error.place.line == 1


def test_a_rule_that_cannot_hold_loads_with_a_located_notice(tmp_path, notices):
    path = tmp_path / "loans.rules"
    path.write_text(f'{HEADING}\nif age < 18 and age > 65 then "no"\nif age > 130 then "no"')
    load_model(path, quiet=True)
    assert not notices.text
    assert len(load_model(path).decisions[0].rules) == 2
    assert "loans.rules:5:17: this rule can never hold" in notices.text
    assert "loans.rules:6:4: this rule can never hold" in notices.text


def test_literals_take_the_declared_type():
    model = parse_rules(
        "input a: number default 1 input b: integer default 2.0 "
        "input c: datetime default 2027-01-31 input d: datetime default 2027-01-31T08:30+01:00 "
        "decision e: number otherwise 3"
    )
    defaults = [1.0, 2, datetime(2027, 1, 31), datetime(2027, 1, 31, 7, 30)]
    assert [repr(each.default) for each in model.inputs] == list(map(repr, defaults))
    assert repr(decide(model, {}).prediction) == "3.0"


def test_a_repeated_condition_is_not_confused_with_a_longer_one():
    model = parse_rules(
        f"input t: text input x: number decision d: integer {PADDING}\n"
        'if t = "a" and x < 1 then 1\n'
        'if t = "a and b" and x < 1 then 2\n'
        'if t = "a" and x < 10 then 3\n'
        'if t = "a and b" and x < 10 then 4\n'
    )
    rows = [{"t": t, "x": x} for x in (0, 5) for t in ("a", "a and b")]
    assert [decide(model, row).prediction for row in rows] == [1, 2, 3, 4]


def test_a_large_file_reads_as_a_small_one():
    for seed in range(150):
        model = random_model(random.Random(seed), max_rules=20)
        assert parse_rules(print_model(model) + PADDING) == model, seed


@pytest.mark.parametrize(
    "rule",
    [
        'if t = "a and b" and x < 1 then "no"',
        'if t = "a then b" then "no"',
        'if t = "a \\" and x < 1" and x < 1 then "no"',
        'if x < 1 # and t = "a"\n then "no"',
        'if x < 1 then "no" # beside',
        'if x < 1 then "no"\n# within\n seen "no": 2',
        'if x < 1 then "no"\n# above the next',
        'if true then "no"',
        'rule `a: if b`: if x < 1 then "no"',
        'rule seen: if x < 1 then "no"',
        'if x < 1 and then "no"',
        'if x < 1 then "maybe"',
        'if x < 1e999 then "no"',
        'if x < 1\nif x < 2 then "no"',
        'if x < 1 then "no"\ndecision e: integer\nif x < 1 then "no"',
    ],
)
def test_a_rule_that_is_awkward_to_cut_in_pieces_reads_as_in_a_small_file(rule):
    text = 'input t: text input x: number decision d: text in {"no"}\nif x < 1 then "no"\n'
    text += f"{rule}\nif x < 3 then missing\nif x < 4 then missing\n"

    def outcome(text):
        try:
            return print_model(parse_rules(text))
        except RulecError as error:
            return str(error)

    assert outcome(text + PADDING) == outcome(text)


def test_a_contradiction_in_a_large_file_keeps_its_own_place():
    rules = ["age < 18", "age > 65", "age < 18 and age > 65"]
    text = HEADING + "".join(f'\nif {each} then "no" # {each}' for each in rules)
    last = parse_rules(f"{text}\n{PADDING}").decisions[0].rules[2]
    assert [(each.place.line, each.place.column) for each in last.conditions] == [(7, 4), (7, 17)]
    assert (last.comments_above, last.comment_beside) == ((), f"# {rules[2]}")


def test_a_cycle_in_a_large_file_is_shown_in_a_rule_that_closes_it():
    rule = "\nif b = 1 then 1\n# end\n"
    text = f"decision a: integer{rule}decision b: integer{rule}"
    assert error_of(text + PADDING).place.line == error_of(text).place.line == 5


@pytest.mark.parametrize("name", ["größe", "आयु", "年齢", "date", "count"])
def test_names_that_need_no_backticks(name):
    model = parse_rules(f'input {name}: number decision d: text if {name} < 1 then "a"')
    assert parse_rules(print_model(model)).inputs[0].name == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    path = tmp_path / "saved.rules"
    path.write_bytes(STORED.replace("\n", line_end).encode(encoding))
    assert print_model(load_model(path), format_line=True) == STORED


@pytest.mark.parametrize("text", ["", "# only a comment", "input a: text"])
def test_a_file_needs_a_decision(text):
    assert "has no decision" in str(error_of(text))


def test_limits(tmp_path):
    path = tmp_path / "huge.rules"
    with path.open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(RulecError, match="limit of 64 MB"):
        load_model(path)
    assert "do not nest" in str(error_of(f"{HEADING} if {'(' * 100_000}"))
    many = "".join(f"decision d{number}: text\n" for number in range(MAX_DECISIONS + 1))
    assert "limit of 1,000 decisions" in str(error_of(many))
    assert len(error_of(HEADING + "\nif ?" * 10_000).errors) == MAX_ERRORS + 1


def test_the_longest_chain_needs_no_recursion():
    links = (f"decision d{n}: integer if d{n - 1} = 1 then 1" for n in range(1, MAX_DECISIONS))
    model = parse_rules("decision d0: integer otherwise 1 " + " ".join(links))
    assert decide(model, {}).prediction == 1


def test_an_example_keeps_to_its_decision_when_a_wider_one_is_chained_on():
    model = parse_rules("""
        input age: integer
        decision verdict: text if age < 18 then "refuse"
        example age = 17 gives "refuse"
        decision offer: (rate: number, months: integer) if verdict is missing then 3.5, 60
        example age = 30 gives 3.5, 60
    """)
    assert [model.decision(each.decision).name for each in model.examples] == ["verdict", "offer"]
    assert parse_rules(print_model(model)) == model


def test_a_code_page_is_not_guessed(tmp_path):
    path = tmp_path / "m.rules"
    path.write_bytes('decision café: text otherwise "déjà vu à Genève"'.encode("cp1252"))
    with pytest.raises(RulecError, match=r"is not utf-8 text; save it as UTF-8$"):
        load_model(path)
