import gc
import weakref

from rulec.garbage import collector_paused


class Cycle:
    def __init__(self):
        self.itself = self


def test_cycles_that_are_made_in_a_pause_are_still_collected():
    with collector_paused():
        cycles = [Cycle() for _ in range(30_000)]
    first = weakref.ref(cycles[0])
    del cycles
    gc.collect()
    assert gc.isenabled()
    assert first() is None


def test_what_a_program_has_frozen_stays_frozen():
    gc.freeze()
    try:
        with collector_paused():
            kept = [Cycle() for _ in range(30_000)]
        assert gc.get_freeze_count() > 0
        assert id(kept) in map(id, gc.get_objects())
    finally:
        gc.unfreeze()
