"""Parsing each condition and conclusion only once, however many rules of a large file repeat it.

The paths of a tree share nearly all their tests. A repeat keeps the place of its first
occurrence, which is where a fault in it is reported.

Cutting a rule into pieces is only a guess. It stands if the grammar accepts every piece, and
otherwise the rule is read word by word, as in a small file.
"""

import re
from functools import cache
from typing import Any

from lark.exceptions import UnexpectedToken

from rulec.errors import RulecError
from rulec.read.drafts import ConditionDraft, RuleDraft
from rulec.read.syntax.builder import Conclusion, DraftBuilder, name_of
from rulec.read.syntax.grammars import load_grammar
from rulec.read.syntax.words import Lexicon, Text, Word

LARGE_TEXT = 50_000
_LONGEST_RULE = 50_000
_PIECES = ("condition", "conclusion")
_HEAD = re.compile(r"(?:rule (\w+|`[^`]+`): )?if ")
_AND, _THEN = " and ", " then "
_NEXT_RULE = re.compile(r"[\r\n][ \t]*(?:rule |if |#)")


@cache
def _fresh_states() -> dict[str, Any]:
    """Apart from the main parser, whose states would otherwise allow a text to end in a rule."""
    grammar = load_grammar("rules", DraftBuilder(), "basic", _PIECES)
    return {symbol: grammar.parse_interactive(start=symbol).parser_state for symbol in _PIECES}


class Repeats:
    def __init__(self, origin: Text, lexicon: Lexicon) -> None:
        self.origin, self.lexicon = origin, lexicon
        self.conditions: dict[str, ConditionDraft] = {}
        self.conclusions: dict[str, Conclusion] = {}  # They hold for one decision only.

    def rule_at(self, first: Word) -> tuple[RuleDraft, int] | None:
        """The rule that starts with this word, and where it ends."""
        text, limit = self.origin.text, first.start + _LONGEST_RULE
        head = _HEAD.match(text, first.start)
        if not head or (then := text.find(_THEN, head.end(), limit)) < 0:
            return None
        if not (following := _NEXT_RULE.search(text, then, limit)):
            return None
        name = self.lexicon.word_at(self.origin, head.start(1)) if head[1] else None
        if name and name.type not in ("NAME", "QUOTED_NAME"):
            return None
        start = then + len(_THEN)
        written = text[start : following.start()].rstrip()
        try:
            conditions = self._conditions(head.end(), then)
            if written not in self.conclusions:
                self.conclusions[written] = self._parsed("conclusion", start, start + len(written))
        except (UnexpectedToken, RulecError):
            return None
        # Two tests of one input may contradict each other, in this rule and in no other.
        if len({each.name.text for each in conditions}) < len(conditions):
            return None
        outcome, counts, shares = self.conclusions[written]
        rule = RuleDraft(
            conditions, outcome, name_of(name) if name else None, counts, shares, place=first.place
        )
        return rule, start + len(written)

    def _conditions(self, start: int, end: int) -> list[ConditionDraft]:
        conditions = []
        pieces = iter(self.origin.text[start:end].split(_AND))
        for piece in pieces:
            if (condition := self.conditions.get(piece.rstrip())) is None:
                while piece.count('"') % 2 and (rest := next(pieces, None)) is not None:
                    piece += _AND + rest  # That `and` was in a text.
                written = piece.rstrip()
                condition = self.conditions.get(written) or self._parsed(
                    "condition", start, start + len(written)
                )
                self.conditions[written] = condition
            conditions.append(condition)
            start += len(piece) + len(_AND)
        return conditions

    def _parsed(self, symbol: str, start: int, end: int) -> Any:
        feed = _fresh_states()[symbol].copy(deepcopy_values=False).feed_token
        while start < end:
            feed(word := self.lexicon.word_at(self.origin, start))
            start = word.end
        if start > end:
            raise RulecError("a word runs over the end of the piece")
        return feed(Word("$END", "", end, end, self.origin), True)
