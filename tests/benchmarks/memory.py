"""The peak memory of learning above the frame's own, measured in a fresh process on Linux."""

import ctypes
import gc
import logging
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.benchmarks.peers import SklearnTree, learn


def peak_megabytes(learner, frame):
    """`learner` is "rulec" or "sklearn"."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, learner, frame).result()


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
