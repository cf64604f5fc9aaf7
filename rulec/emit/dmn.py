"""A model as DMN 1.3. Defaults and `else` are worked into the cells, so any engine keeps them."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from rulec.emit.cells import column_order, tests_text
from rulec.emit.rule_text import comments_on
from rulec.emit.sets import point_of, raw_values
from rulec.emit.templates import render
from rulec.errors import Place, RulecError
from rulec.garbage import collector_paused
from rulec.model.decisions import OTHERWISE, Decision, Hit, Model
from rulec.model.inputs import Domain, Input
from rulec.model.rules import Ref, Rule
from rulec.model.sets import Ranges, ValueSet
from rulec.model.types import Type, Value, literal_text, value_text
from rulec.model.words import name_text

_TYPE_REFS = {Type.TEXT: "string", Type.DATETIME: "date and time"}
_FEEL_NAME = re.compile(
    r"(?!(?:if|then|else|and|or|not|in|for|some|every|between|function|null|true|false)\b)"
    r"[^\W\d](?: ?[\w?./'’+*-])*"
)
_MOST_CUTS = 6
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Entries = dict[tuple[Ref, int], list[str]]


@collector_paused()
def emit_dmn(model: Model) -> str:
    """Counts and examples are left out. What would change an answer is refused by name."""
    _refuse_unsayable(model)
    ids = {each.name: f"input_{number}" for number, each in enumerate(model.inputs, 1)}
    ids |= {each.name: f"decision_{number}" for number, each in enumerate(model.decisions, 1)}
    typed = [each.type for each in model.inputs]
    typed += [type for each in model.decisions for type in each.answer_types]
    return render(
        "dmn/definitions.xml.j2",
        name=model.decisions[-1].name,
        has_integers=Type.INTEGER in typed,
        inputs=[_input_data(each, ids[each.name]) for each in model.inputs],
        decisions=[_decision(model, each, ids) for each in model.decisions],
    )


def _refuse_unsayable(model: Model) -> None:
    for input in model.inputs:
        if input.trimmed:
            problem = f"DMN's simple tests cannot say that {input.name!r} is `trimmed`"
            raise RulecError(problem, "trim the data first, and remove the word", input.place)
        _refuse_name(input.name, input.place)
    for decision in model.decisions:
        if voter := next((rule for rule in decision.rules if rule.shares), None):
            fix = "learn with --missing route, or remove them"
            raise RulecError(f"DMN cannot say the `shares` of {decision.name!r}", fix, voter.place)
        for name in (name for ref in decision.refs for name in ref if name):
            _refuse_name(name, decision.place)
        labels = [decision.name, *(output.name for output in decision.outputs)]
        for label in labels + [rule.name for rule in decision.rules if rule.name]:
            if not label.isprintable():
                _refuse_name(label, decision.place)


def _refuse_name(name: str, place: Place | None) -> None:
    if not _FEEL_NAME.fullmatch(name):
        fix = "rename it, with a letter first and then letters, digits, spaces or _ . - / '"
        raise RulecError(f"{name_text(name)} is not a name in DMN's FEEL", fix, place)


def _type_ref(type: Type) -> str:
    return _TYPE_REFS.get(type, type.value)


def _feel(value: Value | None) -> str:
    if value is None:
        return "null"
    if isinstance(value, date):
        return (
            f'{"date and time" if isinstance(value, datetime) else "date"}("{value_text(value)}")'
        )
    if isinstance(value, float):
        return f"{Decimal(value_text(value)):f}"  # FEEL has no exponents before 1.5.
    return _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", literal_text(value))


def _allowed(domain: Domain | None) -> str | None:
    if domain is None:
        return None
    if domain.listed is not None:
        return ", ".join(map(_feel, domain.listed))
    if domain.low is None:
        return f"<= {_feel(domain.high)}"
    low = _feel(domain.low)
    return f">= {low}" if domain.high is None else f"[{low}..{_feel(domain.high)}]"


def _input_data(input: Input, id: str) -> dict[str, Any]:
    allowed = "not(null)" if input.required else _limit(input) if _spans_null(input) else None
    return {"id": id, "name": input.name, "type": _type_ref(input.type), "allowed": allowed}


def _column(model: Model, ref: Ref) -> dict[str, Any]:
    input = model.input_named.get(ref.name)
    allowed = _limit(input) if input and not _spans_null(input) else None
    if input and allowed and not input.required:
        allowed += ", null"  # An engine refuses null too, unless it is listed.
    return {"name": str(ref), "type": _type_ref(model.type_of(ref)), "allowed": allowed}


def _limit(input: Input) -> str | None:
    """The values that leave a row valid, unless an `else` lets in all others too."""
    is_open = input.has_else and (input.else_value is not None or not input.required)
    return None if is_open else _allowed(input.domain)


def _spans_null(input: Input) -> bool:
    """Such a range goes on the input's type, which admits null, and not in a list with it."""
    domain = input.domain
    return bool(domain and None not in (domain.low, domain.high) and not input.required)


