"""Showing progress on standard error, once work has gone on long enough to need it."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from rulec.messages import progress_listener

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 5.0


class _Display:
    """A bar on a terminal; in a log, a line now and then."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: Progress | None = None

    def __call__(self, task: str, fraction: float) -> None:
        if fraction >= 1:
            self._stack.close()
            self._bar = None
        if fraction >= 1 or time.monotonic() < self._due:
            return
        if not sys.stderr.isatty():
            print(f"{task}: {fraction:.0%}", file=sys.stderr)
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            return
        bar = self._bar = self._bar or self._start_bar()
        bar.update(bar.task_ids[0], description=task, completed=fraction)

    def _start_bar(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task("", total=1)
        return self._stack.enter_context(bar)


@contextmanager
def showing_progress() -> Iterator[None]:
    with ExitStack() as stack:
        token = progress_listener.set(_Display(stack))
        try:
            yield
        finally:
            progress_listener.reset(token)
