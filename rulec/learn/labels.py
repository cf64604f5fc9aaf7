"""The class and the weight of each row, and what is wrong with them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.errors import Place, RulecError
from rulec.messages import notice, plural
from rulec.model.inputs import Domain, Output
from rulec.model.types import Value, from_ordinal

MOST_CLASSES = 1_000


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
