"""A found list as a model, with what each rule sees of all the rows."""

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.exact import Bound, Test
from rulec.learn.options import Method
from rulec.learn.ranking import Ranked
from rulec.learn.scales import Scale, declare
from rulec.learn.training import Training
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import TIE, Condition, Counts, Ref, Rule, merged
from rulec.model.sets import Members, ValueSet, any_known, compared, nothing
from rulec.model.types import from_ordinal


def write_model(
    rules: list[list[Test]], inputs: list[Ranked], training: Training, method: Method
) -> Model:
    *listed, (_, rest) = _seen(rules, inputs, training)
    while listed and _outcome(listed[-1][1], training) == _outcome(rest, training):
        rest = rest + listed.pop()[1]
    scales = {test.input: inputs[test.input].scale for tests, _ in listed for test in tests}
    declared = {
        index: declare(scale, method.missing, scale.name in training.as_declared)
        for index, scale in sorted(scales.items())
    }

    def rule(tests: list[Test], seen: Array, name: str | None) -> Rule:
        region = merged(
            Condition(
                Ref(scales[test.input].name),
                _values(test, scales[test.input], declared[test.input]),
            )
            for test in tests
        )
        counts = zip(training.classes, seen.round(6).tolist(), strict=True)
        return Rule(
            tuple(Condition(ref, values) for ref, values in region.items()),
            (training.classes[_outcome(seen, training)],),
            name,
            Counts(tuple((label, weight) for label, weight in counts if weight)),
        )

    named = tuple(rule(*each, f"r{number}") for number, each in enumerate(listed, 1))
    decision = Decision(training.output.name, (training.output,), named, rule([], rest, None))
    return Model(tuple(declared.values()), (decision,))


def _seen(
    rules: list[list[Test]], inputs: list[Ranked], training: Training
) -> list[tuple[list[Test], Array]]:
    """Each rule that catches a row, with their weight by class. The last catches all the rest."""
    reaching = np.ones(len(training.labels), np.bool_)
    found = []
    for tests in [*rules, []]:
        caught = reaching.copy()
        for test in tests:
            caught &= test.passes(inputs[test.input].ranks)
        reaching ^= caught
        rows = np.flatnonzero(caught)
        if len(rows):
            weights = None if training.weights is None else training.weights[rows]
            seen = np.bincount(training.labels[rows], weights, len(training.classes))
            found.append((tests, seen.astype(np.float64)))
    return found


def _outcome(seen: Array, training: Training) -> int:
    losses = seen.sum() - seen if training.costs is None else seen @ training.costs
    return int((losses <= losses.min() + TIE * seen.sum()).argmax())


def _values(test: Test, scale: Scale, input: Input) -> ValueSet:
    if isinstance(test, Bound):
        assert test.threshold is not None
        threshold = from_ordinal(test.threshold, scale.type)
        values = compared(scale.type, "<=" if test.upper else ">", threshold)
        return values.with_missing(test.missing)
    missing = bool(test.allowed[0])
    if scale.type.ordered:
        return (any_known if test.unlisted else nothing)(scale.type).with_missing(missing)
    named = np.flatnonzero(test.allowed[1:] != test.unlisted)
    listed = frozenset(scale.categories[index] for index in named)
    return Members(scale.type, listed, test.unlisted, missing)
