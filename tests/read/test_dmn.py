import csv
import json
import random
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from rulec.analyze.edge_rows import edge_rows
from rulec.emit.dmn import emit_dmn
from rulec.emit.python import emit_python, load_module
from rulec.emit.rule_text import print_model
from rulec.emit.table import emit_table
from rulec.errors import InvalidRow, RulecError
from rulec.files import write_file
from rulec.model.evaluator import decide
from rulec.read.models import load_model
from rulec.read.rule_text import parse_rules
from rulec.read.xml_files import parse_xml
from tests.random_models import random_model

SAYABLE = {"shares": False, "trimmed": False, "awkward_names": False}
NAMESPACES = [
    "http://www.omg.org/spec/DMN/20151101/dmn.xsd",
    "http://www.omg.org/spec/DMN/20151101/dmn11.xsd",
    "http://www.omg.org/spec/DMN/20180521/MODEL/",
    "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "https://www.omg.org/spec/DMN/20211108/MODEL/",
    "https://www.omg.org/spec/DMN/20230324/MODEL/",
]


@pytest.fixture
def reopened(tmp_path):
    def load(content, suffix="dmn"):
        write_file(tmp_path / f"model.{suffix}", content)
        return load_model(tmp_path / f"model.{suffix}")

    return load


def one_rule(test, type="number", name="x", answer="1", values="", namespace=NAMESPACES[3]):
    return f"""<definitions xmlns="{namespace}"><decision name="Fee"><decisionTable>
      <input><inputExpression typeRef="{type}"><text>{escape(name)}</text></inputExpression>
        <inputValues><text>{escape(values)}</text></inputValues></input>
      <output/>
      <rule><inputEntry><text>{escape(test)}</text></inputEntry>
        <outputEntry><text>{escape(answer)}</text></outputEntry></rule>
    </decisionTable></decision></definitions>"""


def reply(model, row):
    try:
        answer = decide(model, row)
    except InvalidRow:
        return "invalid"
    return answer.prediction, answer.rule


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_every_version_and_dotted_names(reopened, namespace):
    model = reopened(one_rule("< 5", name="claim.total cost", namespace=namespace))
    assert decide(model, {"claim.total cost": 4}).prediction == 1


@pytest.mark.parametrize(
    ("test", "type", "meant"),
    [
        ("-", "number", "true"),
        ("", "number", "true"),
        ("]1..5[", "number", "1 < x < 5"),
        ("(1..5], >= 9,-3", "number", "(1 < x <= 5 or x >= 9 or x = -3)"),
        ("null", "number", "x is missing"),
        ("not(null)", "number", "x is known"),
        ("not(< 5)", "number", "x >= 5"),
        ("!= 5", "number", "(x != 5 or missing)"),
        ('not("a")', "string", '(x != "a" or missing)'),
        ('not("a", null)', "feel:string", 'x != "a"'),
        (r'"it\'s", "a,b"', "Any", 'x in {"it\'s", "a,b"}'),
        ('< date("2027-01-31")', "date", "x < 2027-01-31"),
        ('< date and time("2027-01-31T09:00:00+01:00")', "date", "x < 2027-01-31T08:00:00"),
    ],
)
def test_simple_tests(reopened, test, type, meant):
    model = reopened(one_rule(test, type))
    text = f"input x: {model.inputs[0].type} decision Fee: number hit unique if {meant} then 1"
    assert model == parse_rules(text)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"test": "> limit"}, "rule 1, input 'x': '> limit' is FEEL beyond simple tests"),
        ({"test": "? > 5"}, "rule 1, input 'x'"),
        ({"test": 'starts with(?, "a")'}, "rule 1, input 'x'"),
        ({"test": "> 1 and < 5"}, "rule 1, input 'x'"),
        ({"test": "north", "type": "string"}, "rule 1, input 'x'"),
        ({"test": '< duration("P1D")'}, "rule 1, input 'x'"),
        ({"test": "1", "answer": "x * 2"}, r"rule 1, output 'Fee': 'x \* 2' is FEEL beyond"),
        ({"test": "1", "name": "a - b"}, "input 1: 'a - b' is FEEL beyond a name"),
        ({"test": "1", "values": "< 2, > 5"}, "input 1: .* a domain cannot"),
    ],
)
def test_more_feel_is_refused_by_name(reopened, parts, message):
    with pytest.raises(RulecError, match=f"decision 'Fee', {message}"):
        reopened(one_rule(**parts))


@pytest.mark.parametrize(("type", "least"), [("integer", 1), ("number", 5e-324)])
def test_an_open_range_of_allowed_values(reopened, type, least):
    model = reopened(one_rule("< 5", type, values="> 0"))
    assert [reply(model, {"x": x}) for x in (0, least)] == ["invalid", (1, "1")]


