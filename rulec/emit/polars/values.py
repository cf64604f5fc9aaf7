"""Reading, preparing and testing columns in Polars. Ordered values are held as their ordinals."""

import polars as pl
import polars.selectors as cs

from rulec.emit.sets import invalid_values
from rulec.model.cells import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS
from rulec.model.inputs import TRIMMED_CHARACTERS, Input
from rulec.model.sets import Members, ValueSet
from rulec.model.types import Type, Value, sorted_values, to_ordinal

DTYPES: dict[Type, pl.DataType] = {
    Type.TEXT: pl.String(),
    Type.NUMBER: pl.Float64(),
    Type.INTEGER: pl.Int64(),
    Type.BOOLEAN: pl.Boolean(),
    Type.DATE: pl.Date(),
    Type.DATETIME: pl.Datetime("us"),
}
_BOOLEANS = dict.fromkeys(TRUE_WORDS, True) | dict.fromkeys(FALSE_WORDS, False)


def read(input: Input) -> pl.Expr:
    """An input's column, whatever its dtype. A cell that does not fit the type is an error."""
    column, type = cs.by_name(input.name), input.type
    native = {
        Type.TEXT: cs.string(),
        Type.NUMBER: cs.numeric(),
        Type.INTEGER: cs.integer(),
        Type.BOOLEAN: cs.boolean(),
    }.get(type, cs.date() | cs.datetime())
    # Each selector picks the column or nothing, so only the reading that suits its dtype is made.
    floats = ((column - native) & cs.float()).as_expr().fill_nan(None)
    others = (column - native - cs.float()).as_expr()
    value = pl.coalesce(
        (column & native).as_expr().cast(DTYPES[type]),
        _parsed(floats.cast(pl.String).str.strip_suffix(".0"), type),
        _parsed(others.cast(pl.String), type),
    )
    if type is Type.TEXT:
        value = value.str.strip_chars(TRIMMED_CHARACTERS) if input.trimmed else value
        return value.replace("", None)
    return value.fill_nan(None) if type is Type.NUMBER else ordinal(value, type)


def ordinal(value: pl.Expr, type: Type) -> pl.Expr:
    return value.cast(pl.Int64) if type in (Type.DATE, Type.DATETIME) else value


def is_invalid(input: Input, value: pl.Expr) -> pl.Expr | None:
    """Whether a value that has been read leaves its row without an answer, if any can."""
    refused = invalid_values(input)
    return holds(value, refused) if refused else None


def prepared(input: Input, value: pl.Expr) -> pl.Expr:
    if input.has_else:
        outside = holds(value, ~input.allowed.with_missing(True))
        value = pl.when(outside).then(_literal(input.else_value, input.type)).otherwise(value)
    return value if input.default is None else value.fill_null(_literal(input.default, input.type))


def holds(value: pl.Expr, values: ValueSet) -> pl.Expr:
    """True where the value is in the set; false or null elsewhere."""
    if not values.has_known:
        return value.is_null() if values.missing else pl.lit(False)
    if not (~values).has_known:
        return pl.lit(True) if values.missing else value.is_not_null()
    if isinstance(values, Members):
        listed = sorted_values(values.listed)
        inside = value == pl.lit(listed[0]) if len(listed) == 1 else value.is_in(listed)
        inside = ~inside if values.negated else inside
    else:
        dtype = pl.Float64 if values.type is Type.NUMBER else pl.Int64
        intervals = [
            all_of(
                ([value >= pl.lit(low.key, dtype)] if low else [])
                + ([value < pl.lit(high.key, dtype)] if high else [])
            )
            for low, high in values.intervals()
        ]
        inside = intervals[0] if len(intervals) == 1 else pl.any_horizontal(intervals)
    return inside.fill_null(True) if values.missing else inside


def all_of(tests: list[pl.Expr]) -> pl.Expr:
    return tests[0] if len(tests) == 1 else pl.all_horizontal(tests)


def _literal(value: Value | None, type: Type) -> pl.Expr:
    if type in (Type.DATE, Type.DATETIME):
        return pl.lit(None if value is None else to_ordinal(value), pl.Int64)
    return pl.lit(value, DTYPES[type])


def _parsed(text: pl.Expr, type: Type) -> pl.Expr:
    if type is Type.TEXT:
        return text
    text = text.str.strip_chars().str.to_lowercase()
    text = pl.when(~text.str.contains(f"^(?:{MISSING_WORDS.pattern})$")).then(text)
    if type is Type.BOOLEAN:
        return text.replace_strict(_BOOLEANS, return_dtype=pl.Boolean)
    if type in (Type.DATE, Type.DATETIME):
        moment = text.str.replace("t", " ").str.replace("^(.{10})$", "${1} 00:00:00")
        text = moment.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
    return text.cast(DTYPES[type])
