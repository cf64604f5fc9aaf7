"""rulec and its peers as learners, each from a pandas frame whose class is last."""

import csv
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

import rulec


def learn(frame, **options):
    return rulec.learn(frame, target=frame.columns[-1], **options)


class SklearnTree:
    """An entropy tree with two rows a leaf, not pruned. Text is coded by first appearance."""

    def __init__(self, frame):
        from sklearn.tree import DecisionTreeClassifier

        inputs = frame.iloc[:, :-1]
        texts = inputs.select_dtypes(exclude=["number", "bool"])
        self.categories = {name: pd.Index(texts[name].dropna().unique()) for name in texts}
        labels, self.classes = pd.factorize(frame.iloc[:, -1])
        self.tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
        self.tree.fit(self.encoded(inputs), labels)

    def encoded(self, inputs):
        codes = {name: seen.get_indexer(inputs[name]) for name, seen in self.categories.items()}
        return inputs.assign(**codes).to_numpy("float32")

    def predict(self, frame):
        return self.classes[self.tree.predict(self.encoded(frame.iloc[:, :-1]))]


def ydf_tree(frame):
    import ydf

    learner = ydf.CartLearner(label=frame.columns[-1], max_depth=-1, min_examples=2)
    return learner.train(frame, verbose=0)


def c50_seconds(folder, frame):
    """C5.0's own clock for its tree, which ticks in tenths; None without Rscript.

    The folder's script learns on even rows, so each row is written twice.
    """
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "table.csv")
        frame.iloc[pd.RangeIndex(len(frame)).repeat(2)].to_csv(table, index=False)
        command = ["Rscript", folder / "peers" / "c50.R", "half", table]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as script:
            line = script.stdout.readline()
            script.kill()  # It would go on to rule sets, which can take many minutes.
    return float(line.split(",")[-1]) if line else None


def published(folder):
    """The rows of the folder's figures, by table and learner."""
    with (folder / "peers" / "figures.csv").open() as file:
        return {(row["table"], row["learner"]): row for row in csv.DictReader(file)}
