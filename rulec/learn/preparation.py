"""From a table to training rows: classes, weights, and the rows and columns that can be used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rulec.data.limits import check_categories
from rulec.data.table import Column, Table
from rulec.errors import Place, RulecError
from rulec.learn.costs import cost_matrix
from rulec.learn.request import Request
from rulec.learn.roles import Roles
from rulec.learn.suspects import is_identifier
from rulec.learn.training import Training
from rulec.messages import notice, plural
from rulec.model.inputs import Domain, Output
from rulec.model.types import Value, from_ordinal

MOST_CLASSES = 1_000
IDENTIFIER = "an identifier: nearly every row has its own value"


def without_identifiers(table: Table, roles: Roles) -> Roles:
    unasked = (name for name in roles.inputs if name not in roles.asked_for)
    return leave_out_identifiers(roles, [name for name in unasked if is_identifier(table[name])])


def leave_out_identifiers(roles: Roles, names: Sequence[str]) -> Roles:
    if not names:
        return roles
    for name in names:
        notice(f"Left out {name!r}, which looks like {IDENTIFIER}. To use it, give its --type.")
    inputs = tuple(name for name in roles.inputs if name not in names)
    return replace(roles, inputs=inputs, ignored=roles.ignored | dict.fromkeys(names, IDENTIFIER))


def prepare(table: Table, roles: Roles, request: Request) -> Training:
    place = Place(table.source)
    target = table[roles.target]
    usable = ~target.missing()
    tell_rows_left_out(table.rows - int(usable.sum()), f"no {roles.target!r}")
    weights = None if roles.weight is None else checked_weights(table[roles.weight], usable, place)
    if weights is not None:
        tell_rows_left_out(int((usable & (weights == 0)).sum()), "a weight of 0")
        usable &= weights > 0
        if (total := weights[usable].sum()) < usable.sum() / 4:
            notice(
                f"{plural(int(usable.sum()), 'row')} weigh only {total:.3g} in all, and pruning "
                "takes weights for numbers of rows. If they are shares, scale them to average 1."
            )

    inputs = tuple(table[name] for name in roles.inputs)
    for column in inputs:
        check_categories(column)
    if request.method.missing == "refuse":
        before = int(usable.sum())
        for column in inputs:
            usable &= ~column.missing()
        tell_rows_left_out(before - int(usable.sum()), "a missing value")

    if not usable.any():
        raise no_rows(roles.target, place)
    if not usable.all():
        inputs = tuple(column.take(usable) for column in inputs)
        target, weights = target.take(usable), None if weights is None else weights[usable]
    classes, labels = coded_classes(target)
    check_classes(target.name, classes, len(labels), place)
    output = class_output(target, classes)
    training = Training(inputs, output, labels, weights)
    costs = cost_matrix(classes, training.class_weights, request.steering)
    return training if costs is None else replace(training, costs=costs)


def class_output(target: Column, classes: Sequence[Value]) -> Output:
    return Output(target.name, target.type, Domain(listed=tuple(classes)))


def tell_rows_left_out(count: int, having: str) -> None:
    if count:
        notice(f"Left out {plural(count, 'row')} with {having}.")


def no_rows(target: str, place: Place) -> RulecError:
    return RulecError(
        "there are no rows to learn from", f"give at least one usable row with a {target!r}", place
    )


def check_classes(target: str, labels: Sequence[Value], rows: int, place: Place) -> None:
    classes = len(labels)
    if {labels[0], labels[-1]} & {-np.inf, np.inf}:
        raise RulecError(f"{target!r} holds an infinity", "correct that row", place)
    fix = "rulec learns classes, not amounts: choose another --target, or band its values first"
    if classes > max(10, rows / 2):
        problem = f"nearly all values of {target!r} are distinct ({classes:,} in {rows:,} rows)"
        raise RulecError(problem, fix, place)
    if classes > MOST_CLASSES:
        problem = f"{target!r} has {classes:,} classes, and the limit is {MOST_CLASSES:,}"
        raise RulecError(problem, fix, place)


def checked_weights(column: Column, usable: NDArray[np.bool_], place: Place) -> NDArray[np.float64]:
    weights = np.where(column.missing(), np.nan, column.values.astype(np.float64))
    bad = np.flatnonzero(usable & ~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        found = "missing" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise RulecError(
            f"the weight {column.name!r} is {found} in row {bad[0] + 1:,}",
            "give every row a weight of 0 or more",
            place,
        )
    return weights


def coded_classes(target: Column) -> tuple[list[Value], NDArray[np.int32]]:
    """The classes that occur in a column without gaps, sorted, and each row's index into them."""
    if target.type.ordered:
        values = np.unique(target.values)
        classes = [from_ordinal(value, target.type) for value in values.tolist()]
        return classes, np.searchsorted(values, target.values).astype(np.int32)
    present = np.bincount(target.values) > 0
    classes = [target.categories[code] for code in present.nonzero()[0].tolist()]
    return classes, (present.cumsum(dtype=np.int32) - 1).take(target.values)
