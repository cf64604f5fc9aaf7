import os
import pickle
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from math import inf, nextafter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.emit.python import emit_python, load_module, lookups, shortcut
from rulec.emit.rule_text import print_model
from rulec.model.decisions import Hit
from rulec.model.evaluator import Answer
from rulec.model.types import Type
from rulec.read.rule_text import parse_rules
from tests.plan import shapes
from tests.plan.tables import MODELS, assert_same, random_models, reference

LOANS = """
input age: integer in 0..120 required
input income: number default 0.1
input `home region`: text trimmed in {"north", "south"} else "south"
decision verdict: text
  rule minor: if age < 18 then "refuse"
  if income > 0.1 and `home region` = "north" then "approve"
  if `home region` is missing then "ask"
  otherwise "review"
"""


@pytest.fixture(params=["plain", "tests", "lookups"])
def each_score(request, monkeypatch):
    """Each form of `score`, whatever the size and shape of the model."""
    if request.param != "plain":
        monkeypatch.setattr(shortcut, "_FEW_RULES", 0)
        monkeypatch.setattr(lookups, "_ARMS_PER_LOOKUP", 0 if request.param == "lookups" else 1e9)


def module_answer(module, model, row):
    values = [row[name] for name in module.INPUTS]
    try:
        told = module.explain(row)
    except ValueError as error:
        with pytest.raises(module.InvalidRow):
            module.score(*values)
        return Answer(None, None, f"invalid:{error.input}")
    assert module.score(*values) == module.predict(row) == told["prediction"], row
    chances = module.predict_proba(row) if model.decision().has_probabilities else {}
    return Answer(**told, probabilities=chances)


def assert_answers_as_evaluator(model, rows):
    module = load_module(emit_python(model))
    for row in rows:
        assert_same(module_answer(module, model, row), reference(model, row), row)


