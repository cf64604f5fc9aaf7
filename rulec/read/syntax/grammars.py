"""Loading the parsers of grammars/."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from lark import Lark, Transformer


def load_grammar(
    name: str, builder: Transformer[Any, Any], lexer: str, starts: Sequence[str] = ("start",)
) -> Lark:
    """Building the tables would double a command's start-up, so lark keeps them.

    They lie with the package's compiled modules, where only those who can change its code can
    write. lark checks them against the grammar and its own version, and does without on failure.
    """
    grammar = Path(str(files("rulec.grammars"))) / f"{name}.lark"
    python = sys.implementation.cache_tag
    kept = grammar.parent / "__pycache__" / f"{name}.{starts[0]}.{python}.tables"
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
    text = grammar.read_text(encoding="utf-8")
    return Lark(
        text, parser="lalr", lexer=lexer, start=[*starts], transformer=builder, cache=str(kept)
    )
