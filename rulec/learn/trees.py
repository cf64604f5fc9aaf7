"""Learning a tree and its rules from rows in memory."""

from collections.abc import Callable, Iterator

import numpy as np

from rulec.kernels import Array
from rulec.learn.grow.cases import Cases, all_cases, class_weights
from rulec.learn.grow.grower import grow
from rulec.learn.grow.recount import recounted
from rulec.learn.grow.table import rank_table
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.bottom_up import cross_validated_strength, held_out_errors
from rulec.learn.prune.estimates import pessimism
from rulec.learn.prune.raising import prune_in_memory
from rulec.learn.prune.stages import Pruner, finished_model
from rulec.learn.sampling import stratified_folds, stratified_holdout
from rulec.learn.threads import thread_count
from rulec.learn.training import Training
from rulec.learn.tree import Tree, sapling
from rulec.model.decisions import Model

_FOLDS = 10
_HELD_OUT = 1 / 3


def learn_tree(
    training: Training, method: Method, trace: Callable[[str], None] | None = None
) -> Model:
    """One rule for each leaf. `trace` is given the working, a line at a time."""
    learner = TreeLearner(training, method, trace)
    return finished_model(learner.problem, method, learner.pruned_tree, trace)


class TreeLearner:
    """Ranks a table once, then grows and prunes trees on it."""

    def __init__(
        self, training: Training, method: Method, trace: Callable[[str], None] | None = None
    ) -> None:
        rows, self.trace = len(training.labels), trace
        self.threads = thread_count(method.threads, rows * len(training.inputs))
        scales, self.table = rank_table(training, self.threads)
        spreads = method.missing == "blend" and any(scale.has_missing for scale in scales)
        self.cases = all_cases(rows, training.weights, spreads)
        self.problem = Problem(
            scales,
            training.output,
            np.bincount(training.labels, training.weights, len(training.classes)).astype(float),
            self.cases.whole,
            training.costs,
            training.as_declared,
        )

    def pruned_tree(self, method: Method) -> Tree:
        pruner, costs = Pruner(self.problem, method, self.trace), self.problem.costs
        if method.prune == "reduced-error":
            held = stratified_holdout(self.table.labels, _HELD_OUT, method.seed)
            tree = self.grown_tree(method, self.cases.take(~held))
            held_counts = recounted(self.table, tree, self.cases.take(held))
            pruner.by_held_out_errors(tree, held_out_errors(tree, held_counts, costs))
            return tree._replace(counts=recounted(self.table, tree, self.cases))
        cases = self.cases.take(slice(None))
        tree, strength = self.grown_tree(method, cases), method.strength
        if method.prune == "cost-complexity" and strength is None:
            total = self.problem.class_weights.sum()
            strength = cross_validated_strength(self._folds(method), costs, total)
        pruner.by_counts(tree, strength)
        if method.prune == "pessimistic":
            view = pessimism(method.confidence, costs)
            return prune_in_memory(view, self.table, tree, self.cases if cases.spreads else cases)
        return tree

    def grown_tree(self, method: Method, cases: Cases) -> Tree:
        problem = self.problem
        root = sapling(class_weights(self.table, cases, len(problem.classes)))
        search = problem.search(method)
        tree = grow(search, self.table, problem.costs.emphasis, root, cases, self.threads)
        problem.place_thresholds(tree, method.threshold)
        return tree

    def _folds(self, method: Method) -> Iterator[tuple[Tree, Array]]:
        folds = min(_FOLDS, len(self.table.labels))
        fold_of_row = stratified_folds(self.table.labels, folds, method.seed)
        for fold in range(folds if folds > 1 else 0):
            tree = self.grown_tree(method, self.cases.take(fold_of_row != fold))
            yield tree, recounted(self.table, tree, self.cases.take(fold_of_row == fold))
