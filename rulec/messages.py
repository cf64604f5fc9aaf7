"""What rulec tells a user beside its results: notices, warnings and progress."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("rulec")

ProgressListener = Callable[[str, float], None]
progress_listener: ContextVar[ProgressListener | None] = ContextVar("progress", default=None)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def notice(text: str) -> None:
    """Say something that the user must not miss. Unless logging is set up, it goes to stderr."""
    if (held := _held.get()) is None:
        log.warning(text)
    else:
        held.append(text)


@contextmanager
def notices_held(held: list[str]) -> Iterator[None]:
    """Gather this thread's notices, so that those of several threads can be given in one order."""
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)


def progress(task: str, fraction: float) -> None:
    """Report how much of a long task is done, from 0 to 1."""
    if listener := progress_listener.get():
        listener(task, fraction)


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def shortened(text: str, most: int = 60) -> str:
    """A user's text, cut to fit in a message."""
    return text if len(text) <= most else text[:most] + "…"
