"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulec.errors import Place, RulecError

FilePath = str | os.PathLike[str]


def is_special(path: Path) -> bool:
    """Whether it is a device or a pipe, such as /dev/stdout."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    named = Path(path)
    if is_special(named):
        yield named  # It must not be renamed over.
        return
    final = named.resolve()
    scratch = final.with_name(f".{os.urandom(6).hex()}.part{final.suffix}")
    try:
        scratch.touch(exist_ok=False)
        if final.is_file():
            scratch.chmod(final.stat().st_mode)
        yield scratch
        scratch.replace(final)
    except OSError as error:
        raise RulecError(
            f"cannot write the file ({error.strerror or error})",
            "choose a file in a folder that exists and that you may write to",
            Place(str(path)),
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_file(path: FilePath, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
