"""Counting the rows of real data on which two models differ."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rulec.analyze.differences import Change, DataChanges, is_refusal
from rulec.analyze.regions.pairing import answer_key
from rulec.data.options import ReadOptions
from rulec.data.sources import open_source
from rulec.data.table import Table
from rulec.errors import RulecError, suggest
from rulec.model.decisions import Model
from rulec.model.evaluator import Answer
from rulec.model.types import Type
from rulec.plan.batch import Scorer
from rulec.plan.scores import Scores
from rulec.plan.scoring import input_types


def data_changes(
    before: Model,
    after: Model,
    data: Any,
    reading: ReadOptions,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    strict: bool = False,
) -> DataChanges:
    """The rows that change, by their two answers, the commonest change first."""
    own_types = input_types(before, decision), input_types(after, decision)
    types = own_types[0] | own_types[1]
    # Both models can read a column only if it suits the one that takes it for integers.
    types |= {name: type for name, type in own_types[0].items() if type is Type.INTEGER}
    for name in (columns or {}).keys() - types.keys():
        raise RulecError(f"neither model uses an input {name!r} to map", suggest(name, types))
    scorers = Scorer(before, decision), Scorer(after, decision)
    changes: dict[Hashable, Change] = {}
    rows = 0
    for batch in open_source(data, reading).batches(types, columns=columns or {}):
        rows += batch.table.rows
        first, second = (
            scorer.score(_typed(batch.table, own))
            for scorer, own in zip(scorers, own_types, strict=True)
        )
        for one, other, count in _pairs(first, second, strict):
            keys = tuple((answer_key(each, strict), is_refusal(each)) for each in (one, other))
            if keys[0] != keys[1]:
                so_far = changes[keys].rows if keys in changes else 0
                changes[keys] = Change(one, other, so_far + count)
    return DataChanges(rows, tuple(sorted(changes.values(), key=lambda each: -each.rows)))


def _typed(table: Table, types: Mapping[str, Type]) -> Table:
    columns = {name: replace(table[name], type=type) for name, type in types.items()}
    return replace(table, columns=columns)


def _pairs(first: Scores, second: Scores, strict: bool) -> Iterator[tuple[Answer, Answer, int]]:
    """Each distinct pair of answers, and how many rows get it."""
    codes = first.chosen.astype(np.int64) * len(second.answers) + second.chosen
    if strict:  # Rows that vote share an answer, but each has a confidence of its own.
        for scores in (first, second):
            if scores.votes:
                codes[scores.votes.rows] = -1 - scores.votes.rows
    _, rows, counts = np.unique(codes, return_index=True, return_counts=True)
    for row, count in zip(rows.tolist(), counts.tolist(), strict=True):
        yield first.answer(row), second.answer(row), count
