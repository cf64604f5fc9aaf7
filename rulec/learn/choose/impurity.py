"""The criteria. An impurity here is the textbook's measure times the weight of the cases."""

import math

import numpy as np

from rulec.kernels import Array, at, inline
from rulec.learn.choose.search import ENTROPY, GINI, Search, Work

_LOG2_E = 1 / math.log(2)


@inline
def bits(search: Search, weight: float) -> float:
    """weight·log2(weight)"""
    if weight < search.tabled:
        tabled: float = search.terms[at(np.int64(weight))]
        return tabled
    return weight * math.log(weight) * _LOG2_E if weight > 0 else 0.0


@inline
def term(search: Search, weight: float) -> float:
    """One class's part in the sum behind entropy or Gini."""
    return bits(search, weight) if search.criterion == ENTROPY else weight * weight


@inline
def fold(search: Search, so_far: float, weight: float) -> float:
    """Take one more class into the sum of terms or, for the error, into the largest weight."""
    return so_far + term(search, weight) if search.criterion <= GINI else max(so_far, weight)


@inline
def impurity(search: Search, total: float, folded: float) -> float:
    if search.criterion == ENTROPY:
        return bits(search, total) - folded
    return total - (folded / total if search.criterion == GINI and total > 0 else folded)


@inline
def joint_impurity(search: Search, cells: Array, columns: int, one: int, other: int) -> float:
    """Of two rows of cells taken together, or of one if `other` is the same."""
    total = folded = 0.0
    for column in range(columns):
        weight = cells[at(one), column] + (cells[at(other), column] if other != one else 0.0)
        total += weight
        folded = fold(search, folded, weight)
    return impurity(search, total, folded)


@inline
def gain_of(search: Search, work: Work, left_over: float) -> float:
    """The gain of a test whose branches keep so much impurity. Blending counts known cases only."""
    node = work.node[0]
    gain: float = (
        (node.known_impurity if search.blend else node.impurity) - left_over
    ) / node.total
    return gain


@inline
def split_of(search: Search, work: Work, branch_bits: float) -> float:
    """Split information from the sum of `bits` of the branches; blended cases are one more."""
    node = work.node[0]
    if search.blend:
        branch_bits += bits(search, node.total - node.known)
    split: float = (bits(search, node.total) - branch_bits) / node.total
    return split


@inline
def merit(search: Search, gain: float, split: float) -> float:
    if not search.by_ratio:
        return gain
    return gain / split if split > 1e-12 else 0.0


@inline
def is_penalised(search: Search, work: Work, input: int) -> bool:
    """Whether a test pays, in bits, for being the best of many; not one that the user fixed."""
    free: bool = search.inputs[at(input)].forced < work.node[0].stage
    return search.guards and search.criterion == ENTROPY and free
