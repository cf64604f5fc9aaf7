"""`Input.prepare` and set membership, a column at a time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.errors import InvalidRow
from rulec.model.inputs import Input
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Type, Value, from_ordinal, sorted_values, to_ordinal

Mask = NDArray[np.bool_]

_FEW_CUTS = 8  # Up to here, a pass for each cut beats a binary search.
NAMED_VALUES = 100  # How many distinct values outside a domain are counted by name.


@dataclass(frozen=True)
class Prepared:
    """What the rules see of a column. In `invalid` rows its values mean nothing."""

    column: Column
    invalid: Mask | None = None
    replaced_rows: int = 0  # Those that took the `else` value.
    replaced: Counter[Value] = field(default_factory=Counter)  # Their commonest values.


def prepare_column(input: Input, column: Column) -> Prepared:
    """Apply `trimmed`, the domain and its `else`, then `default` or `required`."""
    return (_prepare_ordered if input.type.ordered else _prepare_categories)(input, column)


def holds(column: Column, values: ValueSet) -> Mask:
    """For each row, whether its value is in the set."""
    if isinstance(values, Members):
        by_code = np.full(len(column.categories) + 1, values.negated)
        by_code[codes_of(values.listed, column)] = not values.negated
        by_code[-1] = values.missing
        return by_code.take(column.values)
    keys = ordinals([cut.key for cut in values.cuts], column.type)
    if len(keys) > _FEW_CUTS:
        inside: Mask = np.searchsorted(keys, column.values, "right") % 2 != values.from_start
    else:
        inside = np.full(len(column), values.from_start)
        for key in keys:
            inside ^= column.values >= key
    if column.blank is not None:
        np.copyto(inside, values.missing, where=column.blank)
    return inside


def codes_of(values: frozenset[Value], column: Column) -> list[int]:
    """The codes of those of the values that are categories of the column."""
    categories: Sequence[Any] = column.categories
    found = ((bisect_left(categories, value), value) for value in values)
    return [code for code, value in found if code < len(categories) and categories[code] == value]


def ordinals(numbers: Sequence[float], type: Type) -> NDArray[Any]:
    """An array whose items make numpy compare as the type does, whatever the column's dtype."""
    return np.array(numbers, dtype=np.float64 if type is Type.NUMBER else np.int64)


def chosen_column(
    name: str, type: Type, values: Sequence[Value | None], chosen: NDArray[Any]
) -> Column:
    """The column that holds `values[chosen[row]]` in each row."""
    if type.ordered:
        blank = np.array([value is None for value in values])
        known = ordinals([0 if value is None else to_ordinal(value) for value in values], type)
        return Column(name, type, known[chosen], blank[chosen] if blank.any() else None)
    categories = tuple(sorted_values(set(values) - {None}))
    code_of = {None: -1} | {value: code for code, value in enumerate(categories)}
    codes = np.array([code_of[value] for value in values], dtype=np.int32)
    return Column(name, type, codes[chosen], categories=categories)


def _prepare_categories(input: Input, column: Column) -> Prepared:
    raw = [*column.categories, None]  # Code -1 is the last.
    prepared: list[Value | None] = []
    invalid = np.zeros(len(raw), dtype=bool)
    outside = {}
    tidy = Input(input.name, input.type, input.trimmed).prepare
    for code, value in enumerate(raw):
        try:
            prepared.append(input.prepare(value))
        except InvalidRow:
            prepared.append(value)
            invalid[code] = True
        else:
            if (tidied := tidy(value)) is not None and tidied not in input.allowed:
                outside[code] = tidied
    replaced: Counter[Value] = Counter()
    if outside:
        counts = np.bincount(column.values[column.values >= 0], minlength=len(raw)).tolist()
        for code, value in outside.items():
            replaced[value] += counts[code]
    unchanged = prepared[:-1] == raw[:-1] and (prepared[-1] is None or not column.missing().any())
    return Prepared(
        column if unchanged else chosen_column(column.name, input.type, prepared, column.values),
        invalid[column.values] if invalid.any() else None,
        replaced.total(),
        +Counter(dict(replaced.most_common(NAMED_VALUES))),
    )


def _prepare_ordered(input: Input, column: Column) -> Prepared:
    invalid = None
    replaced_rows, replaced = 0, Counter[Value]()
    if input.domain and (outside := holds(column, ~input.allowed.with_missing(True))).any():
        if input.has_else:
            values, counts = np.unique(column.values[outside], return_counts=True)
            replaced_rows = int(counts.sum())
            for at in np.argsort(-counts, kind="stable")[:NAMED_VALUES]:
                replaced[from_ordinal(values[at], input.type)] = int(counts[at])
            column = _filled(column, outside, input.else_value)
        else:
            invalid = outside
    if column.blank is not None and input.required:
        invalid = column.blank if invalid is None else invalid | column.blank
    if column.blank is not None and input.default is not None:
        column = replace(_filled(column, column.blank, input.default), blank=None)
    return Prepared(column, invalid, replaced_rows, replaced)


def _filled(column: Column, rows: Mask, value: Value | None) -> Column:
    if value is None:
        return replace(column, blank=column.missing() | rows)
    filler = ordinals([to_ordinal(value)], column.type)
    return replace(column, values=np.where(rows, filler, column.values))