def _decision(model: Model, decision: Decision, ids: dict[str, str]) -> dict[str, Any]:
    # A last rule that always holds works in every engine; Camunda ignores default entries.
    catches_all = decision.hit is Hit.FIRST
    default = None if catches_all else decision.otherwise
    outputs = [
        {
            "name": output.name,
            "type": _type_ref(output.type),
            "allowed": _allowed(output.domain),
            "default": _feel(default.outcome[index]) if default else None,
        }
        for index, output in enumerate(decision.outputs)
    ]
    policy, aggregation = decision.hit.upper(), ""
    if not decision.hit.picks_one and not decision.hit.gives_list:
        policy, aggregation = policy.split()
    used = dict.fromkeys(ref.name for ref in decision.refs)
    rules = decision.all_rules if catches_all else decision.rules
    entries = _entries(model, rules)
    widths = dict.fromkeys(column_order(decision), 1)
    for (ref, _), cells in entries.items():
        widths[ref] = max(widths[ref], len(cells))
    return {
        "id": ids[decision.name],
        "name": decision.name,
        "type": _type_ref(decision.answer_types[0]),
        "is_list": decision.hit.gives_list,
        "policy": policy,
        "aggregation": aggregation,
        "inputs": [ids[name] for name in used if name in model.input_named],
        "decisions": [ids[name] for name in used if name not in model.input_named],
        "columns": [_column(model, ref) for ref, width in widths.items() for _ in range(width)],
        "outputs": outputs,
        "rules": [_rule(rule, widths, entries, rule is decision.otherwise) for rule in rules],
    }


def _rule(
    rule: Rule, widths: dict[Ref, int], entries: Entries, is_fallback: bool
) -> dict[str, Any]:
    tests = []
    for ref, width in widths.items():
        cells = entries[ref, id(rule.region[ref])] if ref in rule.region else []
        tests += cells + ["-"] * (width - len(cells))
    return {
        "label": OTHERWISE if is_fallback else rule.name,
        "description": _NOT_IN_XML.sub(" ", "\n".join(it[1:].strip() for it in comments_on(rule))),
        "tests": tests,
        "outcome": map(_feel, rule.outcome),
    }


def _entries(model: Model, rules: tuple[Rule, ...]) -> Entries:
    """The cells for each set that the rules test, all of which must hold."""
    entries: Entries = {}
    for rule in rules:
        for ref, values in rule.region.items():
            if (ref, id(values)) not in entries:
                parts = _parts(_raw(model.input_named.get(ref.name), values, rule))
                entries[ref, id(values)] = [tests_text(it, _feel) for it in parts if ~it]
    return entries


def _raw(input: Input | None, values: ValueSet, rule: Rule) -> ValueSet:
    raw = raw_values(input, values) if input else values
    if not raw:
        problem = "DMN cannot say a test that never holds, as one in this rule does"
        raise RulecError(problem, "correct or remove the rule", rule.place)
    if not ~raw and input and not input.has_else:
        return input.allowed.with_missing(True)  # Still a test, so the domain still applies.
    return raw


def _parts(values: ValueSet) -> list[ValueSet]:
    """`(1..5], null` as `> 1, null` and `<= 5, null`: pyDMNrules misreads a range in a list."""
    if not isinstance(values, Ranges) or len(values.cuts) > _MOST_CUTS:
        return [values]
    intervals = list(values.intervals())
    has_range = any(all(each) and point_of(each) is None for each in intervals)
    if not has_range or len(intervals) + values.missing == 1:
        return [values]
    return [
        Ranges(values.type, low is not None, tuple(filter(None, (low, high))), values.missing)
        for low, high in (~values).intervals()
    ]
