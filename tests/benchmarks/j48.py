"""Weka's J48 on a table, and its tree beside that of `--algorithm c45`."""

import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from rulec.model.sets import Members
from tests.benchmarks.peers import learn

JAR = Path("/usr/share/java/weka.jar")
_LINE = re.compile(r"((?:\|   )*)(c\d+) (=|<=|>) ([^:]+)(?:: (v\d+) \(.*\))?")


def coded(frame):
    """Names and categories replaced by codes in sorted order, which ARFF can always spell."""

    def codes(column):
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            return column
        return column.map({v: f"v{i:03}" for i, v in enumerate(sorted(column.dropna().unique()))})

    names = [*sorted(frame.columns[:-1]), frame.columns[-1]]
    names = [name for name in names if frame[name].notna().any()]
    return pd.DataFrame({f"c{index:03}": codes(frame[name]) for index, name in enumerate(names)})


def j48_leaves(frame):
    """For a coded frame, each leaf's class, after its category or bounds by input."""
    lines = ["@relation table"]
    for name, column in frame.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        kind = "numeric" if numeric else "{" + ",".join(sorted(column.dropna().unique())) + "}"
        lines.append(f"@attribute {name} {kind}")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.arff")
        rows = frame.to_csv(header=False, index=False, na_rep="?")
        path.write_text("\n".join([*lines, "@data", rows]))
        command = ["java", "-cp", JAR, "weka.classifiers.trees.J48", "-no-cv", "-v", "-t", path]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    leaves, tests = [], []
    for found in filter(None, map(_LINE.fullmatch, printed.splitlines())):
        bars, name, operator, value, label = found.groups()
        tests[len(bars) // 4 :] = [(name, operator, value)]
        if label:
            leaves.append((_merged(tests), label))
    return leaves


def own_leaves(frame):
    """The same for `--algorithm c45`."""
    leaves = []
    for rule in learn(frame, algorithm="c45").model.decisions[0].rules:
        sets = {each.ref.name: each.values for each in rule.conditions}
        for name, values in sets.items():
            if isinstance(values, Members):
                (sets[name],) = (v for v in frame[name].dropna().unique() if v in values)
            else:
                ends = next(values.intervals())
                sets[name] = tuple(cut and round(cut.value, 6) for cut in ends)
        leaves.append((sets, rule.outcome[0]))
    return leaves


def _merged(tests):
    sets = {}
    for name, operator, value in tests:
        if operator == "=":
            sets[name] = value
        else:
            low, high = sets.get(name, (None, None))
            sets[name] = (low, float(value)) if operator == "<=" else (float(value), high)
    return sets


def cause(frame):
    """Why the trees differ, shown by taking the cause away. Ranks keep the order of the numbers."""
    ranked = frame.assign(**frame.select_dtypes("number").rank(method="dense"))
    if own_leaves(ranked) == j48_leaves(ranked):
        return (
            "J48 takes numbers within about 1e-5 for equal; on their ranks, the trees are the same"
        )
    return "not known: the trees differ on the numbers' ranks too"
