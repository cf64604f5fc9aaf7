"""Opening a user's file, and reading its bytes as text."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulec.errors import Place, RulecError
from rulec.files import FilePath
from rulec.messages import notice

GZIP_START = b"\x1f\x8b"
# What spreadsheets and exports write. With every known encoding, a few accents are too little to
# tell these from their relatives: French and Danish pass for cp1250.
_USUAL_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
SAVE_AS_UTF8 = "save it as UTF-8"  # For a model, to which --encoding does not apply.
_NAME_THE_ENCODING = f"give --encoding, such as cp1250, or {SAVE_AS_UTF8}"
UTF8 = "utf-8-sig"  # With or without a byte-order mark.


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


def find_encoding(sample: bytes, source: str, remedy: str = _NAME_THE_ENCODING) -> str:
    """The encoding of a table, which a spreadsheet may have saved in its own code page."""
    import chardet

    name = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_USUAL_ENCODINGS, compat_names=False
    )["encoding"]
    if name is None:
        fix = f"choose another or, if it is text, {remedy}"
        raise RulecError("this is not a text file", fix, Place(source))
    if not name.startswith(("ascii", "utf")):
        notice(f"Read {source} as {name}, since it is not UTF-8. If letters look wrong, {remedy}.")
    return UTF8 if name in ("ascii", "utf-8") else name


def unicode_text(content: bytes, source: str) -> str:
    """A rule file in UTF-8, -16 or -32. A guess at a code page could change what it tests for."""
    with reading_file(source, SAVE_AS_UTF8):
        return content.decode(json.detect_encoding(content))
