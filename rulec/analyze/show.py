"""`show`: a model as rule text, a table, a tree or a diagram."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

from rulec.analyze.tree import leaf_text, seen_by, tree_of
from rulec.analyze.wording import region_text
from rulec.emit.rule_text import print_model
from rulec.emit.templates import render
from rulec.model.decisions import OTHERWISE, Decision, Model
from rulec.model.evaluator import shaped
from rulec.model.rules import Outcome
from rulec.model.size import size_of
from rulec.model.types import value_text

FORMATS = ("text", "tree", "table", "dot", "mermaid")
COLOURS = ("#cfe3fb", "#fde0c2", "#cdeedd", "#f8d3df", "#e2d9f8", "#f6ecb5", "#c9edf1", "#e4e0da")
_MOST_BARS = 60  # Deeper than this, a line gives its depth as a number.


def show(model: Model, format: str = "text", decision: str | None = None) -> str:
    """Every decision, or just the named one."""
    chosen = model.decisions if decision is None else (model.decision(decision),)
    if format == "tree":
        return "\n".join(_tree_text(model, each) for each in chosen)
    if format == "table":
        from rulec.emit.table import emit_table

        return str(emit_table(model, "markdown", decision))
    if format in _ESCAPES:
        return render(f"diagram/tree.{format}.j2", shapes=_shapes(model, chosen, _ESCAPES[format]))
    if decision is not None:
        model = Model(model.inputs_of(chosen[0]), model.chain(chosen[0]))
    return print_model(model)


def labels_of(decision: Decision) -> list[str]:
    """What the `rule` column says for each of `all_rules`."""
    labels = [*map(decision.label, range(len(decision.rules))), OTHERWISE]
    return labels[: len(decision.all_rules)]


def outcome_shades(decision: Decision) -> dict[Outcome, int]:
    """An index into `COLOURS` for each outcome."""
    outcomes = [(label,) for label in decision.classes] if len(decision.outputs) == 1 else []
    distinct = dict.fromkeys([*outcomes, *(rule.outcome for rule in decision.all_rules)])
    return {outcome: at % len(COLOURS) for at, outcome in enumerate(distinct)}


def _tree_text(model: Model, decision: Decision) -> str:
    lines, rules = [decision.name], decision.all_rules
    for node in tree_of(model, decision)[1:]:
        bars = "|   " * (node.depth - 1) if node.depth <= _MOST_BARS else f"|{node.depth}| "
        leaf = "" if node.rule is None else f": {leaf_text(decision, rules[node.rule])}"
        lines.append(f"{bars}{node.test}{leaf}")
    return "\n".join(lines) + "\n"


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


def model_json(model: Model, decision: str | None = None) -> dict[str, Any]:
    chosen = model.decisions if decision is None else (model.decision(decision),)
    return size_of(Model(model.inputs, chosen))._asdict() | {
        "inputs": {each.name: each.type for each in model.inputs},
        "decisions": list(map(_decision_json, chosen)),
    }


def _decision_json(decision: Decision) -> dict[str, Any]:
    rules = [
        {
            "rule": label,
            "if": [region_text([each]) for each in rule.conditions],
            "then": shaped(decision, rule.outcome),
            "confidence": rule.confidence,
            "seen": {value_text(key): weight for key, weight in seen_by(rule).items()},
        }
        for label, rule in zip(labels_of(decision), decision.all_rules, strict=True)
    ]
    outputs = {each.name: each.type for each in decision.outputs}
    return {"name": decision.name, "hit": decision.hit, "outputs": outputs, "rules": rules}
