"""Finding every rule that holds for many rows at once, and counting the votes of `shares`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.model.decisions import Decision, Hit
from rulec.model.rules import TIE, Ref
from rulec.plan.gates import voting_shares
from rulec.plan.nodes import Gate
from rulec.plan.prepare import holds

Indices = NDArray[np.intp]
Facts = Mapping[Ref, Column]

_KEPT_WEIGHTS = 1 << 22  # There can be rows times rules of them; more are worked out twice.


def reached(gates: Sequence[Gate], facts: Facts, rows: Indices) -> Iterator[tuple[int, Indices]]:
    """Each rule that any of the rows reaches, in trial order, with those rows."""
    for gate in gates:
        inside = rows
        for test in gate.conditions:
            inside = inside.compress(holds(facts[test.ref].take(inside), test.values))
            if not len(inside):
                break
        if not len(inside):
            continue
        if isinstance(gate.then, int):
            yield gate.then, inside
        else:
            yield from reached(gate.then, facts, inside)


def hit_lists(gates: Sequence[Gate], facts: Facts, rows: int) -> tuple[list[list[int]], Indices]:
    """The distinct lists of rules that hold together, and which of them each row has."""
    # Each row stands at a node of a trie of hits, whose root, 0, is the empty list.
    at = np.zeros(rows, dtype=np.intp)
    parents, last_hits = [0], [0]
    for rule, inside in reached(gates, facts, np.arange(rows)):
        before, child = np.unique(at[inside], return_inverse=True)
        at[inside] = len(parents) + child
        parents += before.tolist()
        last_hits += [rule] * len(before)
    nodes, chosen = np.unique(at, return_inverse=True)
    lists = []
    for node in nodes.tolist():
        hits = []
        while node:
            hits.append(last_hits[node])
            node = parents[node]
        lists.append(hits[::-1])
    return lists, chosen


def first_hits(
    decision: Decision, gates: Sequence[Gate], facts: Facts, rows: int
) -> tuple[Indices, NDArray[np.bool_]]:
    """Each row's first hit, or else the number of rules; and whether it breaks the hit policy."""
    no_rule = len(decision.rules)
    kinds = np.arange(no_rule)
    if decision.hit is Hit.ANY:
        kind_of = {rule.outcome: index for index, rule in enumerate(decision.rules)}
        kinds[:] = [kind_of[rule.outcome] for rule in decision.rules]
    first, broken = np.full(rows, no_rule), np.zeros(rows, dtype=bool)
    for rule, inside in reached(gates, facts, np.arange(rows)):
        first[inside] = earliest = np.minimum(first[inside], rule)
        broken[inside] |= kinds[earliest] != kinds[rule]
    return first, broken


@dataclass(frozen=True)
class Votes:
    """For each of the rows that had voters: the result by class, its winner and heaviest voter."""

    rows: Indices
    probabilities: NDArray[np.float64]
    winners: Indices
    heaviest: Indices


def vote(decision: Decision, gates: Sequence[Gate], facts: Facts, rows: Indices) -> Votes:
    """Count the votes for rows that no rule holds for."""
    facts = {ref: facts[ref].take(rows) for ref in decision.refs}
    missing = {ref.name: column.missing() for ref, column in facts.items()}
    code_of = {label: code for code, label in enumerate(decision.classes)}

    def voters() -> Iterator[tuple[int, Indices, NDArray[np.float64], dict[int, float]]]:
        for index, inside in reached(gates, facts, np.arange(len(rows))):
            rule = decision.rules[index]
            weights = np.ones(len(inside))
            for name, share in voting_shares(rule):
                weights[missing[name][inside]] *= share
            ballot = {code_of[each]: part for each, part in rule.ballot.items() if each is not None}
            yield index, inside[weights > 0], weights[weights > 0], ballot

    total = np.zeros(len(rows))
    votes, largest = np.zeros((2, len(code_of), len(rows)))
    kept, pairs = [], 0
    for voter in voters():
        _, inside, weights, ballot = voter
        if (pairs := pairs + len(inside)) <= _KEPT_WEIGHTS:
            kept.append(voter)
        total[inside] += weights
        for code, part in ballot.items():
            votes[code, inside] += weights * part
            largest[code, inside] = np.maximum(largest[code, inside], weights * part)
    voted = total > 0
    total[~voted] = 1.0
    votes /= total
    winners = (votes >= votes.max(axis=0) - TIE).argmax(axis=0)
    enough = largest[winners, np.arange(len(rows))] / total - TIE
    heaviest = np.full(len(rows), len(decision.rules))
    for index, inside, weights, ballot in kept if pairs <= _KEPT_WEIGHTS else voters():
        parts = np.zeros(len(code_of))
        parts[list(ballot)] = list(ballot.values())
        heavy = inside[weights * parts[winners[inside]] / total[inside] >= enough[inside]]
        heaviest[heavy] = np.minimum(heaviest[heavy], index)
    return Votes(rows[voted], votes.T[voted], winners[voted], heaviest[voted])
