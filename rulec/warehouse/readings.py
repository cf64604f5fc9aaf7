"""Making sure that an engine reads a table as rulec would, and counting its stray values."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from rulec.analyze.policies import prove_hit_policies
from rulec.data.arrays import one_chunk
from rulec.data.database import Database
from rulec.data.declared import ColumnReader
from rulec.data.dialect import Stored
from rulec.data.raw import raw_column
from rulec.emit.sql.operands import Operand
from rulec.emit.sql.reading import read_column
from rulec.emit.sql.statements import Selector, limits_for
from rulec.errors import RulecError
from rulec.messages import notice, plural
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Ref
from rulec.model.types import Type, literal_text
from rulec.plan.scoring import input_types
from rulec.warehouse.cells import MOST_VALUES, reading_column
from rulec.warehouse.located import Located


class Unfit(RulecError):
    """The engine would not answer as the rules do."""


def fitted_selector(
    located: Located,
    model: Model,
    decision: Decision,
    mapped: Mapping[str, str],
    weight: str | None = None,
) -> Selector:
    """The model's SQL for this table, once it is sure to give what scoring here would."""
    database, source = located.database, located.source
    types = input_types(model, decision.name, mapped)
    columns = {name: located.column(source.find(mapped.get(name, name))) for name in types}
    read = [(columns[name], type) for name, type in types.items()]
    try:
        prove_hit_policies(model, decision)
        stored = database.columns(located.table)
        selector = Selector.of(model, decision, database.dialect, columns, stored)
        why = _misreading(located, [*read, *([] if weight is None else [(weight, Type.NUMBER)])])
    except RulecError as error:
        raise Unfit(error.problem, error.fix, error.place) from None
    if why:
        raise Unfit(why, "convert the cells in a view, or score to a file with -o")
    return selector


def run_long(database: Database, query: str) -> pa.Table:
    if raising := limits_for(database.dialect, query):
        database.execute(raising)
    return database.query(query)


def _misreading(located: Located, types: Sequence[tuple[str, Type]]) -> str | None:
    """Why the engine cannot be left to read these columns as these types, if there is a reason.

    A cell that is no value of its type at all is an error, as it is in a file.
    """
    database, reading = located.database, located.source.reading
    if reading.na:
        return f"{database.dialect.title} does not know the cells that --na names"
    stored = database.columns(located.table)
    for name, type in types:
        if type is Type.TEXT or stored[name] not in (Stored.TEXT, Stored.ANY):
            continue
        cell = read_column(database.dialect, name, Type.TEXT, stored=stored[name]).clean
        value = read_column(database.dialect, name, type, stored=stored[name]).clean
        if stored[name] is Stored.ANY:  # Any cell may hold any type, and only text needs reading.
            cell = f"CASE WHEN TYPEOF({database.dialect.quote(name)}) = 'text' THEN {cell} END"
        # The cells that the engine makes nothing of come first, so that the limit hides none.
        listed = database.query(
            f"SELECT cell, reading FROM (SELECT {cell} AS cell, {value} AS reading "
            f"FROM {located.relation}) AS cells WHERE cell IS NOT NULL GROUP BY cell, reading "
            f"ORDER BY CASE WHEN reading IS NULL THEN 0 ELSE 1 END LIMIT {MOST_VALUES}"
        )
        with reading_column(located.source, name):
            own = ColumnReader(name, reading).read(raw_column(listed["cell"]), type)
            theirs = ColumnReader(name, reading).read(raw_column(listed["reading"]), type)
        for at in np.flatnonzero(np.array(own.to_list()) != np.array(theirs.to_list()))[:1]:
            spelled = literal_text(one_chunk(listed["cell"])[at].as_py())
            return f"{database.dialect.title} would misread {spelled} in column {name!r}"
    return None


def tell_of_strays(located: Located, selector: Selector) -> int:
    """Say how many values took an `else` value. Return the number of invalid rows."""
    scope = selector.answers.scope
    tests = {}
    for name, input in scope.inputs.items():
        outside = (~input.allowed).with_missing(False)
        if input.has_else and outside:
            operand: Operand = scope.operands[Ref(name)]
            taken = literal_text(input.else_value)
            text = f"{{rows}} had a value of {name!r} outside its domain, taken as {taken}"
            tests[operand.test(outside)] = text, False
    for name, test in scope.invalid_tests().items():
        tests[test] = f"No answer for {{rows}} with an invalid {name!r}", True
    if not tests:
        return 0
    counts = (f"COUNT(CASE WHEN {test} THEN 1 END) AS n{at}" for at, test in enumerate(tests))
    [found] = located.database.query(
        f"SELECT {', '.join(counts)} FROM {located.relation}"
    ).to_pylist()
    invalid = 0
    for (text, is_invalid), rows in zip(tests.values(), found.values(), strict=True):
        if rows:
            notice(text.replace("{rows}", plural(rows, "row"), 1))
            invalid += rows * is_invalid
    return invalid
