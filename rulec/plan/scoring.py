"""Scoring a user's data, whose columns are read as the model declares its inputs."""

from collections.abc import Iterator, Mapping
from typing import Any

from rulec.data.chunks import Batch
from rulec.data.options import ReadOptions
from rulec.data.source import Source
from rulec.data.sources import open_source
from rulec.errors import RulecError, suggest
from rulec.messages import progress
from rulec.model.decisions import Model
from rulec.model.types import Type
from rulec.plan.batch import Scorer, score_table
from rulec.plan.scores import Scores


def score_data(
    model: Model,
    data: Any,
    reading: ReadOptions | None = None,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Scores:
    """Answer every row. `columns` names the column of each input that has another name."""
    types = input_types(model, decision, columns)
    source = open_source(data, reading or ReadOptions())
    return score_table(model, source.read(types, columns=columns or {}), decision)


def score_batches(
    model: Model,
    source: Source,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[tuple[Batch, Scores]]:
    """The same in bounded memory, with the notices after the last batch."""
    scorer = Scorer(model, decision)
    for batch in source.batches(input_types(model, decision, columns), columns=columns or {}):
        yield batch, scorer.score(batch.table)
        if batch.fraction is not None:
            progress("Scoring", batch.fraction)
    scorer.report()


def input_types(
    model: Model, decision: str | None, columns: Mapping[str, str] | None = None
) -> dict[str, Type]:
    """What must be read to answer a decision. Refuses a column that is mapped to no input."""
    for name in columns or ():
        if name not in model.input_named:
            problem = f"the model has no input {name!r} to map"
            raise RulecError(problem, suggest(name, model.input_named))
    return {each.name: each.type for each in model.inputs_of(model.decision(decision))}
