"""What the chooser is told about a run, and the scratch space in which it works."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rulec.kernels import Array, records, scratch
from rulec.learn.options import Method
from rulec.learn.scales import Scale
from rulec.learn.sorting import BUCKETS
from rulec.model.rules import TIE

ENTROPY, GINI, ERROR = range(3)
EACH, GROUPED, BINARY = range(3)

MOST_MERGED = 12  # More categories than this are lined up and cut in two, not merged in pairs.
MOST_EMPTY = 64  # More empty branches than this become one.
LEAST_CHARGE = 1.0  # Under thrifty pruning, a leaf must save more errors than this.
_CROWDED = 0.3
_MOST_TERMS = 2**20
_UNLIMITED = 2**30
_SMALL_NODE_SHARE, _BITS_PER_DOUBLING, _SMALL_TABLE = 0.1, 0.15, 10

# `forced` is the place in `Method.first` or -1; `members` is the input's place in `Work.members`.
INPUT = records("size ordered has_missing crowded forced members")
# The weight of a class at one value. A node's entries for an input come by ascending rank.
ENTRY = records("rank label", "weight")
# An input's best test, or none if `branches` is 0. `gain` is before the penalty, and `worth`
# ranks the input's own groupings.
SCORE = records("branches below above missing heaviest values", "gain penalty split worth")
_NODE = records("classes stage", "total cases impurity known known_cases known_impurity")
_CLASS = records("present column", "emphasis total known left left_term right_term")
_GROUP = records("values owner branch order", "total cases impurity place")
_MEMBER = records("rank group", "cases")


class Search(NamedTuple):
    criterion: int
    by_ratio: bool
    categories: int
    blend: bool
    guards: bool
    least: float  # The fewest cases in a branch, less a hair.
    few_errors: float  # A node with no more than these stays a leaf.
    small_node: float  # At a node with fewer cases than this,
    least_bits: float  # a test must gain so many bits in all.
    max_depth: int
    widest: int  # The most branches of a test.
    tabled: float  # `terms` holds n·log2(n) below this; 0 if weights need not be whole.
    terms: Array
    log_factorials: Array
    inputs: Array


class Work(NamedTuple):
    node: Array  # One record. `cases` are weights as given, totals are those times the emphasis.
    classes: Array  # By class; `present` lists the node's classes, and `column` inverts that.
    entries: Array
    scores: Array  # By input.
    members: Array  # Each input's categories at the node, and their groups in its best test.
    groups: Array
    cells: Array  # [group, column]
    merge_losses: Array  # [group, group]
    keys: Array  # With `buckets`, room to sort. It is the same memory as `entries`.
    buckets: Array
    cut_losses: Array  # By entry, the impurity left by a cut after it; empty unless tracing.


def search_for(
    scales: Sequence[Scale], method: Method, cases: float, whole: bool, has_costs: bool
) -> Search:
    """`whole` says that every weight is a whole number."""
    inputs = np.zeros(len(scales), INPUT)
    sizes = inputs["size"] = np.array([scale.size for scale in scales], np.int32)
    ordered = inputs["ordered"] = np.array([scale.type.ordered for scale in scales], bool)
    inputs["has_missing"] = [scale.has_missing for scale in scales]
    crowded = ~ordered & (sizes >= _CROWDED * cases) & (method.categories == "each")
    inputs["crowded"] = crowded & ~crowded.all()
    places = {name: place for place, name in enumerate(method.first)}
    inputs["forced"] = [places.get(scale.name, -1) for scale in scales]
    room = np.where(ordered, 0, sizes + 1)
    inputs["members"] = room.cumsum() - room
    blend = method.missing == "blend"
    whole = whole and not has_costs and not (blend and inputs["has_missing"].any())
    terms = _terms(min(1 << int(cases).bit_length(), _MOST_TERMS) if whole else 1)
    criterion = {"gini": GINI, "error": ERROR}.get(method.criterion, ENTROPY)
    thrifty = method.prune == "thrifty"
    return Search(
        criterion,
        method.criterion == "gain-ratio",
        {"each": EACH, "grouped": GROUPED, "binary": BINARY}[method.categories],
        blend,
        bool(method.guards),
        max(method.min_cases - TIE, TIE),
        TIE + LEAST_CHARGE * (thrifty and not has_costs and not method.first),
        cases * _SMALL_NODE_SHARE * (thrifty and criterion == ENTROPY),
        _BITS_PER_DOUBLING * math.log2(max(1.0, cases / _SMALL_TABLE)),
        _UNLIMITED if method.max_depth is None else min(int(method.max_depth), _UNLIMITED),
        2
        if method.categories == "binary"
        else min(int(method.max_rules or _UNLIMITED), _UNLIMITED),
        float(len(terms) * whole),
        terms,
        np.log2(np.maximum(np.arange(room.max(initial=0) + 1), 1)).cumsum(),
        inputs,
    )


def work_for(search: Search, emphasis: Array, entries: int) -> Work:
    """Scratch space for one thread, with room for so many entries of one input."""
    classes = np.zeros(len(emphasis), _CLASS)
    classes["emphasis"] = emphasis
    inputs = search.inputs
    groups = len(search.log_factorials) + 3
    keys = scratch((2 * max(groups, entries + 1),), np.int64)
    return Work(
        np.zeros(1, _NODE),
        classes,
        keys.view(ENTRY),
        np.zeros(len(inputs), SCORE),
        np.empty((inputs["size"][inputs["ordered"] == 0] + 1).sum(), _MEMBER),
        np.empty(groups, _GROUP),
        scratch((groups, len(emphasis)), float),
        np.empty((MOST_MERGED, MOST_MERGED)),
        keys,
        np.empty(BUCKETS, np.uint32),
        np.empty(0),
    )


def room_for_a_test(search: Search) -> tuple[int, int]:
    """The most nodes and routes that one test can add."""
    categories = len(search.log_factorials)
    return (categories + 3 if search.categories == EACH else MOST_MERGED), categories


@cache
def _terms(length: int) -> Array:
    terms = np.arange(length, dtype=np.float64)
    terms[1:] *= np.log2(terms[1:], out=scratch((length - 1,), float))
    return terms
