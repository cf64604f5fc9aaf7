"""Spreading work over threads. Kernels release the GIL, so plain threads run side by side."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache, partial
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CELLS_PER_THREAD = 150_000  # With less to do, a thread costs more than it saves.
_LEAST_THREADED_ROWS = 20_000
_MOST_HELPERS = 1024  # They start only as they are needed.


def thread_count(asked: int | None, cells: int) -> int:
    """How many threads to use on a table of so many cells; None asks for every core."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(asked or usable or 1, cells // _CELLS_PER_THREAD))


def column_threads(threads: int, rows: int) -> int:
    """How many of them to give a column each. On short ones they would only wait for the GIL."""
    return threads if rows >= _LEAST_THREADED_ROWS else 1


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Kept, since a new thread starts on its maker's core. A forked process gets its own."""
    return ThreadPoolExecutor(_MOST_HELPERS, "rulec")


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """The caller is one of the threads, so no work waits for another to be woken.

    If several items fail, the error is that of the first, as it would be in one thread.
    """
    listed = list(items)
    threads = min(threads, len(listed))
    if threads <= 1:
        return [work(item) for item in listed]
    # A helper lets go of `take_turns` in its own time, so that must end up holding no data.
    waiting = iter([(index, partial(work, item)) for index, item in enumerate(listed)])
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def take_turns() -> None:
        try:
            for index, turn in waiting:
                results[index] = turn()
        except Exception as error:
            errors[index] = error
            list(waiting)  # So that the others stop too.

    others = [_helpers(os.getpid()).submit(take_turns) for _ in range(threads - 1)]
    try:
        take_turns()
    finally:
        list(waiting)  # After an interrupt, wait only for what is under way.
        for other in wait([other for other in others if not other.cancel()]).done:
            other.result()
    if errors:
        raise errors[min(errors)]
    return [results.pop(index) for index in range(len(listed))]


def read_ahead(items: Iterator[Item], head_start: int) -> Iterator[Item]:
    """Start on so many items at once, in a thread. Once those are used, stay one ahead."""
    pool = ThreadPoolExecutor(1)

    def next_if_any() -> list[Item]:
        return list(islice(items, 1))

    pending = deque(pool.submit(next_if_any) for _ in range(head_start))

    def in_order() -> Iterator[Item]:
        try:
            while found := pending.popleft().result():
                if not pending:
                    pending.append(pool.submit(next_if_any))
                yield found.pop()
        finally:
            pool.shutdown(cancel_futures=True)

    return in_order()


def one_behind(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Work on each item in turn in a thread, while the caller makes the next."""
    turns: list[Future[Result]] = []
    with ThreadPoolExecutor(1) as pool:
        for item in items:
            if turns:
                turns[-1].result()
            turns.append(pool.submit(work, item))
    return [turn.result() for turn in turns]
