"""What the learner knows of an input: its distinct values, and how a rule file declares it.

Learning works on ranks. Rank 0 is a missing value, and rank r is the r-th smallest known one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.kernels import scratch
from rulec.learn.options import Missing
from rulec.model.inputs import Domain, Input
from rulec.model.rules import TIE
from rulec.model.types import Type, Value, from_ordinal


@dataclass(frozen=True, eq=False)
class Scale:
    name: str
    type: Type
    size: int  # How many distinct known values there are.
    # An ordered input's values, ascending. A call, since keeping them for a continuous column
    # would take more memory than its ranks do.
    ordinals: Callable[[], NDArray[Any]]
    categories: tuple[Value, ...]  # Any other input's values, sorted.
    typical: Value | None  # The median or the commonest value.
    has_missing: bool
    trimmed: bool = False


def scale_of(
    name: str,
    type: Type,
    values: NDArray[Any] | Sequence[Value],
    weights: NDArray[Any],
    has_missing: bool,
    trimmed: bool = False,
) -> Scale:
    """From the sorted distinct values (ordinals, if the type is ordered) and the weight of each."""
    if not type.ordered:
        commonest = values[_first_largest(weights)] if len(values) else None
        return Scale(name, type, len(values), _none, tuple(values), commonest, has_missing, trimmed)
    ordinals = np.asarray(values, np.float64 if type is Type.NUMBER else np.int64)
    return ordered_scale(name, type, lambda: ordinals, ordinals.__getitem__, weights, has_missing)


def ordered_scale(
    name: str,
    type: Type,
    ordinals: Callable[[], NDArray[Any]],
    value_at: Callable[[int], Any],
    weights: NDArray[Any],
    has_missing: bool,
) -> Scale:
    """`value_at(i)` is `ordinals()[i]`, for less work."""
    median = from_ordinal(_median(ordinals, value_at, weights), type) if len(weights) else None
    return Scale(name, type, len(weights), ordinals, (), median, has_missing)


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """`np.unique` in less time and memory. It sorts the array that it is given."""
    values.sort()
    starts = np.empty(len(values), np.bool_)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return values if np.count_nonzero(starts) == len(values) else values[starts]


def _first_largest(weights: NDArray[Any]) -> int:
    return int((weights >= weights.max() * (1 - TIE)).argmax())


def _none() -> NDArray[Any]:
    return np.empty(0)


def _median(
    ordinals: Callable[[], NDArray[Any]], value_at: Callable[[int], Any], weights: NDArray[Any]
) -> float:
    """The lower median; the nearest finite value if that is an infinity, which has no literal."""
    below = np.add.accumulate(weights, out=scratch(weights.shape, float))
    median: float = value_at(int(below.searchsorted(below[-1] * (0.5 - TIE / 1000)))).item()
    if abs(median) != np.inf:
        return median
    values = ordinals()
    finite = values[np.isfinite(values)]
    return float(finite[0 if median < 0 else -1]) if len(finite) else 0.0


def declare(scale: Scale, missing: Missing, bare: bool = False) -> Input:
    """The input's line in a learned file. A `bare` one gets no domain, default or `required`."""
    if bare:
        return Input(scale.name, scale.type, scale.trimmed)
    listed = scale.type is Type.TEXT
    return Input(
        scale.name,
        scale.type,
        scale.trimmed,
        domain=Domain(scale.categories) if listed else None,
        has_else=listed,
        else_value=scale.typical if listed and missing != "blend" else None,
        required=missing == "refuse",
        default=scale.typical if missing == "route" and not scale.has_missing else None,
    )
