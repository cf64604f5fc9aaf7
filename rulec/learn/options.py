"""How to learn: the options, and the bundles of them that `--algorithm` names."""

from dataclasses import dataclass, replace
from typing import Literal

Criterion = Literal["gain-ratio", "gain", "gini", "error"]
Categories = Literal["each", "grouped", "binary"]
Threshold = Literal["round", "seen", "midpoint"]
Missing = Literal["route", "blend", "refuse"]
Prune = Literal["thrifty", "pessimistic", "laplace", "reduced-error", "cost-complexity", "none"]


@dataclass(frozen=True)
class Method:
    criterion: Criterion = "gain-ratio"
    categories: Categories = "grouped"
    threshold: Threshold = "round"
    missing: Missing = "route"
    prune: Prune = "thrifty"
    min_cases: float = 2
    guards: bool = True  # C4.5's mean-gain filter, numeric penalty and least side.
    confidence: float = 0.25
    strength: float | None = None  # Of cost-complexity pruning; None is by cross-validation.
    max_depth: int | None = None
    max_rules: int | None = None
    max_conditions: int | None = None
    first: tuple[str, ...] = ()
    compact: bool = False
    seed: int = 0
    threads: int | None = None  # None is every core.


_PLAIN = Method(threshold="midpoint", min_cases=1, guards=False)

ALGORITHMS = {
    "default": Method(),
    "c45": Method(categories="each", threshold="seen", missing="blend", prune="pessimistic"),
    "id3": replace(_PLAIN, criterion="gain", categories="each", prune="none"),
    "cart": replace(_PLAIN, criterion="gini", categories="binary", prune="cost-complexity"),
}
