"""How fast trees are learned, frame to model, and in how much memory."""

import logging
from functools import partial

from rulec.learn.options import ALGORITHMS
from tests.benchmarks.harness import (
    best_times,
    geometric_mean,
    print_table,
    read_frame,
    splits,
    table_paths,
)
from tests.benchmarks.memory import peak_megabytes
from tests.benchmarks.peers import SklearnTree, c50_seconds, learn, ydf_tree
from tests.benchmarks.shapes import SHAPES, continuous

C50_TICK = 0.1
ENOUGH_SECONDS = 1.0


def run(folder):
    logging.getLogger("rulec").setLevel(logging.ERROR)
    large = {
        name: next(splits(read_frame(path), "large"))[0]
        for name, path in table_paths(folder, "large").items()
    }
    small = {name: read_frame(path) for name, path in table_paths(folder, "uci").items()}
    shapes = {name: make() for name, make in SHAPES.items()}
    for warm_up in (learn, SklearnTree, ydf_tree):
        warm_up(continuous(1000))
    logging.getLogger("absl").setLevel(logging.ERROR)  # YDF's, which it must have made first.
    header = ["table", "rulec s", "scikit-learn s", "YDF s", "C5.0 s", "× the fastest", "target"]
    print_table("Learning the large tables", header, beside_peers(large, c50_seconds, "≥ 5"))
    # C5.0 would take minutes on these, and is slower than YDF or scikit-learn on each.
    print_table("Learning other shapes", header, beside_peers(shapes, lambda _: None, None))
    header = ["table", "rulec ms", "scikit-learn ms", "×", "target"]
    print_table("Learning the small tables", header, beside_sklearn(small))
    print_table("Each preset, in seconds", ["table", *ALGORITHMS, "weighted"], presets(large))
    print_table("Two threads", ["table", "one s", "two s", "×", "target"], threads(large))
    header = ["table", "rulec MB", "scikit-learn MB", "×", "target"]
    print_table("Peak memory above the frame's", header, memory(large | shapes))
    header = ["measure", "100,000 rows", "1,000,000 rows", "×", "target"]
    print_table("Ten times the rows", header, scaling())


def beside_peers(frames, c50_clock, mean_target):
    ratios = []
    for name, frame in frames.items():
        own, *peers = (seconds(partial(work, frame)) for work in (learn, SklearnTree, ydf_tree))
        c50 = c50_clock(frame)
        # A time that rounds to nothing says only that it was under half a tick.
        ratios.append(min(peers if c50 is None else [*peers, max(c50, C50_TICK / 2)]) / own)
        yield name, own, *peers, c50, ratios[-1], "≥ 2"
    yield "geometric mean", None, None, None, None, geometric_mean(ratios), mean_target


def seconds(work):
    """The best of five runs, or of fewer if they are long enough for noise not to matter."""
    times = []
    while len(times) < 5 and sum(times) < ENOUGH_SECONDS:
        times += best_times(work, runs=1)
    return min(times)


def beside_sklearn(frames):
    ratios = []
    for name, frame in frames.items():
        own, peer = best_times(partial(learn, frame), partial(SklearnTree, frame), runs=9)
        ratios.append(peer / own)
        yield name, 1000 * own, 1000 * peer, ratios[-1], "≥ 1"
    yield "geometric mean", None, None, geometric_mean(ratios), None


def presets(frames):
    for name, frame in frames.items():
        works = [partial(learn, frame, algorithm=algorithm) for algorithm in ALGORITHMS]
        weighted = frame.copy()
        weighted.insert(0, "row weight", 0.5 + frame.index % 7 / 6)
        yield name, *best_times(*works, partial(learn, weighted, weight="row weight"), runs=1)


def threads(frames):
    frame = frames["covertype"]
    one, two = best_times(*(partial(learn, frame, threads=count) for count in (1, 2)), runs=5)
    yield "covertype", one, two, one / two, "≥ 1.6"


def memory(frames):
    peaks = (peak_megabytes(learner, frames.values()) for learner in ("rulec", "sklearn"))
    for name, own, peer in zip(frames, *peaks, strict=True):
        yield name, own, peer, own / peer, "≤ 1"


def scaling():
    frames = [continuous(rows) for rows in (100_000, 1_000_000)]
    fewer, more = best_times(*(partial(learn, frame) for frame in frames))
    yield "seconds", fewer, more, more / fewer, "≤ 14"
    fewer, more = peak_megabytes("rulec", frames)
    yield "MB", fewer, more, more / fewer, "≤ 11"
