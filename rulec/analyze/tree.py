"""The tree that a list of rules spells out. Rules that overlap stay a list within it."""

from dataclasses import dataclass, field

from rulec.analyze.wording import prediction_text, region_text
from rulec.model.decisions import OTHERWISE, Decision, Model
from rulec.model.evaluator import shaped
from rulec.model.rules import Condition, Rule
from rulec.model.types import Value
from rulec.plan.space import Box, Space
from rulec.plan.splits import clean_split
from rulec.text_tables import amount

Tests = tuple[Condition, ...]


@dataclass
class Node:
    """The branch that leads here. A leaf has its rule's index in `Decision.all_rules`."""

    parent: int | None
    word: str = ""
    conditions: Tests = ()
    rule: int | None = None
    depth: int = field(default=0, init=False)

    @property
    def test(self) -> str:
        if self.parent is None or self.word == OTHERWISE:
            return self.word
        return f"{self.word} {region_text(self.conditions)}".lstrip()


def tree_of(model: Model, decision: Decision) -> list[Node]:
    """The root, and then every node after its parent and its elder siblings' descendants."""
    order = decision.trial_order
    space = Space(model, [decision.rules[index].region for index in order])
    nodes = [Node(None, decision.name)]
    possible = [at for at, box in enumerate(space.boxes) if all(box.values())]
    pending: list[tuple[Tests, int, Box, list[int]]] = [((), 0, space.whole, possible)]
    while pending:
        tests, parent, here, positions = pending.pop()
        boxes = [space.boxes[at] for at in positions]
        if tests and len(boxes) == 1:
            tests += space.conditions(boxes[0], here)
            nodes.append(Node(parent, "", tests, order[positions[0]]))
            continue
        if tests:
            nodes.append(Node(parent, "", tests))
            parent = len(nodes) - 1
        if len(boxes) > 1 and (split := clean_split(boxes, here)):
            axis, parts = split
            for cells, part in sorted(parts.items(), key=lambda item: -item[1][0]):
                tests = (space.condition(axis, cells, here[axis]),)
                pending.append(
                    (tests, parent, here | {axis: cells}, [positions[at] for at in part])
                )
            continue
        for turn, (at, box) in enumerate(zip(positions, boxes, strict=True)):
            word = "else if" if turn and decision.hit.picks_one else "if"
            nodes.append(Node(parent, word, space.conditions(box, here), order[at]))
    for at in sorted(set(range(len(order))) - set(possible)):
        nodes.append(Node(0, "never:", decision.rules[order[at]].conditions, order[at]))
    if decision.otherwise:
        nodes.append(Node(0, OTHERWISE, (), len(decision.rules)))
    for node in nodes[1:]:
        node.depth = nodes[node.parent or 0].depth + 1
    return nodes


def seen_by(rule: Rule) -> dict[Value, float]:
    return dict(rule.counts.weights) if rule.counts and not rule.counts.inherited else {}


def leaf_text(decision: Decision, rule: Rule) -> str:
    """A rule's outcome and, if it has counts, its cases and the errors among them."""
    outcome = prediction_text(shaped(decision, rule.outcome))
    if rule.counts is None:
        return outcome
    seen = seen_by(rule)
    errors = sum(weight for label, weight in seen.items() if label != rule.outcome[0])
    cases = amount(sum(seen.values())) + (f"/{amount(errors)}" if errors else "")
    return f"{outcome} ({cases})"
