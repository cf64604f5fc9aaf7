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
    """The caller is one of the threads, so no work waits for another to be woken."""
    if threads == 1:
        return [work(item) for item in items]
    listed = list(items)
    waiting = enumerate(listed)
    results: dict[int, Result] = {}

    def take_turns() -> None:
        try:
            for index, item in waiting:
                results[index] = work(item)
        finally:
            list(waiting)  # After a failure or an interrupt, the others stop too.

    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(take_turns) for _ in range(min(threads, len(listed)) - 1)]
        take_turns()
        for other in others:
            other.result()
    return [results[index] for index in range(len(results))]
