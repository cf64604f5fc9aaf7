"""`explain`: which rule answers one row, and why those above it do not."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rulec.analyze.wording import prediction_text, region_text
from rulec.emit.rule_text import ref_text, rule_text
from rulec.errors import InvalidRow, RulecError, suggest
from rulec.model.decisions import INVALID, OTHERWISE, Decision, Model
from rulec.model.evaluator import CELL_READERS, Answer, Facts, answer, facts_for, vote_weight
from rulec.model.inputs import TRIMMED_CHARACTERS, Input
from rulec.model.rules import Ref
from rulec.model.types import Value, literal_text, value_text
from rulec.text_tables import percent


@dataclass(frozen=True)
class Step:
    """A rule that was tried. `why_not` is None if it holds; `weight` is its vote, if it votes."""

    rule: str
    text: str
    why_not: str | None = None
    weight: float = 0.0

    def __str__(self) -> str:
        if self.why_not is None:
            return f"  yes   {self.text}"
        if self.weight:
            return f"  vote  rule {self.rule}, with weight {self.weight:.6g}: {self.why_not}"
        return f"  no    rule {self.rule}: {self.why_not}"


@dataclass(frozen=True)
class Trace:
    decision: str
    steps: tuple[Step, ...]
    answer: Answer

    def lines(self, most: int | None) -> Iterator[str]:
        """Of the rules that fail, only the last `most`: in a tree, those are the near misses."""
        yield f"decision {self.decision}"
        failing = [step for step in self.steps if step.why_not and not step.weight]
        hidden = set(failing[:-most]) if most else set()
        if hidden:
            yield f"  ...   {len(hidden):,} more that do not hold, which --all lists"
        yield from (str(step) for step in self.steps if step not in hidden)
        source = {None: "as no rule holds", OTHERWISE: "by otherwise"}.get(
            self.answer.rule, f"by rule {self.answer.rule}"
        )
        if any(step.weight for step in self.steps):
            source = f"by a vote, led by rule {self.answer.rule}"
        if self.answer.confidence is not None:
            source += f", with confidence {percent(self.answer.confidence)}"
        yield f"{self.decision} = {prediction_text(self.answer.prediction)}, {source}"


@dataclass(frozen=True)
class Explanation:
    """`inputs` are the values that the rules saw, and `notes` say why any is not as given."""

    inputs: dict[str, Value | None]
    notes: tuple[str, ...]
    traces: tuple[Trace, ...]
    answer: Answer

    @classmethod
    def of_invalid(cls, error: InvalidRow) -> "Explanation":
        label = INVALID + error.input
        return cls({}, (f"no answer ({label}): {error}",), (), Answer(None, None, label))

    def text(self, most: int | None = None) -> str:
        return "\n".join([*self.notes, *(line for it in self.traces for line in it.lines(most))])

    def __str__(self) -> str:
        return self.text()

    def to_json(self) -> dict[str, Any]:
        chances = self.answer.probabilities
        return {
            "prediction": self.answer.prediction,
            "rule": self.answer.rule,
            "confidence": self.answer.confidence,
            "probabilities": {value_text(label): chance for label, chance in chances.items()},
            "inputs": self.inputs,
            "notes": list(self.notes),
            "steps": [
                {"decision": trace.decision, "rule": step.rule, "holds": step.why_not is None}
                | {"why_not": step.why_not, "weight": step.weight or None}
                for trace in self.traces
                for step in trace.steps
            ],
        }


def explain(model: Model, row: Mapping[str, Any], decision: str | None = None) -> Explanation:
    """Trace one row. An input that it leaves out is missing, and an unknown name is an error."""
    for name in row:
        if name not in model.input_named:
            raise RulecError(f"no input is named {name!r}", suggest(name, model.input_named))
    final = model.decision(decision)
    whole = dict.fromkeys(model.input_named) | dict(row)
    facts = facts_for(model, final, whole)
    inputs = model.inputs_of(final)
    notes = (_note(each, whole[each.name], facts[Ref(each.name)]) for each in inputs)
    traces = tuple(_trace(each, facts) for each in model.chain(final))
    seen = {each.name: facts[Ref(each.name)] for each in inputs}
    return Explanation(seen, tuple(note for note in notes if note), traces, traces[-1].answer)


def row_from(model: Model, arguments: Iterable[str]) -> dict[str, str]:
    """Read INPUT=VALUE arguments, in which both the name and the value may hold `=`."""
    row: dict[str, str] = {}
    for argument in arguments:
        if "=" not in argument:
            raise RulecError(f"{argument!r} has no value", "write it as INPUT=VALUE")
        fitting = (name for name in model.input_named if argument.startswith(f"{name}="))
        name = max(fitting, key=len, default=argument.partition("=")[0])
        if name in row:
            raise RulecError(f"{name!r} is given twice", "keep one value")
        row[name] = argument[len(name) + 1 :]
    return row


def _note(input: Input, cell: Any, seen: Value | None) -> str | None:
    given, name = CELL_READERS[input.type](cell), ref_text(Ref(input.name))
    if given == seen:
        return None
    if given is None:
        return f"{name} is missing, so it takes its default, {literal_text(seen)}"
    trimmed = input.trimmed and (str(given).strip(TRIMMED_CHARACTERS) or None) in (seen, None)
    cause = "is trimmed" if trimmed else "is outside the domain"
    return f"{name} = {literal_text(given)} {cause}, so it counts as {literal_text(seen)}"


def _trace(decision: Decision, facts: Facts) -> Trace:
    given = answer(decision, facts)
    steps = []
    for index in decision.trial_order:
        rule, label = decision.rules[index], decision.label(index)
        failed = next((it for it in rule.conditions if facts[it.ref] not in it.values), None)
        if failed is None:
            text = rule_text(decision, rule)
            steps.append(Step(label, text if rule.name else f"rule {label}: {text}"))
            if decision.hit.picks_one:
                break
        else:
            value = f"{ref_text(failed.ref)} is {literal_text(facts[failed.ref])}"
            steps.append(Step(label, "", f"needs {region_text([failed])}, but {value}"))
    else:
        if decision.blends:
            steps = [
                Step(step.rule, "", step.why_not, vote_weight(rule, facts))
                for step, rule in zip(steps, decision.rules, strict=True)
            ]
    if given.rule == OTHERWISE and decision.otherwise:
        steps.append(Step(OTHERWISE, rule_text(decision, decision.otherwise)))
    return Trace(decision.name, tuple(steps), given)
