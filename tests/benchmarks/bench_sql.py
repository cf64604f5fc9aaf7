"""The generated SQL beside what a person would write for the same tree.

The hand-written forms test raw columns, and so are wrong for NaN, '' and text that rulec's handles.
"""

from functools import partial

import pandas as pd
import pyarrow as pa
from sklearn.tree import DecisionTreeClassifier

import rulec
from rulec.data.database import connect
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths
from tests.engine_servers import Engines

SETUPS = {
    "SQLite": ("sqlite", "", 100_000),
    "DuckDB": ("duckdb", "", 500_000),
    "PostgreSQL": ("postgres", "", 200_000),
    "PostgreSQL, JIT off": ("postgres", "?options=-cjit%3Doff", 200_000),
}
TREES = (("covertype", 600), ("adult", 1000))
SQLITE_DEPTH = 14  # Plain nesting any deeper overflows SQLite's parser.


def plain_nesting(tree, names, node=0):
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return f"'{tree.value[node].argmax()}'"
    test = f"{names[tree.feature[node]]} <= {tree.threshold[node]}"
    sides = plain_nesting(tree, names, left), plain_nesting(tree, names, right)
    return "CASE WHEN {} THEN {} ELSE {} END".format(test, *sides)


def flat_list(tree, names):
    whens, pending = [], [(0, [])]
    while pending:
        node, tests = pending.pop()
        if tree.children_left[node] < 0:
            whens.append(f"WHEN {' AND '.join(tests)} THEN '{tree.value[node].argmax()}'")
            continue
        for child, op in ((tree.children_right[node], ">"), (tree.children_left[node], "<=")):
            test = f"{names[tree.feature[node]]} {op} {tree.threshold[node]}"
            pending.append((child, [*tests, test]))
    return f"CASE {' '.join(whens)} END"


def numeric_table(path):
    """Categories become codes, which the peer's tree needs."""
    frame = read_frame(path)
    labels = pd.Series(frame.pop(frame.columns[-1]).factorize(sort=True)[0]).astype(str)
    columns = (
        column if column.dtype.kind in "if" else column.factorize(sort=True)[0]
        for _, column in frame.items()
    )
    return pd.DataFrame({f"x{at}": each for at, each in enumerate(columns)}).astype(float), labels


def measure(engines, folder):
    for name, leaves in TREES:
        frame, labels = numeric_table(table_paths(folder, "large")[name])
        fitted = DecisionTreeClassifier(
            max_leaf_nodes=leaves, max_depth=SQLITE_DEPTH, random_state=0
        ).fit(frame[:100_000], labels[:100_000])
        rules, tree, names = rulec.from_sklearn(fitted), fitted.tree_, list(frame)
        by_hand = plain_nesting(tree, names), flat_list(tree, names)
        for title, (engine, options, rows) in SETUPS.items():
            url = engines.url(engine) + options
            sample = frame.sample(rows, replace=True, random_state=0).reset_index(drop=True)
            ours = rules.compile("sql", db=url)
            with connect(url, writable=True) as database:
                with database.staged(pa.Table.from_pandas(sample)) as source:
                    database.execute(f"CREATE TABLE timed AS SELECT * FROM {source}")
                database.execute("ANALYZE timed")
                yield name, tree.n_leaves, title, rows, *timings(database, ours, *by_hand)


def timings(database, ours, nested, flat):
    def count(expression):
        sql = f"SELECT SUM(CASE WHEN {expression} = '1' THEN 1 ELSE 0 END) AS n FROM timed"
        return database.query(sql)["n"][0].as_py()

    assert count(ours) == count(nested)
    mine, plain = best_times(partial(count, ours), partial(count, nested), runs=5)
    [listed] = best_times(partial(count, flat), runs=1)  # Minutes, with PostgreSQL's JIT.
    return mine, listed, listed / mine, mine / plain


def run(folder):
    with Engines() as engines:
        print_table(
            "Generated SQL beside hand-written SQL",
            [
                "table",
                "leaves",
                "engine",
                "rows",
                "rulec s",
                "flat s",
                "flat ÷ rulec (≥ 5)",
                "rulec ÷ nested (≤ 1.1)",
            ],
            measure(engines, folder),
        )
