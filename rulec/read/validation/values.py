"""Literals as values of a declared type, and the declarations that hold them."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, NamedTuple

from rulec.errors import RulecError, suggest
from rulec.messages import shortened
from rulec.model.inputs import Domain, Input, Output
from rulec.model.sets import ValueSet
from rulec.model.types import INT64_MAX, INT64_MIN, Type, Value, literal_text, value_text
from rulec.read.drafts import DomainDraft, InputDraft, Literal, Name, OutputDraft, Statement

_TYPE_OF_VALUE: dict[type, Type] = {
    str: Type.TEXT,
    float: Type.NUMBER,
    int: Type.INTEGER,
    bool: Type.BOOLEAN,
    date: Type.DATE,
    datetime: Type.DATETIME,
}
WIDER = {Type.INTEGER: Type.NUMBER, Type.DATE: Type.DATETIME}
_SAMPLES = {
    Type.NUMBER: "a number such as 18.5, without quotes",
    Type.INTEGER: "a whole number such as 18, without quotes",
    Type.BOOLEAN: "true or false, without quotes",
    Type.DATE: "a date such as 2027-01-31, without quotes",
    Type.DATETIME: "a time such as 2027-01-31T08:30:00, without quotes",
}
_FOREIGN_TYPES = {
    **dict.fromkeys(("string", "str", "varchar", "category"), Type.TEXT),
    **dict.fromkeys(("float", "double", "real", "decimal"), Type.NUMBER),
    **{"int": Type.INTEGER, "bool": Type.BOOLEAN, "timestamp": Type.DATETIME},
}


class Slot(NamedTuple):
    """Something that holds values: an input, an output or a decision's answer."""

    name: str
    type: Type
    domain: Domain | None = None
    allowed: ValueSet | None = None

    @classmethod
    def of(cls, name: str, type: Type, domain: Domain | None) -> "Slot":
        return cls(name, type, domain, domain.values(type) if domain else None)

    def typed(self, literal: Literal) -> Value:
        """The literal as a value of this type, in the domain or not."""
        value, place = literal
        if value == "" or value is None:
            problem = "the empty string counts as missing" if value == "" else "a value is needed"
            raise RulecError(problem, "write a value, or `missing` (`is missing` in a test)", place)
        found = _TYPE_OF_VALUE[type(value)]
        if self.type is Type.INTEGER and isinstance(value, int | float):
            if not INT64_MIN <= value <= INT64_MAX:
                raise RulecError(
                    f"{value_text(value)} does not fit a 64-bit integer",
                    f"declare {self.name!r} a number",
                    place,
                )
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                return int(value)
        if found is self.type:
            return value
        if self.type is Type.NUMBER and type(value) is int:
            return float(value)
        if self.type is Type.DATETIME and type(value) is date:
            return datetime(value.year, value.month, value.day)
        sample = _SAMPLES.get(self.type, f'"{value_text(value)}", in quotes')
        raise RulecError(
            f"{self.name!r} has type {self.type}, but {shown(value)} is "
            f"{'text' if found is Type.TEXT else 'of type ' + found}",
            f"write {sample}, or change the type",
            place,
        )

    def member(self, literal: Literal) -> Value:
        """The literal as a value that lies in the domain."""
        value = self.typed(literal)
        if self.domain and self.allowed is not None and value not in self.allowed:
            if self.domain.listed is None:
                fix = f"keep to {value_text(self.domain.low)}..{value_text(self.domain.high)}"
            else:
                fix = suggest(value_text(value)[:100], map(value_text, self.domain.listed))
            raise RulecError(
                f"{shown(value)} is outside the domain of {self.name!r}", fix, literal.place
            )
        return value

    def member_or_missing(self, literal: Literal) -> Value | None:
        return None if literal.value is None else self.member(literal)


def type_holding(values: Iterable[Value]) -> Type:
    """The commonest type among some values, widened to hold those of its kin."""
    types = Counter(_TYPE_OF_VALUE[type(value)] for value in values)
    [(commonest, _)] = types.most_common(1)
    wider = WIDER.get(commonest)
    return wider if wider and wider in types else commonest


def shown(value: Value) -> str:
    return shortened(literal_text(value))


def written(statement: Statement) -> dict[str, Any]:
    """The fields of `Written`."""
    return {
        "place": statement.place,
        "comments_above": statement.above,
        "comment_beside": statement.beside,
    }


def refuse_repeats(items: Iterable[Name | Literal], what: str) -> None:
    met = set()
    for key, place in items:
        if key in met:
            raise RulecError(f"{what} {literal_text(key)} is given twice", "remove one", place)
        met.add(key)


def checked_input(draft: InputDraft) -> Input:
    name, type = draft.name.text, checked_type(draft.type)
    if draft.trimmed and type is not Type.TEXT:
        raise RulecError("only text can be `trimmed`", "remove the word", draft.type.place)
    slot = Slot.of(name, type, _domain(draft.domain, Slot(name, type)))
    return Input(
        name,
        type,
        trimmed=draft.trimmed,
        domain=slot.domain,
        has_else=draft.else_value is not None,
        else_value=slot.member_or_missing(draft.else_value) if draft.else_value else None,
        required=draft.required,
        default=slot.member(draft.default) if draft.default else None,
        **written(draft),
    )


def checked_output(draft: OutputDraft) -> Output:
    name, type = draft.name.text, checked_type(draft.type)
    return Output(name, type, _domain(draft.domain, Slot(name, type)))


def checked_type(name: Name) -> Type:
    try:
        return Type(name.text)
    except ValueError:
        meant = _FOREIGN_TYPES.get(name.text.lower(), name.text)
        fix = suggest(meant, [each.value for each in Type])
        raise RulecError(f"there is no type {name.text!r}", fix, name.place) from None


def _domain(draft: DomainDraft | None, slot: Slot) -> Domain | None:
    if draft is None:
        return None
    if draft.listed is not None:
        listed = tuple(map(slot.typed, draft.listed))
        places = (literal.place for literal in draft.listed)
        refuse_repeats(map(Literal, listed, places), "the value")
        return Domain(listed)
    first = draft.low or draft.high
    assert first
    if not slot.type.ordered:
        raise RulecError(
            f"{slot.name!r} is {slot.type}, which has no order",
            "list its values in braces",
            first.place,
        )
    low, high = (slot.typed(end) if end else None for end in (draft.low, draft.high))
    domain = Domain(None, low, high)
    if not domain.values(slot.type):
        raise RulecError("this range holds no value", "put the lower end first", first.place)
    return domain
