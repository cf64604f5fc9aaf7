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
    header = ["table", "rulec s", "scikit-learn s", "YDF s", "C5.0 s", "× the fastest"]
    print_table(
        "Learning the large tables (target: 5× as a geometric mean, 2× on each)",
        header,
        beside_peers(folder, large, runs=3),
    )
    print_table("Learning other shapes (target: 2×)", header, beside_peers(folder, shapes, runs=1))
    print_table(
        "Learning the small tables (target: 1×)",
        ["table", "rulec ms", "scikit-learn ms", "×"],
        beside_sklearn(small),
    )
    print_table("Each preset, in seconds", ["table", *ALGORITHMS, "weighted"], presets(large))
    print_table("Two threads (target: 1.6×)", ["table", "one s", "two s", "×"], threads(large))
    print_table(
        "Peak memory above the frame's (target: at most 1×)",
        ["table", "rulec MB", "scikit-learn MB", "×"],
        memory(large | shapes),
    )
    print_table(
        "Ten times the rows (target: at most 14× the time and 11× the memory)",
        ["measure", "100,000 rows", "1,000,000 rows", "×"],
        scaling(),
    )


def beside_peers(folder, frames, runs):
    ratios = []
    for name, frame in frames.items():
        peers = best_times(partial(SklearnTree, frame), partial(ydf_tree, frame), runs=runs)
        (own,) = best_times(partial(learn, frame))
        c50 = c50_seconds(folder, frame)
        # A time that rounds to nothing says only that it was under half a tick.
        ratios.append(min(peers if c50 is None else [*peers, max(c50, C50_TICK / 2)]) / own)
        yield name, own, *peers, c50, ratios[-1]
    yield "geometric mean", None, None, None, None, geometric_mean(ratios)


def beside_sklearn(frames):
    ratios = []
    for name, frame in frames.items():
        own, peer = best_times(partial(learn, frame), partial(SklearnTree, frame), runs=7)
        ratios.append(peer / own)
        yield name, 1000 * own, 1000 * peer, ratios[-1]
    yield "geometric mean", None, None, geometric_mean(ratios)


def presets(frames):
    for name, frame in frames.items():
        works = [partial(learn, frame, algorithm=algorithm) for algorithm in ALGORITHMS]
        weighted = frame.copy()
        weighted.insert(0, "row weight", 0.5 + frame.index % 7 / 6)
        yield name, *best_times(*works, partial(learn, weighted, weight="row weight"), runs=1)


def threads(frames):
    frame = frames["covertype"]
    one, two = best_times(*(partial(learn, frame, threads=count) for count in (1, 2)), runs=5)
    yield "covertype", one, two, one / two


def memory(frames):
    for name, frame in frames.items():
        own, peer = (peak_megabytes(learner, frame) for learner in ("rulec", "sklearn"))
        yield name, own, peer, own / peer


def scaling():
    frames = [continuous(rows) for rows in (100_000, 1_000_000)]
    fewer, more = best_times(*(partial(learn, frame) for frame in frames))
    yield "seconds", fewer, more, more / fewer
    fewer, more = (peak_megabytes("rulec", frame) for frame in frames)
    yield "MB", fewer, more, more / fewer
