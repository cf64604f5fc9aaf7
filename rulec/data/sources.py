"""Opening data of any kind. Each format's reader is imported only when it is needed."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from rulec.data.frames import memory_source
from rulec.data.options import ReadOptions
from rulec.data.scratch import ScratchFile
from rulec.data.source import Source
from rulec.data.text_files import open_bytes, reading_file
from rulec.errors import Place, RulecError
from rulec.files import FilePath

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)


def open_source(data: Any, reading: ReadOptions | None = None) -> Source:
    """A path, "-", a frame, an array, rows or columns; or with `reading.db`, a table or query."""
    reading = reading or ReadOptions()
    if isinstance(data, Source):
        return data
    if reading.db is not None:
        from rulec.data.database_source import DatabaseSource

        refuse_layout(reading, "a database")
        return DatabaseSource(reading.db, data, reading)
    if not isinstance(data, str | os.PathLike):
        refuse_layout(reading, "a table in memory")
        return memory_source(data, reading)
    name = os.fspath(data)
    if "://" in name and not os.path.lexists(name):
        fix = "download the file first; for a database, give a table's name and --db URL"
        raise RulecError("the data is a URL, not a file", fix)
    if name.lower().endswith((".rules", ".dmn")):
        fix = "give a table here; where a command takes both, MODEL comes before DATA"
        raise RulecError("this is a model, not data", fix, Place(name))
    name = "standard input" if name == "-" else name
    with reading_file(name):
        return _open_file(_rereadable(data), name, reading)


def _rereadable(path: FilePath) -> FilePath:
    """The file itself, or a copy of what comes through a pipe."""
    named = Path(path)
    if os.fspath(path) != "-" and (named.is_file() or named.is_dir()):
        return path
    copy = ScratchFile()
    with Path(copy).open("wb") as written:
        if os.fspath(path) == "-":
            shutil.copyfileobj(sys.stdin.buffer, written)
        else:
            with named.open("rb") as pipe:
                shutil.copyfileobj(pipe, written)
    return copy


def _open_file(path: FilePath, name: str, reading: ReadOptions) -> Source:
    """A file is known by how it starts, since a pipe has no name and exports misname theirs."""
    start = b"PAR1"
    if not Path(path).is_dir():
        with open_bytes(path) as stream:
            start = stream.read(1024)
    if start.startswith(_WORKBOOK_STARTS):
        from rulec.data.sheets import SheetSource

        refuse_layout(reading, "a workbook", but=("sheet", "header_row"))
        return SheetSource(path, name, reading)
    if re.match(rb"PAR1([\0-\x08\x15]|$)", start) or name.lower().endswith(".parquet"):
        from rulec.data.parquet import ParquetSource

        refuse_layout(reading, "Parquet")
        return ParquetSource(path, name, reading)
    if _JSON_START.match(start) or _JSON_NAME.search(name):
        from rulec.data.json_lines import JsonSource

        refuse_layout(reading, "JSON")
        return JsonSource(path, name, reading)
    from rulec.data.csv_source import CsvSource

    refuse_layout(reading, "a CSV file", but=("separator", "encoding", "header_row"))
    return CsvSource(path, name, reading)


def refuse_layout(reading: ReadOptions, kind: str, but: tuple[str, ...] = ()) -> None:
    for option in ("sheet", "separator", "encoding", "header_row"):
        if option not in but and getattr(reading, option) is not None:
            raise RulecError(f"--{option.replace('_', '-')} does not apply to {kind}", "drop it")
