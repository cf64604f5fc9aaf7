"""Seeded tables, and putting them into an engine."""

from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa

from rulec.data.database import connect

LEARNING_ENGINES = ("duckdb", "postgres", "spark")


def mixed_table(rows=400, seed=0, noise=0.1, nans=0.03):
    """Every type of input, some with gaps, and three classes that hang on most of them."""
    rng = np.random.default_rng(seed)
    size, count = rng.normal(size=rows).round(2), rng.integers(0, 12, rows)
    colour = rng.choice(["red", "green", "blue", "it's", " red", "${x}\\"], rows)
    flag, day = rng.random(rows) < 0.4, rng.integers(0, 90, rows)
    score = size + (count > 6) + np.char.endswith(colour, "red") * 1.2 - flag + (day > 60)
    label = np.where(
        rng.random(rows) < noise, rng.integers(0, 3, rows), np.digitize(score, [0, 1.3])
    )

    def gaps(values, share=0.1):
        return pa.array(values, mask=rng.random(rows) < share)

    return pa.table(
        {
            "size": gaps(np.where(rng.random(rows) < nans, np.nan, size)),
            "count": count,
            "the colour": gaps(colour),
            "label": gaps(flag),
            "day": [date(2026, 1, 1) + timedelta(int(each)) for each in day],
            "node": [datetime(2026, 1, 1) + timedelta(hours=int(each)) for each in day + count],
            "weight": rng.integers(0, 4, rows),
            "share": rng.random(rows).round(3),
            "grade": gaps(np.array(["low", "mid", "top"])[label], 0.02),
        }
    )


def store(url, name, table):
    with connect(url, writable=True) as database:
        with database.staged(table) as staged:
            storage = " ENGINE = Memory" * (database.dialect.name == "clickhouse")
            database.execute(f"CREATE TABLE {name}{storage} AS SELECT * FROM {staged}")
        database.commit()
    return name


def table_names(engine):
    if engine.name == "spark":
        return {row["tableName"] for row in engine.rows("SHOW TABLES")}
    with connect(engine.url) as database:
        return set(database.query(database.tables_query).column(1).to_pylist())
