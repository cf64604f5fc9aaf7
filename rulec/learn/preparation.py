"""From a table to training rows: the rows and columns that can be used."""

from collections.abc import Sequence
from dataclasses import replace

from rulec.data.limits import check_categories
from rulec.data.table import Table
from rulec.errors import Place
from rulec.learn.costs import cost_matrix
from rulec.learn.labels import (
    check_classes,
    checked_weights,
    class_output,
    coded_classes,
    no_rows,
    tell_rows_left_out,
)
from rulec.learn.request import Request
from rulec.learn.roles import Roles
from rulec.learn.suspects import is_identifier
from rulec.learn.training import Training
from rulec.messages import notice, plural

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
