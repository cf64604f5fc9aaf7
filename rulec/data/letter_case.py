"""Categories that differ only in letter case, or in how a space or an accent is encoded."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from rulec.data.table import Column, Table
from rulec.messages import notice
from rulec.model.cells import name_key
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import Condition
from rulec.model.sets import Members
from rulec.model.types import Type, Value, sorted_values

# By column: the spelling that stands for a merged category, and all of its spellings.
Spellings = Mapping[str, Mapping[Value, tuple[Value, ...]]]


def settle_case(table: Table, merge: bool) -> tuple[Table, Spellings]:
    """Merge such categories under their commonest spelling, or else just point them out."""
    columns, spellings = dict(table.columns), {}
    for name, column in table.columns.items():
        if column.type is not Type.TEXT or not (groups := _alike(column)):
            continue
        if merge:
            columns[name], spellings[name] = _merged(column, groups)
            continue
        named = (" and ".join(repr(column.categories[code]) for code in g) for g in groups[:5])
        notice(
            f"Column {name!r} has values that differ only in letter case or encoding: "
            f"{'; '.join(named)}. They stay apart; --merge-case makes them one."
        )
    return replace(table, columns=columns), spellings


def list_spellings(model: Model, spellings: Spellings) -> Model:
    """Make a model learned from merged categories name every spelling of each."""
    if not spellings:
        return model

    def every(name: str, values: Iterable[Value]) -> list[Value]:
        return sorted_values({s for v in values for s in spellings.get(name, {}).get(v, (v,))})

    def widened_input(input: Input) -> Input:
        if input.name not in spellings or not (input.domain and input.domain.listed):
            return input
        listed = tuple(every(input.name, input.domain.listed))
        return replace(input, domain=replace(input.domain, listed=listed))

    def widened_test(test: Condition) -> Condition:
        if not isinstance(test.values, Members) or test.ref.name not in model.input_named:
            return test
        listed = frozenset(every(test.ref.name, test.values.listed))
        return replace(test, values=replace(test.values, listed=listed))

    def widened(decision: Decision) -> Decision:
        rules = (
            replace(r, conditions=tuple(map(widened_test, r.conditions))) for r in decision.rules
        )
        return replace(decision, rules=tuple(rules))

    inputs = tuple(map(widened_input, model.inputs))
    return replace(model, inputs=inputs, decisions=tuple(map(widened, model.decisions)))


def _alike(column: Column) -> list[list[int]]:
    keys = list(map(name_key, map(str, column.categories)))
    if len(set(keys)) == len(keys):
        return []
    by_key: dict[str, list[int]] = {}
    for code, key in enumerate(keys):
        by_key.setdefault(key, []).append(code)
    return [codes for codes in by_key.values() if len(codes) > 1]


def _merged(
    column: Column, groups: list[list[int]]
) -> tuple[Column, dict[Value, tuple[Value, ...]]]:
    names = column.categories
    counts = np.bincount(column.values[column.values >= 0], minlength=len(names))
    stands_for = np.arange(len(names))
    spellings = {}
    for codes in groups:
        commonest = codes[int(counts[codes].argmax())]
        stands_for[codes] = commonest
        spellings[names[commonest]] = tuple(names[code] for code in codes)
    kept, recoded = np.unique(stands_for, return_inverse=True)
    values = np.append(recoded, -1).astype(np.int32)[column.values]
    return replace(column, values=values, categories=tuple(names[c] for c in kept)), spellings
