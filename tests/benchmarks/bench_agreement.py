"""The long run: does generated code answer as the evaluator does, on every engine?

It takes a quarter of an hour or more. RULEC_MODELS and RULEC_ENGINES narrow it.
"""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack

import rulec
from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.verify.replies import evaluator_replies, python_replies, sql_replies
from rulec.data.database import connect
from rulec.data.sources import open_source
from rulec.emit.python import emit_python, load_module
from rulec.model.types import Type
from rulec.plan.scoring import input_types
from tests.benchmarks.harness import print_table, read_frame, splits, table_paths
from tests.emit.sql.test_agreement import seeded_model
from tests.engine_servers import ENGINES, Engines

MODELS = int(os.environ.get("RULEC_MODELS", 2000))
CHOSEN = os.environ.get("RULEC_ENGINES", ",".join(ENGINES)).split(",")
ROWS_A_MODEL = 500
# Python, SQLite and DuckDB answer every test row. The others take rows in through a query.
EVERY_ROW, SAMPLE, CHUNK = ("sqlite", "duckdb"), 4_000, 100_000


def compare(databases, model, rows, tally, limit=None):
    """Add each target's rows, disagreements and seconds to the tally."""
    decision = model.decision()
    expected = list(evaluator_replies(model, decision, rows))
    for name, database in {"python": None, **databases}.items():
        part = rows[:limit] if database and name not in EVERY_ROW else rows
        if not part:
            continue
        start = time.perf_counter()
        if database:
            replies = sql_replies(database, model, decision, part)
        else:
            replies = list(python_replies(load_module(emit_python(model)), decision, part))
        pairs = zip(expected[: len(part)], replies, strict=True)
        tally[name, "wrong"] += sum(not wanted.agrees(got) for wanted, got in pairs)
        tally[name, "rows"] += len(part)
        tally[name, "seconds"] += time.perf_counter() - start


def lines(databases, tally, *about):
    for name in ("python", *databases):
        yield *about, name, tally[name, "rows"], tally[name, "wrong"], tally[name, "seconds"]


def mixed_rows(model, rng):
    """Edge rows, made up to the number with rows that take each cell from a different one."""
    rows = edge_rows(model, limit=ROWS_A_MODEL)
    extra = range(ROWS_A_MODEL - len(rows))
    return rows + [{name: rng.choice(rows)[name] for name in rows[0]} for _ in extra]


def random_models(databases):
    tally = Counter()
    for seed in range(MODELS):
        model = seeded_model(seed)
        compare(databases, model, mixed_rows(model, random.Random(seed)), tally)
    return lines(databases, tally, MODELS)


def damaged(row, types, rng):
    """A tenth of the cells blanked, and a twentieth of the categories unseen."""
    changed = {name: None for name in row if rng.random() < 0.1}
    texts = (name for name in row if types[name] is Type.TEXT)
    return row | changed | {name: "never seen" for name in texts if rng.random() < 0.05}


def learned_models(databases, folder):
    rng = random.Random(0)
    for name, path in table_paths(folder, "large").items():
        train, test = next(splits(read_frame(path), "large"))
        model = rulec.learn(train, target=train.columns[-1]).model
        types, tally = input_types(model, None), Counter()
        for start in range(0, len(test), CHUNK):
            rows = open_source(test[start : start + CHUNK]).read(types).to_rows()
            both = [each for row in rows for each in (row, damaged(row, types, rng))]
            compare(databases, model, both, tally, 0 if start else SAMPLE)
        yield from lines(databases, tally, name, len(model.decision().rules))


def run(folder):
    columns = ["target", "rows", "disagreements (0)", "seconds"]
    with Engines() as engines, ExitStack() as stack:
        databases = {name: stack.enter_context(connect(engines.url(name))) for name in CHOSEN}
        print_table(
            "Learned models on their test rows, as they are and damaged",
            ["table", "rules", *columns],
            learned_models(databases, folder),
        )
        print_table("Random models", ["models", *columns], random_models(databases))
