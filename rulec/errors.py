"""The one shape that every fault in a user's input takes."""

from collections.abc import Iterable, Sequence

from rulec.immutable import immutable


@immutable()
class Place:
    """Where something stands: a file, a line and column in it, or a sheet's cell."""

    source: str
    line: int | None = None
    column: int | None = None
    line_text: str | None = None

    def __str__(self) -> str:
        parts = (self.source, self.line, self.column)
        return ":".join(str(part) for part in parts if part is not None)

    def excerpt(self) -> str:
        """The source line with a caret under the column, or nothing if there is no line."""
        if self.line_text is None or self.column is None:
            return ""
        start = max(0, self.column - 80)
        shown = self.line_text[start : self.column + 80].replace("\t", " ")
        return f"\n    {shown}\n    {' ' * (self.column - 1 - start)}^"


class RulecError(ValueError):
    """Bad input: what is wrong, how to fix it, and where."""

    def __init__(self, problem: str, fix: str | None = None, place: Place | None = None) -> None:
        super().__init__(problem, fix, place)
        self.problem = problem
        self.fix = fix
        self.place = place

    def __str__(self) -> str:
        text = f"{self.problem}; {self.fix}" if self.fix else self.problem
        return f"{self.place}: {text}{self.place.excerpt()}" if self.place else text


class ManyErrors(RulecError):
    """All the faults of one file."""

    def __init__(self, errors: Sequence[RulecError]) -> None:
        super().__init__(errors[0].problem, errors[0].fix, errors[0].place)
        self.args = (errors,)
        self.errors = tuple(errors)

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


class InvalidRow(RulecError):
    """A row that gets no answer, because of its value for `input`."""

    def __init__(self, input: str, problem: str, fix: str | None = None) -> None:
        super().__init__(problem, fix)
        self.args = (input, problem, fix)
        self.input = input


class Undecided(RulecError):
    """A proof ran out of its budget, so nothing is known either way."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest choice, or else the first few."""
    from difflib import get_close_matches

    names = list(choices)
    by_folded = {name.casefold(): name for name in names}
    if near := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[near[0]]!r}?"
    if not names:
        return "there are none to choose from"
    shown = names if len(names) <= 12 else names[:8]
    more = "" if shown is names else f" or one of {len(names) - len(shown)} more"
    return f"use one of {', '.join(map(repr, shown))}{more}"
