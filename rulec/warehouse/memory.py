"""How much more memory this process may take, under every cap that applies to it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_IF_UNKNOWN = 8 << 30
_LEAST = 64 << 20
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


def spare_memory() -> int:
    return max(_LEAST, min([_of_machine(), *_under_control_groups(), *_under_process_limits()]))


def _kilobytes(file: str, field: str) -> int:
    """A figure of Linux's in bytes, or 0 where there is none."""
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s*(\d+)", Path(file).read_text("utf-8"), re.MULTILINE):
            return int(found[1]) << 10
    return 0


def _of_machine() -> int:
    if sys.platform == "win32":
        return _IF_UNKNOWN
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return _kilobytes("/proc/meminfo", "MemAvailable") or installed // 2


def _under_control_groups(membership: Path = Path("/proc/self/cgroup")) -> Iterator[int]:
    """A container's limit, or that of any group above. Cached files give way, so do not count."""
    used = _kilobytes("/proc/self/status", "VmRSS")
    for line in membership.read_text("utf-8").splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        names = ["memory.limit_in_bytes"] if controllers else ["memory.max", "memory.high"]
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            for name in names:
                with suppress(OSError, ValueError):  # No such file, or "max" in it.
                    yield int((_CONTROL_GROUPS / controllers / folder / name).read_text()) - used


def _under_process_limits() -> Iterator[int]:
    if sys.platform == "win32":
        return
    import resource

    for limit, field in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        if (most := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
            yield most - _kilobytes("/proc/self/status", field)
