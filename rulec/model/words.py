"""The words that the rule language reserves, and how a name is written around them."""

import re
from functools import lru_cache

from rulec.model.decisions import Hit
from rulec.model.types import Type

FORMAT = 1

STATEMENT_WORDS = ("format", "input", "decision", "rule", "if", "otherwise", "example")
CLAUSE_WORDS = (
    *("trimmed", "in", "else", "required", "default", "hit", "then", "seen", "inherits"),
    *("shares", "gives", "and", "or", "not", "is", "known"),
)
CONSTANT_WORDS = ("true", "false", "missing")
FUTURE_WORDS = ("let", "import", "as", "cost", "because", "like")
POLICY_WORDS = tuple(sorted({word for hit in Hit for word in hit.split()}))

_RESERVED = {*STATEMENT_WORDS, *CLAUSE_WORDS, *CONSTANT_WORDS, *FUTURE_WORDS, *POLICY_WORDS, *Type}


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unticked(text: str) -> str:
    """The name that `text` spells, with or without backticks."""
    is_quoted = len(text) > 2 and text[0] == text[-1] == "`"
    return text[1:-1].replace("``", "`") if is_quoted else text


@lru_cache(maxsize=4096)
def name_text(name: str) -> str:
    """A name as the rule language writes it."""
    plain = name.isidentifier() and re.fullmatch(r"[^\W\d]\w*", name) and name not in _RESERVED
    return name if plain else backticked(name)
