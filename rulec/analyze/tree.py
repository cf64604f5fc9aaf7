"""The tree that a list of rules spells out. Rules that overlap stay a list within it."""

from collections import Counter
from dataclasses import dataclass, field

from rulec.analyze.wording import prediction_text, region_text
from rulec.model.decisions import OTHERWISE, Decision, Model
from rulec.model.evaluator import shaped
from rulec.model.rules import Rule
from rulec.model.types import Value
from rulec.plan.space import Box, Space
from rulec.plan.splits import clean_split
from rulec.text_tables import amount


@dataclass
class Node:
    """The branch that leads here. A leaf has its rule's index in `Decision.all_rules`."""

    test: str
    parent: int | None
    depth: int
    rule: int | None = None
    seen: Counter[Value] = field(default_factory=Counter)


def tree_of(model: Model, decision: Decision) -> list[Node]:
    """The root, and then every node after its parent and its elder siblings' descendants."""
    order = decision.trial_order
    space = Space(model, [decision.rules[index].region for index in order])
    nodes = [Node(decision.name, None, 0)]

    def add_leaf(test: str, parent: int, index: int) -> None:
        counts = decision.all_rules[index].counts
        seen = Counter(dict(counts.weights) if counts and not counts.inherited else {})
        nodes.append(Node(test, parent, nodes[parent].depth + 1, index, seen))

    possible = [at for at, box in enumerate(space.boxes) if all(box.values())]
    pending: list[tuple[str | None, int, Box, list[int]]] = [(None, 0, space.whole, possible)]
    while pending:
        test, parent, here, positions = pending.pop()
        boxes = [space.boxes[at] for at in positions]
        if test and len(boxes) == 1:
            rest = space.conditions(boxes[0], here)
            add_leaf(
                f"{test} and {region_text(rest)}" if rest else test, parent, order[positions[0]]
            )
            continue
        if test:
            nodes.append(Node(test, parent, nodes[parent].depth + 1))
            parent = len(nodes) - 1
        if len(boxes) > 1 and (split := clean_split(boxes, here)):
            axis, parts = split
            for cells, part in sorted(parts.items(), key=lambda item: -item[1][0]):
                test = region_text([space.condition(axis, cells, here[axis])])
                pending.append((test, parent, here | {axis: cells}, [positions[at] for at in part]))
            continue
        for turn, (at, box) in enumerate(zip(positions, boxes, strict=True)):
            word = "else if" if turn and decision.hit.picks_one else "if"
            add_leaf(f"{word} {region_text(space.conditions(box, here))}", parent, order[at])
    for at in sorted(set(range(len(order))) - set(possible)):
        add_leaf(f"never: {region_text(decision.rules[order[at]].conditions)}", 0, order[at])
    if decision.otherwise:
        add_leaf(OTHERWISE, 0, len(decision.rules))
    for node in reversed(nodes):
        if node.parent is not None:
            nodes[node.parent].seen.update(node.seen)
    return nodes


def outcome_text(decision: Decision, rule: Rule) -> str:
    return prediction_text(shaped(decision, rule.outcome))


def leaf_text(decision: Decision, node: Node) -> str:
    """A leaf's outcome and, if it has counts, its cases and the errors among them."""
    assert node.rule is not None
    rule = decision.all_rules[node.rule]
    if rule.counts is None:
        return outcome_text(decision, rule)
    cases = sum(node.seen.values())
    errors = sum(weight for label, weight in node.seen.items() if label != rule.outcome[0])
    return (
        f"{outcome_text(decision, rule)} ({amount(cases)}{f'/{amount(errors)}' if errors else ''})"
    )
