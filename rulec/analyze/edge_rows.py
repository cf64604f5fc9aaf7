"""Rows made to sit where generated code is most likely to go wrong."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice

from rulec.analyze.regions.boxes import Budget
from rulec.analyze.regions.chains import Chains
from rulec.analyze.regions.space import Row, Side, Space
from rulec.errors import Undecided
from rulec.model.bits import below
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import Ref, Rule, merged
from rulec.model.sets import Ranges, ValueSet
from rulec.model.types import ORDINAL_RANGE, Type, Value, from_ordinal, sorted_values, to_ordinal

_STEPS_A_RULE = 1_000


def edge_rows(
    model: Model, decision: str | None = None, limit: int = 10_000, seed: int = 0
) -> list[Row]:
    """Up to `limit` distinct raw rows, with a value for each of the model's inputs.

    First comes a row for each rule, then that row with one input changed: at, below and above each
    threshold, each category, an unseen one, and missing. Some rows are invalid on purpose.
    """
    made = _Edges(model, model.chain(model.decision(decision)), random.Random(seed)).rows()
    distinct: dict[tuple[Value | None, ...], Row] = {}
    for row in islice(made, limit * 4):
        if len(distinct) == limit:
            break
        distinct.setdefault(tuple(row.values()), row)
    return list(distinct.values())


class _Edges:
    def __init__(self, model: Model, chain: Sequence[Decision], rng: random.Random) -> None:
        self.model, self.chain, self.rng = model, chain, rng
        rules = [rule for decision in chain for rule in decision.rules]
        tested: dict[str, set[ValueSet]] = {each.name: {each.allowed} for each in model.inputs}
        for rule in rules:
            for test in rule.conditions:
                tested.get(test.ref.name, set()).add(test.values)
        self.edges = {each.name: _input_edges(each, tested[each.name]) for each in model.inputs}
        self.valid = {
            each.name: [value for value in self.edges[each.name] if value in each.allowed]
            for each in model.inputs
        }

    def rows(self) -> Iterator[Row]:
        bases = []
        for rule, region in self._regions():
            bases.append((rule, self._inside(region)))
            yield bases[-1][1]
        plain = [row for _, row in bases] or [self._inside({})]
        yield dict.fromkeys(self.edges)
        for name in self.edges:
            yield {**self.rng.choice(plain), name: None}
        for rule, row in bases:
            for ref, values in rule.region.items():
                if ref.name in self.edges:
                    yield from ({**row, ref.name: value} for value in [*_edges(values), None])
        for name, edges in self.edges.items():
            yield from ({**self.rng.choice(plain), name: value} for value in edges)
        for _ in range(20 + 4 * len(plain)):
            yield {
                name: None if self.rng.random() < 0.2 else self.rng.choice(valid)
                for name, valid in self.valid.items()
            }

    def _regions(self) -> Iterator[tuple[Rule, dict[Ref, ValueSet]]]:
        """The rules in random order, each with a region in which it fires, if one can be found."""
        space = Space([Side(self.model, self.chain, self.model.inputs)], Budget())
        chains = Chains(space)
        places = [(it, at) for it in chains.decisions[0].values() for at in range(len(it.rules))]
        for rules, position in self.rng.sample(places, len(places)):
            earlier = below(position) if rules.decision.hit.picks_one else 0
            space.budget.left, box = _STEPS_A_RULE, None
            with suppress(Undecided):
                box = next(
                    chains.realised(rules.index.uncovered(rules.boxes[position], earlier)), None
                )
            rule = rules.rules[position]
            yield rule, rule.region if box is None else merged(space.conditions(box))

    def _inside(self, region: dict[Ref, ValueSet]) -> Row:
        row: Row = {}
        for each in self.model.inputs:
            choices = self.valid[each.name]
            if (values := region.get(Ref(each.name))) is not None:
                inside = values & each.possible
                choices = [value for value in [*_edges(inside), None] if value in inside] or choices
            row[each.name] = self.rng.choice(choices)
        return row


def _input_edges(input: Input, tested: set[ValueSet]) -> list[Value | None]:
    found = {value for values in tested for value in _edges(values)}
    if input.type is Type.TEXT:
        texts = sorted(map(str, found))
        found.add(next(text for number in count(1) if (text := f"new {number}") not in found))
        for text in texts[:4]:
            found.update((text.swapcase(), f" {text}", f"{text} ", f"\t{text}\t"))
        found.update(("", " "))
    blank = {"", " "} & found
    return [*sorted_values(found - blank), *sorted_values(blank)]


def _edges(values: ValueSet) -> list[Value]:
    """The known values on both sides of each of a set's borders."""
    if values.type is Type.BOOLEAN:
        return [False, True]
    if not isinstance(values, Ranges):
        return [*sorted_values(values.listed), "unseen"]
    lowest, highest = ORDINAL_RANGE[values.type]
    ordinals: list[float] = []
    for at in [to_ordinal(cut.value) for cut in values.cuts] or [0]:
        if values.type is Type.NUMBER:
            ordinals += [math.nextafter(at, -math.inf), at, math.nextafter(at, math.inf)]
        else:
            ordinals += [at - 1, at, at + 1]
    return [
        from_ordinal(at, values.type)
        for at in ordinals
        if lowest <= at <= highest and math.isfinite(at)
    ]
