"""`check` and `diff` on large models, beside their targets."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import rulec
from rulec.model.size import size_of
from tests.benchmarks.harness import best_times, print_table, read_frame, table_paths
from tests.made_tables import partition, table_of, with_faults

PUBLISHED_SECONDS = {7: 31, 15: 901}  # Calvanese and others (2018), on their own machine.


def command_seconds(command, *models, status):
    """The whole process, from the files."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{at}.rules") for at in range(len(models))]
        for rules, path in zip(models, paths, strict=True):
            rules.save(path)

        def work():
            arguments = [sys.executable, "-m", "rulec", command, *paths, "--json"]
            assert subprocess.run(arguments, capture_output=True).returncode == status

        return best_times(work)[0]


def planted_tables():
    for inputs, published in PUBLISHED_SECONDS.items():
        rules = rulec.RuleSet(table_of(with_faults(partition(1500, inputs), 75)))
        found = rules.check().summary().removeprefix("failed: ")
        seconds = *best_times(rules.check), command_seconds("check", rules, status=1)
        yield inputs, found, *seconds, 2, published


def learned(frame, rules):
    options = {"prune": "none", "min_cases": 1, "max_rules": rules}
    return rulec.learn(frame, target=frame.columns[-1], **options)


def diffs(frame):
    before, other = learned(frame[::2], 5000), learned(frame[1::2], 5000)
    decision = before.model.decision()
    backwards = before.model.with_decision(replace(decision, rules=decision.rules[::-1]))
    pairs = {
        "itself, its rules in reverse": rulec.RuleSet(backwards),
        "itself, simplified": before.simplify(),
        "one learned from other rows": other,
    }
    for name, after in pairs.items():
        equal = before.diff(after).equal
        sizes = " and ".join(f"{size_of(each.model).rules:,}" for each in (before, after))
        (seconds,) = best_times(lambda after=after: before.diff(after))
        whole = command_seconds("diff", before, after, status=0 if equal else 1)
        yield name, sizes, "equal" if equal else "different", seconds, whole, 5


def run(folder):
    header = ["inputs", "found", "check s", "whole process s", "target s", "published s"]
    print_table(
        "Checking 1,500 rules with 75 gaps and 75 overlaps planted", header, planted_tables()
    )
    frame = read_frame(table_paths(folder, "large")["covertype"])[:300_000]
    header = ["against", "rules", "verdict", "diff s", "whole process s", "target s"]
    print_table("Comparing a model learned from covertype", header, diffs(frame))
