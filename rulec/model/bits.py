"""Python integers as sets of small numbers."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

_Key = TypeVar("_Key")


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def highest(mask: int) -> int:
    return mask.bit_length() - 1


def middle(mask: int) -> int:
    """The first member from halfway between the lowest and the highest."""
    half = (lowest(mask) + highest(mask)) // 2
    return half + lowest(mask >> half)


def below(bit: int) -> int:
    return (1 << bit) - 1


def without(mask: int, removed: int) -> int:
    """Quicker on long masks than `mask & ~removed`, which makes a negative number."""
    return mask ^ (mask & removed)


def union_of(masks: Iterable[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union


def members(mask: int) -> Iterator[int]:
    digits = f"{mask:b}"
    last = len(digits) - 1
    at = digits.rfind("1")
    while at >= 0:
        yield last - at
        at = digits.rfind("1", 0, at)


def borders(mask: int) -> list[int]:
    """Where each run of members starts and stops, ascending."""
    changes, found = mask ^ (mask << 1), []
    while changes:
        found.append(changes.bit_length() - 1)
        changes ^= 1 << found[-1]
    return found[::-1]


def runs(mask: int) -> Iterator[tuple[int, int]]:
    edges = iter(borders(mask))
    return zip(edges, edges, strict=True)


def positions_by(keys: Iterable[_Key]) -> dict[_Key, int]:
    """For each distinct key, the set of the positions at which it stands."""
    found: dict[_Key, int] = {}
    for position, key in enumerate(keys):
        found[key] = found.get(key, 0) | 1 << position
    return found
