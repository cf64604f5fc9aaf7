"""Learning a tree and its rules from rows in memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from rulec.kernels import Array
from rulec.learn.converter import to_model
from rulec.learn.grow.cases import Cases, all_cases, class_weights
from rulec.learn.grow.grower import grow
from rulec.learn.grow.locality import movable
from rulec.learn.grow.recount import recounted
from rulec.learn.grow.table import rank_table
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.bottom_up import cross_validated_strength
from rulec.learn.prune.by_levels import prune_by_levels
from rulec.learn.prune.estimates import Pessimism
from rulec.learn.prune.raising import prune_in_memory
from rulec.learn.prune.stages import cut_by_held_out, finished_tree, pruned
from rulec.learn.sampling import stratified_folds, stratified_holdout
from rulec.learn.training import Training
from rulec.learn.tree import Tree, sapling
from rulec.learn.working import Working
from rulec.model.decisions import Model
from rulec.threads import thread_count

_FOLDS = 10
_HELD_OUT = 1 / 3


def learn_tree(
    training: Training, method: Method, trace: Callable[[str], None] | None = None
) -> Model:
    """One rule for each leaf. `trace` is given the working, a line at a time."""
    learner = TreeLearner(training, method, trace)
    problem, tree = learner.problem, finished_tree(learner.problem, method, learner.pruned_tree)
    del learner  # Its table makes room for the rules.
    return to_model(problem, tree, method.missing)


class TreeLearner:
    """Ranks a table once, then grows and prunes trees on it."""

    def __init__(
        self, training: Training, method: Method, trace: Callable[[str], None] | None = None
    ) -> None:
        rows = len(training.labels)
        self.threads = thread_count(method.threads, rows * len(training.inputs))
        scales, self.table = rank_table(training, self.threads)
        spreads = method.missing == "blend" and any(scale.has_missing for scale in scales)
        self.cases = all_cases(rows, training.weights, spreads)
        self.problem = Problem(
            scales,
            training.output,
            training.class_weights,
            self.cases.whole,
            training.costs,
            training.as_declared,
        )
        self.working = Working(self.problem, training, trace) if trace else None
        samples = method.prune == "reduced-error" or _cross_validates(method)
        # Samples and the working know a row by its number, and blending lists it more than once.
        self.keeps_order = bool(trace) or spreads or samples
        if not self.keeps_order:
            self.table = movable(self.table)

    def pruned_tree(self, method: Method) -> Tree:
        problem, table, working = self.problem, self.table, self.working
        held = None
        if method.prune == "reduced-error":
            held = stratified_holdout(table.labels, _HELD_OUT, method.seed)
        cases = self.cases
        if self.keeps_order:
            cases = cases.take(slice(None) if held is None else ~held)
        unmoved = cases.take(slice(None)) if cases.spreads else cases
        tree = self._grown_tree(method, cases)
        if working:
            working.growth(
                method, table, tree, self.cases if held is None else self.cases.take(~held)
            )
        if held is not None:
            cut_by_held_out(problem, tree, recounted(table, tree, self.cases.take(held)), working)
            return tree._replace(counts=recounted(table, tree, self.cases))
        if _cross_validates(method):
            total = problem.class_weights.sum()
            strength = cross_validated_strength(self._folds(method), problem.costs, total)
            method = replace(method, strength=strength)

        def raise_subtrees(view: Pessimism) -> Tree:
            if working:  # This way is slower, but it can tell each comparison.
                recount = partial(recounted, table, cases=self.cases)
                return prune_by_levels(view, tree, lambda trial, _: recount(trial), working)
            return prune_in_memory(view, table, tree, unmoved, self.threads)

        return pruned(problem, method, tree, raise_subtrees, working)

    def _grown_tree(self, method: Method, cases: Cases) -> Tree:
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
            tree = self._grown_tree(method, self.cases.take(fold_of_row != fold))
            yield tree, recounted(self.table, tree, self.cases.take(fold_of_row == fold))


def _cross_validates(method: Method) -> bool:
    return method.prune == "cost-complexity" and method.strength is None
