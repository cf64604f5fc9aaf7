"""Living under `ulimit -v`, which counts the memory that allocators reserve and never use."""

import os
import sys

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def is_capped() -> bool:
    if sys.platform != "linux":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def reserve_little() -> None:
    """Under such a cap, keep Arrow from reserving a gigabyte, and glibc 64 MB for each thread."""
    if not is_capped():
        return
    import ctypes

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)  # So that a large array leaves no hole in the heap.
