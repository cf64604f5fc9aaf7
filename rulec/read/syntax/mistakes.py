"""What to say about a word that the grammar does not allow, and what was probably meant."""

import json
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from rulec.errors import RulecError
from rulec.messages import shortened
from rulec.read.syntax.words import Lexicon, Word

_OPERATORS = {"==": "=", "===": "=", "<>": "!=", "≠": "!=", "=<": "<=", "≤": "<=", "=>": ">="}
_OPERATORS["≥"] = ">="
_FOREIGN_WORDS = {
    **{"&&": "and", "&": "and", "||": "or", "|": "or", "else": "otherwise", "elif": "if"},
    **{"when": "if", "null": "missing", "none": "missing", "=>": "then"},
}
_KINDS = {
    **dict.fromkeys(("NAME", "QUOTED_NAME"), "a name"),
    **dict.fromkeys(("STRING", "MOMENT", "FALSE"), "a value"),
    "NUMBER": "a number",
    "OP": "a comparison such as `=` or `<`",
}
_BEFORE_A_VALUE = {"OP", "_THEN", "OTHERWISE", "LBRACE", "COMMA", "_ELSE", "_DEFAULT", "_GIVES"}


def repair(
    word: Word, before: Sequence[Word], expected: Collection[str], lexicon: Lexicon
) -> tuple[RulecError, Word] | None:
    """For a mistake whose meaning is plain: the error, and the word to go on with."""

    def meant(problem: str, type: str, text: str) -> tuple[RulecError, Word]:
        return RulecError(problem, f"write {text}", word.place), word.read_as(type, text)

    if word.type == "FOREIGN_OP" and "OP" in expected:
        return meant(f"`{word.text}` is not an operator", "OP", _OPERATORS[word.text])
    if word.type == "FOREIGN_STRING" and "STRING" in expected:
        text = json.dumps(word.text.strip("“”„«»'‘’\""), ensure_ascii=False)
        kind = "single" if word.text[0] == "'" else "curly"
        return meant(f"text takes straight double quotes, not {kind} quotes", "STRING", text)
    keyword = _FOREIGN_WORDS.get(word.text.lower(), word.text.lower())
    if (type := lexicon.keywords.get(keyword, "")) in expected and keyword != word.text:
        return meant(f"`{word.text}` is not a word of the language here", type, keyword)
    is_word = word.type == "NAME" or word.text in lexicon.keywords
    follows = before[-1] if before else None
    if not is_word or not follows or follows.breaks_before(word):
        return None
    if word.type == "NAME" and "STRING" in expected and follows.type in _BEFORE_A_VALUE:
        return meant(f"the text {word.text} needs quotes", "STRING", f'"{word.text}"')
    after = lexicon.word_at(word.origin, word.end)
    if "QUOTED_NAME" in expected and after.type in ("COLON", "OP", "_IS", "_IN"):
        problem = f"`{word.text}` is a reserved word, so as a name it needs backticks"
        return meant(problem, "QUOTED_NAME", f"`{word.text}`")
    return None


def unexpected(
    word: Word, before: Sequence[Word], expected: Collection[str], lexicon: Lexicon
) -> RulecError:
    """The error for a word at which the statement cannot go on."""
    if word.type == "OPEN_STRING":
        return RulecError("this text has no closing quote", 'end it with a straight "', word.place)
    wanted = _wanted(expected, lexicon)
    last = before[-1] if before else None
    if last and "$END" not in expected and (word.type == "END" or last.breaks_before(word)):
        place = word.origin.place(last.end)
        return RulecError("this line stops too soon", f"add {wanted}", place)
    shown = shortened(word.text, 40)
    found = f"`{shown}`" if shown.isprintable() else ascii(shown)
    fix = _hint(word, before, expected, lexicon) or f"expected {wanted}"
    return RulecError(f"unexpected {found}", fix, word.place)


def _wanted(expected: Collection[str], lexicon: Lexicon) -> str:
    kinds = {_KINDS[type] for type in expected if type in _KINDS}
    if "a value" in kinds:
        kinds.discard("a number")
    spelt = (set(expected) & lexicon.spelling.keys()) - {"TRUE", "FALSE", "FORMAT"}
    *others, last = sorted(kinds) + sorted(f"`{lexicon.spelling[type]}`" for type in spelt)
    return f"{', '.join(others)} or {last}" if others else last


def _hint(
    word: Word, before: Sequence[Word], expected: Collection[str], lexicon: Lexicon
) -> str | None:
    last = before[-1] if before else word
    touches = last.end == word.start
    types = [each.type for each in before]
    if word.type == "_OR":
        return "`or` goes in brackets, on one input: (x < 1 or x > 9); else write two rules"
    if word.type == "LPAR" and last.type == "LPAR":
        return "brackets do not nest: they hold only tests of one input, joined by `or`"
    if word.type == "_AND" and types.count("LPAR") > types.count("RPAR"):
        return "brackets hold only tests joined by `or`; write a range as 18 <= age < 25"
    if word.type == "NOT":
        return "negate a test with `!=`, `not in` or `is known`"
    if word.type == "MISSING" and last.type == "OP":
        return "write `is missing` or `is known`"
    if word.text == "`":
        return "a name in backticks cannot be empty, and needs its closing backtick"
    if word.text in ("//", "/") and not touches:
        return "start a comment with #"
    if word.type == "FUTURE":
        return "the word is reserved for later releases; put a name in backticks"
    if last.type == "_IN":
        return 'write a set as {"a", "b"}, and a range in a rule as 18 <= age < 25'
    if (last.type == "NUMBER" and touches) or (word.text in ".$€£+" and "NUMBER" in expected):
        return "write a number plainly, as 30000 or 0.5, and a date as 2027-01-31"
    spelt = [lexicon.spelling[type] for type in expected if type in lexicon.spelling]
    if word.type == "NAME" and (
        near := get_close_matches(word.text.lower(), sorted(spelt), 1, 0.7)
    ):
        return f"did you mean `{near[0]}`?"
    if last.type == "NAME" and word.type in ("NAME", "STRAY", "NUMBER") and "$END" not in expected:
        return "a name with spaces or punctuation goes in backticks; rules do no arithmetic"
    return None
