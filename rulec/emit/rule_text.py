"""A model as rule text, in the one layout that `rulec fmt` gives."""

import re
from collections.abc import Callable, Iterable, Sequence

from rulec.emit.sets import holes_in, point_of
from rulec.emit.templates import render
from rulec.garbage import collector_paused
from rulec.model.decisions import Decision, Example, Hit, Model
from rulec.model.inputs import Domain, Input, Output, Written
from rulec.model.rules import Counts, Ref, Rule
from rulec.model.sets import Members, Ranges, ValueSet
from rulec.model.types import Value, from_ordinal, literal_text, sorted_values, value_text
from rulec.model.words import FORMAT, name_text

WIDTH = 100
_HANG = " " * 4
_UP_TO_A_BREAK = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?! or )[^,;"`])++[,;]?')


@collector_paused()
def print_model(model: Model, *, format_line: bool = False) -> str:
    tests: dict[tuple[Ref, int], str] = {}
    blocks = [
        comment_lines(model.header_comments),
        [f"format {FORMAT}"] if format_line else [],
        [line for each in model.inputs for line in _lines(each, input_phrases(each))],
        *(_decision_lines(each, tests) for each in model.decisions),
        [line for each in model.examples for line in _lines(each, example_phrases(each))],
        comment_lines(model.closing_comments),
    ]
    return render("rules/model.rules.j2", blocks=blocks)


def rule_text(decision: Decision, rule: Rule) -> str:
    """One rule on one line, without its counts, shares and comments."""
    return " ".join(_rule_phrases(decision, rule, {}))


def ref_text(ref: Ref) -> str:
    name = name_text(ref.name)
    return name if ref.output is None else f"{name}.{name_text(ref.output)}"


def condition_text(ref: Ref, values: ValueSet) -> str:
    name = ref_text(ref)
    if not values.has_known:
        return f"{name} is missing" if values.missing else _never(name, values)
    tests = _member_tests(name, values) if isinstance(values, Members) else _ranges(name, values)
    if values.missing:
        tests.append("missing")
    return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"


def input_phrases(input: Input) -> list[str]:
    trimmed = " trimmed" if input.trimmed else ""
    phrases = [f"input {name_text(input.name)}: {input.type}{trimmed}{_domain(input.domain)}"]
    if input.has_else:
        phrases.append(f"else {literal_text(input.else_value)}")
    if input.required:
        phrases.append("required")
    elif input.default is not None:
        phrases.append(f"default {literal_text(input.default)}")
    return phrases


def heading_phrases(decision: Decision) -> list[str]:
    first, *others = decision.outputs
    if others or first.name != decision.name:
        outputs = ", ".join(f"{name_text(it.name)}: {_kind(it)}" for it in decision.outputs)
        phrases = [f"decision {name_text(decision.name)}: ({outputs})"]
    else:
        phrases = [f"decision {name_text(decision.name)}: {_kind(first)}"]
    return phrases if decision.hit is Hit.FIRST else [*phrases, f"hit {decision.hit}"]


def example_phrases(example: Example) -> list[str]:
    row = ", ".join(f"{name_text(name)} = {literal_text(value)}" for name, value in example.row)
    gives = "; ".join(map(_listing, example.gives))
    named = "" if example.decision is None else f"{name_text(example.decision)}: "
    return [f"example {row}".rstrip(), f"gives {named}{f'[{gives}]' if example.is_list else gives}"]


def counts_text(counts: Counts, spelt: Callable[[Value | None], str] = literal_text) -> str:
    return ", ".join(f"{spelt(label)}: {value_text(weight)}" for label, weight in counts.weights)


def shares_text(rule: Rule) -> str:
    return ", ".join(f"{name_text(name)}: {value_text(share)}" for name, share in rule.shares)


def _listing(values: Iterable[Value | None]) -> str:
    return ", ".join(map(literal_text, values))


def _kind(output: Output) -> str:
    return f"{output.type}{_domain(output.domain)}"


def _domain(domain: Domain | None) -> str:
    if domain is None:
        return ""
    if domain.listed is not None:
        return f" in {{{_listing(domain.listed)}}}"
    return f" in {value_text(domain.low)}..{value_text(domain.high)}"


def _membership(name: str, listed: Sequence[Value], negated: bool) -> str:
    if not listed:
        return f"{name} is known"
    if len(listed) == 1:
        return f"{name} {'!=' if negated else '='} {literal_text(listed[0])}"
    return f"{name} {'not in' if negated else 'in'} {{{_listing(listed)}}}"


def _member_tests(name: str, values: Members) -> list[str]:
    if values.listed == {False, True}:
        return [f"{name} is known"]
    return [_membership(name, sorted_values(values.listed), values.negated)]


def _ranges(name: str, values: Ranges) -> list[str]:
    if (holes := holes_in(values)) is not None:
        return [_membership(name, holes, negated=True)]
    tests, points = [], []
    for low, high in values.intervals():
        if (point := point_of((low, high))) is not None:
            points.append(point)
        elif high:
            start = f"{value_text(low.value)} {'<' if low.after else '<='} " if low else ""
            tests.append(f"{start}{name} {'<=' if high.after else '<'} {value_text(high.value)}")
        elif low:
            tests.append(f"{name} {'>' if low.after else '>='} {value_text(low.value)}")
    return [_membership(name, points, negated=False), *tests] if points else tests


def _never(name: str, values: ValueSet) -> str:
    if isinstance(values, Ranges):
        zero = value_text(from_ordinal(0, values.type))
        return f"{zero} < {name} < {zero}"
    if (~values).with_missing(False) == Members(values.type, frozenset({False, True})):
        return f"{name} not in {{false, true}}"
    return f"{name} is known and {name} is missing"


def _rule_phrases(decision: Decision, rule: Rule, tests: dict[tuple[Ref, int], str]) -> list[str]:
    """`tests` holds the text of the sets met so far, which learned rules share."""
    if rule is decision.otherwise:
        return [f"otherwise {_listing(rule.outcome)}"]
    phrases = []
    for condition in rule.conditions:
        key = condition.ref, id(condition.values)
        if key not in tests:
            tests[key] = "and " + condition_text(condition.ref, condition.values)
        phrases.append(tests[key])
    named = "" if rule.name is None else f"rule {name_text(rule.name)}: "
    first = phrases[0].removeprefix("and ") if phrases else "true"
    return [f"{named}if {first}", *phrases[1:], f"then {_listing(rule.outcome)}"]


def _decision_lines(decision: Decision, tests: dict[tuple[Ref, int], str]) -> list[str]:
    lines = _lines(decision, heading_phrases(decision))
    for rule in decision.all_rules:
        lines += _lines(rule, _rule_phrases(decision, rule, tests), "  ")
        if rule.counts and rule.counts.weights:
            word = "inherits" if rule.counts.inherited else "seen"
            lines += _wrapped([f"{word} {counts_text(rule.counts)}"], _HANG)
        if rule.shares:
            lines += _wrapped([f"shares {shares_text(rule)}"], _HANG)
    return lines


def _lines(written: Written, phrases: list[str], indent: str = "") -> list[str]:
    lines = _wrapped(phrases, indent)
    above = comment_lines(written.comments_above, indent) if written.comments_above else []
    if written.comment_beside:
        *earlier, beside = comment_lines([written.comment_beside])
        above += [indent + comment for comment in earlier]
        lines[-1] += f"  {beside}"
    return above + lines


def comment_lines(comments: Iterable[str], indent: str = "") -> list[str]:
    """A comment that does not start with # gets one, on each of its lines."""
    lines = (line for comment in comments for line in re.split(r"\r\n?|\n", comment))
    return [indent + (line if line.startswith("#") else f"# {line}").rstrip() for line in lines]


def comments_on(rule: Rule) -> list[str]:
    """The lines of the comments above a rule and beside it."""
    return comment_lines([*rule.comments_above, *filter(None, [rule.comment_beside])])


def _wrapped(phrases: list[str], indent: str) -> list[str]:
    """Fill lines with whole phrases. One that fits on no line breaks between its values."""
    hang = indent + _HANG
    lines: list[str] = []
    for phrase in phrases:
        fits = len(hang) + len(phrase) <= WIDTH
        for piece in [phrase] if fits else _pieces(phrase):
            if lines and len(lines[-1]) + len(piece) < WIDTH:
                lines[-1] += " " + piece
            else:
                lines.append((hang if lines else indent) + piece)
    return lines


def _pieces(phrase: str) -> list[str]:
    return [piece.lstrip(" ") for piece in _UP_TO_A_BREAK.findall(phrase)]
