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


def untidy_files(folder, rows=300_000):
    """A log of sales with a remark on each, saved in the ways that cost a reader most."""
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**8, rows), "s")
    remarks = np.char.add("remark ", rng.permutation(rows).astype(str))
    frame = pd.DataFrame({"at": moments, "sum": rng.random(rows).round(4), "remark": remarks})
    broken = frame.assign(remark=frame.remark.mask(frame.index % 20 == 0, "two\nlines"))
    iso, american = "%Y-%m-%d %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"
    for name, table, spelling, footer in (
        ("tidy", frame, iso, ""),
        ("quoted line breaks", broken, iso, ""),
        ("a footer", frame, iso, "The end\n"),
        ("American times", frame, american, ""),
    ):
        path = folder / f"{name}.csv"
        path.write_text(table.to_csv(index=False, date_format=spelling) + footer)
        told = {"parse_dates": ["at"], "date_format": spelling, "nrows": rows}
        yield f"{rows:,} sales, {name}", path, partial(pd.read_csv, path, **told)


def measured(name, path, with_pandas):
    frame = with_pandas()
    ours, theirs, from_frame = best_times(partial(typed, path), with_pandas, partial(typed, frame))
    return name, ours, theirs, theirs / ours, from_frame


def run(folder):
    public = table_paths(folder, "large").items()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        files = [(name, path, partial(read_frame, path)) for name, path in public]
        files += [*generated_files(Path(scratch)), *untidy_files(Path(scratch))]
        print_table(
            "Reading and typing a table, in seconds",
            ["table", "rulec, from CSV", "pandas.read_csv", "ratio", "rulec, from a frame"],
            (measured(*each) for each in files),
        )
    logging.disable(logging.NOTSET)
