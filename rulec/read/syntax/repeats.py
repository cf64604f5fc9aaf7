"""Parsing a condition only once, however many rules of a large file repeat it.

The paths of a tree share nearly all their tests. A repeat keeps the place of its first
occurrence, which is where a fault in it is reported.
"""

from itertools import pairwise, takewhile

from rulec.read.drafts import ConditionDraft, RuleDraft
from rulec.read.syntax.words import Word

LARGE_TEXT = 50_000
_LONGEST_RULE = 8_000
_AND, _THEN = " and ", " then "


class Repeat(Word):
    """The text of one or more conditions that have been parsed before."""

    __slots__ = ("earlier",)
    earlier: list[ConditionDraft]


class Repeats:
    def __init__(self) -> None:
        self.parsed: dict[str, ConditionDraft] = {}

    def after(self, word: Word) -> Repeat | None:
        """Splitting at `and` is only a guess: a piece counts if that very text has been parsed."""
        text, start = word.origin.text, word.end
        stop = text.find(_THEN, start, start + _LONGEST_RULE)
        pieces = text[start:stop].split(_AND) if stop > 0 else []
        found = takewhile(bool, map(self.parsed.get, map(str.strip, pieces)))
        if not (earlier := list(filter(None, found))):
            return None
        end = start + len(_AND.join(pieces[: len(earlier)]))
        repeat = Repeat("REPEATED", "", start, end, word.origin)
        repeat.earlier = earlier
        return repeat

    def remember(self, rule: RuleDraft, words: list[Word]) -> None:
        edges = [i for i, word in enumerate(words) if word.type in ("IF", "_AND", "_THEN")]
        index = 0
        for before, after in pairwise(edges):
            first, last = words[before + 1], words[after - 1]
            if isinstance(first, Repeat):
                index += len(first.earlier)
                continue
            text = first.origin.text[first.start : last.end]
            if "#" not in text:  # A repeat would lose a comment inside it.
                self.parsed[text] = rule.conditions[index]
            index += 1


def needs_own_places(rule: RuleDraft) -> bool:
    """Two tests of one input may contradict each other, in this rule and in no other."""
    return len({each.name.text for each in rule.conditions}) < len(rule.conditions)
