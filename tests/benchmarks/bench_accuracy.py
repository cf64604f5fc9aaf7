"""Errors and sizes of trees beside the peers' figures, and C4.5 beside Weka's J48."""

import logging
from statistics import mean

import numpy as np

from tests.benchmarks import j48
from tests.benchmarks.harness import geometric_mean, print_table, read_frame, splits, table_paths
from tests.benchmarks.peers import learn, published


def run(folder):
    logging.getLogger("rulec").setLevel(logging.ERROR)
    for group, algorithm, peer, target in (
        ("large", "default", "c50-tree", "at most 0.2 points more"),
        ("uci", "default", "c50-tree", "at most 0.2 points more"),
        ("uci", "c45", "j48", "within 0.3 points, at most 1.05× the leaves"),
    ):
        print_table(
            f"The {algorithm} tree on the {group} tables (target: {target})",
            ["table", "error %", f"{peer} error %", "rules", f"{peer} leaves"],
            errors(folder, group, algorithm, peer),
        )
    if j48.JAR.exists():
        print_table(
            "c45 beside J48 on the whole tables (target: the same tree on 18)",
            ["table", "leaves", "J48 leaves", "difference"],
            same_trees(folder),
        )
    else:
        print(f"\nNo tree is compared with J48's, as there is no {j48.JAR}.")


def errors(folder, group, algorithm, peer):
    figures, rows = published(folder), []
    for name, path in table_paths(folder, group).items():
        wrong, sizes = [], []
        for train, test in splits(read_frame(path), group):
            rules = learn(train, algorithm=algorithm)
            answers = np.asarray(rules.predict(test)).astype(str)
            wrong.extend(np.char.lower(answers) != test.iloc[:, -1].str.lower().to_numpy())
            sizes.append(len(rules.model.decisions[0].rules))
        theirs = figures[name, peer]
        error, size = 100 * float(np.mean(wrong)), float(mean(sizes))
        rows.append((error, float(theirs["error"]), size, float(theirs["rules"])))
        yield name, *rows[-1]
    columns = list(zip(*rows, strict=True))
    yield "mean (geometric for sizes)", *map(mean, columns[:2]), *map(geometric_mean, columns[2:])


def same_trees(folder):
    same = 0
    for name, path in table_paths(folder, "uci").items():
        frame = j48.coded(read_frame(path))
        ours, theirs = j48.own_leaves(frame), j48.j48_leaves(frame)
        same += ours == theirs
        yield name, len(ours), len(theirs), "" if ours == theirs else j48.cause(frame)
    yield "the same tree", same, None, None
