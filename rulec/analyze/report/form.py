"""The model as JSON for the page's script, which answers the row that a reader types.

An ordered value goes as the text of its ordinal, as a JSON number cannot hold every int64.
"""

from typing import Any, NamedTuple

from rulec.analyze.wording import labels_of
from rulec.emit.rule_text import input_phrases
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import TIE, Ref, Rule
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Type, Value, sorted_values, to_ordinal, value_text
from rulec.model.words import name_text

_MOST_SUGGESTED = 500


class Field(NamedTuple):
    name: str
    declaration: str
    default: str
    choices: list[str]


def form_fields(model: Model, final: Decision) -> list[Field]:
    inputs = model.inputs_of(final)
    rules = (rule for decision in model.chain(final) for rule in decision.rules)
    tested = {(test.ref.name, id(test.values)): test for rule in rules for test in rule.conditions}
    choices: dict[str, set[Value]] = {
        each.name: {*((each.domain and each.domain.listed) or ())} for each in inputs
    }
    for (name, _), test in tested.items():
        if name in choices and isinstance(test.values, Members):
            boolean = test.values.type is Type.BOOLEAN
            choices[name] |= {False, True} if boolean else test.values.listed
    return [
        Field(
            each.name,
            " ".join(input_phrases(each)).removeprefix(f"input {name_text(each.name)}: "),
            value_text(each.default),
            list(map(value_text, sorted_values(choices[each.name])[:_MOST_SUGGESTED])),
        )
        for each in inputs
    ]


def form_model(model: Model, final: Decision) -> dict[str, Any]:
    """Facts are numbered: the inputs, and then each output of each decision."""
    inputs, chain = model.inputs_of(final), model.chain(final)
    refs = [Ref(each.name) for each in inputs] + [ref for it in chain for ref in it.answer_refs]
    encoder = _Encoder({ref: number for number, ref in enumerate(refs)})
    return {
        "inputs": [encoder.input(each) for each in inputs],
        "decisions": [encoder.decision(each) for each in chain],
        "tests": encoder.tests,
        "tie": TIE,
    }


def _encoded(value: Value | None) -> str | bool | None:
    if value is None or isinstance(value, str | bool):
        return value
    return _ordinal_text(to_ordinal(value))


def _ordinal_text(ordinal: float) -> str:
    return repr(ordinal).replace("inf", "Infinity")


class _Encoder:
    def __init__(self, facts: dict[Ref, int]) -> None:
        self.facts = facts
        self.tests: list[dict[str, Any]] = []
        self._numbers: dict[tuple[Ref, int], int] = {}

    def _test(self, ref: Ref, values: ValueSet) -> int:
        number = self._numbers.setdefault((ref, id(values)), len(self.tests))
        if number == len(self.tests):
            test: dict[str, Any] = {"fact": self.facts[ref], "missing": values.missing}
            if isinstance(values, Members):
                test |= {"listed": sorted_values(values.listed), "flip": values.negated}
            else:
                cuts = [_ordinal_text(cut.key) for cut in values.cuts]
                test |= {"cuts": cuts, "flip": values.from_start}
            self.tests.append(test)
        return number

    def input(self, input: Input) -> dict[str, Any]:
        return {
            "name": input.name,
            "type": input.type,
            "trimmed": input.trimmed,
            "allowed": self._test(Ref(input.name), input.allowed),
            "hasElse": input.has_else,
            "else": _encoded(input.else_value),
            "required": input.required,
            "default": _encoded(input.default),
        }

    def decision(self, decision: Decision) -> dict[str, Any]:
        classes = decision.classes if decision.blends else ()
        rules = [
            self._rule(decision, rule, label)
            for rule, label in zip(decision.all_rules, labels_of(decision), strict=True)
        ]
        return {
            "name": decision.name,
            "hit": decision.hit,
            "types": decision.answer_types,
            "order": decision.trial_order,
            "rules": rules,
            "classes": [[_encoded(label), value_text(label)] for label in classes],
        }

    def _rule(self, decision: Decision, rule: Rule, label: str) -> dict[str, Any]:
        encoded: dict[str, Any] = {
            "label": label,
            "if": [self._test(test.ref, test.values) for test in rule.conditions],
            "then": [[_encoded(value), value_text(value)] for value in rule.outcome],
            "confidence": rule.confidence if decision.has_probabilities else None,
        }
        if rule.shares:
            shares = ((self.facts.get(Ref(name)), share) for name, share in rule.shares)
            encoded["shares"] = [share for share in shares if share[0] is not None]
            encoded["ballot"] = [rule.ballot.get(label, 0.0) for label in decision.classes]
        return encoded
