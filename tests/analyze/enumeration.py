"""Every kind of row that a small model can meet, found without the search that is under test."""

import math
import os
import random
from dataclasses import replace
from itertools import product

from rulec.errors import InvalidRow, RulecError
from rulec.model.evaluator import decide
from rulec.model.rules import Condition, Ref
from rulec.model.types import ORDINAL_RANGE, Type, from_ordinal, to_ordinal
from tests.random_models import random_model

MODELS = int(os.environ.get("RULEC_PROOF_MODELS", 250))


def small_models(**features):
    for seed in range(MODELS):
        rng = random.Random(seed)
        yield seed, rng, random_model(rng, **{"max_inputs": 3, "examples": False} | features)


def all_rows(*models):
    """A row for each combination of values that some condition or declaration tells apart."""
    names = list({each.name: None for model in models for each in model.inputs})
    values = [_telling_values(name, models) for name in names]
    return [dict(zip(names, row, strict=True)) for row in product(*values)]


def _telling_values(name, models):
    inputs = [model.input_named[name] for model in models if name in model.input_named]
    rules = [rule for model in models for each in model.decisions for rule in each.rules]
    sets = [test.values for rule in rules for test in rule.conditions if test.ref == Ref(name)]
    type = inputs[0].type
    if type is Type.BOOLEAN:
        return [None, False, True]
    every = sets + [each.allowed for each in inputs]
    if type is Type.TEXT:
        texts = sorted({text for values in every for text in values.listed})
        raw = [*texts, "never seen", " ", *(text.strip() + " \t" for text in texts)]
    else:
        ordinals = {to_ordinal(cut.value) for values in every for cut in values.cuts} or {0}
        if type is Type.NUMBER:
            ordinals |= {
                math.nextafter(at, end) for at in ordinals for end in (-math.inf, math.inf)
            }
        else:
            ordinals |= {at + step for at in ordinals for step in (-1, 1)}
        low, high = ORDINAL_RANGE[type]
        raw = [from_ordinal(at, type) for at in sorted(ordinals) if low <= at <= high]

    def treatment(input, value):
        try:
            seen = input.prepare(value)
        except InvalidRow:
            return "invalid"
        return seen is None, *(seen in values for values in sets)

    kinds = {tuple(treatment(each, value) for each in inputs): value for value in raw}
    return [None, *kinds.values()]


def outcome(model, row, strict=False):
    try:
        answer = decide(model, row)
    except InvalidRow as error:
        return "invalid", error.input if strict else None
    except RulecError:
        return "conflict", None
    if not strict:
        return "answer", answer.prediction
    confidence = answer.confidence and round(answer.confidence, 8)
    return "answer", answer.prediction, answer.rule, confidence


def edited(rng, model):
    """The model after one small edit, which may well change nothing."""
    if rng.random() < 0.3:
        at = rng.randrange(len(model.inputs))
        inputs = list(model.inputs)
        inputs[at] = _edited_input(rng, inputs[at])
        return replace(model, inputs=tuple(inputs[:: rng.choice([1, -1])]))
    decision = rng.choice(model.decisions)
    rules = list(decision.rules)
    at, other = rng.randrange(len(rules)), rng.choice(rules)
    rule, edit = rules[at], rng.randrange(7)
    if edit == 0:
        rules.insert(rng.randrange(len(rules)), rules.pop(at))
    elif edit == 1:
        rules[at] = replace(rule, outcome=other.outcome)
    elif edit == 2:
        rules[at] = replace(rule, conditions=rule.conditions + other.conditions[:1])
    elif edit == 3:
        rules.append(replace(rule, name=None))
    elif edit == 4:
        rules[at] = replace(rule, shares=tuple((name, 0.1) for name, _ in rule.shares))
    elif edit == 5 and other.conditions:
        test = other.conditions[-1]
        halves = [test, Condition(test.ref, ~test.values)]
        rules[at : at + 1] = [
            replace(rule, conditions=(*rule.conditions, half), name=None) for half in halves
        ]
    else:
        decision = replace(decision, otherwise=None)
    return model.with_decision(replace(decision, rules=tuple(rules)))


def _edited_input(rng, input):
    edits = [
        replace(input, trimmed=input.type is Type.TEXT and not input.trimmed),
        replace(input, required=not input.required, default=None),
        replace(input, default=None),
        replace(input, has_else=False, else_value=None),
        replace(input, domain=None, has_else=False, else_value=None),
    ]
    return rng.choice(edits)
