"""A user's table with the columns that scoring adds, written out in bounded memory."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import text_array, to_arrow
from rulec.data.chunks import Batch
from rulec.data.source import Source
from rulec.data.writers import Destination, is_parquet, may_stall, table_writer
from rulec.model.decisions import Model
from rulec.model.evaluator import Answer
from rulec.model.types import Type, Value, value_text
from rulec.plan.columns import added_columns, list_text
from rulec.plan.prepare import chosen_column
from rulec.plan.scores import Scores
from rulec.plan.scoring import score_batches
from rulec.threads import one_behind

_TIME_DTYPES = {Type.DATE: "datetime64[D]", Type.DATETIME: "datetime64[us]"}


def write_scored(
    model: Model,
    source: Source,
    output: Destination,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    prefix: str | None = None,
    proba: bool = False,
) -> int:
    """Score `source` into a stream, or a file whose name sets the format. Counts invalid rows."""
    with table_writer(output) as write:
        names = added_columns(model.decision(decision), source.names, prefix, proba).names
        added = _Added(proba, as_text=not is_parquet(output))

        def write_batch(scored: tuple[Batch, Scores]) -> int:
            batch, scores = scored
            arrays = [*batch.raw.columns, *added.arrays(scores)]
            write(pa.Table.from_arrays(arrays, [*batch.raw.column_names, *names]))
            return int(scores.invalid.sum())

        batches = score_batches(model, source, decision, columns)
        if may_stall(output):  # Ctrl-C could not stop a thread that waits there.
            return sum(map(write_batch, batches))
        return sum(one_behind(write_batch, batches))


class _Added:
    """The added columns. Most batches have the same answers to choose from as the one before."""

    def __init__(self, proba: bool, as_text: bool) -> None:
        self._proba, self._as_text = proba, as_text
        self._answers: Sequence[Answer] | None = None
        self._by_answer: list[pa.Array] = []

    def arrays(self, scores: Scores) -> list[pa.Array]:
        if scores.answers != self._answers:
            labels = text_array([each.rule for each in scores.answers])
            self._answers, self._by_answer = scores.answers, [*self._predictions(scores), labels]
        *predictions, rule = (each.take(to_arrow(scores.chosen)) for each in self._by_answer)
        numbers = _numbers_as_text if self._as_text else _numbers
        chances = np.ascontiguousarray(scores.probabilities().T) if self._proba else ()
        return [*predictions, numbers(scores.confidence()), rule, *map(numbers, chances)]

    def _predictions(self, scores: Scores) -> list[pa.Array]:
        if scores.decision.hit.gives_list:
            lists = (each.prediction for each in scores.answers)
            return [text_array([None if each is None else list_text(each) for each in lists])]
        outputs = zip(scores.decision.answer_types, scores.output_values(), strict=True)
        return [_array(values, Type.TEXT if self._as_text else type) for type, values in outputs]


def _array(values: Sequence[Value | None], type: Type) -> pa.Array:
    if type is Type.TEXT:
        return text_array([None if value is None else value_text(value) for value in values])
    blank = np.array([value is None for value in values])
    if type is Type.BOOLEAN:
        return to_arrow(np.array(values, dtype=bool), blank)
    ordinals = chosen_column("", type, values, np.arange(len(values))).values
    return to_arrow(ordinals.view(_TIME_DTYPES.get(type, ordinals.dtype)), blank)


def _numbers(values: NDArray[np.float64]) -> pa.Array:
    return to_arrow(values, np.isnan(values))


def _numbers_as_text(values: NDArray[np.float64]) -> pa.Array:
    coded = _numbers(values).dictionary_encode()
    return text_array(list(map(value_text, coded.dictionary.to_pylist()))).take(coded.indices)
