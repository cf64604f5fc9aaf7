"""The generated module, one row at a time, beside m2cgen and the ZEN rule engine."""

import json
import random

import m2cgen
import numpy as np
import zen

import rulec
from rulec.emit.python import load_module
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths
from tests.benchmarks.same_tree import SameTree

TRAINING_ROWS, ROWS = 20_000, 5_000
TABLE_RULES, TABLE_INPUTS, TABLE_ROWS = 100, 8, 500
WORDS = ["north", "south", "east", "west", "islands"]


def nanoseconds(rows, *works, runs):
    return [seconds / rows * 1e9 for seconds in best_times(*works, runs=runs)]


def beside_m2cgen(name, path):
    frame = read_frame(path)
    peer = SameTree(frame[:TRAINING_ROWS])
    ours = load_module(peer.coded_rules.compile("python"))
    theirs = load_module(m2cgen.export_to_python(peer.tree)).score
    matrix = peer.coded(frame[-ROWS:])
    their_rows = matrix.tolist()
    our_rows = matrix[:, [peer.names.index(each) for each in ours.INPUTS]].tolist()
    score = ours.score
    assert np.array_equal([score(*row) for row in our_rows], peer.tree.predict(matrix))
    times = nanoseconds(
        ROWS,
        lambda: [score(*row) for row in our_rows],
        lambda: [theirs(row) for row in their_rows],
        runs=30,
    )
    return name, peer.tree.get_n_leaves(), *times, times[1] / times[0], 1


def decision_table(rng):
    """The same random table as a rule file and as ZEN's JSON. Odd inputs are text."""
    names = [f"x{at}" for at in range(TABLE_INPUTS)]
    lines = [f"input {name}: {'text' if at % 2 else 'number'}" for at, name in enumerate(names)]
    lines.append("decision answer: integer")
    rows = []
    for rule in range(TABLE_RULES):
        tests, cells = [], dict.fromkeys(names, "")
        for at in sorted(rng.sample(range(TABLE_INPUTS), 5)):
            name, low = names[at], rng.randrange(60)
            words = ", ".join(map(json.dumps, rng.sample(WORDS, 2)))
            tests.append(f"{name} in {{{words}}}" if at % 2 else f"{low} <= {name} < {low + 40}")
            cells[name] = words if at % 2 else f"[{low}..{low + 40})"
        lines.append(f"if {' and '.join(tests)} then {rule}")
        rows.append({"_id": str(rule), "answer": str(rule), **cells})
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": name, "name": name, "field": name} for name in names],
        "outputs": [{"id": "answer", "name": "answer", "field": "answer"}],
        "rules": rows,
    }
    nodes = [
        {"id": "in", "name": "in", "type": "inputNode"},
        {"id": "table", "name": "table", "type": "decisionTableNode", "content": table},
        {"id": "out", "name": "out", "type": "outputNode"},
    ]
    edges = [
        {"id": source, "type": "edge", "sourceId": source, "targetId": target}
        for source, target in (("in", "table"), ("table", "out"))
    ]
    return "\n".join(lines), json.dumps({"nodes": nodes, "edges": edges})


def beside_zen():
    rng = random.Random(0)
    text, graph = decision_table(rng)
    ours = load_module(rulec.parse(text).compile("python"))
    theirs = zen.ZenEngine().create_decision(graph)
    rows = [
        {x: rng.choice(WORDS) if at % 2 else rng.randrange(100) for at, x in enumerate(ours.INPUTS)}
        for _ in range(TABLE_ROWS)
    ]
    values = [tuple(row.values()) for row in rows]
    works = (
        lambda: [ours.score(*row) for row in values],
        lambda: [ours.predict(row) for row in rows],
        lambda: [theirs.evaluate(row)["result"].get("answer") for row in rows],
    )
    assert works[0]() == works[1]() == works[2]()
    *times, peer = nanoseconds(TABLE_ROWS, *works, runs=10)
    for call, time in zip(("score(...)", "predict(row)"), times, strict=True):
        yield call, time, peer, peer / time, 100


def run(folder):
    header = ["table", "leaves", "score ns", "m2cgen ns", "times faster", "target"]
    tables = table_paths(folder, "large").items()
    print_table("A tree in Python, per row", header, (beside_m2cgen(*each) for each in tables))
    header = ["call", "rulec ns", "ZEN ns", "times faster", "target"]
    print_table(f"A table of {TABLE_RULES} rules in Python, per row", header, beside_zen())
