"""The best test on an ordered input: a cut, and a branch for missing values."""

import math

from rulec.kernels import at, inline, step
from rulec.learn.choose.impurity import (
    bits,
    gain_of,
    impurity,
    is_penalised,
    joint_impurity,
    merit,
    split_of,
    term,
)
from rulec.learn.choose.search import ERROR, Search, Work
from rulec.model.rules import TIE

_LEAST_SIDE_SHARE, _LEAST_SIDE_CAP = 0.1, 25.0
_LEFT, _RIGHT, _MISSING = range(3)


@inline
def score_cuts(search: Search, work: Work, input: int, start: int, end: int) -> None:
    """Score the known entries from `start` to `end`; those before `start` are missing."""
    node, score = work.node[0], work.scores[at(input)]
    best, cuts, left_over, left = _best_cut(search, work, input, start, end)
    if cuts:
        right = node.known - left
        score.branches = 2
        score.below, score.above = work.entries[at(best)].rank, work.entries[at(best + 1)].rank
        score.heaviest = score.missing = right > left + TIE * node.total
        score.gain = gain_of(search, work, left_over)
        score.split = split_of(search, work, bits(search, left) + bits(search, right))
        if cuts > 1 and is_penalised(search, work, input):
            score.penalty = bits(search, float(cuts)) / (cuts * node.total)
    if start and not search.blend:
        _route_missing(search, work, input, start, best + 1)


@inline
def _best_cut(
    search: Search, work: Work, input: int, start: int, end: int
) -> tuple[int, int, float, float]:
    """The last entry left of the best cut, the number of cuts, its impurity and its left total."""
    node, classes, entries = work.node[0], work.classes, work.entries
    known, least = node.known, search.least
    if search.guards and search.inputs[at(input)].forced < node.stage:
        share = _LEAST_SIDE_SHARE * node.known_cases / len(classes)
        least = max(least, min(share, _LEAST_SIDE_CAP) - TIE)
    most, tie = node.known_cases - least, TIE * node.total
    left = cases = left_terms = right_terms = 0.0
    for index in range(node.classes):
        each = classes[at(classes[index].present)]
        each.left = each.left_term = 0.0
        each.right_term = term(search, each.known)
        right_terms += each.right_term
    best, cuts, best_left_over, best_left = start - 1, 0, math.inf, 0.0
    last = entries[at(end - 1)].rank
    index = start
    while entries[at(index)].rank != last:
        entry = entries[at(index)]
        each = classes[at(entry.label)]
        weight = entry.weight * each.emphasis
        cases += entry.weight
        left += weight
        moved = each.left + weight
        left_term, right_term = term(search, moved), term(search, each.known - moved)
        left_terms += left_term - each.left_term
        right_terms += right_term - each.right_term
        each.left, each.left_term, each.right_term = moved, left_term, right_term
        if search.criterion == ERROR:
            left_terms = right_terms = 0.0
            for column in range(node.classes):
                each = classes[at(classes[column].present)]
                left_terms = max(left_terms, each.left)
                right_terms = max(right_terms, each.known - each.left)
        left_over = impurity(search, left, left_terms) + impurity(search, known - left, right_terms)
        if len(work.cut_losses):
            work.cut_losses[index] = left_over
        # No short cuts in this test: where a value ends is too irregular for a processor to guess.
        is_cut = (entry.rank != entries[at(index + 1)].rank) & (cases >= least) & (cases <= most)
        cuts += is_cut
        if is_cut & (left_over < best_left_over - tie):
            best, best_left_over, best_left = index, left_over, left
        index += 1
    return best, cuts, best_left_over, best_left


@step
def _route_missing(search: Search, work: Work, input: int, start: int, middle: int) -> None:
    """Set missing values against the known, join them to a side of the cut, or keep them apart."""
    node, score, cells, sides = work.node[0], work.scores[input], work.cells, work.groups
    columns, has_cut, penalty = node.classes, score.branches > 0, score.penalty
    for column in range(columns):
        each = work.classes[work.classes[column].present]
        cells[_LEFT, column] = 0.0
        cells[_RIGHT, column], cells[_MISSING, column] = each.known, each.total - each.known
    left = 0.0
    for index in range(start, middle):
        entry = work.entries[at(index)]
        each = work.classes[at(entry.label)]
        weight = entry.weight * each.emphasis
        cells[_LEFT, at(each.column)] += weight
        cells[_RIGHT, at(each.column)] -= weight
        left += weight
    sides[_LEFT].total, sides[_RIGHT].total = left, node.known - left
    sides[_MISSING].total = node.total - node.known
    enough = node.cases - node.known_cases >= search.least
    # Option n sets side n against the other two; option 3 keeps all three apart. A kernel cannot
    # allocate, so `sides[n]` lends it fields: `values` for whether it is allowed, `impurity` for
    # its gain and `place` for its split information.
    apart = apart_bits = gains = options = 0.0
    for option in range(4):
        side = sides[option]
        if option < 3:
            alone = joint_impurity(search, cells, columns, option, option)
            left_over = alone + joint_impurity(
                search, cells, columns, (option + 1) % 3, (option + 2) % 3
            )
            branch_bits = bits(search, side.total) + bits(search, node.total - side.total)
            apart += alone
            apart_bits += bits(search, side.total)
        else:
            left_over, branch_bits = apart, apart_bits
        if option == _MISSING:
            side.values = enough and node.known_cases >= search.least
        else:
            side.values = has_cut and (option < 3 or (enough and search.widest > 2))
        side.impurity = gain_of(search, work, left_over) - penalty * (option != _MISSING)
        side.place = split_of(search, work, branch_bits)
        gains += side.impurity * side.values
        options += side.values
    best, best_merit = -1, -math.inf
    for option in (_MISSING, _RIGHT, _LEFT, 3):
        side = sides[option]
        worth = merit(search, side.impurity, side.place)
        if side.values and side.impurity >= gains / options - TIE and worth > best_merit + TIE:
            best, best_merit = option, worth
    if best < 0:
        return
    score.branches = 2 + (best == 3)
    score.missing = 2 if best == 3 else int(best != _RIGHT)
    score.penalty = penalty * (best != _MISSING)
    score.gain, score.split = sides[best].impurity + score.penalty, sides[best].place
    if best == _MISSING:
        score.below, score.above = search.inputs[input].size, 0
        sides[_LEFT].total, sides[_RIGHT].total = node.known, 0.0
    if best < 3:
        sides[score.missing].total += sides[_MISSING].total
    score.heaviest = 0
    for branch in range(1, score.branches):
        if sides[branch].total > sides[score.heaviest].total + TIE * node.total:
            score.heaviest = branch
