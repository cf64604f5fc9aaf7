"""Written conditions as sets of values."""

from rulec.errors import RulecError, suggest
from rulec.model.decisions import Decision, Hit
from rulec.model.inputs import Input
from rulec.model.rules import Condition, Ref
from rulec.model.sets import ValueSet, any_known, compared, one_of, only_missing
from rulec.model.words import name_text
from rulec.read.drafts import Comparison, ConditionDraft, Draft, Name
from rulec.read.validation.values import Slot


def answer_slots(decision: Decision) -> list[Slot]:
    """What each part of a decision's answer can hold. A total may leave the output's domain."""
    if decision.hit in (Hit.SUM, Hit.COUNT):
        return [Slot(decision.name, decision.answer_types[0])]
    return [Slot.of(each.name, each.type, each.domain) for each in decision.outputs]


class Scope:
    """The inputs and decisions that a rule may test."""

    def __init__(
        self, draft: Draft, inputs: dict[str, Input], decisions: dict[str, Decision]
    ) -> None:
        self.draft = draft
        self.inputs = inputs
        self.decisions = decisions
        self.slots = {Ref(name): Slot.of(name, it.type, it.domain) for name, it in inputs.items()}
        for decision in decisions.values():
            self.slots.update(zip(decision.answer_refs, answer_slots(decision), strict=True))
        # What is written alike is checked once. Rule text repeats the very same draft, and a table
        # the same options in another cell.
        self._by_draft: dict[int, list[Condition]] = {}
        self._by_options: dict[int, list[Condition] | RulecError] = {}

    def conditions(self, drafts: list[ConditionDraft]) -> tuple[Condition, ...]:
        known = self._by_draft.get
        return tuple([it for each in drafts for it in known(id(each)) or self._conditions(each)])

    def ref(self, name: Name, output: Name | None = None) -> Ref | None:
        """What the names stand for, or None if its declaration already has an error."""
        if name.text in self.inputs and output is None:
            return Ref(name.text)
        if name.text in self.draft.unreadable:
            return None
        decision = self.decisions.get(name.text)
        if decision is None:
            whole = f"{name.text}.{output.text}" if output else name.text
            fix = suggest(whole, [*self.inputs, *self.decisions])
            if whole in self.inputs:
                fix = f"write {name_text(whole)}"
            elif not self.inputs:
                fix = f"declare it, as in `input {name_text(whole)}: number`"
            raise RulecError(f"no input or decision is named {whole!r}", fix, name.place)
        if decision.hit.gives_list:
            raise RulecError(
                f"{name.text!r} gives a list (`hit {decision.hit}`), which no rule can test",
                "give it a policy with one answer, such as `first` or `collect count`",
                name.place,
            )
        outputs = [each.name for each in decision.outputs]
        if output and output.text not in outputs:
            raise RulecError(
                f"{name.text!r} has no output {output.text!r}",
                suggest(output.text, outputs),
                output.place,
            )
        if len(outputs) == 1:
            return Ref(name.text)
        if output is None:
            raise RulecError(
                f"{name.text!r} has several outputs",
                f"name one, as in {name_text(name.text)}.{name_text(outputs[0])}",
                name.place,
            )
        return Ref(name.text, output.text)

    def _conditions(self, draft: ConditionDraft) -> list[Condition]:
        checked = self._by_options.get(id(draft.options))
        if isinstance(checked, RulecError):
            if id(draft) not in self._by_draft:
                self.draft.faults.report(checked.problem, checked.fix or "", draft.place)
            return []
        if checked is not None:
            return [Condition(each.ref, each.values, draft.place) for each in checked]
        try:
            ref = self.ref(draft.name, draft.output)
            found = (
                [Condition(ref, it, draft.place) for it in self._sets(ref, draft)] if ref else []
            )
        except RulecError as error:
            self._by_options[id(draft.options)], self._by_draft[id(draft)] = error, []
            self.draft.faults.add(error)
            return []
        self._by_options[id(draft.options)] = self._by_draft[id(draft)] = found
        return found

    def _sets(self, ref: Ref, draft: ConditionDraft) -> list[ValueSet]:
        input = self.inputs.get(ref.name)
        has_default = input is not None and input.default is not None
        options = []
        for option in draft.options:
            if has_default and option[0].op == "missing" and not draft.negated:
                raise RulecError(
                    f"{ref.name!r} has a default, so it is never missing",
                    "remove the default, or this test for missing",
                    option[0].place,
                )
            ends = [_values(self.slots[ref], comparison) for comparison in option]
            options.append(ends[0] if len(ends) == 1 else ends[0] & ends[1])
        if draft.negated:
            values = ~_union(options)
            return [values.with_missing(False) if has_default else values]
        if len(options) == 1 and len(ends) == 2 and not options[0]:
            # The ends of `65 < age < 18` stay apart, so that it is printed as it was meant.
            low, high = (comparison.literals[0].value for comparison in draft.options[0])
            return options if low == high else ends
        return [_union(options)]


def _values(slot: Slot, comparison: Comparison) -> ValueSet:
    op, literals, place = comparison
    if op in ("missing", "known"):
        return only_missing(slot.type) if op == "missing" else any_known(slot.type)
    if op in ("=", "in", "!=", "not in"):
        listed = one_of(slot.type, map(slot.member, literals))
        return listed if op in ("=", "in") else (~listed).with_missing(False)
    if not slot.type.ordered:
        raise RulecError(
            f"{slot.name!r} is {slot.type}, which has no order, so `{op}` does not apply",
            "use `=`, `!=` or `in`, or change the type",
            place,
        )
    return compared(slot.type, op, slot.typed(literals[0]))


def _union(sets: list[ValueSet]) -> ValueSet:
    """Joined in pairs, so that a long list does not cost the square of its length."""
    while len(sets) > 1:
        pairs = zip(sets[::2], sets[1::2], strict=False)
        sets = [one | other for one, other in pairs] + sets[len(sets) // 2 * 2 :]
    return sets[0]
