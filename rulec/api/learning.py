"""One run of the learner in memory: read, prepare, learn, measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rulec.analyze.evaluate import evaluate
from rulec.analyze.evaluation import TRAINING_ROWS, Evaluation
from rulec.analyze.validation import cross_validate, set_aside, tally_training
from rulec.api.summary import FrontierPoint, Summary, rule_count
from rulec.data.letter_case import list_spellings, settle_case
from rulec.data.source import Source
from rulec.data.table import Table
from rulec.learn.kept import Kept
from rulec.learn.options import Method
from rulec.learn.preparation import prepare, without_identifiers
from rulec.learn.request import Request
from rulec.learn.roles import Roles
from rulec.learn.suspects import warn_of_leaks
from rulec.learn.training import Training
from rulec.learn.trees import learn_tree
from rulec.model.decisions import Model
from rulec.model.size import size_of

_FRONTIER_HOLDOUT = 0.3


def learn_in_memory(source: Source, roles: Roles, request: Request) -> Summary:
    kept = Kept.of(request.steering.keep, roles.target) if request.steering.keep else None
    if kept:
        roles = kept.typed(roles)
    table = source.infer(roles.used, roles.types, roles.target)
    return learn_from_table(table, roles, request, kept, kept.columns(source) if kept else None)


def learn_from_table(
    table: Table, roles: Roles, request: Request, kept: Kept | None = None, raw: Table | None = None
) -> Summary:
    """`raw` holds the inputs of the `kept` rules as they stand in the data."""
    roles = without_identifiers(table, roles)
    declared = raw.columns if raw else {}
    own = {
        name: each
        for name, each in table.columns.items()
        if name not in declared and (name not in roles.ignored or name == roles.weight)
    }
    table, spellings = settle_case(replace(table, columns=own), request.steering.merge_case)
    table = replace(table, columns=table.columns | declared)
    everything = prepare(
        table, replace(roles, inputs=tuple(sorted({*roles.inputs, *declared}))), request
    )
    run = _Run(request, roles, kept)
    training, held = everything, None
    if request.testing.holdout:
        training, held = set_aside(everything, request.testing.holdout, request.method.seed)
    merged = run.fit(training, request.trace)
    warn_of_leaks(training, merged.decision(run.decision))
    model = list_spellings(merged, spellings)
    return Summary(
        model,
        run.decision,
        {name: table[name].type for name in roles.inputs},
        dict(
            zip(
                training.classes,
                np.bincount(training.labels, minlength=len(training.classes)).tolist(),
                strict=True,
            )
        ),
        roles.ignored,
        run.measure(model, training, held),
        run.frontier(everything, partial(list_spellings, spellings=spellings)),
    )


@dataclass(frozen=True)
class _Run:
    request: Request
    roles: Roles
    kept: Kept | None

    @property
    def decision(self) -> str:
        return self.kept.decision.name if self.kept else self.roles.target

    @cached_property
    def method(self) -> Method:
        return replace(self.request.method, first=self.roles.first)

    def fit(self, training: Training, trace: Callable[[str], None] | None = None) -> Model:
        learner: Callable[[Training, Method], Model] = partial(learn_tree, trace=trace)
        if self.method.compact:
            from rulec.learn.compact import learn_compact

            learner = learn_compact
        if self.kept:
            return self.kept.fit(learner, training, self.method, self.roles.inputs)
        return learner(training, self.method)

    def measure(self, model: Model, training: Training, held: Training | None) -> Evaluation | None:
        testing, decision = self.request.testing, model.decision(self.decision)
        if testing.folds:
            return cross_validate(
                self.fit, self.decision, training, testing.folds, self.method.seed
            )
        if testing.test is not None:
            return self._on_test_rows(model)
        if held:
            return Evaluation(tally_training(model, self.decision, held), "held-out rows", decision)
        if self.kept or decision.blends:  # Only then do the `seen` counts not tell the error.
            return Evaluation(
                tally_training(model, self.decision, training), TRAINING_ROWS, decision
            )
        return None

    def frontier(
        self, rows: Training, finish: Callable[[Model], Model]
    ) -> tuple[FrontierPoint, ...]:
        testing = self.request.testing
        if not testing.frontier:
            return ()
        from rulec.learn.compact import compact_frontier

        held = None
        if testing.test is None:
            rows, held = set_aside(rows, testing.holdout or _FRONTIER_HOLDOUT, self.method.seed)
        points = []
        for model in map(finish, compact_frontier(rows, self.method)):
            measured = self.measure(model, rows, held)
            assert measured
            size = rule_count(model, self.decision), size_of(model).conditions
            points.append(FrontierPoint(*size, measured.error))
        return tuple(points)

    def _on_test_rows(self, model: Model) -> Evaluation:
        test: Any = self.request.testing.test
        return evaluate(model, test, self.request.reading, self.roles.target, self.decision)
