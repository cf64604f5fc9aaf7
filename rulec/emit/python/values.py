"""A model's names, types and values as Python writes them."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from rulec.emit.python.layout import Brackets, Code, call, labelled
from rulec.model.types import Type, value_text

ANNOTATIONS = {
    Type.TEXT: "str",
    Type.NUMBER: "float",
    Type.INTEGER: "int",
    Type.BOOLEAN: "bool",
    Type.DATE: "date",
    Type.DATETIME: "datetime",
}

# What the bodies of the generated functions refer to, and so no parameter may hide.
_RESERVED = frozenset(
    {*keyword.kwlist, *ANNOTATIONS.values(), *(f"read_{type}" for type in Type)}
    | {"Any", "InvalidRow", "LookupError", "TypeError", "ValueError", "add", "dict", "hits"}
    | {"isnan", "known", "len", "list", "max", "min", "reduce", "tuple", "answer", "CLASSES"}
    | {"ArithmeticError", "bisect", "type", "I", "O", "l"}
)
_LONGEST_NAME = 32


class Identifiers:
    """Hands out distinct identifiers, each as near to a name as Python 3.8 allows."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str) -> str:
        # Python compares identifiers in this form, and old versions know fewer letters.
        text = unicodedata.normalize("NFKC", name)
        kept = (each if _is_word_character(each) else "_" for each in text)
        stem = re.sub("_+", "_", "".join(kept)).strip("_")[:_LONGEST_NAME] or "value"
        stem = unicodedata.normalize("NFKC", stem if stem.isidentifier() else f"x{stem}")
        identifier = f"{stem}_" if stem in _RESERVED else stem
        count = 1
        while identifier in self._taken:
            count += 1
            identifier = f"{stem}_{count}"
        self._taken.add(identifier)
        return identifier

    def for_all(self, names: Iterable[str]) -> dict[str, str]:
        """Names that are identifiers already get the first choice."""
        return {name: self.new(name) for name in sorted(names, key=lambda n: not n.isidentifier())}


def literal(value: Any) -> Code:
    """A value, or a dict or list of values."""
    if isinstance(value, str):
        return text_literal(value)
    if isinstance(value, Mapping):
        return dict_literal((key, literal(each)) for key, each in value.items())
    if isinstance(value, list):
        return Brackets("[", [literal(each) for each in value], "]") if value else "[]"
    if isinstance(value, datetime):
        fields = [*value.timetuple()[:6], value.microsecond]
        while len(fields) > 3 and not fields[-1]:
            fields.pop()
        return call("datetime", map(str, fields))
    if isinstance(value, date):
        return call("date", map(str, value.timetuple()[:3]))
    return repr(value).replace("e+", "e")


def dict_literal(items: Iterable[tuple[Any, Code]]) -> Code:
    entries = [labelled(f"{literal(key)}: ", code) for key, code in items]
    return Brackets("{", entries, "}") if entries else "{}"


def tuple_literal(values: Iterable[Any]) -> Code:
    items = [literal(value) for value in values]
    return Brackets("(", items, ")") if items else "()"


def weights_literal(weights: Iterable[tuple[Any, float]]) -> Code:
    return dict_literal((label, value_text(float(weight))) for label, weight in weights)


def text_literal(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    if not text.isprintable() or "\\" in text:
        text = "".join(repr(character)[1:-1] for character in text)
    return quote + text.replace(quote, f"\\{quote}") + quote


def _is_word_character(character: str) -> bool:
    category = unicodedata.ucd_3_2_0.category(character)
    return category in ("Lu", "Ll", "Lo", "Nd", "Mn", "Mc") and f"x{character}".isidentifier()
