"""A model's answers as an expression, a SELECT, a view or a dbt model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulec.data.dialect import Dialect, Stored, name_parts
from rulec.emit.sql.answers import Answers
from rulec.emit.sql.fitting import columns_for, read_inputs
from rulec.emit.sql.layout import finished, indented
from rulec.emit.sql.parts import Kind, Part, parts_of
from rulec.emit.templates import render
from rulec.errors import RulecError, suggest
from rulec.messages import notice
from rulec.model.decisions import Decision, Model
from rulec.plan.columns import AddedColumns, added_columns, has_output_columns

if TYPE_CHECKING:
    from rulec.data.database import Database

_JINJA_OPENING = re.compile(r"\{(?=[{%#])")
_DBT_SOURCE = "\x01source\x01"


@dataclass(frozen=True)
class Selector:
    """The SQL for one decision on one table: each input's column, and all that are known."""

    answers: Answers
    columns: dict[str, str]
    taken: tuple[str, ...]

    @classmethod
    def of(
        cls,
        model: Model,
        decision: Decision,
        dialect: Dialect,
        mapped: Mapping[str, str],
        stored: Mapping[str, Stored] | None = None,
    ) -> "Selector":
        for name in mapped.keys() - model.input_named.keys():
            raise RulecError(f"--map names no input: {name!r}", suggest(name, model.input_named))
        inputs = model.inputs_of(decision)
        columns = columns_for(inputs, mapped, stored)
        answers = Answers(model, decision, dialect, read_inputs(dialect, inputs, columns, stored))
        declared = (mapped.get(name, name) for name in model.input_named)
        return cls(answers, columns, tuple(stored or declared))

    def added(self, prefix: str | None = None, proba: bool = False) -> AddedColumns:
        return added_columns(self.answers.decision, self.taken, prefix, proba)

    def expression(self, column: str | None = None) -> str:
        """One added column; by default the prediction, as a JSON object for several outputs."""
        decision = self.answers.decision
        parts = parts_of(added_columns(decision, (), proba=decision.has_probabilities))
        if has_output_columns(decision):
            parts = {"prediction": Part(Kind.OBJECT)} | parts
        if (name := column or "prediction") not in parts:
            raise RulecError(f"the answer has no column {name!r}", suggest(name, parts))
        return finished(self.answers.sql(parts[name]))

    def select(self, source: str, added: AddedColumns) -> str:
        """Every column of `source`, which is SQL for a table, and then the added ones."""
        answers, dialect = self.answers, self.answers.dialect
        parts = parts_of(added)
        name = f"{answers.scope.prefix}answer"
        while any(taken.lower().startswith(name) for taken in self.taken):
            name += "_"
        found, sqls = answers.shared(list(parts.values()), name)
        columns = zip(parts, sqls, strict=True)
        return render(
            "sql/select.sql.j2",
            columns={dialect.quote(column): finished(indented(sql)) for column, sql in columns},
            source=source,
            found={name: finished(indented(indented(sql))) for name, sql in found.items()},
            without=dialect.without,
        )

    def view(self, name: str, source: str, added: AddedColumns) -> str:
        view = self.answers.dialect.table(name)
        return render("sql/view.sql.j2", view=view, select=self.select(source, added))

    def dbt(self, table: str, added: AddedColumns) -> str:
        """A model over ref(table), or over source(schema, table). Users' text stays text."""
        select = _JINJA_OPENING.sub("{{ '{' }}", self.select(_DBT_SOURCE, added))
        head, _, tail = select.rpartition(_DBT_SOURCE)
        names = [repr(part) for part in name_parts(table)[-2:]]
        return render("sql/dbt.sql.j2", head=head, names=names, tail=tail)


def _limits_for(dialect: Dialect, sql: str) -> str | None:
    """The statement that a session must run before `sql`, if that is longer than it would take."""
    size = len(sql.encode())
    if not dialect.max_bytes or size <= dialect.max_bytes:
        return None
    if not dialect.raise_limits:
        raise RulecError(
            f"the SQL has {size:,} bytes, past {dialect.title}'s limit of {dialect.max_bytes:,}",
            "learn fewer rules, with --compact or --max-rules",
        )
    return dialect.raise_limits.format(size=10 ** (len(str(size)) + 1))


def allow_length_of(database: "Database", query: str) -> None:
    if statement := _limits_for(database.dialect, query):
        database.execute(statement)


def within_limits(dialect: Dialect, sql: str, is_statement: bool) -> str:
    if (raising := _limits_for(dialect, sql)) is None:
        return sql
    if is_statement:
        return f"{raising};\n{sql}"
    notice(f"This SQL is longer than {dialect.title} takes by default. First run `{raising}`.")
    return sql
