"""The hit policies that use every rule that holds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rulec.emit.sql.cases import NULL, case, gate_terms
from rulec.emit.sql.layout import BREAK
from rulec.emit.sql.parts import Kind, Part
from rulec.emit.sql.search import Search
from rulec.emit.sql.steps import Steps
from rulec.errors import RulecError
from rulec.model.decisions import Hit
from rulec.model.types import INT64_MAX, INT64_MIN, Type
from rulec.plan.gates import plan_gates

_TERMS_A_STEP = 200


def collected(search: Search, part: Part) -> str:
    decision, dialect = search.decision, search.scope.dialect
    if part.kind is Kind.CONFIDENCE:
        return NULL
    if part.kind is Kind.RULE:
        return _listed(search, part, search.literal(part.value(decision, None), Type.TEXT))
    if decision.hit.gives_list:
        items = Part(Kind.OBJECT)
        listed = _listed(search, items, dialect.text(str(items.value(decision, None) or "")))
        return dialect.concatenate([dialect.text("["), listed, dialect.text("]")])
    type = part.type(decision)
    otherwise = search.literal(part.value(decision, None), type)
    if decision.hit is Hit.COUNT:
        count = search.every(lambda _: search.literal(1, type), neutral=search.literal(0, type))
        return f"COALESCE(NULLIF({count}, 0), {otherwise})" if decision.otherwise else f"({count})"
    if decision.hit is Hit.SUM:
        return _summed(search, type, otherwise)
    return _extreme(search, part)


def _listed(search: Search, part: Part, if_none: str) -> str:
    """The part of each hit, with commas between."""
    dialect, empty = search.scope.dialect, search.scope.dialect.text("")
    joined = search.every(
        lambda index: dialect.text(f",{part.value(search.decision, index)}"),
        dialect.concatenation,
        dialect.concatenator,
        empty,
    )
    text = dialect.after_first.format(text=joined)
    if if_none == empty:
        return text
    text = f"NULLIF({text}, {empty})"
    return text if if_none == NULL else f"COALESCE({text}, {if_none})"


def _extreme(search: Search, part: Part) -> str:
    """The least or greatest outcome is that of the first hit, once the rules are sorted."""
    rules = search.decision.rules
    known: list[Any] = [rule for rule in rules if rule.outcome[0] is not None]
    known.sort(key=lambda rule: rule.outcome[0], reverse=search.decision.hit is Hit.MAX)
    unknown = [rule for rule in rules if rule.outcome[0] is None]
    ranked = replace(search.decision, rules=(*known, *unknown), hit=Hit.FIRST)
    return replace(search, decision=ranked).first(
        lambda index: search.literal(part.value(ranked, index), part.type(ranked))
    )


def _summed(search: Search, type: Type, otherwise: str) -> str:
    values: list[Any] = [rule.outcome[0] for rule in search.decision.rules]
    known = [value for value in values if value is not None]
    if type is Type.INTEGER and not (
        sum(min(value, 0) for value in known) >= INT64_MIN
        and sum(max(value, 0) for value in known) <= INT64_MAX
    ):
        raise RulecError(
            f"the sum of {search.decision.name!r} could pass the 64 bits of an SQL integer",
            "declare its output a number",
            search.decision.place,
        )

    def term(index: int) -> str | None:
        return None if values[index] is None else search.literal(values[index], type)

    def any_hit(with_value: bool) -> str:
        hits = search.every(lambda at: "1" if (values[at] is not None) == with_value else None)
        return f"{hits} > 0"

    zero = search.literal(0, type)
    whole = all(value == int(value) for value in known) and sum(map(abs, known)) < 2**53
    exact = type is Type.INTEGER or whole
    total = search.every(term, neutral=zero) if exact else _sum_in_order(search, term, zero)
    whens = [(any_hit(True), total)] if known else []
    if len(known) < len(values) and otherwise != NULL:
        whens.append((any_hit(False), NULL))
    return case(whens, otherwise)


def _sum_in_order(search: Search, term: Callable[[int], str | None], zero: str) -> str:
    """Add from left to right with no brackets, which could round another way."""
    flat = plan_gates(search.model, search.decision, max_depth=1)
    terms = [each.sql(zero) for each in gate_terms(search.scope, flat, term, "".join, zero)]
    steps = Steps(search.scope)
    while len(terms) > _TERMS_A_STEP:
        terms[:_TERMS_A_STEP] = steps.name([f"{BREAK}+ ".join(terms[:_TERMS_A_STEP])])
    return steps.around(f"({f'{BREAK}+ '.join(terms or [zero])})")
