"""`check`: failing examples, overlaps, unreachable rules and gaps. It is exact, not sampled."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rulec.analyze.dead_rules import dead_rules
from rulec.analyze.findings import Checked, Finding, Kind
from rulec.analyze.gaps import Gaps, can_have_gaps
from rulec.analyze.policies import overlaps
from rulec.analyze.regions.boxes import DEFAULT_BUDGET, Budget
from rulec.analyze.regions.chains import Chains
from rulec.analyze.regions.space import Side, Space
from rulec.analyze.regions.tally import comparable
from rulec.analyze.wording import prediction_text
from rulec.errors import InvalidRow, RulecError, Undecided
from rulec.garbage import collector_paused
from rulec.model.decisions import Example, Hit, Model
from rulec.model.evaluator import decide, shaped

# For each decision. There can be exponentially many gaps, and an overlap for each pair of rules.
MOST_LISTED = {Kind.OVERLAP: 10_000, Kind.GAP: 1_000, Kind.MISSING_GAP: 50}


@collector_paused()
def check(model: Model, budget: int = DEFAULT_BUDGET) -> Checked:
    """Examine every decision. If the budget runs out, the result says so and has not passed."""
    failing = (_failure(model, example) for example in model.examples)
    checked = Checked([each for each in failing if each])

    def take(findings: Iterator[Finding]) -> None:
        for count, finding in enumerate(findings):
            if count == MOST_LISTED.get(finding.kind):
                checked.cut_short.add(finding.kind)
                return
            checked.findings.append(finding)

    try:
        chains = Chains(Space([Side.whole(model)], Budget(budget)))
        for decision in model.decisions:
            rules = chains.decisions[0][decision.name]
            take(overlaps(chains, rules))
            take(dead_rules(chains, rules))
            if can_have_gaps(rules):
                gaps = Gaps(chains, rules)
                take(gaps.with_known_values())
                if Kind.GAP not in checked.cut_short:
                    take(gaps.with_missing_values())
    except Undecided as error:
        checked.undecided = str(error)
    return checked


def _failure(model: Model, example: Example) -> Finding | None:
    decision = model.decision(example.decision)
    row = dict.fromkeys(model.input_named) | dict(example.row)
    hits = [shaped(decision, outcome) for outcome in example.gives]
    expected = hits if example.is_list else hits[0]
    try:
        answer = decide(model, row, decision.name)
    except RulecError as error:
        if isinstance(error, InvalidRow) and expected is None:
            return None
        got, rules = f"gets no answer: {error.problem}", []
    else:
        if _agree(decision.hit, answer.prediction, expected):
            return None
        rules = [answer.rule] if answer.rule else []
        if answer.rule and not decision.hit.picks_one:
            rules = answer.rule.split(",")
        source = f"by rule {answer.rule}" if answer.rule else "as no rule holds"
        got = f"gets {prediction_text(answer.prediction)}, {source}"
    return Finding(
        Kind.EXAMPLE,
        decision.name,
        f"the example should give {prediction_text(expected)} but {got}",
        "correct the rules or the example",
        tuple(rules),
        row,
        place=example.place,
    )


def _agree(hit: Hit, got: Any, expected: Any) -> bool:
    if hit is Hit.COLLECT:
        return Counter(map(comparable, got)) == Counter(map(comparable, expected))
    if hit is Hit.SUM and isinstance(got, float) and isinstance(expected, float):
        return math.isclose(got, expected, rel_tol=1e-12)  # 0.1 and 0.2 may be said to give 0.3.
    return bool(got == expected)
