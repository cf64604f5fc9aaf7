"""Decisions, their hit policies, and the model that holds them."""

from dataclasses import field, replace
from enum import StrEnum
from functools import cached_property

from rulec.errors import RulecError, suggest
from rulec.immutable import immutable
from rulec.model.inputs import Input, Output, Written
from rulec.model.rules import Outcome, Ref, Rule
from rulec.model.sets import ValueSet, anything
from rulec.model.types import Type, Value, sorted_values

OTHERWISE = "otherwise"
INVALID = "invalid:"  # With an input's name, the `rule` of a row that gets no answer.


class Hit(StrEnum):
    FIRST = "first"
    UNIQUE = "unique"
    ANY = "any"
    PRIORITY = "priority"
    RULE_ORDER = "rule order"
    OUTPUT_ORDER = "output order"
    COLLECT = "collect"
    SUM = "collect sum"
    MIN = "collect min"
    MAX = "collect max"
    COUNT = "collect count"

    @property
    def picks_one(self) -> bool:
        """Whether the first rule that holds, in `Decision.trial_order`, answers alone."""
        return self in (Hit.FIRST, Hit.UNIQUE, Hit.ANY, Hit.PRIORITY)

    @property
    def gives_list(self) -> bool:
        return self in (Hit.RULE_ORDER, Hit.OUTPUT_ORDER, Hit.COLLECT)


@immutable()
class Decision(Written):
    """A list of rules. A lone output has the decision's name, unless it was written in brackets."""

    name: str
    outputs: tuple[Output, ...]
    rules: tuple[Rule, ...]
    otherwise: Rule | None = None
    hit: Hit = Hit.FIRST

    def label(self, index: int) -> str:
        """What the `rule` column says for `rules[index]`."""
        return self.rules[index].name or str(index + 1)

    @property
    def all_rules(self) -> tuple[Rule, ...]:
        return (*self.rules, self.otherwise) if self.otherwise else self.rules

    @cached_property
    def trial_order(self) -> tuple[int, ...]:
        """The rules' indices in the order in which their hits rank."""
        indices = range(len(self.rules))
        if self.hit not in (Hit.PRIORITY, Hit.OUTPUT_ORDER):
            return tuple(indices)
        ranks: list[dict[Value | None, int]] = [
            {value: rank for rank, value in enumerate(out.domain.listed or ())}
            if out.domain
            else {}
            for out in self.outputs
        ]

        def priority(index: int) -> list[int]:
            pairs = zip(ranks, self.rules[index].outcome, strict=True)
            return [rank.get(value, len(rank)) for rank, value in pairs]

        return tuple(sorted(indices, key=priority))

    @cached_property
    def refs(self) -> tuple[Ref, ...]:
        """What the rules test, in the order of first mention."""
        return tuple({test.ref: None for rule in self.rules for test in rule.conditions})

    @cached_property
    def blends(self) -> bool:
        return any(rule.shares for rule in self.rules)

    @property
    def has_probabilities(self) -> bool:
        return self.hit.picks_one and len(self.outputs) == 1

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The first output's listed values, or else those that the rules mention, sorted."""
        domain = self.outputs[0].domain
        if domain and domain.listed is not None:
            return domain.listed
        found = {rule.outcome[0] for rule in self.all_rules}
        for rule in self.all_rules:
            found.update(label for label, _ in (rule.counts.weights if rule.counts else ()))
        return tuple(sorted_values(found - {None}))

    @property
    def answer_types(self) -> tuple[Type, ...]:
        """The type of each output in an answer."""
        return (Type.INTEGER,) if self.hit is Hit.COUNT else tuple(o.type for o in self.outputs)

    @cached_property
    def answer_refs(self) -> tuple[Ref, ...]:
        """How other decisions name each output."""
        if len(self.answer_types) == 1:
            return (Ref(self.name),)
        return tuple(Ref(self.name, output.name) for output in self.outputs)


@immutable()
class Example(Written):
    """A row and what it must give: one outcome or, if `is_list`, one for each hit."""

    row: tuple[tuple[str, Value | None], ...]
    gives: tuple[Outcome, ...]
    is_list: bool = False
    decision: str | None = None


@immutable()
class Model:
    inputs: tuple[Input, ...]
    decisions: tuple[Decision, ...]
    examples: tuple[Example, ...] = ()
    header_comments: tuple[str, ...] = field(default=(), compare=False, repr=False)
    closing_comments: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def input_named(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    @cached_property
    def decision_named(self) -> dict[str, Decision]:
        return {each.name: each for each in self.decisions}

    def decision(self, name: str | None = None) -> Decision:
        """The named decision, or the only one that no other uses."""
        if name is not None:
            if name not in self.decision_named:
                raise RulecError(
                    f"no decision is named {name!r}", suggest(name, self.decision_named)
                )
            return self.decision_named[name]
        used = {ref.name for each in self.decisions for ref in each.refs} - self.input_named.keys()
        finals = [each for each in self.decisions if each.name not in used]
        if not finals:
            raise RulecError("the model has no decision", "add one, with `decision name: type`")
        if len(finals) > 1:
            names = ", ".join(repr(each.name) for each in finals)
            raise RulecError(
                f"several decisions could answer ({names})", "name one with --decision"
            )
        return finals[0]

    def with_decision(self, decision: Decision) -> "Model":
        """The model with `decision` in the place of the one of its name."""
        decisions = (decision if each.name == decision.name else each for each in self.decisions)
        return replace(self, decisions=tuple(decisions))

    def chain(self, decision: Decision) -> tuple[Decision, ...]:
        """The decisions that `decision` needs, each after those that it uses, and itself last."""
        ordered: dict[str, Decision] = {}
        pending = [decision]
        while pending:
            names = (ref.name for ref in pending[-1].refs if ref.name not in self.input_named)
            unmet = next((name for name in names if name not in ordered), None)
            if unmet is None:
                done = pending.pop()
                ordered[done.name] = done
            else:
                pending.append(self.decision_named[unmet])
        return tuple(ordered.values())

    def inputs_of(self, decision: Decision) -> tuple[Input, ...]:
        """The inputs that `decision` tests, itself or through others, in declared order."""
        used = {ref.name for each in self.chain(decision) for ref in each.refs}
        return tuple(each for each in self.inputs if each.name in used)

    def type_of(self, ref: Ref) -> Type:
        if ref.name in self.input_named:
            return self.input_named[ref.name].type
        decision = self.decision_named[ref.name]
        return decision.answer_types[decision.answer_refs.index(ref)]

    def possible(self, ref: Ref) -> ValueSet:
        """A set that holds every value that a test on `ref` can meet."""
        if ref.name in self.input_named:
            return self.input_named[ref.name].possible
        return anything(self.type_of(ref))
