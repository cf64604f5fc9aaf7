"""Compact lists beside C5.0's rules and, within a budget, beside scikit-learn's trees.

C5.0's errors and sizes are those of FOLDER/peers/figures.csv. So are its seconds, unless
RULEC_RUN_C50=1 asks for a run of FOLDER/peers/c50.R, which needs Rscript and about ten minutes.
"""

import os
import subprocess
import time
from statistics import fmean
from typing import NamedTuple

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import rulec
from rulec.model.size import size_of
from tests.benchmarks.harness import geometric_mean, print_table, read_frame, splits, table_paths

BUDGETS = (5, 10, 20)
C50_CLOCK_STEP = 0.1


class Figures(NamedTuple):
    error: float
    conditions: float
    values: float
    seconds: float


class Result(NamedTuple):
    name: str
    group: str
    rows: int
    ours: Figures
    c50: Figures
    budgeted: list[tuple[float, float]]  # Our error and scikit-learn's, for each budget.


def run(folder):
    peers = pd.read_csv(folder / "peers" / "figures.csv")
    c50 = peers[peers.learner == "c50-rules"].set_index("table")[list(Figures._fields)]
    timing_c50 = os.environ.get("RULEC_RUN_C50") == "1"
    results = []

    def measured():
        for group in ("uci", "large"):
            for name, path in table_paths(folder, group).items():
                frame = read_frame(path)
                pairs = list(splits(frame, group))
                if not results:
                    _compact(pairs[:1])  # Loads the kernels.
                peer = Figures(*c50.loc[name])
                if group == "large" and timing_c50:
                    peer = peer._replace(seconds=_c50_seconds(folder, path))
                ours = _compact(pairs)
                budgeted = [(_compact(pairs, most).error, _tree(pairs, most)) for most in BUDGETS]
                results.append(Result(name, group, len(frame), ours, peer, budgeted))
                cells = [cell for pair in zip(ours, peer, strict=True) for cell in pair]
                yield name, len(frame), *(cells if group == "large" else [*cells[:-1], None])

    measures = ("error %", "conditions", "values", "seconds")
    header = ["table", "rows", *(cell for each in measures for cell in (each, "C5.0"))]
    print_table("Compact rules and C5.0's rules", header, measured())
    header = ["measure", "rulec", "target"]
    print_table("Compact rules against their targets", header, _targets(results, timing_c50))


def _targets(results, timing_c50):
    for size, target in (("conditions", 0.5), ("values", 0.6)):
        ratios = (max(getattr(r.ours, size), 1) / getattr(r.c50, size) for r in results)
        yield f"{size} ÷ C5.0's, geometric mean", geometric_mean(ratios), f"at most {target}"
    error = fmean(r.c50.error for r in results)
    yield "mean error %", fmean(r.ours.error for r in results), f"at most C5.0's {error:.2f}"
    loss, name = max((r.ours.error - r.c50.error, r.name) for r in results if r.rows >= 400)
    yield f"most points worse, of tables from 400 rows ({name})", loss, "at most 3"
    large = [r for r in results if r.group == "large"]
    ratio = geometric_mean(r.ours.seconds / max(r.c50.seconds, C50_CLOCK_STEP) for r in large)
    source = "this run" if timing_c50 else "as recorded"
    yield f"time ÷ C5.0's ({source}), geometric mean", ratio, "at most 0.5"
    for index, most in enumerate(BUDGETS):
        ours, theirs = (fmean(r.budgeted[index][side] for r in results) for side in (0, 1))
        yield f"mean error % at {most} rules", ours, f"below scikit-learn's {theirs:.2f}"


def _compact(pairs, max_rules=None):
    runs = []
    for train, test in pairs:
        start = time.perf_counter()
        rules = rulec.learn(train, train.columns[-1], compact=True, max_rules=max_rules)
        seconds = time.perf_counter() - start
        _, conditions, values = size_of(rules.model)
        runs.append((rules.evaluate(test).error, conditions, values, seconds))
    errors, *others = zip(*runs, strict=True)
    return Figures(_percent(errors, pairs), *map(fmean, others))


def _tree(pairs, leaves):
    """The error of a tree grown best first. Text is one-hot, less the categories under 0.1%."""
    errors = []
    for train, test in pairs:
        inputs = pd.concat([train, test]).iloc[:, :-1]
        for name in inputs.select_dtypes(exclude=["number", "bool"]):
            share = inputs[name].map(train[name].value_counts(normalize=True))
            inputs[name] = inputs[name].where(share >= 0.001)
        coded = pd.get_dummies(inputs).to_numpy("float32")
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
        tree.fit(coded[: len(train)], train.iloc[:, -1])
        errors.append(1 - tree.score(coded[len(train) :], test.iloc[:, -1]))
    return _percent(errors, pairs)


def _percent(errors, pairs):
    return 100 * fmean(errors, [len(test) for _, test in pairs])


def _c50_seconds(folder, path):
    command = ["Rscript", folder / "peers" / "c50.R", "half", path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(printed.splitlines()[-1].split(",")[-1])
