"""Making sure that an engine reads a table as rulec would, and counting its stray values."""

from collections.abc import Mapping

from rulec.analyze.policies import prove_hit_policies
from rulec.emit.sql.real_table import refuse_misread_cells
from rulec.emit.sql.statements import Selector
from rulec.errors import RulecError
from rulec.messages import notice, plural
from rulec.model.decisions import Decision, Model
from rulec.model.rules import Ref
from rulec.model.types import Type, literal_text
from rulec.plan.scoring import input_types
from rulec.warehouse.located import Located
from rulec.warehouse.tallies import rows_passing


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
    database, source, rows = located.database, located.source, located.relation
    types = input_types(model, decision.name, mapped)
    columns = {name: located.column(source.find(mapped.get(name, name))) for name in types}
    read = [(columns[name], type) for name, type in types.items()]
    read += [] if weight is None else [(weight, Type.NUMBER)]
    try:
        prove_hit_policies(model, decision)
        stored = database.columns(located.table)
        selector = Selector.of(model, decision, database.dialect, columns, stored)
        if source.reading.na:
            raise RulecError(
                f"{database.dialect.title} does not know the cells that --na names",
                "convert the cells in a view, or score to a file with -o",
            )
        for name, type in read:
            refuse_misread_cells(database, rows, name, stored[name], type, source.reading)
    except RulecError as error:
        raise Unfit(error.problem, error.fix, error.place) from None
    return selector


def tell_of_strays(located: Located, selector: Selector) -> int:
    """Say how many values took an `else` value. Return the number of invalid rows."""
    scope = selector.answers.scope
    strays, invalid = {}, scope.invalid_tests()
    for name, input in scope.inputs.items():
        if input.has_else and (outside := (~input.allowed).with_missing(False)):
            strays[name] = scope.operands[Ref(name)].test(outside)
    counts = rows_passing(located.database, located.relation, [*strays.values(), *invalid.values()])
    for name, rows in zip(strays, counts, strict=False):
        if rows:
            taken = literal_text(scope.inputs[name].else_value)
            notice(
                f"{plural(rows, 'row')} had a value of {name!r} outside its domain, "
                f"taken as {taken}"
            )
    for name, rows in zip(invalid, counts[len(strays) :], strict=True):
        if rows:
            notice(f"No answer for {plural(rows, 'row')} with an invalid {name!r}")
    return sum(counts[len(strays) :])
