"""From a file or a frame to typed columns, beside pandas reading the same file."""

import logging
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from rulec.data.sources import open_source
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths


def typed(data):
    return open_source(data).infer()


def generated_files(folder):
    """Continuous columns, whose cells never repeat, with what pandas needs to be told of each."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 20)).round(6))
    frame = frame.add_prefix("x")
    for name, spelling in (("points", {}), ("decimal commas", {"sep": ";", "decimal": ","})):
        path = folder / f"{name}.csv"
        frame.to_csv(path, index=False, **spelling)
        yield f"200,000 × 20, {name}", path, partial(pd.read_csv, path, **spelling)


def measured(name, path, with_pandas):
    frame = with_pandas()
    ours, theirs, from_frame = best_times(partial(typed, path), with_pandas, partial(typed, frame))
    return name, ours, theirs, theirs / ours, from_frame


def run(folder):
    public = table_paths(folder, "large").items()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        files = [(name, path, partial(read_frame, path)) for name, path in public]
        print_table(
            "Reading and typing a table, in seconds",
            ["table", "rulec, from CSV", "pandas.read_csv", "ratio", "rulec, from a frame"],
            (measured(*each) for each in [*files, *generated_files(Path(scratch))]),
        )
    logging.disable(logging.NOTSET)
