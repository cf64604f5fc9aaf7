"""Text files as people save them: their encoding, their separator and their records."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rulec.data.limits import MAX_CELL_SIZE
from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.messages import notice

SAMPLE_BYTES = 1 << 20
GZIP_START = b"\x1f\x8b"
# What spreadsheets and exports write. With every known encoding, a few accents are too little to
# tell these from their relatives: French and Danish pass for cp1250.
_USUAL_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
SAVE_AS_UTF8 = "save it as UTF-8"  # For a model, to which --encoding does not apply.
_NAME_THE_ENCODING = f"give --encoding, such as cp1250, or {SAVE_AS_UTF8}"
_SEPARATOR_LINE = re.compile(r'"?sep=([!#-~\t])"?[\r\n]')


class Record(NamedTuple):
    line: int  # Where it starts, from 1.
    last_line: int
    cells: list[str]


@contextmanager
def reading_file(source: str, remedy: str = _NAME_THE_ENCODING) -> Iterator[None]:
    """Turn what can go wrong while a file is opened, unpacked and decoded into one error."""
    try:
        yield
    except UnicodeError as error:
        problem = f"the file is not {getattr(error, 'encoding', 'valid')} text"
        raise RulecError(problem, remedy, Place(source)) from None
    except FileNotFoundError:
        raise RulecError("there is no such file", "check the path", Place(source)) from None
    except (OSError, EOFError, zlib.error) as error:
        raise RulecError(
            f"cannot read the file ({getattr(error, 'strerror', None) or gist(error)})",
            "check that it is a whole file, and that you may read it",
            Place(source),
        ) from None


def gist(error: BaseException) -> str:
    """A library's own message, on one line."""
    return str(error).strip().partition("\n")[0]


def first_bytes(path: FilePath, count: int) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(count)


def open_bytes(path: FilePath) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if first_bytes(path, 2) == GZIP_START else Path(path).open("rb")


def find_encoding(
    sample: bytes, given: str | None, source: str, remedy: str = _NAME_THE_ENCODING
) -> str:
    """The codec's own name. `utf-8-sig` stands for UTF-8 with or without a byte-order mark."""
    name = given
    if name is None and not (sample.isascii() and b"\0" not in sample):
        import chardet

        found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_USUAL_ENCODINGS)
        if (name := found["encoding"]) is None:
            fix = f"choose another or, if it is text, {remedy}"
            raise RulecError("this is not a text file", fix, Place(source))
    try:
        name = codecs.lookup(name or "utf-8").name
        "".encode(name)  # Refuses codecs that are not for text, such as zip.
    except (LookupError, ValueError):
        raise RulecError(f"there is no encoding {given or name!r}", "try utf-8 or cp1252") from None
    if not given and not name.startswith("utf"):
        notice(f"Read {source} as {name}, since it is not UTF-8. If letters look wrong, {remedy}.")
    return "utf-8-sig" if name == "utf-8" else name


def stated_separator(text: str) -> str | None:
    """The separator in a first line such as `sep=;`, which is written for Excel."""
    stated = _SEPARATOR_LINE.match(text)
    return stated[1] if stated else None


def find_separator(text: str) -> str:
    lines = re.split(r"[\r\n]+", text[:200_000].replace("\0", ""))[:40]
    on = {mark: {at for at, line in enumerate(lines) if mark in line.strip()} for mark in ",;\t|"}
    # A mark inside cells, as in `red|blue`, is on fewer lines than the one that the header has too.
    likely = [mark for mark in on if on[mark] and not any(on[mark] < it for it in on.values())]
    if likely in ([], [","]):
        return ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("\n".join(lines)[:20_000], likely)
    return (dialect and dialect.delimiter) or likely[0]


def records(
    lines: Iterable[str], separator: str, source: str, skip_spaces: bool = False
) -> Iterator[Record]:
    """Each record with its lines. A quote that would swallow other rows is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_SIZE))
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    line = 1
    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=skip_spaces):
            if len(taken) > 1:
                next(
                    csv.reader(
                        taken, delimiter=separator, skipinitialspace=skip_spaces, strict=True
                    )
                )
            yield Record(line, line + len(taken) - 1, cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        problem = "a quote opens a cell here and does not close it"
        if "limit" in str(error):
            problem = f"a cell is longer than the limit of {MAX_CELL_SIZE:,} characters"
        fix = 'close the quote, and write a quote inside a cell as ""'
        raise RulecError(problem, fix, Place(source, line)) from None


def read_text_file(path: FilePath) -> str:
    """The whole of a model's file, with its line ends as they are."""
    with reading_file(str(path), SAVE_AS_UTF8):
        content = Path(path).read_bytes()
        encoding = find_encoding(content, None, str(path), SAVE_AS_UTF8)
        return content.decode(encoding).removeprefix("\ufeff")


def read_rows(path: FilePath, corner: str) -> list[list[str]]:
    """The cells of a small CSV file. A blank line, or a `sep=` line, is an empty row.

    A first cell that is `corner` settles the separator, however many others the cells hold.
    """
    text = read_text_file(path)
    stated = stated_separator(text)
    after_corner = re.match(rf'"?{corner}"?([,;\t|])', text)
    separator = after_corner[1] if after_corner else stated or find_separator(text)
    rows = [each.cells for each in records(io.StringIO(text, newline=""), separator, str(path))]
    return [[], *rows[1:]] if stated else rows
