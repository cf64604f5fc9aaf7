"""Files written in format 1 must mean the same in every later release. Never write them again."""

from datetime import date, datetime
from pathlib import Path

import pytest

from rulec.model.decisions import Decision, Example, Hit, Model
from rulec.model.inputs import Domain, Input, Output
from rulec.model.rules import Condition, Counts, Ref, Rule
from rulec.model.sets import any_known, compared, one_of, only_missing
from rulec.model.types import Type
from rulec.read.models import load_model

TEXT, NUMBER, INTEGER = Type.TEXT, Type.NUMBER, Type.INTEGER
REGION, VISIT = "home region", "last `visit`"


def where(name, values, output=None):
    return Condition(Ref(name, output), values)


def age(op, value):
    return compared(INTEGER, op, value)


INPUTS = (
    Input("age", INTEGER, domain=Domain(None, 0, 120), required=True),
    Input("income", NUMBER, domain=Domain(None, 0.0), has_else=True),
    Input(
        REGION, TEXT, True, Domain(("north", "south", "isles, far")), True, "north", False, "south"
    ),
    Input("member", Type.BOOLEAN),
    Input("joined", Type.DATE, domain=Domain(None, None, date(2030, 12, 31))),
    Input(VISIT, Type.DATETIME, default=datetime(2027, 1, 31, 8, 30, 0, 250000)),
)
LOW_INCOME = (
    where("income", compared(NUMBER, "<", 20000.0).with_missing(True)),
    where("age", age(">=", 18) & age("<", 25)),
)
WELL_OFF = (
    where("age", age(">", 20)),
    where("age", age("!=", 99)),
    where("income", compared(NUMBER, ">=", 1e22)),
    where(REGION, compared(TEXT, "!=", "isles, far")),
)
VERDICT = Decision(
    "verdict",
    (Output("verdict", TEXT, Domain(("refuse", "review", "approve"))),),
    (
        Rule(
            (where("age", age("<", 18)),),
            ("refuse",),
            "minor",
            Counts((("refuse", 9), ("review", 0.5))),
        ),
        Rule(LOW_INCOME, ("review",), None, Counts((("review", 2),), inherited=True)),
        Rule(
            WELL_OFF, ("approve",), "well off", Counts((("approve", 3),)), (("income", 0.384615),)
        ),
    ),
    Rule((), ("review",), counts=Counts((("review", 1),))),
)
RECENT = (
    where("joined", any_known(Type.DATE)),
    where(VISIT, compared(Type.DATETIME, ">", datetime(2027, 1, 1))),
)
POINTS = Decision(
    "points",
    (Output("points", INTEGER),),
    (Rule((where("member", one_of(Type.BOOLEAN, [True])),), (10,)), Rule(RECENT, (-3,))),
    hit=Hit.SUM,
)
APPROVED = (where("verdict", one_of(TEXT, ["approve"])), where("points", one_of(INTEGER, [7, 10])))
REFUSED = (
    where("verdict", any_known(TEXT) - one_of(TEXT, ["approve", "review"])),
    where("joined", only_missing(Type.DATE)),
)
OFFER = Decision(
    "offer",
    (Output("rate", NUMBER, Domain(None, 0.0, 10.0)), Output("note", TEXT)),
    (Rule(APPROVED, (3.5, "=1+1")), Rule(REFUSED, (None, 'say "no"\né'))),
    hit=Hit.UNIQUE,
)
ODD_RATE = where("offer", compared(NUMBER, "<", 1.0) | compared(NUMBER, ">", 3.0), "rate")
LETTERS = Decision(
    "letters",
    (Output("letters", TEXT, Domain(("b", "a"))),),
    (Rule((ODD_RATE,), ("a",)), Rule((), ("b",))),
    hit=Hit.OUTPUT_ORDER,
)
RICH = (("age", 30), ("income", 2e22), ("member", True))
EXAMPLES = (
    Example((("age", 17), ("income", None)), (("refuse",),), decision="verdict"),
    Example(RICH, ((3.5, "=1+1"),), decision="offer"),
    Example(RICH, (("b",), ("a",)), is_list=True),
)


@pytest.mark.parametrize("suffix", ["rules", "csv", "xlsx"])
def test_format_1_loads(suffix):
    model = load_model(Path(__file__).parent / "stored" / f"format-1.{suffix}")
    assert model == Model(INPUTS, (VERDICT, POINTS, OFFER, LETTERS), EXAMPLES)
