"""Weka's J48 on a table, and where its tree first differs from that of `--algorithm c45`."""

import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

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
    """For a coded frame, each leaf's tests and class. A test is (input, operator, value)."""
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
        tests[len(bars) // 4 :] = [(name, operator, value if operator == "=" else float(value))]
        if label:
            leaves.append((tuple(tests), label))
    return leaves


def own_leaves(tree, problem):
    """The same form for a pruned tree of rulec's."""
    outcomes = problem.costs.outcomes(tree.counts[tree.speakers()])
    leaves, tests = [], {0: ()}
    for node in tree.preorder()[0].tolist():
        test = tree.nodes[node]
        if not tree.children(node):
            leaves.append((tests[node], problem.classes[outcomes[node]]))
        for branch, child in enumerate(tree.children(node)):
            scale = problem.scales[test["input"]]
            if scale.type.ordered:
                step = (scale.name, ("<=", ">")[branch], round(problem.bounds[test["bound"]], 6))
            else:
                step = (scale.name, "=", scale.categories[branch])
            tests[child] = (*tests[node], step)
    return leaves


def first_difference(theirs, ours):
    """The tests down to where two trees part, then what each has there; None if nowhere."""
    for (their_tests, their_class), (our_tests, our_class) in zip(theirs, ours, strict=False):
        pairs = zip((*their_tests, their_class), (*our_tests, our_class), strict=False)
        for depth, (their_step, our_step) in enumerate(pairs):
            if their_step != our_step:
                return our_tests[:depth], their_step, our_step
    return None
