"""The SQL target."""

from collections.abc import Mapping, Sequence

from rulec.data.dialect import DEFAULT_DIALECT, Dialect, Stored, dialect_named
from rulec.emit.sql.statements import Selector, within_limits
from rulec.errors import RulecError, suggest
from rulec.garbage import collector_paused
from rulec.model.decisions import Model
from rulec.model.inputs import Input

FORMS = ("expression", "select", "view", "dbt")


@collector_paused()
def emit_sql(
    model: Model,
    decision: str | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    form: str | None = None,
    view: str | None = None,
    column: str | None = None,
    proba: bool = False,
    prefix: str | None = None,
    columns: Mapping[str, str] | None = None,
    db: str | None = None,
) -> str:
    """A bare expression or, given a `table`, a statement. With `db` it fits the real columns."""
    form = form or ("view" if view else "select" if table else "expression")
    _check_form(form, table, view, column, adds=proba or prefix is not None)
    final = model.decision(decision)
    engine, stored = dialect_named(dialect or DEFAULT_DIALECT), None
    source = engine.table(table) if table else ""
    if db is not None:
        engine, source, stored = _real_table(
            db, table, engine if dialect else None, model.inputs_of(final), columns or {}
        )
    selector = Selector.of(model, final, engine, columns or {}, stored)
    if form == "expression":
        return within_limits(engine, selector.expression(column) + "\n", is_statement=False)
    added = selector.added(prefix, proba)
    assert table is not None
    if form == "dbt":
        return within_limits(engine, selector.dbt(table, added), is_statement=False)
    if form == "view":
        sql = selector.view(view or f"{table}_scored", source, added)
    else:
        sql = selector.select(source, added)
    return within_limits(engine, sql, is_statement=True)


def _check_form(
    form: str, table: str | None, view: str | None, column: str | None, adds: bool
) -> None:
    if form not in FORMS:
        raise RulecError(f"there is no form {form!r}", suggest(form, FORMS))
    if form != "expression" and not table:
        raise RulecError(f"the {form} form needs a table to read", "name it with --table")
    if view is not None and form != "view":
        raise RulecError(f"--view does not go with the {form} form", "leave out one of them")
    if column is not None and form != "expression":
        raise RulecError(
            f"--column picks a bare expression, and the {form} form has every column",
            "leave it out, or add --form expression",
        )
    if adds and form == "expression":
        raise RulecError(
            "--proba and --prefix are about added columns, and a bare expression has none",
            "add --table for a SELECT, or pick one probability with --column p_CLASS",
        )


def _real_table(
    url: str,
    table: str | None,
    asked: Dialect | None,
    inputs: Sequence[Input],
    mapped: Mapping[str, str],
) -> tuple[Dialect, str, dict[str, Stored] | None]:
    from rulec.data.database import connect
    from rulec.emit.sql.real_table import checked_columns

    with connect(url) as database:
        dialect = database.dialect
        if asked and asked.name != dialect.name:
            raise RulecError(
                f"--db is {dialect.title}, which is not the dialect asked for",
                "leave out --dialect",
            )
        if table is None:
            return dialect, "", None
        return dialect, database.relation(table), checked_columns(database, table, inputs, mapped)
