"""The rows that can be learned from, each with its class and weight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rulec.data.letter_case import Spellings, settle_case
from rulec.data.table import Column, Table
from rulec.emit.sql.cases import NULL, case
from rulec.emit.sql.layout import finished
from rulec.emit.sql.operands import Operand
from rulec.errors import Place, RulecError
from rulec.learn.labels import check_classes, coded_classes, no_rows, tell_rows_left_out
from rulec.learn.roles import Roles
from rulec.messages import plural
from rulec.model.sets import one_of
from rulec.model.types import Type, Value
from rulec.warehouse.cells import Typed, list_cells, typed
from rulec.warehouse.keys import StoredColumns
from rulec.warehouse.located import Located
from rulec.warehouse.tallies import Key, rows_passing


@dataclass(frozen=True)
class Labelled:
    located: Located
    target: Column
    classes: list[Value]  # By `label`. A class may have no rows left.
    label: str  # SQL, NULL for a row that is of no use.
    rows: int
    weight: str | None = None
    whole: bool = True  # Whether every weight is a whole number.

    @property
    def weighted(self) -> bool:
        return self.weight is not None

    def select(self, columns: Mapping[str, str]) -> str:
        """These expressions by name, with `label` and `weight`, as what stands after FROM."""
        named = {**columns, "label": self.label} | ({"weight": self.weight} if self.weight else {})
        listed = ", ".join(f"{sql} AS {name}" for name, sql in named.items())
        keyed = f"(SELECT {listed} FROM {self.located.relation}) AS keyed"
        return f"(SELECT * FROM {keyed} WHERE label IS NOT NULL) AS labelled"

    def where(self, test: str) -> "Labelled":
        return replace(self, label=f"CASE WHEN {test} THEN {self.label} END")


def labelled_rows(
    located: Located, stored: StoredColumns, roles: Roles, merge_case: bool
) -> tuple[Labelled, Spellings]:
    name, source, place = roles.target, located.source, Place(located.source.name)
    [listed] = list_cells(located.database, located.relation, [stored.key(name)])
    if not listed.size:
        raise no_rows(name, place)
    if not listed.complete:
        check_classes(name, range(listed.size), 2 * listed.size, place)
    found = typed(source, name, listed, roles.types.get(name), is_target=True)
    target, spellings = case_settled(found, merge_case)
    known = ~target.missing()
    rows = int(listed.cases[known].sum())
    tell_rows_left_out(int(listed.cases[~known].sum()), f"no {name!r}")
    if not rows:
        raise no_rows(name, place)
    classes, labels = coded_classes(target.take(known))
    check_classes(name, classes, rows, place)

    cells = np.array(listed.cells.to_pylist(), object)[known]
    operand = Operand.exact(located.database.dialect, listed.key.type, listed.key.sql)
    whens = [
        (operand.test(one_of(operand.type, cells[labels == label])), str(label))
        for label in range(len(classes))
    ]
    labelled = Labelled(located, target, classes, finished(case(whens, NULL)), rows)
    if roles.weight is not None:
        labelled = _weighted(labelled, roles.weight, stored.key(roles.weight, Type.NUMBER))
    return labelled, spellings


def case_settled(found: Typed, merge: bool) -> tuple[Column, Spellings]:
    """The value of each cell, once those that differ in letter case are merged or pointed out."""
    name = found.column.name
    table, spellings = settle_case(Table({name: found.column}, len(found.column)), merge)
    return table[name].take(found.firsts), spellings


def weight_is_sound(weight: str) -> str:
    return f"{weight} >= 0 AND {weight} < 1e308"


def unsound_weights(name: str, rows: int, place: Place) -> RulecError:
    return RulecError(
        f"the weight {name!r} is missing, negative or infinite in {plural(rows, 'row')}",
        "give every row a weight of 0 or more",
        place,
    )


def _weighted(labelled: Labelled, name: str, weight: Key) -> Labelled:
    labelled = replace(labelled, weight=weight.sql)
    database, place = labelled.located.database, Place(labelled.located.source.name)
    tests = [weight_is_sound("weight"), "weight = 0", "weight = FLOOR(weight)"]
    sound, zero, whole = rows_passing(database, labelled.select({}), tests)
    if sound < labelled.rows:
        raise unsound_weights(name, labelled.rows - sound, place)
    tell_rows_left_out(zero, "a weight of 0")
    if zero == labelled.rows:
        raise no_rows(labelled.target.name, place)
    return replace(
        labelled.where(f"{weight.sql} > 0"), rows=labelled.rows - zero, whole=whole == labelled.rows
    )
