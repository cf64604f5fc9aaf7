"""Rules that can never fire, and why."""

from collections import Counter
from collections.abc import Iterator
from heapq import merge
from itertools import chain

from rulec.analyze.findings import Finding, Kind
from rulec.analyze.regions.chains import Chains, RuleBoxes
from rulec.analyze.regions.tiles import Tile
from rulec.analyze.wording import region_text, rules_text
from rulec.errors import Place
from rulec.model.bits import below, lowest, members
from rulec.model.decisions import Hit
from rulec.model.rules import Rule

_MOST_TRIED = 50  # Beyond this, all the earlier rules that take a row from it are named.


def dead_rules(chains: Chains, rules: RuleBoxes) -> Iterator[Finding]:
    for position in dead_positions(chains, rules):
        yield _finding(chains, rules, position)


def dead_positions(chains: Chains, rules: RuleBoxes) -> Iterator[int]:
    """The rules that are dead in every tile that has a piece of them, in ascending order."""
    ordered = rules.decision.hit in (Hit.FIRST, Hit.PRIORITY)

    def dead_in(tile: Tile) -> Iterator[int]:
        for at, box in enumerate(tile.index.boxes):
            parts = tile.index.witnesses(box, below(at) if ordered else 0)
            if not chains.reaches(tile.region | part for part in parts):
                yield tile.positions[at]

    def votes(position: int) -> bool:
        if not (rules.decision.blends and rules.tally):
            return False
        voting = rules.tally.index.boxes[position]
        return chains.reaches(rules.index.uncovered(voting, rules.index.all))

    pieces = Counter(chain.from_iterable(tile.positions for tile in rules.tiles))
    empty = [position for position in range(len(rules.boxes)) if position not in pieces]
    for position in merge(empty, *map(dead_in, rules.tiles)):
        pieces[position] -= 1
        if pieces[position] <= 0 and not votes(position):
            yield position


def _finding(chains: Chains, rules: RuleBoxes, position: int) -> Finding:
    rule, box, label = rules.rules[position], rules.boxes[position], rules.label(position)
    place, hiders = rule.place, []
    if not all(box.values()):
        reason, fix, place = _impossible_condition(chains, rule)
    elif not chains.reaches([box]):
        reason = "the decisions that it tests never give those answers on such a row"
        fix = "change or remove it"
    else:
        hiders = [rules.label(each) for each in members(_hiding(chains, rules, position))]
        takes = "takes" if len(hiders) == 1 else "together take"
        reason = f"{rules_text(hiders)} {takes} all of its rows first"
        fix = f"{'move it up' if rules.decision.hit is Hit.FIRST else 'widen it'}, or remove it"
    problem = f"rule {label} of {rules.decision.name!r} can never fire: {reason}"
    return Finding(
        Kind.UNREACHABLE, rules.decision.name, problem, fix, (label, *hiders), place=place
    )


def _impossible_condition(chains: Chains, rule: Rule) -> tuple[str, str, Place | None]:
    """The reason, the fix and the place of the first condition that leaves no row."""
    for at, test in enumerate(rule.conditions):
        alike = [each for each in rule.conditions[: at + 1] if each.ref == test.ref]
        if all(chains.space.box(alike).values()):
            continue
        if not all(chains.space.box([test]).values()):
            alike = [test]
        text, place = region_text(alike), rule.place_of(test)
        if len(alike) > 1:
            fix = "correct a value or, if either is meant, join them with `or` in brackets"
            return f"`{text}` cannot hold", fix, place
        if test.ref.name in chains.space.sides[0].model.input_named:
            reason = f"`{text}` cannot hold for any value that the input allows"
            return reason, "correct it, or change the input's declaration", place
        return f"`{text}` cannot hold for any answer of {test.ref.name!r}", "correct it", place
    raise AssertionError("the rule's box is empty")


def _hiding(chains: Chains, rules: RuleBoxes, position: int) -> int:
    """Earlier rules that together hide this one, with none to spare."""
    index, box = rules.index, rules.boxes[position]
    hiders = index.meeting(box, below(position))
    if holders := index.containing(box, hiders):
        return 1 << lowest(holders)
    if hiders.bit_count() <= _MOST_TRIED:
        for each in reversed(list(members(hiders))):
            if not chains.reaches(index.uncovered(box, hiders ^ 1 << each)):
                hiders ^= 1 << each
    return hiders
