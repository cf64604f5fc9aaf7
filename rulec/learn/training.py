"""The rows that a learner is given, once the user's choices of columns and weights are applied."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column, Rows
from rulec.model.inputs import Output
from rulec.model.types import Value


@dataclass(frozen=True, eq=False)
class Training:
    """At least one row, each with a class and a positive weight."""

    inputs: tuple[Column, ...]  # Sorted by name, so that ties go by name.
    output: Output  # Its domain lists the classes, sorted.
    labels: NDArray[np.int32]  # Indices into `classes`.
    weights: NDArray[np.float64] | None = None  # What `seen` counts; None is 1 for each row.
    # costs[actual, predicted], from --cost and --balance; None is 1 for each mistake. They steer
    # the search and each rule's outcome, and never change `seen`.
    costs: NDArray[np.float64] | None = None
    # Inputs of kept rules. They may gain no default, domain or `required`, so learned rules must
    # say themselves where missing values and unseen categories go.
    as_declared: frozenset[str] = frozenset()

    @property
    def classes(self) -> tuple[Value, ...]:
        assert self.output.domain and self.output.domain.listed
        return self.output.domain.listed

    @cached_property
    def class_weights(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, len(self.classes)).astype(np.float64)

    def take(self, rows: Rows) -> "Training":
        return replace(
            self,
            inputs=tuple(column.take(rows) for column in self.inputs),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
        )
