"""--keep: a person's rules stay on top, and the rest is learned from the rows that they leave."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from rulec.data.source import Source
from rulec.data.table import Table
from rulec.errors import RulecError
from rulec.learn.options import Method
from rulec.learn.roles import Roles
from rulec.learn.training import Training
from rulec.messages import notice
from rulec.model.decisions import Decision, Hit, Model
from rulec.model.inputs import Domain
from rulec.model.rules import Rule
from rulec.model.size import size_of
from rulec.model.types import sorted_values
from rulec.plan.batch import score_table
from rulec.plan.prepare import prepare_column


@dataclass(frozen=True)
class Kept:
    """The kept model, without the `otherwise` whose place the learned rules take."""

    model: Model
    decision: Decision

    @classmethod
    def of(cls, model: Model, target: str) -> "Kept":
        written = model.decision(target if target in model.decision_named else None)
        if written.hit is not Hit.FIRST or len(written.outputs) > 1 or written.blends:
            raise RulecError(
                f"learned rules cannot follow those of {written.name!r}",
                "keep a decision with one output, `hit first` and no `shares`",
                written.place,
            )
        if written.otherwise:
            notice(f"Learned rules take the place of the `otherwise` of {written.name!r}.")
        decision = replace(written, otherwise=None)
        return cls(model.with_decision(decision), decision)

    def typed(self, roles: Roles) -> Roles:
        """The roles, with the types that the kept model declares."""
        types = {each.name: each.type for each in self.model.inputs if each.name in roles.inputs}
        types[roles.target] = self.decision.outputs[0].type
        for name, type in roles.types.items():
            if types.get(name, type) is not type:
                problem = f"the kept rules declare {name!r} as {types[name]}"
                raise RulecError(problem, "leave out its --type")
        return replace(roles, types=roles.types | types, asked_for=roles.asked_for.union(types))

    def columns(self, source: Source) -> Table:
        """The declared inputs, untidied, since the kept rules will meet them so."""
        needed = {each.name for each in self.model.inputs_of(self.decision)}.union(source.names)
        return source.read(
            {each.name: each.type for each in self.model.inputs if each.name in needed}
        )

    def fit(
        self,
        learner: Callable[[Training, Method], Model],
        training: Training,
        method: Method,
        learnable: Container[str],
    ) -> Model:
        """`training` holds the kept inputs raw; learned rules test only the `learnable` ones."""
        table = Table({column.name: column for column in training.inputs}, len(training.labels))
        scores = score_table(self.model, table, self.decision.name, quiet=True)
        left = (scores.rule < 0) & ~scores.invalid
        if not left.any():
            commonest = training.classes[int(np.argmax(training.class_weights))]
            fallback = Decision("", (training.output,), (), Rule((), (commonest,)))
            return self._above(Model((), (fallback,)))
        declared = self.model.input_named
        inputs = tuple(
            prepare_column(declared[column.name], column).column
            if column.name in declared
            else column
            for column in training.inputs
            if column.name in learnable and column.name not in self.model.decision_named
        )
        rest = replace(training, inputs=inputs, as_declared=frozenset(declared)).take(left)
        return self._above(learner(rest, self._remaining_budget(method)))

    def _remaining_budget(self, method: Method) -> Method:
        rules, conditions, _ = size_of(Model(self.model.inputs, (self.decision,)))
        if method.max_rules is not None:
            method = replace(method, max_rules=method.max_rules - rules)
        if method.max_conditions is not None:
            method = replace(method, max_conditions=method.max_conditions - conditions)
        if (method.max_rules is not None and method.max_rules < 1) or (
            method.max_conditions is not None and method.max_conditions < 0
        ):
            raise RulecError(
                f"the kept rules ({rules}, with {conditions} conditions) use up the budget",
                "raise --max-rules or --max-conditions",
            )
        return method

    def _above(self, learned: Model) -> Model:
        below = learned.decisions[0]
        taken = {rule.name for rule in self.decision.rules}
        names = (name for number in count(1) if (name := f"r{number}") not in taken)
        rules = [replace(self._fitted(rule), name=next(names)) for rule in below.rules]
        output = self.decision.outputs[0]
        if output.domain is None or not set(below.classes) <= set(output.domain.listed or ()):
            classes = sorted_values({*self.decision.classes, *below.classes})
            output = replace(output, domain=Domain(listed=tuple(classes)))
        decision = replace(
            self.decision,
            outputs=(output,),
            rules=(*self.decision.rules, *rules),
            otherwise=below.otherwise,
        )
        # A new `required` input would take the answer from rows that the kept rules decide.
        added = [
            replace(each, required=False)
            for each in learned.inputs
            if each.name not in self.model.input_named
        ]
        return replace(self.model.with_decision(decision), inputs=(*self.model.inputs, *added))

    def _fitted(self, rule: Rule) -> Rule:
        """The rule without its tests for a missing value that a kept input can never have."""
        conditions = []
        for test in rule.conditions:
            declared = self.model.input_named.get(test.ref.name)
            never_missing = declared is not None and not declared.possible.missing
            values = test.values.with_missing(False) if never_missing else test.values
            conditions.append(replace(test, values=values))
        return replace(rule, conditions=tuple(conditions))
