"""How fast trees are learned, frame to model, and in how much memory."""

import logging
from functools import cache, partial

from rulec.learn.options import ALGORITHMS
from tests.benchmarks.harness import (
    best_times,
    geometric_mean,
    print_table,
    read_frame,
    splits,
    table_paths,
)
from tests.benchmarks.peers import SklearnTree, c50_seconds, learn, ydf_tree
from tests.benchmarks.shapes import HARD_SHAPES, SHAPES, continuous
from tests.benchmarks.speed.memory import peak_megabytes
from tests.benchmarks.speed.targets import Figure

C50_TICK = 0.1
ENOUGH_SECONDS = 1.0


@cache
def large_tables(folder):
    paths = table_paths(folder, "large").items()
    return {name: next(splits(read_frame(path), "large"))[0] for name, path in paths}


@cache
def other_shapes():
    return {name: make() for name, make in SHAPES.items()}


def beside_peers(folder):
    for warm_up in (learn, SklearnTree, ydf_tree):
        warm_up(continuous(1000))
    logging.getLogger("absl").setLevel(logging.ERROR)  # YDF's, which it must have made first.
    header = ["table", "rulec s", "scikit-learn s", "YDF s", "C5.0 s", "× the fastest"]
    rows = (_beside_three(*each, c50_seconds) for each in large_tables(folder).items())
    ratios = [row[-1] for row in print_table("Learning the large tables", header, rows)]
    work = "`rulec.learn`, large tables"
    yield Figure(work, "× the fastest peer, geometric mean", geometric_mean(ratios), 5)
    yield Figure(work, "× the fastest peer, at worst", min(ratios), 2)

    # C5.0 would take minutes on these, and is slower than YDF or scikit-learn on each.
    rows = (_beside_three(*each, lambda _: None) for each in other_shapes().items())
    worst = min(row[-1] for row in print_table("Learning other shapes", header, rows))
    yield Figure("`rulec.learn`, generated shapes", "× the fastest peer, at worst", worst, 2)
    rows = (_beside_three(name, make(), lambda _: None) for name, make in HARD_SHAPES.items())
    print_table("Learning hard shapes", header, rows)

    header = ["table", "rulec ms", "scikit-learn ms", "×"]
    rows = (_beside_sklearn(*each) for each in table_paths(folder, "uci").items())
    worst = min(row[-1] for row in print_table("Learning the small tables", header, rows))
    yield Figure("`rulec.learn`, small tables", "× scikit-learn, at worst", worst, 1)

    rows = (_presets(*each) for each in large_tables(folder).items())
    print_table("Each preset, in seconds", ["table", *ALGORITHMS, "weighted"], rows)


def _beside_three(name, frame, c50_clock):
    own, *peers = (_seconds(partial(work, frame)) for work in (learn, SklearnTree, ydf_tree))
    c50 = c50_clock(frame)
    # A time that rounds to nothing says only that it was under half a tick.
    fastest = min(peers if c50 is None else [*peers, max(c50, C50_TICK / 2)])
    return name, own, *peers, c50, fastest / own


def _seconds(work):
    """The best of five runs, or of fewer if they are long enough for noise not to matter."""
    times = []
    while len(times) < 5 and sum(times) < ENOUGH_SECONDS:
        times += best_times(work, runs=1)
    return min(times)


def _beside_sklearn(name, path):
    frame = read_frame(path)
    own, peer = best_times(partial(learn, frame), partial(SklearnTree, frame), runs=30)
    return name, 1000 * own, 1000 * peer, peer / own


def _presets(name, frame):
    works = [partial(learn, frame, algorithm=algorithm) for algorithm in ALGORITHMS]
    weighted = frame.copy()
    weighted.insert(0, "row weight", 0.5 + frame.index % 7 / 6)
    return name, *best_times(*works, partial(learn, weighted, weight="row weight"), runs=1)


def two_threads(folder):
    def timed(name, frame):
        one, two = best_times(*(partial(learn, frame, threads=n) for n in (1, 2)), runs=21)
        return name, one, two, one / two

    rows = (timed(*each) for each in (large_tables(folder) | other_shapes()).items())
    rows = print_table("Two threads", ["table", "one s", "two s", "×"], rows)
    ratios = {row[0]: row[-1] for row in rows}
    yield Figure("two threads, covertype", "× one thread", ratios["covertype"], 1.6)


def memory(folder):
    frames = large_tables(folder) | other_shapes()
    peaks = (peak_megabytes(learner, frames.values()) for learner in ("rulec", "sklearn"))
    rows = [(name, own, peer, own / peer) for name, own, peer in zip(frames, *peaks, strict=True)]
    print_table(
        "Peak memory above the frame's", ["table", "rulec MB", "scikit-learn MB", "×"], rows
    )
    worst = max(row[-1] for row in rows)
    yield Figure("peak memory above the frame's", "× scikit-learn's, at worst", worst, most=1)


def growth_by_rows(_):
    frames = [continuous(rows) for rows in (100_000, 1_000_000)]
    work = "learning 1,000,000 rows"
    fewer, more = best_times(*(partial(learn, frame) for frame in frames))
    yield Figure(work, "× the time of 100,000", more / fewer, most=14)
    fewer, more = peak_megabytes("rulec", frames)
    yield Figure(work, "× the memory of 100,000", more / fewer, most=11)
