"""Breaking long statements into lines as ruff and Black do, so that they leave a module alone."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True, slots=True)
class Brackets:
    """Items between brackets or, if not `listed`, one expression in parentheses."""

    opening: str
    items: Sequence["Code"]
    closing: str
    listed: bool = True

    def __str__(self) -> str:
        lone_tuple = self.listed and self.opening == "(" and len(self.items) == 1
        return f"{self.opening}{', '.join(map(str, self.items))}{',' * lone_tuple}{self.closing}"


@dataclass(frozen=True, slots=True)
class Chain:
    """Operands with an operator between each two, all of one precedence."""

    operands: Sequence["Code"]
    operators: Sequence[str]

    def __str__(self) -> str:
        words = [""] * (2 * len(self.operands) - 1)
        words[::2], words[1::2] = map(str, self.operands), self.operators
        return " ".join(words)

    def parts(self) -> Iterable[tuple[str, "Code"]]:
        return zip(["", *(f"{each} " for each in self.operators)], self.operands, strict=True)


Code = str | Brackets | Chain


def call(function: str, arguments: Iterable[Code], after: str = "") -> Code:
    listed = list(arguments)
    return Brackets(f"{function}(", listed, f"){after}") if listed else f"{function}(){after}"


def parenthesized(code: Code, before: str = "") -> Brackets:
    return Brackets(f"{before}(", [code], ")", listed=False)


def labelled(label: str, code: Code) -> Code:
    """An item with something before it, such as the key of a dict."""
    if isinstance(code, Brackets):
        return Brackets(label + code.opening, code.items, code.closing, code.listed)
    return f"{label}{code}"


def statement(depth: int, head: str, code: Code, tail: str = "") -> list[str]:
    """The lines of `head code tail`, with parentheses added where a line would be too long."""
    margin = INDENT * depth
    line = f"{margin}{head}{code}{tail}"
    if _fits(line) or (isinstance(code, str) and not _fits(margin + INDENT + code)):
        return [line]
    if isinstance(code, Chain) and (lines := _broken_at_brackets(margin, head, code, tail)):
        return lines
    return _lines(margin, head, code if isinstance(code, Brackets) else parenthesized(code), tail)


def tuple_statement(depth: int, head: str, items: Sequence[Code]) -> list[str]:
    """The same for a tuple, which has no parentheses while it fits on the line."""
    line = f"{INDENT * depth}{head}{', '.join(map(str, items))}"
    return [line] if _fits(line) else _opened(INDENT * depth, head, Brackets("(", items, ")"), "")


def _lines(margin: str, head: str, code: Code, tail: str) -> list[str]:
    line = f"{margin}{head}{code}{tail}"
    if isinstance(code, str) or _fits(line):
        return [line]
    if isinstance(code, Brackets):
        return _opened(margin, head, code, tail)
    last = len(code.operators)
    return [
        line
        for at, (lead, operand) in enumerate(code.parts())
        for line in _lines(margin, lead or head, operand, tail if at == last else "")
    ]


def _opened(margin: str, head: str, code: Brackets, tail: str) -> list[str]:
    comma = "," if code.listed else ""
    inside = [line for item in code.items for line in _lines(margin + INDENT, "", item, comma)]
    return [f"{margin}{head}{code.opening}", *inside, f"{margin}{code.closing}{tail}"]


def _broken_at_brackets(margin: str, head: str, chain: Chain, tail: str) -> list[str] | None:
    """A chain of two that has brackets at an end is broken inside them, if that is enough."""
    pieces = _pieces(chain)
    first, last = pieces[0], pieces[-1]
    opens = isinstance(first, Brackets) and first.opening == "("
    if len(chain.operands) != 2 or not (opens or isinstance(last, Brackets)):
        return None
    brackets = [piece for piece in pieces if isinstance(piece, Brackets)]
    between = [head]  # The text from each bracket's end to the next one's opening.
    for piece in [*pieces, tail]:
        between[-1] += piece if isinstance(piece, str) else piece.opening
        if isinstance(piece, Brackets):
            between.append(piece.closing)
    if not all(_fits(margin + text) for text in between):
        return None
    lines = [margin + between[0]]
    for piece, after in zip(brackets, between[1:], strict=True):
        whole = f"{lines[-1]}{', '.join(map(str, piece.items))}{after}"
        if _fits(whole):
            lines[-1] = whole
        else:
            lines += [*_opened(margin, "", piece, "")[1:-1], margin + after]
    return lines


def _pieces(code: Code) -> list[str | Brackets]:
    if not isinstance(code, Chain):
        return [code]
    return [
        piece
        for lead, operand in code.parts()
        for piece in [lead and f" {lead}", *_pieces(operand)]
        if piece
    ]


def _fits(line: str) -> bool:
    return (len(line) if line.isascii() else sum(map(_columns, line))) <= WIDTH


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
