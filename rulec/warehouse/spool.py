"""Rows that are kept on disk, since they do not fit in memory together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile, gettempdir

import numpy as np

from rulec.errors import RulecError
from rulec.kernels import Array


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RulecError(
            f"cannot keep rows in {gettempdir()} ({error.strerror or error})",
            "set TMPDIR to a folder with more room",
        ) from None


class Spool:
    """Arrays with a line for each row, written a few rows at a time and read a batch at a time."""

    def __init__(self) -> None:
        with needing_room():
            self._file = TemporaryFile()  # noqa: SIM115
        self._pieces: dict[int, list[tuple[int, int]]] = {}  # By batch: each one's start and rows.
        self._models: list[Array] = []

    def close(self) -> None:
        with suppress(OSError):  # A full disk has been reported by then.
            self._file.close()

    def write(self, batch: int, arrays: Sequence[Array]) -> None:
        """All writing comes before any reading, and gives arrays of the same kinds."""
        self._models = [array[:0].copy() for array in arrays]
        self._pieces.setdefault(batch, []).append((self._file.tell(), len(arrays[0])))
        with needing_room():
            self._file.writelines(array.ravel().data for array in arrays)
            self._file.flush()

    def read(self, batch: int) -> list[Array]:
        total, done = sum(rows for _, rows in self._pieces[batch]), 0
        arrays = [np.empty((total, *model.shape[1:]), model.dtype) for model in self._models]
        for start, rows in self._pieces[batch]:
            self._file.seek(start)
            for array in arrays:
                self._file.readinto(array[done : done + rows].ravel().data)
            done += rows
        return arrays
