"""Keeping a long CASE fast in Spark, and a model as a Spark Column."""

from collections.abc import Mapping
from typing import Any

from rulec.data.dialect import Dialect, dialect_named
from rulec.emit.sql.statements import Selector
from rulec.model.decisions import Model

_MOST_WHENS = 20


def kept_apart(dialect: Dialect, sql: str, column: str) -> str:
    """The same expression, in the form that runs fastest if it is long. `column` is any one."""
    if "apart" not in dialect.counting or sql.count("WHEN") <= _MOST_WHENS:
        return sql
    return dialect.counting["apart"].format(sql=sql, column=column)


def spark_column(model: Model, decision: str | None, column: str, mapped: Mapping[str, str]) -> Any:
    from pyspark.sql.functions import expr

    dialect = dialect_named("spark")
    selector = Selector.of(model, model.decision(decision), dialect, mapped)
    sql = selector.expression(column)
    if selector.columns:
        sql = kept_apart(dialect, sql, dialect.quote(next(iter(selector.columns.values()))))
    return expr(sql).alias(column)
