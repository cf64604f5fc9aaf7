"""What every benchmark suite shares: timing, the public tables and printing."""

import statistics
import time

import pandas as pd


def best_times(*works, runs=3):
    """Each callable's fastest run in seconds. They take turns, so noise falls on all alike."""
    best = [float("inf")] * len(works)
    for _ in range(runs):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def table_paths(shared, group):
    """The files of `uci` or `large`, by table name."""
    return {path.name.split(".")[0]: path for path in sorted(shared.glob(f"data/{group}/*.csv*"))}


def read_frame(path):
    """A public table, in which only an empty cell is missing. The class is last, and text."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    return frame.astype({frame.columns[-1]: str})


def splits(frame, group):
    """(train, test) pairs: even against odd rows for `large`, ten folds for `uci`."""
    parts, tested = (2, [1]) if group == "large" else (10, range(10))
    for part in tested:
        held = frame.index % parts == part
        yield frame[~held].reset_index(drop=True), frame[held].reset_index(drop=True)


geometric_mean = statistics.geometric_mean


def print_table(title, header, rows):
    """Print Markdown, a row as soon as it is measured. Returns the rows."""

    def shown(cell):
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 1000 else f"{cell:.4g}"
        return "" if cell is None else str(cell)

    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    printed = []
    for row in rows:
        print(f"| {' | '.join(map(shown, row))} |", flush=True)
        printed.append(row)
    return printed
