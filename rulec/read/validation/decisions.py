"""Written decisions and their rules, checked."""

import math
from dataclasses import replace

from rulec.errors import Place, RulecError, suggest
from rulec.messages import plural
from rulec.model.decisions import OTHERWISE, Decision, Hit
from rulec.model.rules import Counts, Outcome, Rule
from rulec.model.types import INT64_MAX, INT64_MIN, Type
from rulec.read.drafts import CountsDraft, DecisionDraft, Faults, Literal, Name, RuleDraft
from rulec.read.validation.conditions import Scope
from rulec.read.validation.values import Slot, checked_output, refuse_repeats, written

_AGGREGATES = (Hit.SUM, Hit.MIN, Hit.MAX, Hit.COUNT)
_MAX_WEIGHT = 1e300  # Leaves room to add them up.


def checked_heading(draft: DecisionDraft) -> Decision:
    """The decision without its rules."""
    refuse_repeats((output.name for output in draft.outputs), "the output")
    outputs = tuple(map(checked_output, draft.outputs))
    decision = Decision(draft.name.text, outputs, (), **written(draft))
    if draft.hit is None:
        return decision
    policy, place = draft.hit
    policies = [hit.value for hit in Hit]
    if policy not in policies:
        raise RulecError(f"there is no hit policy {policy!r}", suggest(policy, policies), place)
    hit = Hit(policy)
    if hit in _AGGREGATES and len(outputs) > 1:
        raise RulecError(f"`{hit}` works on one output", "use a decision for each", place)
    if hit in (Hit.SUM, Hit.MIN, Hit.MAX) and outputs[0].type not in (Type.NUMBER, Type.INTEGER):
        raise RulecError(
            f"`{hit}` works on numbers, but {outputs[0].name!r} is {outputs[0].type}",
            "use `collect` or `priority`, or change the type",
            place,
        )
    ranked = any(output.domain and output.domain.listed for output in outputs)
    if hit in (Hit.PRIORITY, Hit.OUTPUT_ORDER) and not ranked:
        raise RulecError(
            f"`{hit}` ranks by an output's listed values, and none are listed",
            'list them, highest first, as in `text in {"refuse", "approve"}`',
            place,
        )
    return replace(decision, hit=hit)


def with_rules(decision: Decision, drafts: list[RuleDraft], scope: Scope) -> Decision:
    faults = scope.draft.faults
    slots = [Slot.of(each.name, each.type, each.domain) for each in decision.outputs]
    rules: list[Rule] = []
    otherwise = None
    checked: dict[int, tuple[Outcome, Counts | None]] = {}  # Rules that end alike share a draft.
    for draft in drafts:
        conditions = scope.conditions(draft.conditions)
        with faults:
            if id(draft.outcome) not in checked:
                checked[id(draft.outcome)] = (
                    checked_outcome(draft.outcome, slots, draft.place),
                    _counts(draft.counts, slots) if draft.counts else None,
                )
            outcome, counts = checked[id(draft.outcome)]
            rule = Rule(
                conditions,
                outcome,
                draft.name.text if draft.name else None,
                counts,
                _shares(draft, decision, scope) if draft.shares else (),
                **written(draft),
            )
            if otherwise:
                problem = f"this comes after the `otherwise` of {decision.name!r}"
                raise RulecError(problem, "keep one `otherwise`, and put it last", draft.place)
            if draft.is_fallback:
                otherwise = rule
            else:
                rules.append(rule)
    _check_names(drafts, faults)
    decision = replace(decision, rules=tuple(rules), otherwise=otherwise)
    with faults:
        _check_totals(decision)
    return decision


def checked_outcome(literals: list[Literal], slots: list[Slot], place: Place) -> Outcome:
    if len(literals) != len(slots):
        raise RulecError(
            f"{plural(len(literals), 'value')} for {plural(len(slots), 'output')}",
            f"give one value for each of: {', '.join(slot.name for slot in slots)}",
            literals[-1].place if literals else place,
        )
    return tuple(map(Slot.member_or_missing, slots, literals))


def _weight(literal: Literal, most: float, fix: str) -> float:
    weight, place = literal
    if not isinstance(weight, int | float) or not 0 <= weight <= most:
        raise RulecError(f"{weight} is out of range", fix, place)
    return float(weight)


def _counts(draft: CountsDraft, slots: list[Slot]) -> Counts:
    if len(slots) > 1:
        place = draft.weights[0][0].place
        raise RulecError("counts belong to a decision with one output", "remove them", place)
    weights = tuple(
        (slots[0].member(label), _weight(weight, _MAX_WEIGHT, "a count is 0 or more"))
        for label, weight in draft.weights
    )
    if len(dict(weights)) < len(weights):
        pairs = zip(weights, draft.weights, strict=True)
        refuse_repeats((Literal(one[0], other[0].place) for one, other in pairs), "the class")
    return Counts(weights, draft.inherited)


def _shares(draft: RuleDraft, decision: Decision, scope: Scope) -> tuple[tuple[str, float], ...]:
    place = draft.shares[0][0].place
    if decision.hit is not Hit.FIRST or len(decision.outputs) > 1:
        raise RulecError("`shares` need `hit first` and one output", "remove them", place)
    if draft.outcome[0].value is None:
        raise RulecError("a rule that gives `missing` cannot vote", "remove its `shares`", place)
    refuse_repeats((name for name, _ in draft.shares), "the share of")
    for name, _ in draft.shares:
        scope.ref(name)
    return tuple(
        (name.text, _weight(share, 1, "a share lies between 0 and 1"))
        for name, share in draft.shares
    )


def _check_names(drafts: list[RuleDraft], faults: Faults) -> None:
    """The `rule` column must tell every rule from every other."""
    taken = {OTHERWISE, *(str(i) for i, draft in enumerate(drafts, 1) if not draft.name)}
    names: list[Name] = [draft.name for draft in drafts if draft.name]
    for text, place in names:
        if text in taken:
            faults.report(f"another rule goes by the name {text!r}", "rename this one", place)
        taken.add(text)


def _check_totals(decision: Decision) -> None:
    type = decision.outputs[0].type
    if decision.hit is Hit.COUNT and decision.otherwise and type is not Type.INTEGER:
        raise RulecError(
            "under `collect count` the answer is an integer, and so is that of `otherwise`",
            f"declare {decision.name!r} an integer, or remove `otherwise`: no hits count as 0",
            decision.otherwise.place,
        )
    if decision.hit is Hit.SUM:
        outcomes = (rule.outcome[0] for rule in decision.rules)
        terms = [value for value in outcomes if isinstance(value, int | float)]
        low, high = sum(t for t in terms if t < 0), sum(t for t in terms if t > 0)
        if type is Type.INTEGER and (low < INT64_MIN or high > INT64_MAX):
            problem = f"the sum of {decision.name!r} could pass the range of a 64-bit integer"
            raise RulecError(problem, "declare it a number", decision.place)
        if math.isinf(low) or math.isinf(high):
            problem = f"the sum of {decision.name!r} could pass the largest number"
            raise RulecError(problem, "scale the values down", decision.place)
