"""The columns that scoring adds to a table, named and spelled alike by every target."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from rulec.errors import RulecError
from rulec.messages import notice
from rulec.model.decisions import Decision
from rulec.model.types import literal_text, value_text

FALLBACK_PREFIX = "rulec_"


@dataclass(frozen=True)
class AddedColumns:
    predictions: tuple[str, ...]
    confidence: str
    rule: str
    probabilities: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.predictions, self.confidence, self.rule, *self.probabilities)


def added_columns(
    decision: Decision, taken_names: Iterable[str], prefix: str | None = None, proba: bool = False
) -> AddedColumns:
    """Name the added columns so that none is taken, even where letter case does not count."""
    if proba:
        require_probabilities(decision)
    taken = {name.casefold(): name for name in taken_names}

    def clash(prefix: str) -> str | None:
        folded = (name.casefold() for name in _named(decision, prefix, proba).names)
        return next((taken[name] for name in folded if name in taken), None)

    chosen = prefix or ""
    if (name := clash(chosen)) is not None:
        if prefix is not None:
            raise RulecError(f"the table already has a column {name!r}", "choose another --prefix")
        while clash(chosen) is not None:
            chosen += FALLBACK_PREFIX
        notice(f"The table already has a column {name!r}, so the added ones begin with {chosen!r}.")
    return _named(decision, chosen, proba)


def require_probabilities(decision: Decision) -> None:
    if not decision.has_probabilities:
        why = "several outputs" if decision.hit.picks_one else f"`hit {decision.hit}`"
        raise RulecError(
            f"{decision.name!r} has no probabilities, because it has {why}",
            "ask for its predictions only",
        )


def has_output_columns(decision: Decision) -> bool:
    """Whether each of several outputs gets a column. A list of hits is always one column."""
    return len(decision.answer_types) > 1 and not decision.hit.gives_list


def list_text(items: Iterable[Any]) -> str:
    """The prediction of a policy that keeps every hit, as a JSON array."""
    return f"[{','.join(map(item_text, items))}]"


def item_text(item: Any) -> str:
    """One hit as JSON: a value, or an object by output."""
    if isinstance(item, dict):
        fields = (f"{literal_text(name)}:{item_text(value)}" for name, value in item.items())
        return f"{{{','.join(fields)}}}"
    if item is None:
        return "null"
    return literal_text(value_text(item) if isinstance(item, date) else item)


def _named(decision: Decision, prefix: str, proba: bool) -> AddedColumns:
    several = has_output_columns(decision)
    suffixes = [f"_{output.name}" for output in decision.outputs] if several else [""]
    return AddedColumns(
        tuple(f"{prefix}prediction{suffix}" for suffix in suffixes),
        f"{prefix}confidence",
        f"{prefix}rule",
        tuple(f"{prefix}p_{value_text(label)}" for label in decision.classes if proba),
    )
