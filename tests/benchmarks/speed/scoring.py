"""Batch scoring beside scikit-learn: a frame in memory, and file to file."""

import pickle
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rulec
from tests.benchmarks.harness import best_times, print_table, read_frame, splits, table_paths
from tests.benchmarks.same_tree import SameTree
from tests.benchmarks.speed.commands import RULEC, process
from tests.benchmarks.speed.targets import Figure

ROWS = 1_000_000

SCRIPT = """
import pickle, sys
import pandas as pd
with open(sys.argv[1], "rb") as file:
    tree, names, categories = pickle.load(file)
frame = pd.read_csv(sys.argv[2], keep_default_na=False, na_values=[""], low_memory=False)
codes = {name: values.get_indexer(frame[name]) for name, values in categories.items()}
chances = tree.predict_proba(frame[names].assign(**codes).to_numpy("float32"))
frame["prediction"], frame["confidence"] = tree.classes_[chances.argmax(1)], chances.max(1)
frame.to_csv(sys.argv[3], index=False)
"""


def in_memory(name, peer, test):
    frame = test.iloc[np.arange(ROWS) % len(test)].reset_index(drop=True)
    rules = peer.rules()
    assert (rules.predict(frame) == peer.predict(frame)).all()
    ours, theirs = best_times(partial(rules.predict, frame), partial(peer.predict, frame))
    return name, peer.tree.get_n_leaves(), ours, theirs, theirs / ours


def file_to_file(name, peer, train, frame):
    """Each tool scores the whole table with the model that it learns by default."""
    rules = rulec.learn(train, target=train.columns[-1])
    with TemporaryDirectory() as scratch:
        model, tree, data, out = (Path(scratch, n) for n in ("m.rules", "tree", "a.csv", "b.csv"))
        rules.save(model)
        tree.write_bytes(pickle.dumps((peer.tree, peer.names, peer.categories)))
        frame.to_csv(data, index=False)
        ours, theirs = best_times(
            process(RULEC, "predict", model, data, "-o", out),
            process(sys.executable, "-c", SCRIPT, tree, data, out),
        )
    return name, len(frame), len(rules.model.decision().rules), ours, theirs, theirs / ours


def figures(folder):
    memory, files = [], []
    for name, path in table_paths(folder, "large").items():
        frame = read_frame(path)
        [(train, test)] = splits(frame, "large")
        peer = SameTree(train)
        memory.append(in_memory(name, peer, test))
        files.append(file_to_file(name, peer, train, frame))
    header = ["table", "leaves", "rulec s", "scikit-learn s", "×"]
    print_table("rules.predict, a million rows, the same tree", header, memory)
    header = ["table", "rows", "rules", "rulec s", "script s", "×"]
    print_table("rulec predict beside a pandas and scikit-learn script", header, files)
    worst = min(row[-1] for row in memory)
    yield Figure("`rules.predict`, a million rows", "× scikit-learn, at worst", worst, 2)
    worst = min(row[-1] for row in files)
    yield Figure("`rulec predict`, file to file", "× the script, at worst", worst, 3)
