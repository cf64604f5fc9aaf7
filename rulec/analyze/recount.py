"""Refreshing a model's `seen` counts from an evaluation."""

from dataclasses import replace

from rulec.analyze.evaluation import Evaluation
from rulec.errors import RulecError
from rulec.model.decisions import OTHERWISE, Model
from rulec.model.inputs import Domain
from rulec.model.rules import Counts, Rule
from rulec.model.types import Value, literal_text, sorted_values


def seen_counts(weights: dict[Value, float]) -> Counts:
    """As a rule file has them: the classes sorted, with at most six decimals."""
    return Counts(tuple((each, round(float(weights[each]), 6)) for each in sorted_values(weights)))


def recounted(model: Model, evaluation: Evaluation) -> Model:
    """Each rule gets the classes of the rows that it answered. Only the counts change."""
    decision = evaluation.decision
    assert decision
    if not decision.has_probabilities:
        raise RulecError(
            f"`hit {decision.hit}` has no `seen` counts to refresh", "leave out --update"
        )
    output = decision.outputs[0]
    allowed = (output.domain or Domain()).values(output.type)
    for score in evaluation.by_class:
        if score.label not in allowed:
            raise RulecError(
                f"the data's class {literal_text(score.label)} is not a value of {output.name!r}",
                "add it to the decision's values, or correct the data",
                decision.place,
            )

    def refreshed(rule: Rule, label: str) -> Rule:
        if seen := evaluation.classes_by_rule.get(label):
            return replace(rule, counts=seen_counts(seen))
        return rule if rule.counts and rule.counts.inherited else replace(rule, counts=None)

    updated = replace(
        decision,
        rules=tuple(refreshed(rule, decision.label(at)) for at, rule in enumerate(decision.rules)),
        otherwise=decision.otherwise and refreshed(decision.otherwise, OTHERWISE),
    )
    return model.with_decision(updated)
