"""Fetched rows, kept on disk by batch when they do not fit in memory together.

Asking the engine for one batch at a time would scan the whole table for each.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    """Columns of numbers, written a few rows at a time and read a batch at a time."""

    def __init__(self, batches: int) -> None:
        with needing_room():
            self._file = TemporaryFile()  # noqa: SIM115
        self._pieces: list[list[tuple[int, int]]] = [[] for _ in range(batches)]  # Start and rows.
        self._types: list[np.dtype[np.generic]] = []

    def close(self) -> None:
        self._file.close()

    def write(self, batch_by_row: Array, columns: Sequence[Array]) -> None:
        self._types = [column.dtype for column in columns]
        order = batch_by_row.argsort(kind="stable")
        ends = np.bincount(batch_by_row, minlength=len(self._pieces)).cumsum()
        for pieces, rows in zip(self._pieces, np.split(order, ends[:-1]), strict=True):
            pieces.append((self._file.tell(), len(rows)))
            with needing_room():
                self._file.writelines(column[rows].data for column in columns)

    def read(self, batch: int) -> list[Array]:
        total, done = sum(rows for _, rows in self._pieces[batch]), 0
        columns = [np.empty(total, type) for type in self._types]
        for start, rows in self._pieces[batch]:
            self._file.seek(start)
            for column in columns:
                self._file.readinto(column[done : done + rows].data)
            done += rows
        return columns