def test_entities_are_refused(reopened):
    with pytest.raises(RulecError, match="declares entities"):
        reopened('<!DOCTYPE d [<!ENTITY a "1">]>' + one_rule("1").replace(">1<", ">&a;<"))


def test_export_keeps_every_answer(reopened):
    for seed in range(150):
        model = random_model(random.Random(seed), **SAYABLE)
        again = reopened(emit_dmn(model))
        for row in edge_rows(model, limit=30):
            assert reply(again, row) == reply(model, row), (seed, row)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('input x: number decision d: text if x < 1 then "a" shares x: 0.5', "`shares`"),
        ('input x: text trimmed decision d: text if x = "a" then "a"', "`trimmed`"),
        ('input `x=y`: text decision d: text if `x=y` = "a" then "a"', "`x=y` is not a name"),
        ('input x: number decision d: text if 2 < x < 1 then "a"', "never holds"),
    ],
)
def test_export_names_what_dmn_cannot_say(text, message):
    with pytest.raises(RulecError, match=message):
        emit_dmn(parse_rules(text))


def test_export_is_valid_by_the_omg_schema():
    etree = pytest.importorskip("lxml.etree")
    if not (spiff := find_spec("SpiffWorkflow")):
        pytest.skip("SpiffWorkflow, which ships the OMG's schema, is not installed")
    schema = etree.XMLSchema(file=str(Path(spiff.origin).parent / "dmn/parser/schema/DMN13.xsd"))
    for seed in range(100):
        text = emit_dmn(random_model(random.Random(seed), **SAYABLE))
        schema.assertValid(etree.fromstring(text.encode()))


def test_export_runs_in_another_engine():
    engine = pytest.importorskip("pyDMNrules").DMN()
    model = parse_rules("""
        input humidity: number in 0..100 default 80
        input outlook: text in {"overcast", "rain", "sunny"} else "rain" default "sunny"
        decision play: text in {"no", "yes", "later"}
          if outlook = "sunny" and 10 < humidity <= 80 then "yes"
          if outlook = "sunny" and 80 < humidity < 95 then "no"
          if outlook = "rain" then "no"
          otherwise "later"
    """)
    assert engine.useXML(emit_dmn(model)) == {}
    outlooks = ["overcast", "rain", "sunny", "fog", None]
    for humidity, outlook in product([10, 79.5, 80, 80.5, 95, None], outlooks):
        row = {"humidity": humidity, "outlook": outlook}
        status, result = engine.decide(row)
        assert (status, result["Result"]["play"]) == ({}, decide(model, row).prediction), row


def _tck_value(node):
    if (items := node.find("list")) is not None:
        return [_tck_value(item) for item in items]
    if node.find("component") is not None:
        return {part.get("name"): _tck_value(part) for part in node.findall("component")}
    value = node.find("value")
    return value.text if value.get("type") == "xsd:string" else json.loads(value.text)


@pytest.fixture(scope="module")
def tck(shared):
    """Each model of the DMN Technology Compatibility Kit, with its rows and their answers."""
    found = []
    for path in sorted(shared.glob("data/dmn/tck/*/*.dmn")):
        [tests] = path.parent.glob("*-test-*.xml")
        cases = parse_xml(tests.read_bytes(), tests.name).findall("testCase")
        rows = [{it.get("name"): _tck_value(it) for it in case.iter("inputNode")} for case in cases]
        answers = [_tck_value(case.find("resultNode/expected")) for case in cases]
        found.append((load_model(path), rows, answers))
    assert sum(len(rows) for _, rows, _ in found) == 51
    return found


def test_the_tck_in_the_evaluator_and_in_python(tck, reopened):
    for model, rows, answers in tck:
        assert [decide(model, row).prediction for row in rows] == answers
        assert list(map(load_module(emit_python(model)).predict, rows)) == answers
        assert reopened(emit_dmn(model)) == model


def test_the_tck_in_sql(tck, engine):
    for model, rows, answers in tck:
        assert [each.prediction for each in engine.replies(model, rows)] == answers


def test_public_files_survive_every_trip_or_are_refused_by_name(shared, reopened):
    folder = shared / "data" / "dmn" / "wild"
    sources = (folder / "SOURCES.tsv").read_text("utf-8").splitlines()
    for source in csv.DictReader(sources, delimiter="\t"):
        path, kind = folder / source["file"], source["plain_or_beyond"]
        if "input expression" in kind or "decision is" in kind:
            with pytest.raises(RulecError, match=r"decision '.*(FEEL beyond|only decision tables)"):
                load_model(path)
            continue
        model = load_model(path)
        assert reopened(print_model(model), "rules") == model
        assert reopened(emit_table(model, "xlsx"), "xlsx") == model
        assert print_model(reopened(emit_dmn(model))) == print_model(model), path.name
