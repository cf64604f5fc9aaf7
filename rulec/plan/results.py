"""A user's table with the columns that scoring adds, written out in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulec.data.arrays import text_array, to_arrow
from rulec.data.source import Batch, Source
from rulec.data.writers import Destination, is_parquet, may_stall, table_writer
from rulec.model.decisions import Model
from rulec.model.types import Type, Value, value_text
from rulec.plan.columns import added_columns, list_text
from rulec.plan.prepare import chosen_column
from rulec.plan.scores import Scores
from rulec.plan.scoring import score_batches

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
    """Write each batch in a thread, while the next is read and scored. Counts the invalid rows."""
    with table_writer(output) as write, ThreadPoolExecutor(1) as pool:
        names = added_columns(model.decision(decision), source.names, prefix, proba).names

        def write_batch(batch: Batch, scores: Scores) -> int:
            arrays = [*batch.raw.columns, *_added(scores, proba, as_text=not is_parquet(output))]
            write(pa.Table.from_arrays(arrays, [*batch.raw.column_names, *names]))
            return int(scores.invalid.sum())

        scored = score_batches(model, source, decision, columns)
        if may_stall(output):  # Ctrl-C could not stop a thread that waits there.
            return sum(starmap(write_batch, scored))
        invalid, writing = 0, pool.submit(write_batch, *next(scored))
        for batch, scores in scored:
            invalid += writing.result()
            writing = pool.submit(write_batch, batch, scores)
        return invalid + writing.result()


def _added(scores: Scores, proba: bool, as_text: bool) -> Iterator[pa.Array]:
    decision, chosen = scores.decision, to_arrow(scores.chosen)
    if decision.hit.gives_list:
        lists = (each.prediction for each in scores.answers)
        yield text_array([None if each is None else list_text(each) for each in lists]).take(chosen)
    else:
        for type, values in zip(decision.answer_types, scores.output_values(), strict=True):
            yield _array(values, Type.TEXT if as_text else type).take(chosen)
    numbers = _numbers_as_text if as_text else _numbers
    yield numbers(scores.confidence())
    yield text_array([each.rule for each in scores.answers]).take(chosen)
    if proba:
        yield from map(numbers, np.ascontiguousarray(scores.probabilities().T))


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
