"""rulec and its peers as learners, each from a pandas frame whose class is last."""

import csv
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow.csv

import rulec

_C50 = """args <- commandArgs(TRUE)
kinds <- unname(c(n = "numeric", f = "factor")[strsplit(args[2], "")[[1]]])
table <- read.csv(args[1], na.strings = "", colClasses = kinds)
cat(C50::C5.0(table[-ncol(table)], table[[ncol(table)]])$output)"""


def learn(frame, **options):
    return rulec.learn(frame, target=frame.columns[-1], **options)


class SklearnTree:
    """An entropy tree with two rows a leaf, not pruned. Text is coded by first appearance,
    with -1 for missing and unseen values."""

    def __init__(self, frame):
        from sklearn.tree import DecisionTreeClassifier

        inputs = frame.iloc[:, :-1]
        texts = inputs.select_dtypes(exclude=["number", "bool"])
        self.names = list(inputs)
        self.categories = {name: pd.Index(texts[name].dropna().unique()) for name in texts}
        self.tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
        self.tree.fit(self.coded(inputs), self.labels(frame.iloc[:, -1]))

    def labels(self, column):
        return pd.factorize(column)[0]

    def coded(self, frame):
        codes = {name: seen.get_indexer(frame[name]) for name, seen in self.categories.items()}
        return frame.assign(**codes).to_numpy("float32")


def ydf_tree(frame):
    import ydf

    learner = ydf.CartLearner(label=frame.columns[-1], max_depth=-1, min_examples=2)
    return learner.train(frame, verbose=0)


def c50_seconds(frame):
    """C5.0's own clock for its tree, which ticks in tenths; None without R and its package C50."""
    if not shutil.which("Rscript"):
        return None
    columns = {}
    for name, column in frame.items():
        if column.nunique() > 1:  # C5.0 cannot take every spelling, so names and text are coded.
            if not pd.api.types.is_numeric_dtype(column) or name == frame.columns[-1]:
                column = ("v" + pd.Series(pd.factorize(column)[0]).astype(str)).where(
                    column.notna()
                )
            columns[f"c{len(columns)}"] = column
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "table.csv")
        pyarrow.csv.write_csv(pyarrow.table(columns), table)
        kinds = "".join("n" if each.dtype.kind in "iuf" else "f" for each in columns.values())
        done = subprocess.run(["Rscript", "-e", _C50, table, kinds], capture_output=True, text=True)
    clock = re.search(r"Time: ([0-9.]+)", done.stdout)
    return float(clock[1]) if clock else None


def published(folder):
    """The rows of the folder's figures, by table and learner."""
    with (folder / "peers" / "figures.csv").open() as file:
        return {(row["table"], row["learner"]): row for row in csv.DictReader(file)}
