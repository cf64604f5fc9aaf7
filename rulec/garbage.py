"""Keeping Python's cycle collector out of work that builds many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 20_000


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
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # They are now in the oldest generation, without the scans on the way.
        gc.enable()
