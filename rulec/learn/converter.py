"""A tree to a model: one rule for each path from the root to a leaf."""

from itertools import pairwise, repeat
from typing import Any

import numpy as np

from rulec.kernels import Array
from rulec.learn.options import Missing
from rulec.learn.paths import Paths
from rulec.learn.problem import Problem
from rulec.learn.scales import declare
from rulec.learn.tree import LEAF, Tree
from rulec.model.decisions import Decision, Model
from rulec.model.inputs import Input
from rulec.model.rules import Counts, Rule


def inputs_tested(problem: Problem, tree: Tree, missing: Missing) -> dict[int, Input]:
    """The declaration of each input that the tree tests, by its number."""
    tested = set(tree.nodes["input"][tree.preorder()[0]].tolist()) - {LEAF}
    scales = {input: problem.scales[input] for input in sorted(tested)}
    return {
        input: declare(scale, missing, bare=scale.name in problem.as_declared)
        for input, scale in scales.items()
    }


def to_model(problem: Problem, tree: Tree, missing: Missing) -> Model:
    inputs = inputs_tested(problem, tree, missing)
    paths = Paths(problem, tree, inputs, missing == "blend")
    speakers = tree.speakers()[paths.leaves]
    counts = tree.counts[speakers]
    outcomes = [(label,) for label in problem.classes]
    rules = map(
        Rule,
        paths.conditions,
        [outcomes[index] for index in problem.costs.outcomes(counts).tolist()],
        [f"r{number}" for number in range(1, len(counts) + 1)],
        _counts(problem, counts, speakers != paths.leaves),
        _shares(paths) if missing == "blend" else repeat(()),
    )
    decision = Decision(problem.output.name, (problem.output,), tuple(rules))
    return Model(tuple(inputs.values()), (decision,))


def _six_decimals(numbers: Array) -> Array:
    """Rounded in two steps, so that the order in which a sum was taken cannot tip a half."""
    return numbers.round(9).round(6)


def _counts(problem: Problem, counts: Array, inherited: Array) -> list[Counts | None]:
    leaves, labels = counts.nonzero()
    weights = _six_decimals(counts[leaves, labels])
    leaves, labels, weights = (each[weights > 0] for each in (leaves, labels, weights))
    classes: Any = np.array(problem.classes, object)
    pairs = tuple(zip(classes[labels].tolist(), weights.tolist(), strict=True))
    spans = pairwise(leaves.searchsorted(np.arange(len(counts) + 1)).tolist())
    return [
        Counts(pairs[start:end], inherits) if end > start else None
        for (start, end), inherits in zip(spans, inherited.tolist(), strict=True)
    ]


def _shares(paths: Paths) -> list[tuple[tuple[str, float], ...]]:
    names, shares, spans = paths.shares()
    pairs = list(zip(names, _six_decimals(shares).tolist(), strict=True))
    return [tuple([pair for pair in pairs[start:end] if pair[1]]) for start, end in spans]
