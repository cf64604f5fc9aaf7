"""The cost of each kind of mistake, from --cost and --balance."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.errors import RulecError, suggest
from rulec.learn.steering import Steering
from rulec.messages import notice
from rulec.model.types import Value, literal_text, value_text


def cost_matrix(
    classes: Sequence[Value], class_weights: NDArray[np.float64], steering: Steering
) -> NDArray[np.float64] | None:
    """costs[actual, predicted], or None if every mistake costs 1."""
    if not steering.cost and not steering.balance:
        return None
    costs = 1.0 - np.eye(len(classes))
    names = [value_text(label) for label in classes]
    for mistake, given in steering.cost.items():
        actual, predicted = _mistake(mistake, names)
        costs[actual, predicted] = cost = _amount(given)
        notice(
            f"Answering {literal_text(classes[predicted])} when the truth is "
            f"{literal_text(classes[actual])} costs {value_text(cost)}; a plain mistake costs 1."
        )
    if steering.balance:
        costs *= (class_weights.mean() / class_weights)[:, np.newaxis]
    return costs


def _amount(given: Any) -> float:
    try:
        cost = float(given)
    except (TypeError, ValueError):
        cost = math.nan
    if not 0 <= cost < math.inf:
        raise RulecError(f"a cost cannot be {given!r}", "give a number from 0")
    return cost


def _mistake(mistake: Any, names: list[str]) -> tuple[int, int]:
    if isinstance(mistake, tuple) and len(mistake) == 2:
        readings = [(value_text(mistake[0]), value_text(mistake[1]))]
    else:  # A class may itself hold a colon.
        text = str(mistake)
        readings = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == ":"]
    if not readings:
        raise RulecError(f"the cost {mistake!r} names one class", "write ACTUAL:PREDICTED=N")
    pair = next((pair for pair in readings if set(pair) <= set(names)), readings[0])
    for name in pair:
        if name not in names:
            raise RulecError(f"--cost names {name!r}, which is not a class", suggest(name, names))
    if pair[0] == pair[1]:
        raise RulecError(
            f"--cost prices the right answer {pair[0]!r}", "name two different classes"
        )
    return names.index(pair[0]), names.index(pair[1])
