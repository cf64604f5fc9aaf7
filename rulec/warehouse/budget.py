"""How much may come back from an engine, in all and at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from rulec.warehouse.memory import spare_memory

Item = TypeVar("Item")

_DEFAULT_CELLS = 100_000_000
_MOST_ENTRIES = 10_000_000
MOST_LEAVES = 10_000  # In one query's CASE.
# What finishing a fetched row and reading a row of counts take at their peaks.
_BYTES_A_ROW, _BYTES_A_CELL, _BYTES_AN_ENTRY = 80, 6, 250
_SHARE_OF_MEMORY = 0.5


@dataclass(frozen=True)
class Budget:
    rows_in_all: int
    rows_at_once: int
    entries: int  # The rows of counts that one query may return.

    @property
    def whole_table(self) -> int:
        """A table of so many rows is simply read, which takes more memory than its ranks do."""
        return min(self.rows_in_all, self.rows_at_once // 3)

    @classmethod
    def of(cls, fetch_rows: int | None, inputs: int, in_process: bool) -> "Budget":
        """Rows that are already in this process cost nothing to send, so all may be fetched."""
        memory = int(spare_memory() * _SHARE_OF_MEMORY)
        if fetch_rows is None:
            fetch_rows = sys.maxsize if in_process else _DEFAULT_CELLS // (inputs + 1)
        at_once = memory // (_BYTES_A_ROW + _BYTES_A_CELL * inputs)
        return cls(fetch_rows, at_once, min(memory // _BYTES_AN_ENTRY, _MOST_ENTRIES))


def packed(
    items: Iterable[Item], size: Callable[[Item], float], most: float
) -> Iterator[list[Item]]:
    """The items in order, in batches up to that size. A larger item is a batch by itself."""
    batch: list[Item] = []
    total = 0.0
    for item in items:
        total += (own := size(item))
        if batch and total > most:
            yield batch
            batch, total = [], own
        batch.append(item)
    if batch:
        yield batch
