"""How functions become machine code: compiled on first use, cached, and free of the GIL.

Kernels take and fill arrays and allocate nothing. That spares them reference counting, which
otherwise costs more than the work itself at a small node.
"""

import math
import mmap
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numba.core import event, types
from numba.extending import is_jitted

from rulec.messages import notice

Function = TypeVar("Function", bound=Callable[..., Any])
Array = np.ndarray[Any, Any]
Record = Any  # One element of a structured array, whose fields a kernel reads as attributes.

# Marks an index as not negative, which saves numba's wrap-around test in a hot loop.
at: Any = np.uint64

_LEAST_MAPPED = 2**19
_njit: Any = partial(cast(Any, numba.njit), _nrt=False, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba notices edits to the function's own file only, but names its cache after this.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    compiled = _njit(nogil=True)(function)
    with suppress(RuntimeError):  # No folder can be written to, so each process compiles anew.
        compiled.enable_caching()
        _load_without_the_compiler(compiled._cache)
    return cast(Function, _compiled_once(compiled))


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _compiled_once(_njit(no_cpython_wrapper=True)(function)))


def inline(function: Function) -> Function:
    """A `step` that is copied into its callers."""
    compiled = _njit(no_cpython_wrapper=True, forceinline=True)(function)
    return cast(Function, _compiled_once(compiled))


def _load_without_the_compiler(cache: Any) -> None:
    """Before it reads its cache, numba imports all that it can compile, and its allocator.

    That is a tenth of a short command's time, and finished kernels need neither.
    """
    with suppress(AttributeError):  # A later numba may do this otherwise, and is left to it.
        load, guard = cache._load_overload, cache._guard_against_spurious_io_errors

        def load_overload(signature: Any, context: Any) -> Any:
            with guard():
                return load(signature, context)

        cache.load_overload = load_overload


def _compiled_once(compiled: Any) -> Any:
    """Pass integers as int64. numba would compile again for each width and each constant."""
    resolve = compiled.get_call_template

    def widened(arguments: Any, keywords: Any) -> Any:
        kinds = [types.int64 if _fits_int64(each) else each for each in arguments]
        return resolve(kinds, keywords)

    compiled.get_call_template = widened
    return compiled


def _fits_int64(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and kind != types.uint64


def records(whole: str, real: str = "") -> np.dtype[Any]:
    """The dtype of records with these int32 and float64 fields."""
    fields = [(name, "f8") for name in real.split()] + [(name, "i4") for name in whole.split()]
    return np.dtype(fields, align=True)


def scratch(shape: tuple[int, ...], dtype: Any) -> Array:
    """Like `np.empty`, for room that may go unused. Only the pages that get written take memory,
    and they go back to the system at once, neither of which numpy's allocator promises."""
    size = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
    if size < _LEAST_MAPPED:
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


def enlarged(array: Array, length: int) -> Array:
    """The array itself if it is long enough, or else a copy with room to spare."""
    if len(array) >= length:
        return array
    larger = scratch((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _fingerprint(module: str) -> int:
    """A checksum of the module and of those with kernels or records that it draws on."""
    reached = [module]
    for name in reached:
        for each in vars(sys.modules[name]).values():
            origin = getattr(each, "__module__", None) or ""
            is_new = origin.startswith("rulec.") and origin not in reached
            if is_new and (is_jitted(each) or _defines_kernels(origin)):
                reached.append(origin)
    return crc32(b"".join(map(_source, sorted(reached))))


@cache
def _defines_kernels(module: str) -> bool:
    return bool(re.search(rb"@(kernel|step|inline)|records\(", _source(module)))


@cache
def _source(module: str) -> bytes:
    return Path(sys.modules[module].__file__ or "").read_bytes()


class _FirstCompile(event.Listener):
    """numba raises this event only after it has missed its cache."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith("rulec."):
            self.told = True
            notice("Compiling kernels for this machine; later runs use the cache.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())  # type: ignore[no-untyped-call]
