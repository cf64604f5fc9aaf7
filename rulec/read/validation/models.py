"""A whole draft, checked."""

from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from rulec.errors import Place, RulecError, suggest
from rulec.model.decisions import Decision, Example, Model
from rulec.read.drafts import DecisionDraft, Draft, ExampleDraft, InputDraft
from rulec.read.validation.conditions import Scope, answer_slots
from rulec.read.validation.decisions import checked_heading, checked_outcome, with_rules
from rulec.read.validation.values import Slot, checked_input, refuse_repeats, written

MAX_DECISIONS = 1000

_Declared = TypeVar("_Declared", InputDraft, DecisionDraft)
_Checked = TypeVar("_Checked")


def validated(draft: Draft) -> Model:
    """The model, or one error or `ManyErrors` with everything that is wrong with it."""
    if len(draft.decisions) > MAX_DECISIONS:
        problem = f"the model has more than the limit of {MAX_DECISIONS:,} decisions"
        raise RulecError(problem, "split it", draft.decisions[MAX_DECISIONS].place)
    taken: dict[str, str] = {}
    inputs = _declare(draft, draft.inputs, checked_input, "an input", taken)
    readable = [each for each in draft.decisions if each.outputs]
    headings = _declare(draft, readable, checked_heading, "a decision", taken)
    scope = Scope(draft, inputs, headings)
    decisions: dict[str, Decision] = {}
    for each in draft.decisions:
        name = each.name.text
        if each.outputs and name in headings and name not in decisions:
            decisions[name] = with_rules(headings[name], each.rules, scope)
        else:
            for rule in each.rules:
                scope.conditions(rule.conditions)
    with draft.faults:
        _refuse_cycles(decisions)
    parts = tuple(inputs.values()), tuple(decisions.values())
    model = Model(*parts)
    examples = []
    for example in draft.examples if len(decisions) == len(draft.decisions) else ():
        with draft.faults:
            examples.append(_example(example, model, draft))
    draft.faults.raise_any()
    if not decisions:
        fix = "add one, as in `decision verdict: text`, with its rules below"
        raise RulecError("the model has no decision", fix, Place(draft.source))
    return Model(*parts, tuple(examples), draft.header_comments, draft.closing_comments)


def _declare(
    draft: Draft,
    declarations: Iterable[_Declared],
    check: Callable[[_Declared], _Checked],
    kind: str,
    taken: dict[str, str],
) -> dict[str, _Checked]:
    checked = {}
    for each in declarations:
        name, place = each.name
        if name in taken:
            draft.faults.report(
                f"{name!r} is already the name of {taken[name]}", "rename one", place
            )
            continue
        taken[name] = kind
        with draft.faults:
            checked[name] = check(each)
        if name not in checked:
            draft.unreadable.add(name)
    return checked


def _refuse_cycles(decisions: dict[str, Decision]) -> None:
    uses = {
        name: [ref.name for ref in each.refs if ref.name in decisions]
        for name, each in decisions.items()
    }
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        tests = ((rule, test) for rule in decisions[cycle[0]].rules for test in rule.conditions)
        raise RulecError(
            f"decisions depend on each other in a cycle: {' -> '.join(cycle)}",
            "remove one of these tests",
            next(rule.place_of(test) for rule, test in tests if test.ref.name == cycle[1]),
        ) from None


def _example(example: ExampleDraft, model: Model, draft: Draft) -> Example:
    refuse_repeats((name for name, _ in example.row), "the input")
    row = []
    for (name, place), literal in example.row:
        if input := model.input_named.get(name):
            slot = Slot(name, input.type)  # An example may show what happens outside the domain.
            row.append((name, slot.member_or_missing(literal)))
        elif name not in draft.unreadable:
            raise RulecError(f"no input is named {name!r}", suggest(name, model.input_named), place)
    named = example.decision.text if example.decision else None
    try:
        decision = model.decision(named)
    except RulecError as error:
        if example.decision:
            raise RulecError(error.problem, error.fix, example.decision.place) from None
        if draft.faults.errors:  # A rule that was left out may be all that links two decisions.
            return Example((), ())
        raise RulecError(error.problem, "name one: `gives name: ...`", example.place) from None
    if named is None and (fitting := _other_that_fits(example, model, decision)):
        decision, named = fitting, fitting.name
    if example.is_list != decision.hit.gives_list:
        gives, fix = ("one answer", "remove the square brackets")
        if decision.hit.gives_list:
            gives, fix = "a list", 'write it in square brackets, as in ["a"; "b"]'
        raise RulecError(f"{decision.name!r} gives {gives}", fix, example.place)
    slots = answer_slots(decision)
    outcomes = tuple(checked_outcome(each, slots, example.place) for each in example.gives)
    return Example(tuple(row), outcomes, example.is_list, named, **written(example))


def _other_that_fits(example: ExampleDraft, model: Model, final: Decision) -> Decision | None:
    """An example keeps to its decision when one with more or fewer outputs is chained on."""
    widths = {len(each) for each in example.gives}
    fitting = [each for each in model.decisions if widths == {len(answer_slots(each))}]
    return fitting[0] if len(fitting) == 1 and fitting[0] is not final else None
