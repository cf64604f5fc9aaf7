"""`simplify`: a smaller model that gives every row the same prediction, without any data."""

from collections import Counter
from dataclasses import replace

from rulec.analyze.carried_counts import carried_counts
from rulec.analyze.dead_rules import dead_positions
from rulec.analyze.diff import diff
from rulec.analyze.policies import prove_hit_policies
from rulec.analyze.regions.boxes import DEFAULT_BUDGET, Budget
from rulec.analyze.regions.chains import Chains, RuleBoxes
from rulec.analyze.regions.index import Box
from rulec.analyze.regions.space import Side, Space
from rulec.analyze.shrinking import Entry, Shrinker
from rulec.messages import progress
from rulec.model.bits import without
from rulec.model.decisions import Decision, Hit, Model
from rulec.model.rules import Condition, Outcome, Rule
from rulec.model.size import set_size

_ALWAYS_REORDERED = 200  # With more rules than this, keeping their order is not worth a try.


def simplify(model: Model, budget: int = DEFAULT_BUDGET) -> Model:
    """Drop, merge and widen rules, then prove with `diff` that no prediction has changed.

    A rule keeps `seen` only if its counts can still be told from those of the rules that it
    replaces. So the rule that fires, and its confidence, may change.
    """
    used = {ref.name for each in model.decisions for ref in each.refs}
    finals = [each for each in model.decisions if each.name not in used]
    for final in finals:
        prove_hit_policies(model, final)
    chains = Chains(Space([Side.whole(model)], Budget(budget)))
    decisions = []
    for done, decision in enumerate(model.decisions):
        progress("Simplifying", done / (len(model.decisions) + 1))
        chains.space.budget.left = budget
        decisions.append(_simplified(chains, chains.decisions[0][decision.name], budget))
    smaller = replace(model, decisions=tuple(decisions))
    for final in finals:
        if changed := diff(model, smaller, final.name, limit=1, budget=budget).differences:
            raise AssertionError(f"simplifying changed the answer for {changed[0].row}")
    return smaller


def _simplified(chains: Chains, rules: RuleBoxes, budget: int) -> Decision:
    decision, space = rules.decision, chains.space
    # A test on one of these matters even if it decides nothing: it makes a row invalid, or it
    # ties an earlier decision to this one.
    readings = (space.readings[0][ref] for ref in decision.refs)
    pinned = {each.number for each in readings if each.invalid or each.input is None}
    entries = _live_entries(chains, rules, pinned)
    otherwise = decision.otherwise
    if not rules.tally:
        entries, fallback = _shrunk(chains, rules, entries, pinned)
        if fallback != rules.fallback:
            otherwise = replace(otherwise or Rule((), ()), outcome=fallback, counts=None)
    written = [_written(space, rules.rules[entry.origin], entry.box, pinned) for entry in entries]
    if not rules.tally and any(rule.counts for rule in decision.all_rules):
        counts = carried_counts(rules, entries, otherwise, Budget(budget * 10))
        written = [replace(rule, counts=each) for rule, each in zip(written, counts, strict=False)]
        otherwise = otherwise and replace(otherwise, counts=counts[-1])
    if decision.hit in (Hit.PRIORITY, Hit.OUTPUT_ORDER):
        places = [decision.trial_order[entry.origin] for entry in entries]
        written = [rule for _, rule in sorted(zip(places, written, strict=True))]
    return replace(decision, rules=tuple(written), otherwise=otherwise)


def _live_entries(chains: Chains, rules: RuleBoxes, pinned: set[int]) -> list[Entry]:
    dead = set(dead_positions(chains, rules))
    tested = {axis for at, box in enumerate(rules.boxes) if at not in dead for axis in box}
    entries = []
    for position, (rule, box) in enumerate(zip(rules.rules, rules.boxes, strict=True)):
        if position not in dead or pinned & box.keys() - tested:
            tested.update(box)
            entries.append(Entry(position, box, rule.outcome))
    return entries


def _shrunk(
    chains: Chains, rules: RuleBoxes, entries: list[Entry], pinned: set[int]
) -> tuple[list[Entry], Outcome]:
    """The smallest of a few lists, and what answers after it."""
    hit, index = rules.decision.hit, rules.index
    weight: Counter[Outcome] = Counter()
    for entry in entries:
        weight[entry.outcome] += len(entry.box)
    starts = [(entries, rules.fallback)]
    if entries and not rules.leaves_rows:
        starts.append((entries, max(weight, key=weight.__getitem__)))
    if hit is Hit.FIRST and not any(
        index.meeting(entry.box, without(index.all, rules.by_outcome[entry.outcome]))
        for entry in entries
    ):
        # No row has two outcomes to choose from. Later classes may then overlap earlier ones.
        last = starts[-1][1]
        rank = {each: (each == last, weight[each], at) for at, each in enumerate(weight)}
        by_class = sorted(entries, key=lambda entry: rank[entry.outcome]), last
        starts = [*starts, by_class] if len(entries) <= _ALWAYS_REORDERED else [by_class]
    results = []
    for start, fallback in starts:
        shrinker = Shrinker(chains, fallback, pinned)
        shrunk = shrinker.shrunk(start, may_overlap=hit in (Hit.FIRST, Hit.PRIORITY))
        results.append(((shrinker.size(shrunk), len(shrunk)), shrunk, fallback))
    return min(results, key=lambda result: result[0])[1:]


def _written(space: Space, rule: Rule, box: Box, pinned: set[int]) -> Rule:
    """The rule with the box's conditions. One that is unchanged keeps its wording, if as short."""
    if not all(box.values()):
        return rule
    before = space.box(rule.conditions)
    conditions: list[Condition] = []
    for axis, mask in box.items():
        ref, full = space.refs[axis], space.full[axis]
        own = [each for each in rule.conditions if each.ref == ref]
        if mask != full:
            fresh = [Condition(ref, space.axes[axis].values(mask, full))]
            conditions += min(own, fresh, key=_size) if mask == before[axis] else fresh
        elif axis in pinned:
            conditions += own
    tested = {each.ref.name for each in conditions}
    shares = tuple(share for share in rule.shares if share[0] in tested) or rule.shares
    return replace(rule, conditions=tuple(conditions), shares=shares)


def _size(conditions: list[Condition]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*(set_size(each.values) for each in conditions), strict=True)))
