"""Whole processes, as a user starts them."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import rulec
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths
from tests.benchmarks.speed.targets import Figure

GOLF = Path(__file__).parents[3] / "docs" / "examples" / "golf.csv"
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


def process(*command, env=None):
    return partial(subprocess.run, command, check=True, capture_output=True, env=env)


def learning(folder, scratch):
    for name, path in {"golf": GOLF, **table_paths(folder, "large")}.items():
        target = read_frame(path).columns[-1]
        ours, theirs = best_times(
            process(RULEC, "learn", path, "--target", target, "-o", scratch / "m.rules"),
            process(sys.executable, "-c", SCRIPT, path, scratch / "tree"),
        )
        yield name, ours, theirs, theirs / ours


def start_up(scratch):
    model = scratch / "golf.rules"
    rulec.learn(GOLF, "play").save(model)
    for words in ("--help", "check M", "fmt M", "compile M --to sql", "compile M --to python"):
        ours, bare = best_times(
            process(RULEC, *(model if word == "M" else word for word in words.split())),
            process(sys.executable, "-c", "import lark, jinja2"),
            runs=10,
        )
        yield words, ours, bare, ours / bare


def first_run(scratch):
    """How much longer the first run takes than the second, with a cache of its own."""
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    learn = process(RULEC, "learn", GOLF, "--target", "play", env=fresh)
    messages = []
    first, second = best_times(*[lambda: messages.append(learn().stderr)] * 2, runs=1)
    assert [b"Compiling kernels" in each for each in messages] == [True, False]
    return first - second


def figures(folder):
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        golf, *large = print_table(
            "rulec learn FILE beside a pandas and scikit-learn script",
            ["table", "rulec s", "script s", "×"],
            learning(folder, scratch),
        )
        worst = min(row[-1] for row in large)
        yield Figure("`rulec learn FILE`, large tables", "× the script, at worst", worst, 2)
        yield Figure("`rulec learn FILE`, golf", "× the script", golf[-1], 1)
        yield Figure("the first run", "seconds of compiling", first_run(scratch), most=20)
        header = ["command", "rulec s", "imports s", "×"]
        rows = print_table("Start-up beside importing lark and jinja2", header, start_up(scratch))
        yield Figure(
            "`--help`, `check`, `fmt`, `compile`",
            "× the time of importing lark and jinja2, at worst",
            max(row[-1] for row in rows),
            most=3,
        )
