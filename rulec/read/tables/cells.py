"""Reading the cells of a decision table as people type them."""

import re
from collections.abc import Iterator

from rulec.data.serial_dates import refuse_serial
from rulec.errors import Place, RulecError
from rulec.model import cells
from rulec.model.table_words import ANYTHING_WORDS, MISSING_WORDS
from rulec.model.types import Type, Value
from rulec.read.drafts import Literal
from rulec.read.syntax.cells import NUMBER, Atom, CellCondition, Form, cell_error, parse_cell
from rulec.read.syntax.literals import moment_value, number_value

MOMENTS = (Type.DATE, Type.DATETIME)
_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_ISO_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9][0-9:.Z+-]*)?")
_COMMA_NUMBER = re.compile(rf"{_QUOTED}|(?<![\w,])(\d++(?:\.\d++)*+(?:,\d++)++(?:\.\d++)?)")
_SPELT_DATE = re.compile(r"\d{1,4}([-/. ])\w{1,9}\1\d{4}\b|\d{4}([/.])\d\d?\2\d|\d\d?/\d\d?/\d\d")
_DIGITS = re.compile(r"(?<!\d)\d++(?:[.,/]\d++)++")
_CURLY = re.compile(r'(?<![^\s,(=])[“„]([^“”"]*)[”“]')
_WEIGHT = re.compile(rf'({_QUOTED}|(?:`[^`]*+`)++|[^,"]+?):\s*+({NUMBER.pattern})\s*+(?:,\s*+|$)')
# How people write a range or a catch-all, which may as well be the name of a category.
LOOSE_TEST = re.compile(
    r"[\d.]+ ?(?:(?:[-–]|to) ?[\d.]+|\+)|(?:under|over|below|above) [\d.]+|.*[<>≤≥].*"
    r"|all|default|others?",
    re.IGNORECASE | re.DOTALL,
)
_SYNTAX = 'write tests such as <= 75, [18..25), north, south or -; put other text in "quotes"'


class CellReader:
    """Reads the cells of one input or output. `texts` are all of them, which settle `1,234`."""

    def __init__(self, texts: list[str], type: Type | None) -> None:
        self.type = type
        numbers = [number for text in texts for number in _DIGITS.findall(text)]
        has_commas = any("," in number for number in numbers)
        self.decimal = cells.decimal_mark(numbers) if has_commas else None
        self.order = cells.date_order(numbers)

    def conditions(self, text: str, place: Place) -> list[CellCondition]:
        if text in ANYTHING_WORDS:
            return []
        plain = _straight_quotes(text)
        if self.type is not Type.TEXT and "," in plain:
            compares = bool(re.search(r"[<>≤≥]|\.\.", plain))
            plain = _COMMA_NUMBER.sub(lambda found: self._settled(found, compares, place), plain)
        conditions = parse_cell(plain)
        if conditions is None:
            raise cell_error(text, "is not a test", _SYNTAX, place)
        for atom in atoms_of(conditions):
            if atom.is_word("any", "anything", *ANYTHING_WORDS):
                fix = 'for any value leave only - in the cell; for the text itself use "quotes"'
                raise cell_error(atom.text, "could mean two things", fix, place)
            if self.type in (Type.NUMBER, Type.INTEGER) and LOOSE_TEST.fullmatch(atom.text):
                raise cell_error(text, "is not a test", _SYNTAX, place)
        return conditions

    def outcome(self, text: str, place: Place) -> Atom:
        """An output cell is one value, commas and all."""
        text = _straight_quotes(text)
        if text in ANYTHING_WORDS:
            return Atom("missing")
        if text.startswith("="):
            raise cell_error(text, "is a formula", 'write a value; text goes in "quotes"', place)
        return Atom(text, Form.QUOTED if re.fullmatch(_QUOTED, text) else Form.BARE)

    def weights(self, text: str, place: Place) -> Iterator[tuple[str, Literal]]:
        offset = 0
        while offset < len(text):
            found = _WEIGHT.match(text, offset)
            if not found:
                fix = "write a name and a number for each, as in yes: 9, no: 5"
                raise cell_error(text, "is not a list of weights", fix, place)
            yield found[1].strip(), Literal(number_value(found[2], place), place)
            offset = found.end()

    def value(self, atom: Atom, place: Place) -> Value | None:
        """The atom as the column's type if it can be that, or else as whatever it looks like."""
        if atom.form is not Form.BARE:
            return atom.plain_value(place)
        if atom.is_word(*MISSING_WORDS):
            return None
        if self.type is Type.TEXT or (self.type is None and re.match("0[0-9]+$", atom.text)):
            return atom.text
        if _ISO_MOMENT.fullmatch(atom.text):
            return moment_value(atom.text, place)
        try:
            if self.type is Type.BOOLEAN:
                return _or_text(cells.read_boolean(atom.text), atom)
            if self.type in MOMENTS and NUMBER.fullmatch(atom.text):
                refuse_serial(float(atom.text), place)
            if self.type in MOMENTS or _SPELT_DATE.match(atom.text):
                moment = cells.read_datetime(atom.text, self.order)
                return _or_text(moment.date() if moment and ":" not in atom.text else moment, atom)
            grouped = self.decimal == "," and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", atom.text)
            if atom.is_word("true", "false") or (NUMBER.fullmatch(atom.text) and not grouped):
                return atom.plain_value(place)
            if not re.search(r"\d", atom.text):
                return atom.text
            return _or_text(cells.read_number(atom.text, self.decimal), atom)
        except cells.Ambiguous:
            fix = "write a number plainly, as 1234 or 1.234, and a date as 2027-01-31"
            raise cell_error(atom.text, "can be read in two ways", fix, place) from None
        except RulecError:
            raise
        except (ValueError, OverflowError):
            return atom.text

    def _settled(self, found: re.Match[str], compares: bool, place: Place) -> str:
        """Commas between digits: part of one number in a comparison, and otherwise unclear."""
        number = self.value(Atom(found[1]), place) if found[1] else ""
        if isinstance(number, str):
            return found[0]
        if not compares:
            fix = "write one number without a comma, or put a space after the comma of a list"
            raise cell_error(found[1], "could be one number or several", fix, place)
        return f"{number:.17e}"  # A form that no decimal mark can change.


def atoms_of(conditions: list[CellCondition]) -> Iterator[Atom]:
    return (atom for each in conditions for test in each.tests for _, atom in test)


def _straight_quotes(text: str) -> str:
    return text if '"' in text else _CURLY.sub(r'"\1"', text)


def _or_text(value: Value | None, atom: Atom) -> Value:
    """`?` and `NA` are missing in data, but in a rule that takes the word `missing`."""
    return atom.text if value is None or value in (float("inf"), float("-inf")) else value
