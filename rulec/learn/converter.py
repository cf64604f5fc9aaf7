"""A tree to a model: one rule for each path from the root to a leaf."""

from collections.abc import Sequence
from itertools import compress, pairwise, repeat

import numpy as np

from rulec.garbage import collector_paused
from rulec.kernels import Array
from rulec.learn.options import Missing
from rulec.learn.paths import Paths
from rulec.learn.problem import Problem
from rulec.learn.tree import Tree
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Counts, Rule
from rulec.model.types import Value


def to_model(problem: Problem, tree: Tree, missing: Missing) -> Model:
    with collector_paused():
        paths = Paths(problem, tree, missing)
        speakers = tree.speakers()[paths.ends]
        counts, inherited = tree.counts[speakers], speakers != paths.ends
        # An empty branch may be for categories that an earlier test has ruled out.
        reachable = np.ones(len(counts), np.bool_)
        for leaf in inherited.nonzero()[0].tolist():
            reachable[leaf] = all(each.values for each in paths.conditions[leaf])
        outcomes = [(label,) for label in problem.classes]
        rules = map(
            Rule,
            paths.conditions,
            [outcomes[index] for index in problem.costs.outcomes(counts).tolist()],
            [f"r{number}" for number in reachable.cumsum().tolist()],
            rule_counts(problem.classes, counts, inherited),
            _shares(paths) if missing == "blend" else repeat(()),
        )
        kept = tuple(compress(rules, reachable.tolist()))
    decision = Decision(problem.output.name, (problem.output,), kept)
    return Model(tuple(paths.inputs.values()), (decision,))


def _six_decimals(numbers: Array) -> Array:
    """Rounded in two steps, so that the order in which a sum was taken cannot tip a half."""
    return numbers.round(9).round(6)


def rule_counts(classes: Sequence[Value], counts: Array, inherited: Array) -> list[Counts | None]:
    """What each rule has seen, from weights by rule and class."""
    leaves, labels = counts.nonzero()
    weights = _six_decimals(counts[leaves, labels])
    leaves, labels, weights = (each[weights > 0] for each in (leaves, labels, weights))
    pairs = tuple(zip(map(classes.__getitem__, labels.tolist()), weights.tolist(), strict=True))
    spans = pairwise(leaves.searchsorted(np.arange(len(counts) + 1)).tolist())
    return [
        Counts(pairs[start:end], inherits) if end > start else None
        for (start, end), inherits in zip(spans, inherited.tolist(), strict=True)
    ]


def _shares(paths: Paths) -> list[tuple[tuple[str, float], ...]]:
    names, shares, spans = paths.shares()
    pairs = list(zip(names, _six_decimals(shares).tolist(), strict=True))
    return [tuple([pair for pair in pairs[start:end] if pair[1]]) for start, end in spans]
