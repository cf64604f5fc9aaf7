"""Parsing one cell of a decision table or a DMN file with grammars/cells.lark."""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer
from lark.exceptions import UnexpectedInput

from rulec.errors import Place, RulecError
from rulec.messages import shortened
from rulec.model.types import Value
from rulec.read.drafts import Comparison, ConditionDraft, Literal, Name
from rulec.read.syntax.grammars import load_grammar
from rulec.read.syntax.literals import moment_value, number_value, string_value

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_OPERATORS = {"<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}


class Form(Enum):
    BARE = auto()
    QUOTED = auto()
    MOMENT = auto()


class Atom(NamedTuple):
    """A value as it stands in a cell."""

    text: str
    form: Form = Form.BARE

    def is_word(self, *words: str) -> bool:
        return self.form is Form.BARE and self.text.lower() in words

    def plain_value(self, place: Place) -> Value | None:
        """What the atom is in FEEL. Raises ValueError if it is bare text."""
        if self.form is Form.QUOTED:
            return string_value(self.text, place)
        if self.form is Form.MOMENT:
            return moment_value(self.text, place)
        if NUMBER.fullmatch(self.text):
            return number_value(self.text, place)
        if self.is_word("true", "false", "null"):
            return None if self.is_word("null") else self.is_word("true")
        raise ValueError(self.text)


Test = tuple[tuple[str, Atom], ...]


class CellCondition(NamedTuple):
    """Holds if any test does, or if `negated` if none does. A range is a test of two parts."""

    tests: list[Test]
    negated: bool


class _Builder(Transformer[Token, Any]):
    start = tests = list

    def condition(self, parts: list[Any]) -> CellCondition:
        return CellCondition(parts[-1], negated=len(parts) > 1)

    def equal(self, parts: list[Any]) -> Test:
        return (("=", parts[0]),)

    def comparison(self, parts: list[Any]) -> Test:
        return ((_OPERATORS.get(parts[0], str(parts[0])), parts[1]),)

    def interval(self, parts: list[Any]) -> Test:
        opening, low, high, closing = parts
        return (">=" if opening == "[" else ">", low), ("<=" if closing == "]" else "<", high)

    def closed_interval(self, parts: list[Any]) -> Test:
        return (">=", parts[0]), ("<=", parts[1])

    def low(self, parts: list[Token]) -> str:
        return parts[0]

    high = low

    def value(self, parts: list[Token]) -> Atom:
        [token] = parts
        if token.type == "MOMENT":
            return Atom(token.split('"')[1], Form.MOMENT)
        return Atom(token.strip(), Form.QUOTED if token.type == "STRING" else Form.BARE)


@cache
def _grammar() -> Lark:
    return load_grammar("cells", _Builder(), lexer="contextual")


def parse_cell(text: str) -> list[CellCondition] | None:
    """The cell's conditions, or None if it is not made of simple tests."""
    try:
        conditions: Any = _grammar().parse(text)
    except UnexpectedInput:
        return None
    return list(conditions)


def lone_atom(text: str) -> Atom | None:
    """The value that `text` is, if it is just one."""
    match parse_cell(text):
        case [CellCondition([(("=", atom),)], False)] if not text.startswith("="):
            return atom
    return None


def condition_draft(
    condition: CellCondition,
    subject: tuple[Name, Name | None],
    value: Callable[[Atom], Value | None],
) -> ConditionDraft:
    """`value` reads an atom. Errors will point at the place of the subject."""
    place = subject[0].place
    options: list[tuple[Comparison, ...]] = []
    listed = []
    for test in condition.tests:
        op, atom = test[0]
        if op == "=" and atom.is_word("known"):
            options.append((Comparison("known", (), place),))
        elif op in ("=", "!=") and value(atom) is None:
            options.append((Comparison("missing" if op == "=" else "known", (), place),))
        elif op == "=":
            listed.append(Literal(value(atom), place))
        else:
            options.append(
                tuple(Comparison(o, (Literal(value(a), place),), place) for o, a in test)
            )
    if condition.negated and any(option[0].op[0] in "<>" for option in options):
        # A missing value is neither below 5 nor not below it.
        options.append((Comparison("missing", (), place),))
    if listed:
        options.append((Comparison("in", tuple(listed), place),))
    return ConditionDraft(*subject, tuple(options), place, condition.negated)


def cell_error(text: str, problem: str, fix: str, place: Place) -> RulecError:
    return RulecError(f"{shortened(text)!r} {problem}", fix, place)
