"""Comparing two tallies in a box without trying every way in which their rules can hold."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import Any

from rulec.analyze.regions.index import Box
from rulec.analyze.regions.tally import Cut, Tally, Term, comparable, first_cut
from rulec.model.decisions import Hit
from rulec.model.evaluator import shaped
from rulec.model.rules import TIE


def telling_cut(
    box: Box, one: Tally, mine: list[Term], other: Tally, theirs: list[Term], strict: bool
) -> Cut | None:
    """Where to look for a difference between two tallies; None if they plainly have none."""
    terms = [*mine, *theirs]
    if _manner(one, mine, strict) != _manner(other, theirs, strict):
        return first_cut(terms)
    ours, others = _marks(one, mine, strict), _marks(other, theirs, strict)
    if ours == others:
        return None
    if not strict and (winner := _sure_winner(one, mine)) and winner == _sure_winner(other, theirs):
        return None
    surplus = Counter(ours)
    surplus.subtract(others)
    odd = [term for term, mark in zip(terms, ours + others, strict=True) if surplus[mark]]
    if cut := first_cut(odd):
        return cut
    order_free = one.order_free and other.order_free and not strict
    if order_free and (not odd or _settled(one, box, mine) == _settled(other, box, theirs)):
        return None
    at = next(at for at, pair in enumerate(zip_longest(ours, others)) if pair[0] != pair[1])
    return first_cut([*mine[at : at + 1], *theirs[at : at + 1], *terms])


def _sure_winner(tally: Tally, terms: Sequence[Term]) -> Hashable:
    """The class that wins a vote however the open terms turn out, if there is one."""
    if not tally.decision.blends:
        return None
    sure: dict[Any, float] = defaultdict(float)
    for term in terms:
        for label, part in () if term.open else tally.rules[term.position].ballot.items():
            sure[label] += term.weight * part
    if not sure:
        return None
    leader = max(sure, key=sure.__getitem__)
    rivals: dict[Any, float] = {it: sure[it] for it in tally.decision.classes if it != leader}
    for term in terms:
        ballot = tally.rules[term.position].ballot if term.open else {}
        for label in ballot.keys() - {leader}:
            rivals[label] += term.weight * max(ballot[label] - ballot.get(leader, 0.0), 0.0)
    margin = 2 * TIE * sum(term.weight for term in terms)
    wins = sure[leader] > max(rivals.values(), default=0.0) + margin
    return comparable(leader) if wins else None


def _marks(tally: Tally, terms: Sequence[Term], strict: bool) -> list[Hashable]:
    """For each term, all that its effect on the answer depends on."""
    marks: list[Hashable] = []
    for term in terms:
        rule = tally.rules[term.position]
        effect: Hashable = None
        if tally.decision.blends:
            effect = frozenset((comparable(key), part) for key, part in rule.ballot.items())
        elif tally.decision.hit is not Hit.COUNT:
            effect = comparable(shaped(tally.decision, rule.outcome))
        marks.append((effect, term.weight, term.open, rule.name if strict else None))
    return marks


def _manner(tally: Tally, terms: Sequence[Term], strict: bool) -> Hashable:
    """All that the answer depends on, apart from the terms."""
    decision = tally.decision
    fallback = None
    if decision.otherwise and all(term.open for term in terms):
        confidence = decision.otherwise.confidence if strict else None
        fallback = comparable(shaped(decision, decision.otherwise.outcome)), confidence
    kind = "list" if decision.hit.gives_list else decision.hit
    return kind, fallback, decision.classes if decision.blends else None


def _settled(tally: Tally, box: Box, terms: Sequence[Term]) -> Hashable:
    settled = [term for term in terms if not term.open]
    if tally.decision.blends:
        return tuple(_marks(tally, settled, strict=False))
    return bool(settled), comparable(tally.answer(box, settled).prediction)
