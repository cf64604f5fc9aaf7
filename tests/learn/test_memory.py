import gc

import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.garbage import collector_paused
from rulec.learn.grow.table import RankTable
from rulec.learn.tree import Tree


@pytest.mark.parametrize("options", [{}, {"in_database": True, "fetch_rows": 100_000}])
def test_tables_and_trees_are_freed_without_the_cycle_collector(options, tmp_path):
    """A table that is larger than memory is finished in batches, and each must go in its turn."""
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 50, (120_000, 6))).add_prefix("x")
    frame.assign(y=(frame.x0 + frame.x1 > 50) ^ (frame.x2 < 5)).to_parquet(tmp_path / "t.parquet")

    def alive():
        return sum(type(each) in (RankTable, Tree) for each in gc.get_objects())

    rulec.learn(tmp_path / "t.parquet", "y", threads=2, **options)  # Compiling leaves cycles.
    gc.collect()
    before = alive()
    with collector_paused():
        rulec.learn(tmp_path / "t.parquet", "y", threads=2, **options)
        assert alive() == before
