"""Writing a table a batch at a time, as CSV or Parquet."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rulec.data.arrays import text_array, text_bytes
from rulec.errors import Place, RulecError
from rulec.files import FilePath, is_special, replacing

Destination = FilePath | BinaryIO

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".zip", ".rules")


def is_parquet(output: Destination) -> bool:
    return _suffixes(output)[-1:] == [".parquet"]


def may_stall(output: Destination) -> bool:
    """Whether a write can wait for ever on its reader, as one to a pipe or a terminal can."""
    if isinstance(output, str | os.PathLike):
        return is_special(Path(output))
    return not output.seekable() or output.isatty()


@contextmanager
def table_writer(output: Destination) -> Iterator[Callable[[pa.Table], None]]:
    """Write to a stream, or a file whose name sets the format. The first batch sets the header."""
    suffixes = _suffixes(output)
    if suffixes and suffixes[-1] in _NOT_WRITTEN:
        problem = f"scores are not written as {suffixes[-1]}"
        raise RulecError(problem, "name a .csv, .tsv or .parquet file", Place(str(output)))
    separator = "\t" if ".tsv" in suffixes else ","
    with ExitStack() as stack:
        sink: Any = output
        if isinstance(output, str | Path):
            sink = stack.enter_context(pa.output_stream(stack.enter_context(replacing(output))))
        parquet: Any = None
        has_header = False

        def write_parquet(table: pa.Table) -> None:
            import pyarrow.parquet as pq

            nonlocal parquet
            parquet = parquet or stack.enter_context(pq.ParquetWriter(sink, table.schema))
            parquet.write_table(table.cast(parquet.schema))

        def write_text(table: pa.Table) -> None:
            nonlocal has_header
            if not has_header:
                sink.write(_lines([text_array([name]) for name in table.column_names], separator))
                has_header = True
            for batch in filter(len, table.to_batches()):
                sink.write(_lines([_as_text(column) for column in batch.columns], separator))

        yield write_parquet if is_parquet(output) else write_text


def _suffixes(output: Destination) -> list[str]:
    named = isinstance(output, str | Path)
    return [each.lower() for each in Path(str(output)).suffixes[-2:]] if named else []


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
    """Arrow's writer is quicker, but it quotes all text or none, and refuses if one needs it."""
    room = pa.allocate_buffer(sum(len(text_bytes(each)[0]) + len(each) for each in columns))
    written = pa.FixedSizeBufferWriter(room)
    options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    try:
        csv.write_csv(pa.RecordBatch.from_arrays(columns, [""] * len(columns)), written, options)
    except pa.ArrowInvalid:
        return _lines_with_quotes(columns, separator)
    return room[: written.tell()]


def _lines_with_quotes(columns: Sequence[pa.Array], separator: str) -> pa.Buffer:
    quote, empty, between, end = text_array(['"', "", separator, "\n"])
    special = f'"\r\n{separator}'

    def joined(*parts: Any) -> pa.Array:
        return pc.binary_join_element_wise(*parts, null_handling="replace")

    def quoted(column: pa.Array) -> pa.Array:
        text = text_bytes(column)[0].tobytes()
        if not any(character in text for character in special.encode()):
            return column
        inside = joined(quote, pc.replace_substring(column, '"', '""'), quote, empty)
        return pc.if_else(pc.match_substring_regex(column, f"[{special}]"), inside, column)

    *cells, last = map(quoted, columns)
    return pa.py_buffer(text_bytes(joined(*cells, joined(last, end, empty), between))[0])
