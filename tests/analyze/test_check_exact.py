"""`check` against enumeration."""

from dataclasses import replace
from itertools import combinations

import pytest

from rulec.analyze.check import check
from rulec.analyze.policies import prove_hit_policies
from rulec.emit.rule_text import print_model
from rulec.errors import InvalidRow, RulecError
from rulec.model.decisions import Hit, Model
from rulec.model.evaluator import answer, facts_for, holds, vote_weight
from rulec.model.rules import Ref
from rulec.read.rule_text import parse_rules
from tests.analyze.enumeration import all_rows, outcome, small_models


def lenient(model):
    """The model with no policy to break, as `check` reads an earlier decision."""
    strict = (Hit.UNIQUE, Hit.ANY)
    decisions = [replace(it, hit=Hit.FIRST) if it.hit in strict else it for it in model.decisions]
    return Model(model.inputs, tuple(decisions))


def faults_of_row(model, decision, row):
    """The rules that take part in the answer, and the row's gap or overlaps."""
    try:
        seen = [each.prepare(row[each.name]) for each in model.inputs]
    except InvalidRow:
        return [], set()
    facts = facts_for(model, decision, row)
    hits = [at for at in decision.trial_order if holds(decision.rules[at], facts)]
    faults = {
        ("overlap", decision.label(one), decision.label(two))
        for one, two in combinations(hits, 2)
        if decision.hit is Hit.UNIQUE
        or (decision.hit is Hit.ANY and decision.rules[one].outcome != decision.rules[two].outcome)
    }
    if not hits:
        given = answer(decision, facts)
        if given.rule is None and not decision.hit.gives_list and decision.hit is not Hit.COUNT:
            faults.add(("missing-gap" if None in seen else "gap",))
        return [at for at, rule in enumerate(decision.rules) if vote_weight(rule, facts)], faults
    return hits[:1] if decision.hit in (Hit.FIRST, Hit.PRIORITY) else hits, faults


@pytest.mark.parametrize("as_if_large", [False, True])
def test_check_finds_just_what_enumeration_finds(as_if_large, monkeypatch):
    if as_if_large:
        monkeypatch.setattr("rulec.analyze.regions.tiles._MOST_BOXES", 1)
        monkeypatch.setattr("rulec.analyze.regions.boxes._FEW_AXES", 1)
        monkeypatch.setattr("rulec.analyze.regions.boxes._FEW_BORDERS", 0)
    kinds = set()
    for seed, _, model in small_models(broken_policies=True):
        checked, rows, plain = check(model), all_rows(model), lenient(model)
        assert checked.undecided is None
        for decision in model.decisions:
            fired, faults = set(), set()
            for row in rows:
                rules, found = faults_of_row(plain, decision, row)
                fired.update(map(decision.label, rules))
                faults |= found
            findings = [each for each in checked.findings if each.decision == decision.name]
            dead = {each.rules[0] for each in findings if each.kind == "unreachable"}
            assert dead == set(map(decision.label, range(len(decision.rules)))) - fired, seed
            shown = {(each.kind, *each.rules) for each in findings if each.kind != "unreachable"}
            implied = {("missing-gap",)} if ("gap",) in faults else set()
            assert faults - implied <= shown <= faults, seed
            for each in findings:
                kinds.add(each.kind)
                if each.row is not None:
                    assert (each.kind, *each.rules) in faults_of_row(plain, decision, each.row)[1]
    assert kinds == {"gap", "missing-gap", "overlap", "unreachable"}


def test_the_gaps_listed_hold_just_the_rows_without_an_answer():
    for seed, _, model in small_models(chains=False, policies=(Hit.FIRST,), several_outputs=False):
        regions = [each.region for each in check(model).findings if each.kind.endswith("gap")]
        rules = "".join(f"\nif {region} then true" for region in regions)
        gaps = parse_rules(f"{print_model(Model(model.inputs, ()))}decision gap: boolean{rules}")
        for row in all_rows(model):
            try:
                facts = {Ref(it.name): it.prepare(row[it.name]) for it in model.inputs}
            except InvalidRow:
                continue
            listed = answer(gaps.decision(), facts).rule is not None
            assert listed == (answer(model.decision(), facts).rule is None), (seed, row)


def test_a_policy_is_proved_just_when_no_row_breaks_it():
    for _, _, model in small_models(policies=(Hit.UNIQUE, Hit.ANY), broken_policies=True):
        if any(outcome(model, row)[0] == "conflict" for row in all_rows(model)):
            with pytest.raises(RulecError, match="both hold when"):
                prove_hit_policies(model, model.decision())
        else:
            prove_hit_policies(model, model.decision())
