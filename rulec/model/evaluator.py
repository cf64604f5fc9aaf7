"""The reference evaluator: the definition of what a model answers. Plain on purpose."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rulec.errors import RulecError
from rulec.model import cells
from rulec.model.decisions import OTHERWISE, Decision, Hit, Model
from rulec.model.inputs import Input
from rulec.model.rules import TIE, Outcome, Ref, Rule
from rulec.model.types import Type, Value

Facts = dict[Ref, Value | None]

CELL_READERS: dict[Type, Callable[[Any], Value | None]] = {
    Type.TEXT: cells.read_text,
    Type.NUMBER: cells.read_number,
    Type.INTEGER: cells.read_integer,
    Type.BOOLEAN: cells.read_boolean,
    Type.DATE: cells.read_date,
    Type.DATETIME: cells.read_datetime,
}


@dataclass(frozen=True)
class Answer:
    """`prediction` is a value, a dict for several outputs, or a list of those for each hit."""

    prediction: Any
    confidence: float | None = None
    rule: str | None = None
    probabilities: dict[Value, float] = field(default_factory=dict)


def decide(model: Model, row: Mapping[str, Any], decision: str | None = None) -> Answer:
    """Answer one raw row. Raises `InvalidRow` for a row that gets no answer."""
    final = model.decision(decision)
    return answer(final, facts_for(model, final, row))


def facts_for(model: Model, decision: Decision, row: Mapping[str, Any]) -> Facts:
    """The value of everything that `decision` tests: prepared inputs and earlier decisions."""
    raw = [(each, _read(each, row)) for each in model.inputs_of(decision)]
    facts: Facts = {Ref(each.name): each.prepare(value) for each, value in raw}
    for earlier in model.chain(decision)[:-1]:
        prediction = answer(earlier, facts).prediction
        for ref in earlier.answer_refs:
            facts[ref] = prediction[ref.output] if ref.output else prediction
    return facts


def holds(rule: Rule, facts: Facts) -> bool:
    return all(facts[test.ref] in test.values for test in rule.conditions)


def answer(decision: Decision, facts: Facts) -> Answer:
    matches = (index for index in decision.trial_order if holds(decision.rules[index], facts))
    if not decision.hit.picks_one:
        return collected_answer(decision, list(matches))
    first = next(matches, None)
    if first is not None:
        if decision.hit in (Hit.UNIQUE, Hit.ANY):
            _refuse_conflict(decision, first, list(matches))
        return single_answer(decision, decision.rules[first], decision.label(first))
    if decision.blends and (voted := _vote(decision, facts)):
        return voted
    if decision.otherwise:
        return single_answer(decision, decision.otherwise, OTHERWISE)
    return Answer(shaped(decision, (None,) * len(decision.outputs)))


def shaped(decision: Decision, outcome: Outcome) -> Any:
    """An outcome as a prediction: its lone value, or a dict by output."""
    if len(outcome) == 1:
        return outcome[0]
    return {output.name: value for output, value in zip(decision.outputs, outcome, strict=True)}


def _read(input: Input, row: Mapping[str, Any]) -> Value | None:
    if input.name not in row:
        raise RulecError(f"the row has no {input.name!r}", "add it, as None if it is missing")
    try:
        return CELL_READERS[input.type](row[input.name])
    except (ValueError, TypeError, OverflowError):
        raise RulecError(
            f"{input.name!r} is declared {input.type}, but its value is {row[input.name]!r}",
            "correct the value or leave it empty",
        ) from None


def single_answer(decision: Decision, rule: Rule, label: str) -> Answer:
    prediction = shaped(decision, rule.outcome)
    if not decision.has_probabilities:
        return Answer(prediction, None, label)
    return Answer(prediction, rule.confidence, label, _by_class(decision, rule.probabilities))


def _by_class(decision: Decision, fractions: Mapping[Value | None, float]) -> dict[Value, float]:
    return {label: fractions.get(label, 0.0) for label in decision.classes}


def _refuse_conflict(decision: Decision, first: int, others: list[int]) -> None:
    outcome = decision.rules[first].outcome
    for other in others:
        if decision.hit is Hit.UNIQUE or decision.rules[other].outcome != outcome:
            raise RulecError(
                f"rules {decision.label(first)} and {decision.label(other)} of {decision.name!r} "
                f"both hold, which breaks `hit {decision.hit}`",
                "narrow one of them; `rulec check` lists every overlap",
                decision.rules[other].place,
            )


def collected_answer(decision: Decision, hits: list[int]) -> Answer:
    outcomes = [decision.rules[index].outcome for index in hits]
    label = ",".join(map(decision.label, hits)) or None
    if not hits and decision.otherwise:
        outcomes, label = [decision.otherwise.outcome], OTHERWISE
    if decision.hit.gives_list:
        return Answer([shaped(decision, outcome) for outcome in outcomes], None, label)
    known: list[Any] = [outcome[0] for outcome in outcomes if outcome[0] is not None]
    if decision.hit is Hit.COUNT and (hits or not decision.otherwise):
        return Answer(len(hits), None, label)
    if not known:
        return Answer(None, None, label)
    if decision.hit is Hit.SUM:
        total = known[0]
        for value in known[1:]:  # Not sum(), whose rounding depends on Python's version.
            total += value
        return Answer(total, None, label)
    return Answer(min(known) if decision.hit is Hit.MIN else max(known), None, label)


def vote_weight(rule: Rule, facts: Facts) -> float:
    failed = {ref for ref, values in rule.region.items() if facts[ref] not in values}
    weight = 1.0
    for name, share in rule.shares:
        if Ref(name) in failed and facts[Ref(name)] is None:
            failed.remove(Ref(name))
            weight *= share
    return 0.0 if failed else weight


def _vote(decision: Decision, facts: Facts) -> Answer | None:
    weights = {index: vote_weight(rule, facts) for index, rule in enumerate(decision.rules)}
    voters = {index: weight for index, weight in weights.items() if weight > 0}
    if not voters:
        return None
    total = 0.0
    votes: dict[Value | None, float] = {}
    for index, weight in voters.items():
        total += weight
        for label, fraction in decision.rules[index].ballot.items():
            votes[label] = votes.get(label, 0.0) + weight * fraction
    probabilities = _by_class(decision, {label: vote / total for label, vote in votes.items()})
    top = max(probabilities.values())
    winner = next(label for label, chance in probabilities.items() if chance >= top - TIE)
    backing = {
        index: weight * decision.rules[index].ballot.get(winner, 0.0) / total
        for index, weight in voters.items()
    }
    most = max(backing.values())
    heaviest = next(index for index, vote in backing.items() if vote >= most - TIE)
    return Answer(winner, probabilities[winner], decision.label(heaviest), probabilities)
