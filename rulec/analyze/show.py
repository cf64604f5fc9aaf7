"""`show`: a model as rule text, a table, a tree or a diagram."""

from typing import Any

from rulec.analyze.diagrams import diagram
from rulec.analyze.tree import leaf_text, seen_by, tree_of
from rulec.analyze.wording import labels_of, region_text
from rulec.emit.rule_text import print_model
from rulec.model.decisions import Decision, Model
from rulec.model.evaluator import shaped
from rulec.model.size import size_of
from rulec.model.types import value_text

FORMATS = ("text", "tree", "table", "dot", "mermaid")
_MOST_BARS = 60  # Deeper than this, a line gives its depth as a number.


def show(model: Model, format: str = "text", decision: str | None = None) -> str:
    """Every decision, or just the named one."""
    chosen = model.decisions if decision is None else (model.decision(decision),)
    if format == "tree":
        return "\n".join(_tree_text(model, each) for each in chosen)
    if format == "table":
        from rulec.emit.table import emit_table

        return str(emit_table(model, "markdown", decision))
    if format in ("dot", "mermaid"):
        return diagram(model, chosen, format)
    if decision is not None:
        model = Model(model.inputs_of(chosen[0]), model.chain(chosen[0]))
    return print_model(model)


def _tree_text(model: Model, decision: Decision) -> str:
    lines, rules = [decision.name], decision.all_rules
    for node in tree_of(model, decision)[1:]:
        bars = "|   " * (node.depth - 1) if node.depth <= _MOST_BARS else f"|{node.depth}| "
        leaf = "" if node.rule is None else f": {leaf_text(decision, rules[node.rule])}"
        lines.append(f"{bars}{node.test}{leaf}")
    return "\n".join(lines) + "\n"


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
