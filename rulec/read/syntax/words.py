"""Cutting rule text into the grammar's terminals."""

import re
from bisect import bisect_right
from functools import cached_property

from lark import Lark

from rulec.errors import Place
from rulec.model.words import FUTURE_WORDS

# What people write by mistake, cut out whole so that the message can say what was meant.
_MISTAKES = {
    "FOREIGN_OP": r"===?|<>|=<|=>|[≤≥≠]",
    "FOREIGN_STRING": r"""[“”„«][^“”„«»"\r\n]*[“”»"]?|['‘’][^'‘’\r\n]*['‘’]?""",
}
_LEFT_OVER = {"OPEN_STRING": r'"[^\r\n]*', "END": r"\Z", "STRAY": r"&&|\|\||//|."}
_LINE_BREAK = r"\r\n?|\n"


class Text:
    """Rule text, and where each of its characters stands. Text in a cell stands at the cell."""

    def __init__(self, text: str, source: str, in_cell: bool = False) -> None:
        self.text = text
        self.source = source
        self.in_cell = in_cell

    @cached_property
    def lines(self) -> list[str]:
        return re.split(_LINE_BREAK, self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(_LINE_BREAK, self.text))]

    def place(self, offset: int) -> Place:
        return Place(self.source) if self.in_cell else _PlaceInText(self, offset)


class _PlaceInText(Place):
    """Every word has a place and few are ever shown, so its line is found only when asked for."""

    def __init__(self, origin: Text, offset: int) -> None:
        self._origin, self._offset = origin, offset

    @property
    def source(self) -> str:
        return self._origin.source

    @property
    def line(self) -> int:
        return bisect_right(self._origin.line_starts, self._offset)

    @property
    def column(self) -> int:
        return self._offset - self._origin.line_starts[self.line - 1] + 1

    @property
    def line_text(self) -> str:
        return self._origin.lines[self.line - 1]


class Word:
    """A token, lighter than lark's."""

    __slots__ = ("end", "origin", "start", "text", "type")

    def __init__(self, type: str, text: str, start: int, end: int, origin: Text) -> None:
        self.type = type
        self.text = text
        self.start = start
        self.end = end
        self.origin = origin

    @property
    def place(self) -> Place:
        return self.origin.place(self.start)

    def read_as(self, type: str, text: str) -> "Word":
        return Word(type, text, self.start, self.end, self.origin)

    def breaks_before(self, later: "Word") -> int:
        """How many line breaks lie between this word and a later one."""
        return len(re.findall(_LINE_BREAK, self.origin.text[self.end : later.start]))


class Lexicon:
    """The terminals of a grammar, as one expression that can start at any offset."""

    def __init__(self, grammar: Lark) -> None:
        terminals = sorted(
            grammar.terminals, key=lambda each: (-each.priority, -each.pattern.max_width)
        )
        self.spelling = {
            each.name: each.pattern.value for each in terminals if each.pattern.type == "str"
        }
        self.keywords = {text: name for name, text in self.spelling.items() if text.isalpha()}
        patterns = {
            each.name: each.pattern.to_regexp()
            for each in terminals
            if each.pattern.value not in self.keywords and not each.name.startswith("__IGNORE")
        }
        self.keywords.update(dict.fromkeys(FUTURE_WORDS, "FUTURE"))
        groups = (_MISTAKES | patterns | _LEFT_OVER).items()
        choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in groups)
        self._match = re.compile(rf"[\s\ufeff]*+(?:{choices})").match

    def word_at(self, origin: Text, offset: int) -> Word:
        found = self._match(origin.text, offset)
        assert found and found.lastgroup
        type = found.lastgroup
        text, end = found[type], found.end()
        if type == "NAME":
            type = self.keywords.get(text, type)
        return Word(type, text, end - len(text), end, origin)
