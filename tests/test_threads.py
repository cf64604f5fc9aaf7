import weakref
from itertools import count
from threading import Event

import pytest

from rulec.threads import in_threads, one_behind, read_ahead


def test_results_keep_the_order_of_the_items():
    assert in_threads(str, range(100), 3) == list(map(str, range(100)))


def test_the_error_is_that_of_the_first_item_that_fails():
    second_failed = Event()

    def fail(item):
        if item == 0:
            second_failed.wait(10)
        second_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        in_threads(fail, range(2), 2)


def test_reading_ahead_gives_every_item_and_then_the_error():
    def items():
        yield from [0, None, 2]
        raise ValueError("damaged")

    assert list(read_ahead(iter(range(10)), 3)) == list(range(10))
    ahead = read_ahead(items(), 8)
    assert [next(ahead) for _ in range(3)] == [0, None, 2]
    with pytest.raises(ValueError, match="damaged"):
        next(ahead)


def test_reading_ahead_is_bounded():
    numbers = count()
    ahead = read_ahead(numbers, 4)
    assert [next(ahead) for _ in range(10)] == list(range(10))
    ahead.close()
    assert next(numbers) <= 11


def test_nothing_follows_a_failure_behind():
    done = []

    def work(item):
        done.append(1 / item)

    with pytest.raises(ZeroDivisionError):
        one_behind(work, [1, 0, 2])
    assert done == [1]
    assert one_behind(str, range(3)) == ["0", "1", "2"]


def test_no_helper_holds_on_to_work_that_is_done():
    for _ in range(500):
        table = set()
        alive = weakref.ref(table)
        assert in_threads(table.union, [(), ()], 2) == [set(), set()]
        del table
        assert alive() is None
