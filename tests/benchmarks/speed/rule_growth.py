"""What ten times the rules costs, for each kind of work on several shapes of model."""

import gc
from functools import partial

import numpy as np
import pandas as pd

import rulec
from rulec.model.size import size_of
from tests.benchmarks.harness import best_times, print_table
from tests.benchmarks.shapes import continuous, much_missing
from tests.made_tables import overlapping_list, partition, price_list, table_of, with_faults

SIZES = 1_000, 10_000
RUNS = 3
FAULTY = "table with gaps and overlaps"


def integers():
    """A table with no simple pattern."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 1000, (100_000, 8))).add_prefix("x")
    frame["kind"] = rng.choice(list("abcdefgh"), len(frame))
    frame["class"] = (frame.x0 // 170 + frame.x1 // 210 + frame.x2 // 250 + frame.x3 // 300) % 3
    frame.loc[rng.random(len(frame)) < 0.2, "class"] = 0
    return frame


def tree_of(table, rules, **options):
    options |= {"algorithm": "cart", "prune": "none", "max_rules": rules}
    return rulec.learn(table(), "class", **options).model


def check(rules):
    assert rules.check().undecided is None, "a search that gives up would look quick"


SHAPES = {
    "tree on integers": partial(tree_of, integers),
    "tree on numbers, 30% missing": partial(tree_of, much_missing),
    "tree with shares": partial(tree_of, continuous, missing="blend"),
    "shuffled table": lambda rules: table_of(partition(rules, 15)),
    FAULTY: lambda rules: table_of(with_faults(partition(rules, 15), rules // 100)),
    "price list": price_list,
    "overlapping list": overlapping_list,
}
WORKS = {
    "print": str,
    "compile to SQL": lambda rules: rules.compile("sql", dialect="duckdb"),
    "compile to Python": lambda rules: rules.compile("python"),
    "check": check,
    "report": rulec.RuleSet.report,
}


def seconds(work, text):
    """One run on a model of its own, so that nothing is cached from the last."""
    run = partial(rulec.parse, text) if work == "load" else partial(WORKS[work], rulec.parse(text))
    gc.collect()
    return best_times(run, runs=1)[0]


def growth(worst):
    for shape, make in SHAPES.items():
        models = list(map(make, SIZES))
        few, many = map(size_of, models)
        grown = many.rules / few.rules, many.conditions / few.conditions
        texts = [str(rulec.RuleSet(model)) for model in models]
        for work in ("load", *WORKS):
            if work.startswith("compile") and shape == FAULTY:  # It is refused.
                continue
            turns = [[seconds(work, text) for text in texts] for _ in range(RUNS)]
            small, large = map(min, zip(*turns, strict=True))
            worst[work] = max(worst.get(work, 0), large / small)
            yield shape, *grown, work, small, large, large / small


def measure() -> dict[str, float]:
    """For each kind of work, the most that its time grows on any of the shapes."""
    worst: dict[str, float] = {}
    header = ["model", "× rules", "× conditions", "work", "1,000 s", "10,000 s", "× time"]
    print_table("From 1,000 rules to 10,000", header, growth(worst))
    return worst
