"""Cutting rule text into the grammar's terminals."""

import re
from bisect import bisect_right
from functools import cached_property
from io import StringIO
from itertools import accumulate

from lark import Lark

from rulec.errors import Place
from rulec.model.words import FUTURE_WORDS

# What people write by mistake, cut out whole so that the message can say what was meant.
_MISTAKES = {
    "FOREIGN_OP": r"===?|<>|=<|=>|[≤≥≠]",
    "FOREIGN_STRING": r"""[“”„«][^“”„«»"\r\n]*[“”»"]?|['‘’][^'‘’\r\n]*['‘’]?""",
}
_LEFT_OVER = {"OPEN_STRING": r'"[^\r\n]*', "END": r"\Z", "STRAY": r"&&|\|\||//|."}


class Text:
    """Rule text, and where each of its characters stands. Text in a cell stands at the cell."""

    def __init__(self, text: str, source: str, in_cell: bool = False) -> None:
        self.text = text
        self.source = source
        self.in_cell = in_cell

    @cached_property
    def _lines(self) -> tuple[list[int], list[str]]:
        lines = StringIO(self.text, newline="").readlines()
        if not lines or lines[-1].endswith(("\r", "\n")):
            lines.append("")
        return [0, *accumulate(map(len, lines[:-1]))], [line.rstrip("\r\n") for line in lines]

    def place(self, offset: int) -> Place:
        if self.in_cell:
            return Place(self.source)
        starts, lines = self._lines
        line = bisect_right(starts, offset)
        return Place(self.source, line, offset - starts[line - 1] + 1, lines[line - 1])


class Word:
    """A token. It is lighter than lark's, and works out its place only when asked."""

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
        return len(re.findall(r"\r\n?|\n", self.origin.text[self.end : later.start]))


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
