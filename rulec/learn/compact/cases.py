"""The rows that the search learns from: shuffled, of a bounded number, and with costs as weights."""

from typing import NamedTuple

import numpy as np

from rulec.kernels import Array
from rulec.learn.compact.bits import packed
from rulec.learn.compact.state import ROW, Bits, Integers
from rulec.learn.ranking import Ranked, rank_column
from rulec.learn.training import Training

_MOST_ROWS = 2**19
_MOST_CELLS = 2**25
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Cases(NamedTuple):
    inputs: list[Ranked]
    labels: Array
    weights: Integers
    wrong: Bits  # [class]: the cases for which it is a wrong answer.
    rows: Array  # Numbers the row behind each case, from 0; costs can make several of one.


def rank_inputs(training: Training) -> list[Ranked]:
    """The inputs that are not the same in every row."""
    ranked = (rank_column(column, training.weights) for column in training.inputs)
    return [
        Ranked(scale, ranks.astype(np.min_scalar_type(scale.size)))
        for scale, ranks in ranked
        if scale.size + scale.has_missing > 1
    ]


def draw_cases(training: Training, inputs: list[Ranked], seed: int) -> Cases:
    most = min(_MOST_ROWS, _MOST_CELLS // max(1, len(inputs)))
    rows, weights = _repeated(training, most)
    order = _shuffle(training.labels, inputs, rows, weights, seed)[:most]
    rows, weights = rows[order], weights[order]
    classes = len(training.classes)
    if training.costs is None:
        copies, labels = np.arange(len(rows)), training.labels[rows]
        wrong = [packed(labels != outcome) for outcome in range(classes)]
    else:
        copies, steps, levels = _cost_steps(training.labels[rows], training.costs)
        labels, weights = training.labels[rows[copies]], weights[copies] * steps
        wrong = [packed(column[labels] >= levels) for column in training.costs.T]
    rows = rows[copies]
    return Cases(
        [Ranked(scale, ranks[rows]) for scale, ranks in inputs],
        labels.astype(np.int32),
        np.ceil(weights * (ROW / (weights.mean() or 1)) - 0.01).astype(np.int64),
        np.array(wrong),
        copies,
    )


def _repeated(training: Training, most: int) -> tuple[Array, Array]:
    """Row numbers and weights. Whole weights count as repeats, if there is room for them all."""
    rows, weights = np.arange(len(training.labels)), training.weights
    if weights is None:
        return rows, np.ones(len(rows))
    if weights.sum() <= most and not (weights % 1).any():
        return rows.repeat(weights.astype(np.intp)), np.ones(int(weights.sum()))
    return rows, weights / weights.max()


def _shuffle(labels: Array, inputs: list[Ranked], rows: Array, weights: Array, seed: int) -> Array:
    """An order of `rows` that depends on what they hold, and not on the order they came in."""
    keys = labels.astype(np.uint64)
    for _, ranks in inputs:
        keys *= _MIXER
        keys ^= keys >> np.uint64(29)
        keys += ranks
    by_content = np.argsort(keys[rows] * _MIXER + weights.view(np.uint64))
    return by_content[np.random.default_rng(seed).permutation(len(rows))]


def _cost_steps(labels: Array, costs: Array) -> tuple[Array, Array, Array]:
    """Copy each row once for each different cost that a mistake on it can have.

    A copy is wrong for the answers that cost at least its level, and weighs the step up to that
    level from the one below. So an answer's cost is the weight of the copies that it gets wrong.
    Gives each copy's row, step and level.
    """
    levels = [np.unique(own[own > 0]) if own.any() else np.array([np.inf]) for own in costs]
    steps = [np.nan_to_num(np.diff(own, prepend=0), posinf=0) for own in levels]
    counts = np.array([len(own) for own in levels])
    each = counts[labels]
    copies = np.arange(len(labels)).repeat(each)
    picks = np.arange(len(copies)) + (counts.cumsum()[labels] - each.cumsum())[copies]
    return copies, np.concatenate(steps)[picks], np.concatenate(levels)[picks]
