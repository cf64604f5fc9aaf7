"""Putting small whole numbers in order by counting, in time that grows only with their number."""

from rulec.kernels import Array, at, step

BUCKETS = 2**11
_MOST_COMPARED = 20


@step
def radix_sort(keys: Array, count: int, lowest: int, width: int, buckets: Array) -> int:
    """Sort `count` keys, each a number << 32 | a tag, by number; return where they then start.

    The numbers lie within `width` bits above `lowest`, and `keys` has room for twice the count.
    """
    if count <= _MOST_COMPARED:
        for index in range(count):
            key, place = keys[index], count
            own = key >> 32 << 32 | index  # Equal numbers keep their order.
            for other in range(count):
                place += (keys[other] >> 32 << 32 | other) < own
            keys[at(place)] = key
        return count
    digit = 6
    while 1 << digit < min(2 * count, BUCKETS):
        digit += 1
    passes = (width + digit - 1) // digit
    digit = (width + passes - 1) // passes
    mask, origin = (1 << digit) - 1, lowest << 32
    source, target = 0, count
    for turn in range(passes):
        shift = 32 + turn * digit
        for bucket in range(mask + 1):
            buckets[bucket] = 0
        for index in range(source, source + count):
            buckets[at((keys[at(index)] - origin) >> shift & mask)] += 1
        place = target
        for bucket in range(mask + 1):
            buckets[bucket], place = place, place + buckets[bucket]
        for index in range(source, source + count):
            key = keys[at(index)]
            slot = at((key - origin) >> shift & mask)
            keys[at(buckets[slot])] = key
            buckets[slot] += 1
        source, target = target, source
    return source
