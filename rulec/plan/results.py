"""Writing a user's table with the added columns, a batch at a time, as CSV or Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rulec.data.arrays import text_array, to_arrow
from rulec.data.source import Source
from rulec.errors import Place, RulecError
from rulec.files import FilePath, replacing
from rulec.model.decisions import Model
from rulec.model.types import Type, Value, value_text
from rulec.plan.columns import added_columns, list_text
from rulec.plan.prepare import chosen_column
from rulec.plan.scores import Scores
from rulec.plan.scoring import score_batches

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".zip", ".rules")
_TIME_DTYPES = {Type.DATE: "datetime64[D]", Type.DATETIME: "datetime64[us]"}


def write_scored(
    model: Model,
    source: Source,
    output: FilePath | BinaryIO,
    decision: str | None = None,
    columns: Mapping[str, str] | None = None,
    prefix: str | None = None,
    proba: bool = False,
) -> int:
    """Score `source` into a stream, or a file whose name sets the format. Counts invalid rows."""
    named = isinstance(output, str | Path)
    suffixes = [each.lower() for each in Path(str(output)).suffixes[-2:]] if named else []
    if suffixes and suffixes[-1] in _NOT_WRITTEN:
        problem = f"scores are not written as {suffixes[-1]}"
        raise RulecError(problem, "name a .csv, .tsv or .parquet file", Place(str(output)))
    as_parquet = suffixes[-1:] == [".parquet"]
    names = added_columns(model.decision(decision), source.names, prefix, proba).names
    invalid = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal invalid
        for batch, scores in score_batches(model, source, decision, columns):
            invalid += int(scores.invalid.sum())
            added = list(_added(scores, proba, as_text=not as_parquet))
            yield pa.Table.from_arrays(
                [*batch.raw.columns, *added], [*batch.raw.column_names, *names]
            )

    with ExitStack() as stack:
        sink: Any = output
        if isinstance(output, str | Path):
            sink = stack.enter_context(pa.output_stream(stack.enter_context(replacing(output))))
        if as_parquet:
            _write_parquet(tables(), sink)
        else:
            _write_delimited(tables(), sink, "\t" if ".tsv" in suffixes else ",")
    return invalid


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


def _write_parquet(tables: Iterator[pa.Table], sink: Any) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    with pq.ParquetWriter(sink, first.schema) as writer:
        _write_behind(lambda table: writer.write_table(table.cast(first.schema)), first, tables)


def _write_delimited(tables: Iterator[pa.Table], sink: Any, separator: str) -> None:
    """Arrow's own writer quotes all text or none, and so would not give cells back as they were."""

    def write(table: pa.Table) -> None:
        for batch in filter(len, table.to_batches()):
            sink.write(_lines([_as_text(column) for column in batch.columns], separator))

    first = next(tables)
    sink.write(_lines([text_array([name]) for name in first.column_names], separator))
    _write_behind(write, first, tables)


def _write_behind(
    write: Callable[[pa.Table], None], first: pa.Table, rest: Iterable[pa.Table]
) -> None:
    """Write each table in a thread, while the next is read and scored."""
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, first)
        for table in rest:
            writing.result()
            writing = pool.submit(write, table)
        writing.result()


def _as_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_duration(column.type):  # Arrow would drop its unit.
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return column.cast(pa.string())
    return text_array([None if cell is None else _cell_text(cell) for cell in column.to_pylist()])


def _cell_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=_cell_text)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def _lines(columns: Sequence[pa.Array], separator: str) -> pa.Buffer:
    quote, empty, between, end = text_array(['"', "", separator, "\n"])
    special = f'"\r\n{separator}'

    def joined(*parts: Any) -> pa.Array:
        return pc.binary_join_element_wise(*parts, null_handling="replace")

    def quoted(column: pa.Array) -> pa.Array:
        text = _text_of(column).to_pybytes()
        if not any(character in text for character in special.encode()):
            return column
        inside = joined(quote, pc.replace_substring(column, '"', '""'), quote, empty)
        return pc.if_else(pc.match_substring_regex(column, f"[{special}]"), inside, column)

    *cells, last = map(quoted, columns)
    return _text_of(joined(*cells, joined(last, end, empty), between))


def _text_of(column: pa.Array) -> pa.Buffer:
    """The bytes of all the cells of a string array, one after another."""
    _, offsets, data = column.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[column.offset, column.offset + len(column)]]
    return data[start:stop]