@pytest.mark.parametrize("features", [{}, {"policies": (Hit.FIRST,), "max_rules": 30}], ids=str)
def test_answers_as_the_evaluator_does(each_score, features):
    for model in random_models(MODELS // 2, **features):
        assert_answers_as_evaluator(model, edge_rows(model, limit=80))


@pytest.mark.parametrize(
    "make",
    [
        lambda: shapes.chain(1200),
        lambda: shapes.tree(2000),
        lambda: shapes.blended_tree(300),
        lambda: shapes.lookup(4000),
        lambda: shapes.overlapping_table(3200, width=3),
    ],
    ids=["deep", "tree", "blended", "lookup", "long list"],
)
def test_large_models_stay_within_what_cpython_takes(make):
    model = make()
    assert_answers_as_evaluator(model, shapes.random_rows(model, 15))


@pytest.mark.parametrize(
    "blank", [None, "", float("nan"), Decimal("nan"), np.float32("nan"), pd.NA, pd.NaT]
)
def test_every_spelling_of_missing(each_score, blank):
    module = load_module(emit_python(parse_rules(LOANS)))
    assert module.score(30, blank, "north") == "review"
    assert module.score(30, 5.0, blank) == "ask"
    assert module.predict({"age": 30, "income": blank, "home region": blank}) == "ask"
    with pytest.raises(module.InvalidRow, match="'age' is required but missing"):
        module.score(blank, 5.0, "north")


def numbers_around(limit):
    """At and beside a threshold, in types that are narrower and wider than a double."""
    doubles = [nextafter(limit, -inf), limit, nextafter(limit, inf)]
    yield from (*doubles, *map(repr, doubles), Decimal(repr(limit)), int(limit) + 1)
    for narrow in (np.float16, np.float32):
        yield from (narrow(limit), *np.nextafter(narrow(limit), np.array([-inf, inf], narrow)))
    for neighbour in doubles:
        for tenths in (1, 9):
            between = Fraction(limit) + (Fraction(neighbour) - Fraction(limit)) * tenths / 10
            decimal = Decimal(between.numerator) / between.denominator
            yield from (between, decimal, np.longdouble(str(decimal)))


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("default", ["", "default -1e20", "default 1e20"])
@pytest.mark.parametrize("operator", ["<", "<=", ">", ">="])
def test_every_kind_of_number_is_compared_as_a_double(each_score, operator, default):
    for limit in (0.0, 0.1, -0.7, 0.3, 2.5, 80.0, 2051.0, 16777217.0, 2.0**53, 1 / 3, 0.7 / 9):
        rule = f"if x {operator} {limit} then true otherwise false"
        model = parse_rules(f"input x: number {default}\ndecision d: boolean\n{rule}")
        score = load_module(emit_python(model)).score
        for value in numbers_around(limit):
            assert score(value) is reference(model, {"x": value}).prediction, (limit, value)


def test_a_bad_row_names_its_input(each_score):
    module = load_module(emit_python(parse_rules(LOANS)))
    with pytest.raises(ValueError, match="'income': 'lots' is not a number"):
        module.predict({"age": 30, "income": "lots", "home region": "north"})
    with pytest.raises(KeyError, match="home region"):
        module.predict({"age": 30, "income": 1})
    with pytest.raises(module.InvalidRow, match="'age' is outside its domain"):
        module.explain({"age": -1, "income": 1, "home region": "north"})
    assert module.explain({"age": 3, "income": 1, "home region": ""})["rule"] == "minor"


def test_names_that_python_would_confuse_stay_apart(each_score):
    names = ["a b", "a-b", "a_b", "1st", "class", "ﬁ", "fi", "_answer", "read_number", "🙂", "None"]
    inputs = "".join(f"input `{name}`: number\n" for name in names)
    rules = "".join(f"if `{name}` > 0 then {at}\n" for at, name in enumerate(names))
    module = load_module(emit_python(parse_rules(f"{inputs}decision score: integer\n{rules}")))
    assert list(module.INPUTS) == names
    assert [module.score(*row) for row in np.eye(len(names)).tolist()] == list(range(len(names)))


@pytest.mark.parametrize("name", ["ArithmeticError", "TypeError", "float", "isnan"])
def test_an_input_hides_nothing_that_score_needs(each_score, name):
    model = parse_rules(f"input {name}: number decision d: integer if {name} > 1 then 1")
    score = load_module(emit_python(model)).score
    assert (score(2), score(None)) == (1, None)


def test_a_module_holds_only_what_its_model_needs():
    source = emit_python(parse_rules('input a: text\ndecision d: text\nif a = "x" then "y"'))
    for unneeded in ("InvalidRow", "_vote", "read_number", "datetime", "json", "fsum"):
        assert unneeded not in source


def test_the_source_does_not_depend_on_the_hash_seed():
    program = (
        "from rulec.emit.python import emit_python; from tests.plan.tables import random_models\n"
        "print(ascii([emit_python(model) for model in random_models(25, max_rules=30)]))"
    )
    command, root = [sys.executable, "-c", program], Path(__file__).parents[2]
    first, second = (
        subprocess.check_output(command, cwd=root, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


def with_long_names(model):
    return parse_rules(re.sub(r"\bx(\d)", r"x\1_is_a_name_that_fills_the_line", print_model(model)))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A folder of modules, and their models."""
    folder = tmp_path_factory.mktemp("modules")
    models = [
        *random_models(MODELS // 5),
        *random_models(MODELS // 10, policies=(Hit.FIRST,), max_rules=60),
        *random_models(MODELS // 10, types=(Type.BOOLEAN, Type.NUMBER), max_rules=60),
        with_long_names(shapes.tree(400)),
        *[with_long_names(shapes.overlapping_table(100))] * 3,
        with_long_names(shapes.blended_tree(100)),
    ]
    with pytest.MonkeyPatch.context() as patch:
        for at, model in enumerate(models):
            patch.setattr(lookups, "_ARMS_PER_LOOKUP", 1e9 if at % 3 else 0)
            (folder / f"rules_{at}.py").write_text(emit_python(model), encoding="utf-8")
    return folder, models


@pytest.mark.parametrize(
    "tool",
    [
        "ruff check --isolated --no-cache",
        "ruff format --isolated --no-cache --diff",
        "mypy --strict --config-file= --cache-dir=" + os.devnull,
    ],
)
def test_modules_pass_the_usual_tools(written, tool):
    command = [sys.executable, "-m", *tool.split(), "."]
    done = subprocess.run(command, cwd=written[0], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[:5000] + done.stderr[:5000]


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in (*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")):
        if path and subprocess.run([path, "-V"], capture_output=True, check=False).returncode == 0:
            return path
    pytest.skip(f"no Python {version} on PATH or under pyenv")


EXPLAIN_ALL = """
import importlib, pickle, sys
def explain(at, row):
    try:
        return importlib.import_module(f"rules_{at}").explain(row)
    except ValueError as error:
        return {"prediction": None, "rule": "invalid:" + error.input}
pickle.dump([explain(*job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "3.12", "3.13"])
def test_modules_run_on_other_pythons_with_no_packages(written, version):
    folder, models = written
    jobs = [(at, row) for at, model in enumerate(models) for row in edge_rows(model, limit=10)]
    command = [find_python(version), "-S", "-B", "-W", "error", "-c", EXPLAIN_ALL]
    told = pickle.loads(subprocess.check_output(command, cwd=folder, input=pickle.dumps(jobs, 4)))
    for (at, row), found in zip(jobs, told, strict=True):
        expected = reference(models[at], row)
        assert_same(Answer(**found, probabilities=expected.probabilities), expected, row)
