"""The rows that the search learns from: shuffled, bounded in number, with costs as weights."""

import math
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
    if training.weights is None:
        rows, weights = np.arange(len(training.labels)), np.ones(len(training.labels))
    else:
        rows, weights = _repeated(training.weights, inputs, most)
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
        np.rint(weights * (ROW / (weights.mean() or 1))).clip(1).astype(np.int64),
        np.array(wrong),
        copies,
    )


def _repeated(weights: Array, inputs: list[Ranked], most: int) -> tuple[Array, Array]:
    """Row numbers and weights, with weights that count rows turned back into rows.

    Whole weights are counts if there is room for so many rows, or if the table lists most
    combinations of its inputs. Others may be a survey's, whose repeats would confirm each other.
    """
    repeats = np.ones(len(weights), np.intp)
    if not (weights % 1).any():
        if weights.sum() <= most:
            repeats = weights.astype(np.intp)
        elif math.prod(scale.size + scale.has_missing for scale, _ in inputs) <= 2 * len(weights):
            repeats = np.ceil(weights / weights.sum() * (most // 8)).astype(np.intp)
    each = weights / repeats
    return np.arange(len(weights)).repeat(repeats), (each / each.max()).repeat(repeats)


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
