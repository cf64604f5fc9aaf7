"""The peak memory of learning above the frame's own, measured in a fresh process on Linux."""

import ctypes
import gc
import logging
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.peers import SklearnTree, learn


def peak_megabytes(learner, frames):
    """By frame. `learner` is "rulec" or "sklearn", which leaves a core free for a second run."""
    context = get_context("forkserver")
    context.set_forkserver_preload([__name__, "numba", "sklearn.tree"])
    with ProcessPoolExecutor(1 + (learner == "sklearn"), context, max_tasks_per_child=1) as pool:
        return list(pool.map(partial(_measure, learner), frames))


def _measure(learner, frame):
    logging.getLogger("rulec").setLevel(logging.ERROR)
    work = learn if learner == "rulec" else SklearnTree
    work(frame.head(3000))  # Imports and kernels are not the table's memory.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _status("VmRSS")
    work(frame)
    return _status("VmHWM") - before


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
