"""The best way to put categories in two groups."""

import math

import numpy as np

from rulec.kernels import Array, at, inline, step
from rulec.learn.choose.impurity import fold, impurity
from rulec.learn.choose.search import MOST_MERGED, Search, Work
from rulec.learn.sorting import radix_sort
from rulec.model.rules import TIE

_AXIS_ROUNDS = 3


@step
def best_halves(search: Search, work: Work, values: int) -> bool:
    """Set each group's `branch` to 0 or 1; False if no two halves are large enough.

    With two classes, the best halves are a cut in the order of class share (Breiman, 1984). With
    more, a few categories are tried in every way, and many are cut along their principal axis.
    """
    node, groups, cells = work.node[0], work.groups, work.cells
    columns, left, right = node.classes, values, values + 1
    every_way = columns > 2 and values <= MOST_MERGED
    if not every_way:
        _line_up(work, values)
    cases = 0.0
    for column in range(columns):
        cells[left, column] = cells[right, column] = 0.0
    for value in range(values):
        groups[value].branch = 0
        cases += groups[value].cases
        for column in range(columns):
            cells[right, column] += cells[value, column]
    best, least_left_over, left_cases = 0, math.inf, 0.0
    for move in range(1, 1 << (values - 1) if every_way else values):
        value = _moved(groups, move, every_way)
        sign = 1.0 - 2.0 * groups[at(value)].branch
        groups[at(value)].branch ^= 1
        left_cases += sign * groups[at(value)].cases
        left_total = right_total = left_folded = right_folded = 0.0
        for column in range(columns):
            weight = cells[at(left), column] + sign * cells[at(value), column]
            rest = cells[at(right), column] - weight
            cells[at(left), column] = weight
            left_total, left_folded = left_total + weight, fold(search, left_folded, weight)
            right_total, right_folded = right_total + rest, fold(search, right_folded, rest)
        left_over = impurity(search, left_total, left_folded)
        left_over += impurity(search, right_total, right_folded)
        large = min(left_cases, cases - left_cases) >= search.least
        if large and left_over < least_left_over - TIE * node.total:
            best, least_left_over = move, left_over
    for value in range(values):
        groups[value].branch = 0
    for move in range(1, best + 1):
        groups[_moved(groups, move, every_way)].branch ^= 1
    return best > 0


@inline
def _moved(groups: Array, move: int, every_way: bool) -> int:
    """Which category changes sides: the next in line, or the next in a Gray code."""
    value = 0 if every_way else int(groups[at(move - 1)].order)
    while every_way and not (move >> value) & 1:
        value += 1
    return value


@inline
def _line_up(work: Work, values: int) -> None:
    """List the categories in `order`, by their place on the axis along which their shares vary."""
    node, groups, cells = work.node[0], work.groups, work.cells
    columns, axis, turned = node.classes, values, values + 1
    commonest, most = 0, 0.0
    for column in range(columns):
        cells[axis, column] = 0.0
        total = work.classes[work.classes[column].present].total
        if total > most + TIE * node.total:
            commonest, most = column, total
    cells[axis, commonest] = 1.0
    for rounds_left in range(_AXIS_ROUNDS if columns > 2 else 0, -1, -1):
        mean = weight = 0.0
        for value in range(values):
            along = 0.0
            for column in range(columns):
                along += cells[value, column] * cells[at(axis), column]
            groups[value].place = along / max(groups[value].total, TIE)
            mean += along
            weight += groups[value].total
        if rounds_left:
            length = TIE * node.total
            for column in range(columns):
                cells[turned, column] = 0.0
            for value in range(values):
                for column in range(columns):
                    offset = groups[value].place - mean / weight
                    cells[at(turned), column] += cells[value, column] * offset
            for column in range(columns):
                length = max(length, abs(cells[turned, column]))
            for column in range(columns):
                cells[axis, column] = cells[turned, column] / length
    _sort(work, values)


@inline
def _sort(work: Work, values: int) -> None:
    """Order by `place`, then by rank. Places are rounded, so that float error does not count."""
    keys = work.keys
    for value in range(values):
        keys[value] = np.int64((work.groups[value].place + 2.0) * 2.0**28 + 0.5) << 32 | value
    source = radix_sort(keys, values, 0, 30, work.buckets)
    for value in range(values):
        work.groups[value].order = keys[at(source + value)] & 0xFFFFFFFF
