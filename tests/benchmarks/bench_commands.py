"""Whole processes, as a user starts them, and how the work grows with the number of rules."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rulec
from rulec.analyze.report import report_html
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths

GOLF = Path(__file__).parents[2] / "docs" / "examples" / "golf.csv"
RULEC = Path(sys.executable).with_name("rulec")

SCRIPT = """
import pickle, sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
frame = pd.read_csv(sys.argv[1], keep_default_na=False, na_values=[""], low_memory=False)
labels, classes = pd.factorize(frame.pop(frame.columns[-1]))
for name in frame.select_dtypes(exclude=["number", "bool"]):
    frame[name] = pd.factorize(frame[name])[0]
tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
with open(sys.argv[2], "wb") as file:
    pickle.dump(tree.fit(frame.to_numpy("float32"), labels), file)
"""


def process(*command):
    return partial(subprocess.run, command, check=True, capture_output=True)


def learning(folder, scratch):
    for name, path in {"golf": GOLF, **table_paths(folder, "large")}.items():
        target = read_frame(path).columns[-1]
        ours, theirs = best_times(
            process(RULEC, "learn", path, "--target", target, "-o", scratch / "m.rules"),
            process(sys.executable, "-c", SCRIPT, path, scratch / "tree"),
        )
        yield name, ours, theirs, theirs / ours, 1 if path == GOLF else 2


def start_up(scratch):
    model = scratch / "golf.rules"
    rulec.learn(GOLF, "play").save(model)
    for words in ("--help", "check M", "fmt M", "compile M --to sql", "compile M --to python"):
        ours, bare = best_times(
            process(RULEC, *(model if word == "M" else word for word in words.split())),
            process(sys.executable, "-c", "import lark, jinja2"),
            runs=10,
        )
        yield words, ours, bare, ours / bare, 3


def tree_of(rules):
    """A tree of about that many leaves, over a table with no simple pattern."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 1000, (100_000, 8))).add_prefix("x")
    frame["kind"] = rng.choice(list("abcdefgh"), len(frame))
    frame["y"] = (frame.x0 // 170 + frame.x1 // 210 + frame.x2 // 250 + frame.x3 // 300) % 3
    frame.loc[rng.random(len(frame)) < 0.2, "y"] = 0
    return rulec.learn(frame, "y", algorithm="cart", prune="none", max_rules=rules)


def growth():
    trees = tree_of(1_000), tree_of(10_000)
    works = {
        "print": str,
        "compile to SQL": lambda rules: rules.compile("sql", dialect="duckdb"),
        "compile to Python": lambda rules: rules.compile("python"),
        "check": lambda rules: rules.check(),
        "report": lambda rules: report_html(rules.model),
    }
    texts = [str(tree) for tree in trees]
    counts = [len(tree.model.decision().rules) for tree in trees]
    sizes = "{:,} and {:,}".format(*counts)
    small, large = best_times(*(partial(rulec.parse, text) for text in texts))
    yield "load", sizes, small, large, large / small, 15
    for name, work in works.items():
        # Each run gets a model of its own, so that nothing is cached from the last.
        small, large = (
            min(best_times(partial(work, rulec.parse(text)), runs=1)[0] for _ in range(3))
            for text in texts
        )
        yield name, sizes, small, large, large / small, 15


def run(folder):
    with TemporaryDirectory() as scratch:
        print_table(
            "rulec learn FILE beside a pandas and scikit-learn script",
            ["table", "rulec s", "script s", "times faster", "target"],
            learning(folder, Path(scratch)),
        )
        print_table(
            "Start-up beside importing lark and jinja2",
            ["command", "rulec s", "imports s", "times as long", "at most"],
            start_up(Path(scratch)),
        )
    header = ["work", "rules", "fewer s", "more s", "times as long", "at most"]
    print_table("Ten times the rules", header, growth())
