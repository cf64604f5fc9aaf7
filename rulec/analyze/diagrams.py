"""A decision's tree drawn for Graphviz or Mermaid, and the colours of its outcomes."""

import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from rulec.analyze.tree import leaf_text, tree_of
from rulec.emit.templates import render
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Outcome

COLOURS = ("#cfe3fb", "#fde0c2", "#cdeedd", "#f8d3df", "#e2d9f8", "#f6ecb5", "#c9edf1", "#e4e0da")


def diagram(model: Model, decisions: tuple[Decision, ...], format: str) -> str:
    return render(f"diagram/tree.{format}.j2", shapes=_shapes(model, decisions, _ESCAPES[format]))


def outcome_shades(decision: Decision) -> dict[Outcome, int]:
    """An index into `COLOURS` for each outcome."""
    outcomes = [(label,) for label in decision.classes] if len(decision.outputs) == 1 else []
    distinct = dict.fromkeys([*outcomes, *(rule.outcome for rule in decision.all_rules)])
    return {outcome: at % len(COLOURS) for at, outcome in enumerate(distinct)}


class _Shape(NamedTuple):
    parent: int | None
    lines: list[str]
    colour: str | None


def _for_dot(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _for_mermaid(text: str) -> str:
    return re.sub(r"[^\w =.,:{}()/!'+-]", lambda found: f"#{ord(found[0])};", text)


_ESCAPES = {"dot": _for_dot, "mermaid": _for_mermaid}


def _shapes(
    model: Model, decisions: tuple[Decision, ...], escaped: Callable[[str], str]
) -> list[_Shape]:
    shapes: list[_Shape] = []
    for decision in decisions:
        offset, shades, rules = len(shapes), outcome_shades(decision), decision.all_rules
        for node in tree_of(model, decision):
            lines, colour = textwrap.wrap(node.test, 48), None
            if node.rule is not None:
                lines += textwrap.wrap(f"→ {leaf_text(decision, rules[node.rule])}", 48)
                colour = COLOURS[shades[rules[node.rule].outcome]]
            parent = None if node.parent is None else node.parent + offset
            shapes.append(_Shape(parent, list(map(escaped, lines)), colour))
    return shapes
