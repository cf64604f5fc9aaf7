"""A found list as a model, with what each rule sees of all the rows."""

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.exact import Bound, Test
from rulec.learn.conditions import shortest
from rulec.learn.converter import rule_counts
from rulec.learn.losses import costs_of
from rulec.learn.options import Method
from rulec.learn.ranking import Ranked
from rulec.learn.scales import Scale, declare
from rulec.learn.training import Training
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref, Rule, merged
from rulec.model.sets import Members, ValueSet, any_known, compared, nothing
from rulec.model.types import from_ordinal


def write_model(
    found: list[list[Test]], inputs: list[Ranked], training: Training, method: Method
) -> Model:
    found, seen = _catching(found, inputs, training)
    outcomes = costs_of(training.costs, seen.sum(axis=0)).outcomes(seen).tolist()
    last = len(found) - 1  # The `otherwise`, which takes in the rules above it that agree with it.
    while last and outcomes[last - 1] == outcomes[last]:
        last -= 1
        seen[last] += seen[last + 1]
    used = sorted({test.input for tests in found[:last] for test in tests})
    scales = {index: inputs[index].scale for index in used}
    declared = {
        index: declare(scale, method.missing, scale.name in training.as_declared)
        for index, scale in scales.items()
    }

    def conditions(tests: list[Test]) -> tuple[Condition, ...]:
        each = (_condition(test, scales[test.input], declared[test.input]) for test in tests)
        return tuple(Condition(ref, values) for ref, values in merged(each).items())

    *rules, otherwise = map(
        Rule,
        [*map(conditions, found[:last]), ()],
        [(training.classes[outcome],) for outcome in outcomes],
        [*(f"r{number + 1}" for number in range(last)), None],
        rule_counts(training.classes, seen, np.zeros(len(seen), np.bool_)),
    )
    decision = Decision(training.output.name, (training.output,), tuple(rules), otherwise)
    return Model(tuple(declared.values()), (decision,))


def _catching(
    found: list[list[Test]], inputs: list[Ranked], training: Training
) -> tuple[list[list[Test]], Array]:
    """The rules that catch a row, and the weight of their rows by class. The last leaves none."""
    reaching = np.ones(len(training.labels), np.bool_)
    catching, seen = [], []
    for tests in [*found, []]:
        caught = reaching.copy()
        for test in tests:
            caught &= test.passes(inputs[test.input].ranks)
        reaching ^= caught
        rows = np.flatnonzero(caught)
        if len(rows):
            weights = None if training.weights is None else training.weights[rows]
            catching.append(tests)
            seen.append(np.bincount(training.labels[rows], weights, len(training.classes)))
    return catching, np.array(seen, np.float64)


def _condition(test: Test, scale: Scale, input: Input) -> Condition:
    values: ValueSet
    if isinstance(test, Bound):
        threshold = from_ordinal(test.threshold, scale.type)
        values = compared(scale.type, "<=" if test.upper else ">", threshold)
        values = values.with_missing(test.missing)
    elif scale.type.ordered:
        values = any_known(scale.type) if test.unlisted else nothing(scale.type)
        values = values.with_missing(test.missing)
    else:
        named = np.flatnonzero(test.allowed[1:] != test.unlisted)
        listed = frozenset(scale.categories[index] for index in named)
        values = shortest(Members(scale.type, listed, test.unlisted, test.missing), input)
    return Condition(Ref(scale.name), values)
