"""A Pygments lexer for rule files. Pygments finds it through the package's entry point."""

from pygments.lexer import RegexLexer, words
from pygments.token import (
    Comment,
    Keyword,
    Literal,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
)

from rulec.model import words as language
from rulec.model.types import Type
from rulec.read.syntax.statements import terminal_pattern

_KEYWORDS = (*language.CLAUSE_WORDS, *language.POLICY_WORDS, *language.FUTURE_WORDS)


class RuleLexer(RegexLexer):  # type: ignore[misc]
    name = "rulec"
    aliases = ("rulec", "rules")
    filenames = ("*.rules",)
    tokens = {  # noqa: RUF012
        "root": [
            (r"\s+", Text.Whitespace),
            (terminal_pattern("COMMENT"), Comment.Single),
            (terminal_pattern("STRING"), String),
            (terminal_pattern("MOMENT"), Literal.Date),
            (terminal_pattern("NUMBER"), Number),
            (terminal_pattern("OP"), Operator),
            (terminal_pattern("QUOTED_NAME"), Name),
            (words(language.STATEMENT_WORDS, suffix=r"\b"), Keyword.Declaration),
            (words(language.CONSTANT_WORDS, suffix=r"\b"), Keyword.Constant),
            (words([type.value for type in Type], suffix=r"\b"), Keyword.Type),
            (words(_KEYWORDS, suffix=r"\b"), Keyword),
            (terminal_pattern("NAME"), Name),
            (r"[.,:;(){}\[\]]", Punctuation),
        ]
    }
