"""How much there is to read in a model."""

from typing import NamedTuple

from rulec.model.decisions import Model
from rulec.model.sets import Cut, Members, ValueSet
from rulec.model.types import Type


class Size(NamedTuple):
    rules: int
    conditions: int
    values: int


def size_of(model: Model) -> Size:
    """The rules of every decision, not counting `otherwise`, and the size of their conditions."""
    rules = [rule for decision in model.decisions for rule in decision.rules]
    tested = [test.values for rule in rules for test in rule.conditions]
    # The paths of a tree share their sets, so each is measured once.
    known = {key: set_size(values) for key, values in {id(it): it for it in tested}.items()}
    sizes = [known[id(values)] for values in tested]
    return Size(len(rules), sum(tests for tests, _ in sizes), sum(listed for _, listed in sizes))


def set_size(values: ValueSet) -> tuple[int, int]:
    """The conditions and the listed values that it takes to write a set.

    A comparison, a set test, `is missing` or `is known` is one condition, and an interval is two.
    Each threshold, category and `missing` is one value.
    """
    if not values.has_known or not (~values).has_known:
        return 1, 1
    if isinstance(values, Members):
        return 1, (1 if values.type is Type.BOOLEAN else len(values.listed)) + values.missing
    left_out = list((~values).intervals())
    if all(_is_point(*each) for each in left_out):
        return 1, len(left_out) + values.missing
    spans = [each for each in values.intervals() if not _is_point(*each)]
    points = len(list(values.intervals())) - len(spans)
    bounds = sum(cut is not None for span in spans for cut in span)
    return bounds + bool(points), bounds + points + values.missing


def _is_point(low: Cut | None, high: Cut | None) -> bool:
    return low is not None and high is not None and low.value == high.value
