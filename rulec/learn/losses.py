"""What mistakes cost, in the forms that searching, pruning and labelling need."""

from typing import NamedTuple

import numpy as np

from rulec.kernels import Array
from rulec.model.rules import TIE


class Costs(NamedTuple):
    emphasis: Array  # By class: what a case weighs in the search. The total stays as it was.
    losses: Array  # [actual, predicted], on that scale; empty if every mistake costs 1.

    def outcomes(self, counts: Array) -> Array:
        """The cheapest class for each row of counts; the first, among equals."""
        savings = self._savings(counts)
        enough = savings.max(axis=1, keepdims=True) - TIE * counts.sum(axis=1, keepdims=True)
        outcomes: Array = (savings >= enough).argmax(axis=1)
        return outcomes

    def errors(self, counts: Array, outcomes: Array | None = None) -> Array:
        """What each row of counts loses by its outcome; by default, the cheapest."""
        savings = self._savings(counts)
        outcomes = savings.argmax(axis=1) if outcomes is None else outcomes
        most = 0.0 if len(self.losses) else np.einsum("nc->n", counts)
        errors: Array = most - savings[np.arange(len(counts)), outcomes]
        return errors

    def cases(self, counts: Array) -> Array:
        cases: Array = np.einsum("nc,c->n", counts, self.emphasis)
        return cases

    def _savings(self, counts: Array) -> Array:
        """Each outcome's loss, negated; or, if every mistake costs 1, the cases it gets right."""
        return -(counts @ self.losses) if len(self.losses) else counts


def costs_of(matrix: Array | None, class_weights: Array) -> Costs:
    """From `Training.costs` and the weight of each class in the whole table."""
    classes = len(class_weights)
    if matrix is not None and classes > 1:
        typical = matrix.sum(axis=1) / (classes - 1)
        if total := typical @ class_weights:
            unit = class_weights.sum() / total
            return Costs(typical * unit, np.ascontiguousarray(matrix * unit))
    return Costs(np.ones(classes), np.empty((0, 0)))
