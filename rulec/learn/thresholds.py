"""Where to put a threshold between two neighbouring values."""

import math
import sys
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.learn.options import Threshold
from rulec.model.types import Type

_SECOND = 10**6
CLOCK_STEPS = (86_400 * _SECOND, 3_600 * _SECOND, 60 * _SECOND, _SECOND, 1_000)


def thresholds(
    type: Type, ordinals: NDArray[Any], below: NDArray[Any], above: NDArray[Any], style: Threshold
) -> list[float]:
    """For each pair of ranks, a finite ordinal t with value `below` <= t < value `above`."""
    pairs = zip(ordinals[below - 1].tolist(), ordinals[above - 1].tolist(), strict=True)
    if style == "round":
        return list(starmap(_ROUNDEST[type], pairs))
    middles = [midpoint(low, high) for low, high in pairs]
    if style == "midpoint":
        return middles
    seen = ordinals[ordinals.searchsorted(np.array(middles, ordinals.dtype), "right") - 1].tolist()
    return [low if low > -math.inf else middle for low, middle in zip(seen, middles, strict=True)]


def midpoint(low: float, high: float) -> float:
    if isinstance(low, int):
        return (low + high) // 2
    if high == math.inf:
        return low if low > -math.inf else 0.0
    if low == -math.inf:
        return max(high - max(1.0, abs(high)), -sys.float_info.max)
    middle = low / 2 + high / 2
    tidy = float(f"{middle:.15g}")  # 0.15, where doubles make it 0.15000000000000002.
    return tidy if low < tidy < high else middle if low <= middle < high else low


def roundest(type: Type, low: float, high: float) -> float:
    """Of the values strictly between, the one with the fewest digits, nearest the middle."""
    return _ROUNDEST[type](low, high)


def _roundest_moment(low: float, high: float) -> float:
    middle = (low + high) // 2
    on_the_clock = ((middle + step // 2) // step * step for step in CLOCK_STEPS)
    return next((moment for moment in on_the_clock if low < moment < high), middle)


def _roundest_number(low: float, high: float) -> float:
    if high - low == 1 and low % 1 == 0:
        return low
    if high == math.inf or low == -math.inf:
        return midpoint(low, high)
    if low < 0 < high:
        return abs(low) * 0
    if not (middle := (low + high) // 2 if isinstance(low, int) else low / 2 + high / 2):
        return low
    # At most one multiple of a power of ten wider than the gap lies in it, so start from there.
    coarsest = min(math.floor(math.log10(high - low)) + 1, math.floor(math.log10(abs(middle))), 307)
    for digits in (-coarsest, 1 - coarsest, 2 - coarsest):
        if low < (candidate := round(middle, digits)) < high:
            return candidate
    return low


_ROUNDEST = {
    Type.NUMBER: _roundest_number,
    Type.INTEGER: _roundest_number,
    Type.DATE: midpoint,
    Type.DATETIME: _roundest_moment,
}
