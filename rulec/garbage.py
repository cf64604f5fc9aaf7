"""Keeping Python's cycle collector out of work that builds many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Also a decorator. The collector would scan a growing model again and again, for nothing."""
    if not gc.isenabled():  # Another thread's pause may end now, and this one must not undo that.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
