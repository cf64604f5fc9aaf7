"""Parsing rule text a statement at a time, keeping its comments and going on after a mistake."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark
from lark.exceptions import UnexpectedToken

from rulec.errors import ManyErrors, RulecError
from rulec.model.words import STATEMENT_WORDS, unticked
from rulec.read.drafts import DecisionDraft, Draft, Statement
from rulec.read.syntax.builder import DraftBuilder, name_of
from rulec.read.syntax.grammars import load_grammar
from rulec.read.syntax.mistakes import repair, unexpected
from rulec.read.syntax.repeats import LARGE_TEXT, Repeats
from rulec.read.syntax.words import Lexicon, Text, Word

_STARTS = {word.upper() for word in STATEMENT_WORDS} | {"END"}


@cache
def _language() -> tuple[Lark, Lexicon]:
    grammar = load_grammar("rules", DraftBuilder(), lexer="basic")
    return grammar, Lexicon(grammar)


def terminal_pattern(name: str) -> str:
    """The regular expression of one of the grammar's terminals."""
    return _language()[0].get_terminal(name).pattern.to_regexp()


class StatementReader:
    """Yields the statements of a text. Faults, and comments on no statement, go to the draft."""

    def __init__(self, origin: Text, draft: Draft) -> None:
        self.origin = origin
        self.draft = draft
        self.grammar, self.lexicon = _language()
        self.repeats = Repeats(origin, self.lexicon) if len(origin.text) > LARGE_TEXT else None
        self.comments: list[Word] = []
        self.word = self._word_from(0)

    def __iter__(self) -> Iterator[Statement]:
        self._take_header()
        while self.word.type != "END":
            words: list[Word] = []
            try:
                statement = self._repeating_rule(words) or self._statement(words)
            except ManyErrors:
                raise
            except RulecError as error:
                self.draft.faults.add(error)
                yield from self._abandon(words)
            else:
                self._take_comments(statement, words[-1])
                yield statement
        self.draft.closing_comments += _texts(self.comments)

    def _word_from(self, offset: int) -> Word:
        word = self.lexicon.word_at(self.origin, offset)
        while word.type == "COMMENT":
            self.comments.append(word)
            word = self.lexicon.word_at(self.origin, word.end)
        return word

    def _statement(self, words: list[Word]) -> Statement:
        parser: Any = self.grammar.parse_interactive()
        feed = parser.parser_state.feed_token
        while True:
            word = self.word
            try:
                if words and word.type in _STARTS and "$END" in parser.choices():
                    statement: Statement = parser.feed_eof()[0]
                    return statement
                feed(word)
            except UnexpectedToken:
                self._recover(word, words, parser.accepts())
                continue
            words.append(word)
            self.word = self._word_from(word.end)

    def _repeating_rule(self, words: list[Word]) -> Statement | None:
        """In a large file, the rule that starts here, if it can be read in pieces."""
        if not self.repeats:
            return None
        if self.word.type == "DECISION":
            self.repeats.conclusions.clear()
        if not (found := self.repeats.rule_at(self.word)):
            return None
        (rule, end), comments = found, len(self.comments)
        if (following := self._word_from(end)).type not in _STARTS:  # It goes on after a comment.
            del self.comments[comments:]
            return None
        words.append(Word("RULE", "", self.word.start, end, self.origin))
        self.word = following
        return rule

    def _recover(self, word: Word, before: list[Word], expected: set[str]) -> None:
        repaired = repair(word, before, expected, self.lexicon)
        if not repaired:
            raise unexpected(word, before, expected, self.lexicon)
        error, self.word = repaired
        self.draft.faults.add(error)

    def _abandon(self, words: list[Word]) -> Iterator[Statement]:
        """Skip to the next line that starts a statement. A decision still heads its rules."""
        first, name = (*words, self.word, self.word)[:2]
        if first.type in ("INPUT", "DECISION", "NAME"):
            if first is name:
                name = self.lexicon.word_at(self.origin, first.end)
            self.draft.unreadable.add(unticked(name.text))
        if first.type == "DECISION" or (first.type == "NAME" and not self.draft.decisions):
            yield DecisionDraft(name_of(name), [], place=first.place)
        last = words[-1] if words else self.word
        while self.word.type != "END" and not (
            self.word.type in _STARTS and last.breaks_before(self.word)
        ):
            last, self.word = self.word, self._word_from(self.word.end)

    def _take_header(self) -> None:
        """Comments at the top that a blank line sets apart are about the whole file."""
        pairs = zip(self.comments, [*self.comments[1:], self.word], strict=False)
        apart = [i for i, (one, then) in enumerate(pairs, 1) if one.breaks_before(then) > 1]
        count = max(apart, default=0)
        self.draft.header_comments += _texts(self.comments[:count])
        del self.comments[:count]

    def _take_comments(self, statement: Statement, last: Word) -> None:
        if not self.comments:
            return
        own = [comment for comment in self.comments if comment.start < last.start]
        later = self.comments[len(own) :]
        if later and not last.breaks_before(later[0]):
            statement.beside = later.pop(0).text.rstrip()
        elif own and not self._starts_line(own[-1]):
            statement.beside = own.pop().text.rstrip()
        statement.above = _texts(own)
        self.comments = later

    def _starts_line(self, word: Word) -> bool:
        place = word.place
        return not (place.line_text or "")[: (place.column or 1) - 1].strip()


def _texts(comments: list[Word]) -> tuple[str, ...]:
    return tuple(comment.text.rstrip() for comment in comments)
