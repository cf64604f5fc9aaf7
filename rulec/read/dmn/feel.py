"""The part of FEEL that rulec reads: names, literals, simple unary tests and allowed values."""

import math
import re
from functools import partial
from typing import NamedTuple

from rulec.errors import Place, RulecError
from rulec.model.types import Type, Value, from_ordinal, to_ordinal
from rulec.read.drafts import ConditionDraft, DomainDraft, Literal, Name
from rulec.read.syntax.cells import (
    Atom,
    CellCondition,
    Form,
    cell_error,
    condition_draft,
    lone_atom,
    parse_cell,
)

_WORD = (
    r"(?!(?:if|then|else|and|or|not|in|for|some|every|between|null|true|false)\b)[^\W\d][\w?'’]*"
)
_NAME = re.compile(rf"{_WORD}(?:(?: +|\.)(?:{_WORD}|(?<= )\d\w*))*")


class Allowed(NamedTuple):
    domain: DomainDraft | None = None
    required: bool = False


def is_name(text: str) -> bool:
    """Whether an expression is only a name, perhaps with spaces or dots."""
    return bool(_NAME.fullmatch(text))


def literal(text: str, place: Place) -> Literal:
    """An output entry. An empty one is null."""
    atom = lone_atom(text) if text not in ("", "-") else Atom("null")
    if atom is None:
        raise beyond_rulec(text, "a literal", place)
    return Literal(_value(atom, text, "a literal", place), place)


def condition(text: str, subject: tuple[Name, Name | None]) -> ConditionDraft:
    """An input entry. Errors point at the place of the subject."""
    place = subject[0].place
    tests = _simple_tests(text, place)
    value = partial(_value, text=text, wanted="simple tests", place=place)
    if not tests.negated:  # In FEEL, null is not equal to a value.
        unequal = (atom for (op, atom), *_ in tests.tests if op == "!=")
        if any(value(atom) is not None for atom in unequal):
            tests.tests.append((("=", Atom("null")),))
    elif any(test[0][0] == "!=" for test in tests.tests):
        raise beyond_rulec(text, "simple tests", place)
    return condition_draft(tests, subject, value)


def allowed(text: str, type: Type | None, place: Place) -> Allowed:
    """Allowed values: a list, one range, or `not(null)`."""
    if text == "-":
        return Allowed()
    tests = condition(text, (Name("", place), None))
    options = [option for option in tests.options if option[0].op != "missing"]
    if not options:
        return Allowed(required=tests.negated)
    if len(options) == 1 and not tests.negated:
        [option] = options
        if option[0].op == "in":
            once = {each.value: each for each in option[0].literals}
            return Allowed(DomainDraft(tuple(once.values())))
        ends = {
            test.op[0]: _included(test.literals[0], test.op, type)
            for test in option
            if test.literals
        }
        if ends and ends.keys() <= {"<", ">"}:
            return Allowed(DomainDraft(None, ends.get(">"), ends.get("<")))
    fix = "allow a list of values or one range, or remove the limit"
    raise cell_error(text, "allows values in a way that a domain cannot", fix, place)


def beyond_rulec(text: str, wanted: str, place: Place) -> RulecError:
    fix = "work the value out beforehand, and pass it as an input of its own"
    return cell_error(text, f"is FEEL beyond {wanted}, which rulec does not run", fix, place)


def _simple_tests(text: str, place: Place) -> CellCondition:
    conditions = parse_cell(text)
    if not conditions or len(conditions) > 1:
        raise beyond_rulec(text, "simple tests", place)
    for test in conditions[0].tests:
        for _, atom in test:
            _value(atom, text, "simple tests", place)
    return conditions[0]


def _value(atom: Atom, text: str, wanted: str, place: Place) -> Value | None:
    if atom.form is Form.QUOTED:
        unescaped = re.sub(r"\\(.)", lambda found: "'" if found[1] == "'" else found[0], atom.text)
        return Atom(unescaped, atom.form).plain_value(place) or None  # Empty text is missing.
    try:
        return atom.plain_value(place)
    except RulecError:
        raise
    except ValueError:
        raise beyond_rulec(text, wanted, place) from None


def _included(end: Literal, op: str, type: Type | None) -> Literal:
    """A domain includes its ends, so an open end moves to the next value inside."""
    value, step = end.value, 1 if op[0] == ">" else -1
    if op.endswith("=") or value is None or isinstance(value, str):
        return end
    try:
        if isinstance(value, int | float) and type is not Type.INTEGER:
            return end._replace(value=math.nextafter(value, step * math.inf))
        return end._replace(value=from_ordinal(to_ordinal(value) + step, type or Type.DATETIME))
    except OverflowError:
        return end
