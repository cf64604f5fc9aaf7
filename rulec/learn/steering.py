"""A user's hand on learning: which columns, which rows count most, and how to measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulec.model.decisions import Model
from rulec.model.types import Type


@dataclass(frozen=True)
class Steering:
    weight: str | None = None
    # Keys are "ACTUAL:PREDICTED" or (actual, predicted).
    cost: Mapping[Any, float] = field(default_factory=dict)
    balance: bool = False
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    type: Mapping[str, Type] = field(default_factory=dict)
    keep: Model | None = None
    merge_case: bool = False


@dataclass(frozen=True)
class Testing:
    """Which rows measure the rules. With none of these set, the training rows do."""

    test: Any = None
    holdout: float | None = None
    folds: int | None = None
    frontier: bool = False


@dataclass(frozen=True)
class Placement:
    """Where the rows are counted. With neither of these set, the data decides."""

    in_database: bool | None = None
    fetch_rows: int | None = None
