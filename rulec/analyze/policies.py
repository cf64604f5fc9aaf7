"""Proving that no row breaks `hit unique` or `hit any`."""

from collections.abc import Iterator

from rulec.analyze.findings import Finding, Kind
from rulec.analyze.regions.boxes import Budget
from rulec.analyze.regions.chains import Chains, RuleBoxes
from rulec.analyze.regions.space import Side, Space
from rulec.analyze.wording import row_text, rules_text
from rulec.errors import RulecError
from rulec.model.decisions import Decision, Hit, Model


def prove_hit_policies(model: Model, decision: Decision) -> None:
    """Refuse, with a row, if `decision` or one that it uses can break its hit policy."""
    if all(each.hit not in (Hit.UNIQUE, Hit.ANY) for each in model.chain(decision)):
        return
    chains = Chains(Space([Side.answering(model, decision)], Budget()))
    for rules in chains.decisions[0].values():
        for found in overlaps(chains, rules):
            raise RulecError(
                f"{found.problem} (for example: {row_text(found.row or {})})",
                f"{found.fix}; `rulec check` lists every overlap",
                found.place,
            )


def overlaps(chains: Chains, rules: RuleBoxes) -> Iterator[Finding]:
    decision = rules.decision
    for first, second, box in rules.conflicts():
        if (row := chains.row_in([box])) is None:
            continue
        labels = rules.label(first), rules.label(second)
        region = chains.space.text(box)
        yield Finding(
            Kind.OVERLAP,
            decision.name,
            f"{rules_text(labels)} of {decision.name!r} both hold when {region}, "
            f"which breaks `hit {decision.hit}`",
            "narrow one of them" + (" or make them agree" if decision.hit is Hit.ANY else ""),
            labels,
            row,
            region,
            rules.rules[second].place,
        )
