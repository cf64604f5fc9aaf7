"""The best test on categories: a branch for each, merged groups, or two groups."""

import math

from rulec.kernels import at, inline, step
from rulec.learn.choose.halves import best_halves
from rulec.learn.choose.impurity import bits, gain_of, is_penalised, joint_impurity, merit, split_of
from rulec.learn.choose.search import EACH, GROUPED, MOST_MERGED, Search, Work
from rulec.model.rules import TIE

# What a grouping pays, against other inputs, for each bit that names it. Among many categories most
# are rare at a node, and a grouping of those would only remember their rows.
_FEW_RATE, _MANY_RATE = 0.25, 2.0


@step
def score_groups(search: Search, work: Work, input: int, start: int, end: int) -> None:
    """Score the entries from `start` to `end`. Among them, missing is one more category."""
    values = work.scores[input].values = _tabulate(search, work, input, start, end)
    if values < 2 or _too_sparse(search, work, input, values):
        return
    groups, merging = values, False
    if search.categories == EACH:
        groups = _pool_small(search, work, values)
    elif search.categories == GROUPED and values <= MOST_MERGED:
        merging = True
    elif values > 2:
        if not best_halves(search, work, values):
            return
        groups = 2
        first = second = -1
        for value in range(values):
            head = second if work.groups[value].branch else first
            if head >= 0:
                _merge(work, head, value)
            elif work.groups[value].branch:
                second = value
            else:
                first = value
    for value in range(values):
        if work.groups[value].values:
            work.groups[value].impurity = joint_impurity(
                search, work.cells, work.node[0].classes, value, value
            )
    changed = -1
    while True:
        any_small = _consider(search, work, input, values, groups)
        if groups <= 2 or not merging:
            return
        changed = _merge_closest(search, work, values, changed, any_small)
        groups -= 1


@inline
def _too_sparse(search: Search, work: Work, input: int, values: int) -> bool:
    """With under two cases a category, a grouping of many is not worth the search."""
    about = search.inputs[input]
    if (
        about.size <= MOST_MERGED
        or search.categories == EACH
        or not work.members[about.members].rank
    ):
        return False
    return values > max(2.0, work.node[0].cases / 2) and is_penalised(search, work, input)


@inline
def _tabulate(search: Search, work: Work, input: int, start: int, end: int) -> int:
    """Make each category a group of its own, with a row of cells, and return their number."""
    first, columns = search.inputs[input].members, work.node[0].classes
    value, rank = -1, -1
    for index in range(start, end):
        entry = work.entries[at(index)]
        if entry.rank != rank:
            value, rank = value + 1, entry.rank
            member, group = work.members[at(first + value)], work.groups[at(value)]
            member.rank, member.cases = rank, 0.0
            group.values, group.owner, group.total, group.cases = 1, value, 0.0, 0.0
            for column in range(columns):
                work.cells[at(value), column] = 0.0
        each, group = work.classes[at(entry.label)], work.groups[at(value)]
        work.cells[at(value), at(each.column)] += entry.weight * each.emphasis
        group.total += entry.weight * each.emphasis
        group.cases += entry.weight
        work.members[at(first + value)].cases += entry.weight
    return value + 1


@inline
def _merge(work: Work, kept: int, gone: int) -> None:
    into, other = work.groups[at(kept)], work.groups[at(gone)]
    for column in range(work.node[0].classes):
        work.cells[at(kept), column] += work.cells[at(gone), column]
    into.total += other.total
    into.cases += other.cases
    into.values += other.values
    other.values, other.owner = 0, kept


@inline
def _pool_small(search: Search, work: Work, values: int) -> int:
    """Gather the categories with too few cases into one branch, and return how many are left."""
    if search.blend:
        return values
    groups, pool, lightest = values, -1, -1
    for value in range(values):
        cases = work.groups[value].cases
        if cases >= search.least:
            if lightest < 0 or cases < work.groups[lightest].cases - TIE:
                lightest = value
        elif pool < 0:
            pool = value
        else:
            _merge(work, pool, value)
            groups -= 1
    if pool >= 0 and lightest >= 0 and work.groups[pool].cases < search.least:
        _merge(work, lightest, pool)
        groups -= 1
    return groups


@inline
def _consider(search: Search, work: Work, input: int, values: int, groups: int) -> bool:
    """Keep the present grouping if it is the best so far. True if a group has too few cases."""
    score, about = work.scores[input], search.inputs[input]
    left_over = branch_bits = 0.0
    large = 0
    for value in range(values):
        group = work.groups[value]
        if group.values:
            left_over += group.impurity
            branch_bits += bits(search, group.total)
            large += group.cases >= search.least
    # C4.5 asks only that two of its branches be large enough.
    needed = 2 if search.categories == EACH and search.blend else max(groups, 2)
    if large < needed or groups > search.widest:
        return large < groups
    gain, split, naming = gain_of(search, work, left_over), split_of(search, work, branch_bits), 0.0
    if search.categories != EACH and values > 2 and is_penalised(search, work, input):
        naming = _naming_bits(search, work, input, values) / work.node[0].total
    worth = merit(search, gain - naming, split)
    if not score.branches or worth > score.worth - TIE:
        score.branches, score.gain, score.split, score.worth = groups, gain, split, worth
        score.penalty = naming * (_FEW_RATE if about.size <= MOST_MERGED else _MANY_RATE)
        for value in range(values):
            work.members[at(about.members + value)].group = _group_of(work, value)
    return large < groups


@inline
def _group_of(work: Work, value: int) -> int:
    while not work.groups[at(value)].values:
        value = work.groups[at(value)].owner
    return value


@inline
def _naming_bits(search: Search, work: Work, input: int, values: int) -> float:
    """The bits that tell this grouping of the known categories from the others of its shape."""
    has_missing = work.members[search.inputs[input].members].rank == 0
    with_missing = _group_of(work, 0) if has_missing else -1
    naming: float = search.log_factorials[values - has_missing]
    singles = 0
    for value in range(values):
        known = work.groups[value].values - (value == with_missing)
        naming -= search.log_factorials[at(known)]
        singles += known == 1
    naming -= search.log_factorials[singles]
    return max(naming, 0.0)


@inline
def _merge_closest(search: Search, work: Work, values: int, changed: int, small_only: bool) -> int:
    """Merge the two groups that lose least by it, and return the one that remains.

    Only the losses of the `changed` group are out of date; all of them, if it is -1.
    """
    groups, losses, node = work.groups, work.merge_losses, work.node[0]
    kept, gone, least_loss = 0, 0, math.inf
    for one in range(values):
        if not groups[one].values:
            continue
        for other in range(one + 1, values):
            if not groups[other].values:
                continue
            if changed < 0 or changed == one or changed == other:  # noqa: SIM109
                joint = joint_impurity(search, work.cells, node.classes, one, other)
                losses[one, other] = joint - groups[one].impurity - groups[other].impurity
            wanted = not small_only or min(groups[one].cases, groups[other].cases) < search.least
            if wanted and losses[one, other] < least_loss - TIE * node.total:
                kept, gone, least_loss = one, other, losses[one, other]
    groups[kept].impurity += groups[gone].impurity + least_loss
    _merge(work, kept, gone)
    return kept
