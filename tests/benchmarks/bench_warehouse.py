"""Learning inside engines: the same rules, 50 million rows in 2 GB, and Spark against MLlib.

RULEC_WAREHOUSE_PARTS picks among same, large and spark. RULEC_LARGE_ROWS sets the large size,
of which the generated table for Spark is a twenty-fifth. The whole takes about 15 minutes.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import rulec
from rulec.data.database import connect
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths
from tests.engine_servers import Engines
from tests.warehouse.tables import LEARNING_ENGINES

CAP = 2 * 10**9
LARGE_ROWS = int(os.environ.get("RULEC_LARGE_ROWS", 50_000_000))
SPARK_ROWS, SPARK_DEPTH = LARGE_ROWS // 25, 8


def run(folder):
    parts = os.environ.get("RULEC_WAREHOUSE_PARTS", "same,large,spark").split(",")
    with tempfile.TemporaryDirectory(prefix="rulec-") as scratch:
        if "large" in parts:
            print_table(
                "Learning and scoring Parquet with the address space capped at 2 GB",
                [
                    "rows",
                    "learn s",
                    "peak MB",
                    "rules",
                    "error",
                    "score s",
                    "peak MB",
                    "learning against linear (target 1.2)",
                    "scoring against linear",
                ],
                large_rows(Path(scratch)),
            )
        with Engines() as engines:
            if "same" in parts:
                print_table(
                    "Rules learned inside an engine, with --fetch-rows at 2% of the table",
                    ["table", "engine", "rules", "same as in memory", "seconds"],
                    same_rules(folder, engines, Path(scratch)),
                )
            if "spark" in parts:
                print_table(
                    f"Spark local[2] at depth {SPARK_DEPTH}, against MLlib's decision tree",
                    [
                        "table",
                        "rulec fetches",
                        "learn s",
                        "MLlib s",
                        "ratio (target 1, aim 2)",
                        "error %",
                        "MLlib error %",
                        "score s",
                        "MLlib s",
                        "ratio (target 2)",
                    ],
                    against_mllib(folder, engines, Path(scratch)),
                )


def write_generated(path, rows, seed=0):
    """Eleven inputs of mixed kinds, and a class that hangs on six of them and on chance."""
    rng = np.random.default_rng(seed)
    regions, plans = pa.array([f"region {n}" for n in range(20)]), pa.array(["a", "b", "c", "d"])

    def part(size):
        x, income = rng.normal(size=(3, size)), rng.lognormal(10, 0.6, size).round(2)
        age, region, plan = (rng.integers(0, most, size) for most in (70, 20, 4))
        odds = 3 * (x[0] > 0.3) + x[1] * (plan < 2) - 2 * (income > 30000) + (region % 3 == 0)
        odds += (age < 12) * 2 - 1
        columns = {"x0": x[0], "x1": x[1], "x2": pa.array(x[2], mask=rng.random(size) < 0.05)}
        columns |= {"income": income, "age": age + 18, "visits": rng.poisson(4, size)}
        columns |= {"score": rng.integers(0, 1000, size), "ratio": rng.random(size).round(3)}
        columns |= {"region": regions.take(region), "plan": plans.take(plan)}
        label = pa.array(["no", "yes"]).take((rng.logistic(0, 0.5, size) < odds) * 1)
        return pa.table(columns | {"member": rng.random(size) < 0.3, "label": label})

    with pq.ParquetWriter(path, part(1).schema) as writer:
        for start in range(0, rows, 500_000):
            writer.write_table(part(min(500_000, rows - start)))


def capped(*arguments):
    """Run a command under the cap: its output, seconds and peak of resident memory."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "rulec", *map(str, arguments)],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"rulec {arguments[0]} failed"
    return output, time.perf_counter() - start, usage.ru_maxrss >> 10


