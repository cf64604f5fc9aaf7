"""Reading a column, or an earlier decision's answer, as an operand of some type."""

from dataclasses import replace
from math import inf

from rulec.data.dialect import Dialect, Stored
from rulec.emit.sql.operands import Operand, any_of
from rulec.model.cells import FALSE_WORDS, TRUE_WORDS
from rulec.model.inputs import TRIMMED_CHARACTERS
from rulec.model.types import Type

_INFINITIES = {inf: "infinity", -inf: "minus_infinity"}
_BOOLEAN_WORDS = {"true": repr(TRUE_WORDS)[1:-1], "false": repr(FALSE_WORDS)[1:-1]}
# Columns that hold just what an input needs, with no NaN, need no reading.
_NATIVE = {
    (Type.INTEGER, Stored.INTEGER),
    (Type.BOOLEAN, Stored.BOOLEAN),
    (Type.DATE, Stored.DATE),
    (Type.DATETIME, Stored.DATETIME),
}


def read_column(
    dialect: Dialect, name: str, type: Type, trimmed: bool = False, stored: Stored = Stored.ANY
) -> Operand:
    """A table's column as an input of `type`, whatever it holds or fitted to what is `stored`."""
    column = dialect.quote(name)
    if (type, stored) in _NATIVE:
        return Operand.exact(dialect, type, column)
    if fitted := dialect.fitted.get(type, {}).get(stored.name.lower()):
        column = fitted.format(column=column, **_BOOLEAN_WORDS)
    if type is Type.TEXT:
        return _read_text(dialect, column, trimmed)
    reading = dialect.read[type]
    words = {"column": column, "datetime": dialect.read["datetime"]["value"].format(column=column)}
    value = words["value"] = reading.get("value", "{column}").format(**words, **_BOOLEAN_WORDS)
    if "known" not in reading or stored is Stored.INTEGER:
        return Operand.exact(dialect, type, value)
    known = words["known"] = reading["known"].format_map(words)
    spelt = {key: reading[key].format_map(words) for key in _INFINITIES.values() if key in reading}
    clean = reading.get("clean", "CASE WHEN {known} THEN {value} END").format_map(words | spelt)
    any_known = any_of([known, *spelt.values()])
    missing = reading.get("missing", "{clean} IS NULL").format(clean=clean, known=any_known)
    infinities = {number: spelt[key] for number, key in _INFINITIES.items() if key in spelt}
    null, blank_at = f"{column} IS NULL", reading["blank_at"]
    return Operand(dialect, type, value, clean, missing, null, known, blank_at, None, infinities)


def _read_text(dialect: Dialect, column: str, trimmed: bool) -> Operand:
    reading = dialect.read["text"]
    null = f"{column} IS NULL"
    if trimmed:
        column = dialect.trim.format(text=column, characters=dialect.text(TRIMMED_CHARACTERS))
    value = reading["value"].format(column=column)
    empty = dialect.comparand("", Type.TEXT)
    clean, missing = f"NULLIF({value}, {empty})", any_of([f"{value} = {empty}", null])
    for_words = reading.get("for_words", "").format(column=column) or None
    return Operand(dialect, Type.TEXT, value, clean, missing, null, None, "empty", for_words)


def read_answer(dialect: Dialect, type: Type, sql: str) -> Operand:
    """What another decision answered. Text must still be compared exactly."""
    operand = Operand.exact(dialect, type, sql)
    if type is Type.TEXT:
        value = dialect.read["text"]["value"].format(column=sql)
        return replace(operand, value=value, clean=value)
    return operand
