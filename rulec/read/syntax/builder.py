"""What the parser builds for each production of grammars/rules.lark."""

from typing import Any

from lark import Transformer

from rulec.errors import RulecError
from rulec.model.words import unticked
from rulec.read.drafts import (
    Comparison,
    ConditionDraft,
    CountsDraft,
    DecisionDraft,
    DomainDraft,
    ExampleDraft,
    FormatDraft,
    InputDraft,
    Literal,
    Name,
    OutputDraft,
    RuleDraft,
)
from rulec.read.syntax.literals import moment_value, number_value, string_value
from rulec.read.syntax.words import Word

Parts = list[Any]
Conclusion = tuple[list[Literal], CountsDraft | None, list[tuple[Name, Literal]]]
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_CONSTANTS = {"TRUE": True, "FALSE": False, "MISSING": None}
_READERS = {"NUMBER": number_value, "STRING": string_value, "MOMENT": moment_value}


def _literal(word: Word) -> Literal:
    place = word.place
    if word.type in _CONSTANTS:
        return Literal(_CONSTANTS[word.type], place)
    return Literal(_READERS[word.type](word.text, place), place)


def name_of(word: Word) -> Name:
    return Name(unticked(word.text), word.place)


def _weights(parts: Parts) -> list[tuple[Any, Literal]]:
    return list(zip(parts[::2], map(_literal, parts[1::2]), strict=True))


def _test(ref: tuple[Name, Name | None], comparison: Comparison) -> ConditionDraft:
    return ConditionDraft(*ref, ((comparison,),), ref[0].place)


def _subject(test: ConditionDraft) -> str:
    return f"{test.name.text}.{test.output.text}" if test.output else test.name.text


class DraftBuilder(Transformer[Any, Any]):
    start = values = outputs = conditions = list
    set = ref = tuple

    def format(self, parts: Parts) -> FormatDraft:
        return FormatDraft(_literal(parts[1]), place=parts[0].place)

    def input(self, parts: Parts) -> InputDraft:
        word, name, type, trimmed, domain, else_value, absent = parts
        required = isinstance(absent, Word)
        default = None if required else absent
        return InputDraft(
            name, name_of(type), bool(trimmed), domain, else_value, required, default,
            place=word.place,
        )  # fmt: skip

    def decision(self, parts: Parts) -> DecisionDraft:
        word, name, outputs, policy = parts
        if isinstance(outputs, tuple):
            outputs = [OutputDraft(name, *outputs)]
        return DecisionDraft(name, outputs, policy, place=word.place)

    def rule(self, parts: Parts) -> RuleDraft:
        conditions, (outcome, counts, shares) = parts[-2:]
        name = parts[1] if parts[0].type == "RULE" else None
        return RuleDraft(conditions, outcome, name, counts, shares, place=parts[0].place)

    def fallback(self, parts: Parts) -> RuleDraft:
        return RuleDraft([], parts[1], counts=parts[2], is_fallback=True, place=parts[0].place)

    def example(self, parts: Parts) -> ExampleDraft:
        word, row, *named, (gives, is_list) = parts
        return ExampleDraft(row or [], gives, is_list, next(iter(named), None), place=word.place)

    def lone_output(self, parts: Parts) -> tuple[Name, DomainDraft | None]:
        return name_of(parts[0]), parts[1]

    def output(self, parts: Parts) -> OutputDraft:
        return OutputDraft(parts[0], name_of(parts[1]), parts[2])

    def policy(self, parts: Parts) -> Name:
        return Name(" ".join(word.text for word in parts), parts[0].place)

    def listed(self, parts: Parts) -> DomainDraft:
        return DomainDraft(parts[0])

    def from_low(self, parts: Parts) -> DomainDraft:
        return DomainDraft(None, *parts)

    def up_to(self, parts: Parts) -> DomainDraft:
        return DomainDraft(high=parts[0])

    def always(self, parts: Parts) -> list[ConditionDraft]:
        return []

    def conclusion(self, parts: Parts) -> Conclusion:
        outcome, counts, shares = parts
        return outcome, counts, shares or []

    def condition(self, parts: Parts) -> ConditionDraft:
        first: ConditionDraft = parts[0]
        if len(parts) == 1:
            return first
        options = [*first.options]
        for test in parts[1:]:
            if isinstance(test, Word):
                options.append((Comparison("missing", (), test.place),))
            elif _subject(test) == _subject(first):
                options += test.options
            else:
                raise RulecError(
                    f"`or` joins tests of one input, but here it joins {_subject(first)!r} and "
                    f"{_subject(test)!r}",
                    "write a rule for each",
                    test.place,
                )
        return first._replace(options=tuple(options))

    def comparison(self, parts: Parts) -> ConditionDraft:
        ref, op, literal = parts
        return _test(ref, Comparison(op.text, (literal,), op.place))

    def between(self, parts: Parts) -> ConditionDraft:
        low, low_op, ref, high_op, high = parts
        comparisons = [Comparison(_MIRRORED[low_op.text], (low,), low_op.place)]
        if high_op:
            comparisons.append(Comparison(high_op.text, (high,), high_op.place))
        return ConditionDraft(ref[0], ref[1], (tuple(comparisons),), low.place)

    def membership(self, parts: Parts) -> ConditionDraft:
        ref, negated, literals = parts
        return _test(ref, Comparison("not in" if negated else "in", literals, ref[0].place))

    def presence(self, parts: Parts) -> ConditionDraft:
        return _test(parts[0], Comparison(parts[1].text, (), parts[1].place))

    def counts(self, parts: Parts) -> CountsDraft:
        return CountsDraft(_weights(parts[1:]), parts[0].type == "INHERITS")

    def shares(self, parts: Parts) -> list[tuple[Name, Literal]]:
        return _weights(parts)

    def row(self, parts: Parts) -> list[tuple[Name, Literal]]:
        for op in parts[1::3]:
            if op.text != "=":
                raise RulecError("an example gives each input one value", "write `=`", op.place)
        return list(zip(parts[::3], parts[2::3], strict=True))

    def one_answer(self, parts: Parts) -> tuple[Parts, bool]:
        return parts, False

    def hits(self, parts: Parts) -> tuple[Parts, bool]:
        return parts, True

    def literal(self, parts: Parts) -> Literal:
        return _literal(parts[0])

    def name(self, parts: Parts) -> Name:
        return name_of(parts[0])