def large_rows(scratch):
    data, model, scored = (scratch / name for name in ("t.parquet", "m.rules", "scored.parquet"))
    write_generated(data, 300_000)
    capped("learn", data, "-t", "label", "-o", model, "--in-database")  # Compiles the kernels.
    capped("predict", model, data, "-o", scored)
    per_row = None
    for rows in (LARGE_ROWS // 10, LARGE_ROWS):
        write_generated(data, rows)
        output, *learning = capped("learn", data, "-t", "label", "-o", model, "--json")
        _, *scoring = capped("predict", model, data, "-o", scored)
        per_row = per_row or (learning[0] / rows, scoring[0] / rows)
        growth = [learning[0] / rows / per_row[0], scoring[0] / rows / per_row[1]]
        summary = json.loads(output)
        yield [f"{rows:,}", *learning, summary["rules"], summary["error"], *scoring, *growth]
    data.unlink(), scored.unlink()


def public_table(folder, name):
    return pa.Table.from_pandas(
        read_frame(table_paths(folder, "large")[name]), preserve_index=False
    )


def loaded(url, name, table, scratch):
    pq.write_table(table, path := scratch / f"{name}.parquet")
    with connect(url, writable=True) as database:
        if database.dialect.name == "postgres":
            types = {pa.int64(): "bigint", pa.float64(): "float8"}
            columns = (f'"{each.name}" {types.get(each.type, "text")}' for each in table.schema)
            database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            with database.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in table.to_pylist():
                    copy.write_row(list(row.values()))
            database.execute(f"ANALYZE {name}")
        elif database.dialect.name == "spark":
            database.session.read.parquet(str(path)).createOrReplaceTempView(name)
        else:
            database.execute(f"CREATE TABLE {name} AS FROM '{path}'")
        database.commit()
    return name


def same_rules(folder, engines, scratch):
    for name in ("adult", "nycflights13"):
        table = public_table(folder, name)
        target = table.column_names[-1]
        expected = str(rulec.learn(table, target))
        for engine in LEARNING_ENGINES:
            url = engines.url(engine)
            loaded(url, name, table, scratch)
            start = time.perf_counter()
            rules = rulec.learn(name, target, db=url, fetch_rows=len(table) // 50)
            seconds, size = time.perf_counter() - start, len(rules.model.decisions[0].rules)
            yield [name, engine, size, "yes" if str(rules) == expected else "NO", seconds]


def against_mllib(folder, engines, scratch):
    with connect(engines.url("spark")) as database:
        session = database.session
    for name in ("nycflights13", "covertype", "generated"):
        if name == "generated":
            write_generated(scratch / "generated.parquet", 2 * SPARK_ROWS)
            table = pq.read_table(scratch / "generated.parquet")
        else:
            table = public_table(folder, name)
        frames = []
        for half in (0, 1):
            path = scratch / f"{name}{half}.parquet"
            pq.write_table(table.take(np.arange(half, len(table), 2)), path, row_group_size=50_000)
            frames.append(session.read.parquet(str(path)))
        for fetches, *figures in race(*frames, table.column_names[-1]):
            yield [name, fetches, *figures]


def race(train, test, target):
    """Both start from the same frame of raw columns, and both give the class of each test row."""
    from pyspark.sql import functions as F

    def error(scored, truth):
        return 100 * scored.agg(F.avg((F.col("prediction") != truth).cast("int"))).first()[0]

    fitted = {}

    def fit(name, learner):
        return lambda: fitted.update({name: learner()})

    options = {"by default": {}, "nothing": {"fetch_rows": 0}}
    *own_times, peer_time = best_times(
        *(
            fit(name, partial(rulec.learn, train, target, max_depth=SPARK_DEPTH, **given))
            for name, given in options.items()
        ),
        fit("peer", lambda: mllib(train, target)),
        runs=2,
    )
    for name, own_time in zip(options, own_times, strict=True):
        scorings = (
            lambda name=name: error(test.select(target, fitted[name].to_spark()), F.col(target)),
            lambda: error(fitted["peer"](test), F.col("rulec_label")),
        )
        errors, (own, peer) = [each() for each in scorings], best_times(*scorings)
        yield [name, own_time, peer_time, peer_time / own_time, *errors, own, peer, peer / own]


def mllib(train, target):
    """MLlib takes numbers only, with no gaps, and needs a bin for each category."""
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler

    texts = [name for name, type in train.dtypes if type == "string" and name != target]
    indexed = [f"{name}_index" for name in texts]
    others = [name for name in train.columns if name not in (*texts, target)]
    indexer = StringIndexer(inputCols=texts, outputCols=indexed, handleInvalid="keep")
    stages = [
        StringIndexer(inputCol=target, outputCol="rulec_label"),
        *[indexer] * bool(texts),
        VectorAssembler(inputCols=others + indexed, outputCol="features"),
        DecisionTreeClassifier(
            labelCol="rulec_label",
            maxDepth=SPARK_DEPTH,
            maxBins=128,
            rawPredictionCol="",
            probabilityCol="",
        ),
    ]
    model = Pipeline(stages=stages).fit(train.fillna(-9999))
    return lambda rows: model.transform(rows.fillna(-9999))
