"""Spreading work over threads. Kernels release the GIL, so plain threads run side by side."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CELLS_PER_THREAD = 100_000  # With less to do, starting a thread costs more than it saves.


def thread_count(asked: int | None, cells: int) -> int:
    """How many threads to use on a table of so many cells; None asks for every core."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(asked or usable or 1, cells // _CELLS_PER_THREAD))


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    if threads == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
