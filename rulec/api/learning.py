"""One run of the learner in memory: read, prepare, learn, measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rulec.analyze.evaluation import TRAINING_ROWS, Evaluation
from rulec.analyze.validation import cross_validate, set_aside, tally_training
from rulec.api.summary import FrontierPoint, Summary, rule_count
from rulec.api.testing import TestRows
from rulec.data.letter_case import Spellings, list_spellings, settle_case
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


def learn_in_memory(
    source: Source, roles: Roles, request: Request, test: TestRows | None
) -> Summary:
    kept = Kept.of(request.steering.keep, roles.target) if request.steering.keep else None
    if kept:
        roles = kept.typed(roles)
    table = source.infer(roles.used, roles.types, roles.target, request.method.threads)
    kept_inputs = kept.columns(source) if kept else None
    return learn_from_table(table, roles, request, test, kept, kept_inputs)


def learn_from_table(
    table: Table,
    roles: Roles,
    request: Request,
    test: TestRows | None = None,
    kept: Kept | None = None,
    kept_inputs: Table | None = None,
) -> Summary:
    roles = without_identifiers(table, roles)
    untouched = kept_inputs.columns if kept_inputs else {}
    tidied = {name: table[name] for name in roles.used if name not in untouched}
    table, spellings = settle_case(replace(table, columns=tidied), request.steering.merge_case)
    table = replace(table, columns=table.columns | untouched)
    inputs = tuple(sorted({*roles.inputs, *untouched}))
    everything = prepare(table, replace(roles, inputs=inputs), request)

    run = _Run(request, roles, test, kept)
    training, held = everything, None
    if request.testing.holdout:
        training, held = set_aside(everything, request.testing.holdout, request.method.seed)
    merged = run.fit(training, request.trace)
    warn_of_leaks(training, merged.decision(run.decision))
    model = list_spellings(merged, spellings)
    class_rows = np.bincount(training.labels, minlength=len(training.classes)).tolist()
    return Summary(
        model,
        run.decision,
        inputs={name: table[name].type for name in roles.inputs},
        classes=dict(zip(training.classes, class_rows, strict=True)),
        ignored=roles.ignored,
        measured=run.measure(model, training, held),
        frontier=run.frontier(everything, spellings) if request.testing.frontier else (),
    )


@dataclass(frozen=True)
class _Run:
    request: Request
    roles: Roles
    test: TestRows | None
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
        if self.test:
            return self.test.measure(model, self.decision)
        if held:
            return Evaluation(tally_training(model, self.decision, held), "held-out rows", decision)
        if self.kept or decision.blends:  # Only then do the `seen` counts not tell the error.
            return Evaluation(
                tally_training(model, self.decision, training), TRAINING_ROWS, decision
            )
        return None

    def frontier(self, rows: Training, spellings: Spellings) -> tuple[FrontierPoint, ...]:
        from rulec.learn.compact import compact_frontier

        held = None
        if not self.test:
            fraction = self.request.testing.holdout or _FRONTIER_HOLDOUT
            rows, held = set_aside(rows, fraction, self.method.seed)
        points = []
        for merged in compact_frontier(rows, self.method):
            model = list_spellings(merged, spellings)
            measured = self.measure(model, rows, held)
            assert measured
            size = rule_count(model, self.decision), size_of(model).conditions
            points.append(FrontierPoint(*size, measured.error))
        return tuple(points)
