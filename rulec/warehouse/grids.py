"""Cutting an input with too many values into intervals that an engine can number cheaply.

A search among a thousand quantiles costs too much for each cell. So a few quantiles divide the
values into stretches, and arithmetic divides each stretch into equal steps of a round size.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulec.data.dialect import Dialect
from rulec.emit.sql.cases import inline_case
from rulec.kernels import Array
from rulec.learn.thresholds import CLOCK_STEPS, roundest
from rulec.model.types import Type

_TAIL = [0, 1 / 1024, 1 / 128]
_QUANTILES = [*_TAIL, *(part / 16 for part in range(1, 16)), *(1 - each for each in _TAIL[::-1])]
_STEPS = 48  # In a stretch, at least; at most two and a half times as many.


class _Stretch(NamedTuple):
    """The values up to `top`. Interval n + `offset` ends at n · `times` / `over`."""

    top: float
    offset: int
    times: float = 0.0  # 0 makes the whole stretch one interval.
    over: float = 1.0


class Grid:
    """Interval i runs from above `edges[i - 1]` up to `edges[i]`, but the last has no end."""

    def __init__(self, sample: Array, type: Type) -> None:
        """`sample` holds ordinals, as doubles."""
        finite = np.sort(sample[np.abs(sample) < 1e300]) if len(sample) else sample
        places = np.unique((np.array(_QUANTILES) * (len(finite) - 1)).astype(int))
        knots = sorted({_knot(finite, place, type) for place in places}) if len(finite) else [0.0]
        self._stretches, edges = [_Stretch(knots[0], 0)], [knots[0]]
        for low, top in pairwise(knots):
            times, over = _step(low, top, type)
            multiples = range(0)
            if times:
                multiples = range(math.floor(low * over / times), math.ceil(top * over / times) + 1)
            inside = [each for each in multiples if low < each * times / over < top]
            if inside:
                self._stretches.append(_Stretch(top, len(edges) - inside[0], times, over))
            else:
                self._stretches.append(_Stretch(top, len(edges)))
            edges += [*(each * times / over for each in inside), top]
        last = edges[-1] + max(1.0, abs(edges[-1]) * 1e-9)
        self.edges: Array = np.array([*edges, last])

    def sql(self, dialect: Dialect, value: str) -> str:
        """The number of the interval of `value`, which is a double or NULL."""

        def double(number: float) -> str:
            return dialect.literal(number, Type.NUMBER)

        def within(stretch: _Stretch) -> str:
            if not stretch.times:
                return str(stretch.offset)
            # Rounding may put a value on the wrong side of an edge, but never at the wrong edge.
            nearest = f"FLOOR({value} * {double(stretch.over / stretch.times)} + {double(0.5)})"
            edge = f"{nearest} * {double(stretch.times)} / {double(stretch.over)}"
            return f"{nearest} + {stretch.offset} + CAST({value} > {edge} AS INTEGER)"

        def among(stretches: list[_Stretch]) -> str:
            if len(stretches) == 1:
                return within(stretches[0])
            low, high = stretches[: len(stretches) // 2], stretches[len(stretches) // 2 :]
            return inline_case(f"{value} <= {double(low[-1].top)}", among(low), among(high))

        top = double(self._stretches[-1].top)
        return (
            f"CAST(CASE WHEN {value} <= {top} THEN {among(self._stretches)} "
            f"WHEN {value} > {top} THEN {len(self.edges) - 1} END AS BIGINT)"
        )


def _knot(ascending: Array, place: int, type: Type) -> float:
    """A round value near the one at that place, or that value itself if many rows share it."""
    reach = min(len(ascending) // 200, place // 4, (len(ascending) - 1 - place) // 4)
    low, high = ascending[[place - reach, place + reach]].tolist()
    if low == high:
        return float(low)
    if type is not Type.NUMBER:
        low, high = int(low), int(high)
    return float(roundest(type, low, high))


def _step(low: float, top: float, type: Type) -> tuple[float, float]:
    """A round step as a fraction of two whole numbers; 0 if doubles are too coarse for one."""
    wanted = (top - low) / _STEPS if type is Type.NUMBER else max(1.0, (top - low) / _STEPS)
    if not max(abs(low) * 1e-13, abs(top) * 1e-13, 1e-300) < wanted:
        return 0.0, 1.0
    if type is Type.DATETIME:
        unit = next((each for each in CLOCK_STEPS if each <= wanted), 1)
        return float(wanted // unit * unit), 1.0
    power = math.floor(math.log10(wanted))
    digit = max((each for each in (2, 5) if each * 10.0**power <= wanted), default=1)
    return (digit * 10.0**power, 1.0) if power >= 0 else (float(digit), 10.0**-power)
