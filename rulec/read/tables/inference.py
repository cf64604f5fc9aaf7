"""Working out a column's type from its cells, where the table states none."""

import re
from collections.abc import Iterator

from rulec.data.serial_dates import doubt_serials
from rulec.errors import Place, RulecError
from rulec.messages import notice
from rulec.model.cells import name_key
from rulec.model.table_words import FALLBACK_WORDS
from rulec.model.types import Type, Value
from rulec.read.syntax.cells import Atom, Form, cell_error
from rulec.read.tables.cells import LOOSE_TEST, CellReader, atoms_of
from rulec.read.tables.layout import Column, Table
from rulec.read.validation.values import type_holding


def inferred_type(columns: list[tuple[Table, Column]]) -> Type:
    """The type of the values in some columns. A few that are no numbers do not make it text."""
    column = columns[0][1]
    values: list[Value] = []
    words: dict[str, Place] = {}
    numbers: dict[float, Place] = {}
    ordered = quoted = False
    for reader, atom, op, place in _atoms(columns):
        value = reader.value(atom, place)
        if value is not None and not atom.is_word("known"):
            values.append(value)
            ordered |= op[0] in "<>"
            quoted |= atom.form is Form.QUOTED
            if atom.form is Form.BARE and isinstance(value, str):
                words.setdefault(value, place)
            elif isinstance(value, int | float):
                numbers.setdefault(value, place)
    others = [value for value in values if not isinstance(value, str)]
    codes = any(word.isdigit() for word in words)
    if others and (ordered or (not (quoted or codes) and len(others) >= len(words))):
        type = type_holding(others)
        if type in (Type.INTEGER, Type.NUMBER):
            doubt_serials(column.header, numbers)
        return Type.NUMBER if type is Type.INTEGER and not column.is_output else type
    if not column.is_output:
        _refuse_prose(words)
        _notice_loose_test(words)
    _notice_spellings(words)
    return Type.TEXT


def _atoms(columns: list[tuple[Table, Column]]) -> Iterator[tuple[CellReader, Atom, str, Place]]:
    """Each value, with its operator. Cells that cannot be read are reported later."""
    for table, column in columns:
        rows = {table.cell(row, column): row for row in reversed(table.rows)}
        reader = CellReader(list(rows), None)
        for text, row in rows.items():
            place = table.grid.place(row, column.index)
            try:
                if column.is_output:
                    yield reader, reader.outcome(text, place), "=", place
                elif text.lower() not in FALLBACK_WORDS:
                    for condition in reader.conditions(text, place):
                        op = next((t[0][0] for t in condition.tests if t[0][0][0] in "<>"), "=")
                        yield from ((reader, atom, op, place) for atom in atoms_of([condition]))
            except RulecError:
                continue


def _refuse_prose(words: dict[str, Place]) -> None:
    """`not north` is hardly a category in a column that also has `north`."""
    for word, place in words.items():
        parts = re.split(r"^not\s|\sor\s|[;|]", word, flags=re.IGNORECASE)
        if len(parts) > 1 and any(part.strip() in words for part in parts):
            fix = 'write `a, b` for either and `not(a)` for all but; put plain text in "quotes"'
            raise cell_error(word, "could be a test or a value", fix, place)


def _notice_loose_test(words: dict[str, Place]) -> None:
    if word := next(filter(LOOSE_TEST.fullmatch, reversed(words)), None):
        notice(
            f"The cell {word!r} ({words[word]}) matches only that very text. For a range write "
            '[18..25] or >= 18, and for any value write -; if text is meant, put it in "quotes".'
        )


def _notice_spellings(words: dict[str, Place]) -> None:
    first_spelling: dict[str, str] = {}
    for word, place in words.items():
        if (other := first_spelling.setdefault(name_key(word), word)) != word:
            notice(
                f"The values {word!r} ({place}) and {other!r} differ only in letter case or "
                'encoding. They stay apart; if that is meant, put them in "quotes".'
            )
