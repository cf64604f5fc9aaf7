"""Columns that would mislead a learner: identifiers, and copies of the target."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulec.data.table import Column
from rulec.learn.scales import distinct
from rulec.learn.training import Training
from rulec.messages import notice
from rulec.model.decisions import Decision
from rulec.model.types import Type

_FEWEST_ROWS = 10
_SAMPLE_ROWS, _LEAST_THINNING = 300, 5
_NEARLY_ALL = 0.9
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IDENTIFIER_NAME = re.compile(
    r"(^|[\W_])(id|uuid|guid)($|[\W_\d])|(^|[\W_])(key|index|idx|row|no|nr|number|serial)\W*$"
    r"|(user|customer|client|account|order|row|record|patient|employee)id$|^unnamed",
    re.IGNORECASE,
)
# A copy errs on few rows, both outright and beside always answering the commonest class.
_COPY_ERROR, _COPY_ERROR_BESIDE_BASELINE = 0.03, 0.1


def named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(_HUMP.sub(" ", name)))


def identifies_rows(values: int, known: int, rows: int) -> bool:
    return known >= max(_FEWEST_ROWS, rows / 2) and values >= _NEARLY_ALL * known


def is_identifier(column: Column) -> bool:
    """Nearly every row has its own value. Measurements do too, so numbers need a telling name."""
    if column.type is Type.TEXT:
        if len(column.categories) < _NEARLY_ALL * len(column) / 2:
            return False
    elif column.type not in (Type.NUMBER, Type.INTEGER) or not named_as_identifier(column.name):
        return False
    known = column.values[~column.missing()]
    whole = bool((known == np.floor(known)).all())
    return whole and identifies_rows(len(distinct(known)), len(known), len(column))


def warn_of_leaks(training: Training, learned: Decision) -> None:
    for column in training.inputs if _nearly_faultless(learned, training) else ():
        if (counts := _counts_as_copy(column, training)) is not None:
            warn_if_copy(column.name, training.output.name, counts)


def most_values_of_a_copy(classes: int, rows: int) -> int:
    return max(classes + 1, min(4 * classes, rows // 10))


def warn_if_copy(column: str, target: str, counts: NDArray[Any]) -> None:
    """`counts` are the rows by the column's value and by class."""
    rows = counts.sum()
    errors, baseline = _errors_and_baseline(counts)
    allowed = min(_COPY_ERROR * rows, _COPY_ERROR_BESIDE_BASELINE * baseline)
    if rows >= _FEWEST_ROWS and baseline and errors <= allowed:
        notice(
            f"warning: {column!r} alone gives {target!r} on {1 - errors / rows:.1%} of the rows, "
            "which suggests leakage. If it is not known when the decision is made, leave it out "
            "with --exclude."
        )


def _nearly_faultless(learned: Decision, training: Training) -> bool:
    """Rules that had a copy of the target to use are. This spares most tables the search."""
    total = len(training.labels) if training.weights is None else training.weights.sum()
    errors = 0.0
    for rule in learned.all_rules:
        if rule.counts and not rule.counts.inherited:
            for label, weight in rule.counts.weights:
                errors += weight * (label != rule.outcome[0])
            if errors > _COPY_ERROR * total:
                return False
    return True


def _counts_as_copy(column: Column, training: Training) -> NDArray[Any] | None:
    """The rows by value and class; None if the column is plainly no copy."""
    classes, rows = len(training.classes), len(column)
    most_values = most_values_of_a_copy(classes, rows)
    # A sample, judged leniently, clears nearly every column at little cost.
    missing, sample = column.missing(), rows // _SAMPLE_ROWS + 1
    for every in (sample, 1) if sample > _LEAST_THINNING else (1,):
        own, blank = column.values[::every], missing[::every]
        values = distinct(own[~blank])
        if len(values) > most_values:
            return None
        codes = values.searchsorted(own)
        codes[blank] = len(values)
        cells = codes * classes + training.labels[::every]
        counts = np.bincount(cells, minlength=(len(values) + 1) * classes).reshape(-1, classes)
        errors, baseline = _errors_and_baseline(counts)
        if errors > baseline / 2 + 3:
            return None
    return counts


def _errors_and_baseline(counts: NDArray[Any]) -> tuple[float, float]:
    """The errors of answering each value's commonest class, and the whole table's."""
    rows = counts.sum()
    return rows - counts.max(axis=1).sum(), rows - counts.sum(axis=0).max()
