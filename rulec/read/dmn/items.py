"""DMN's types: the built-in ones, and the item definitions of a file."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from rulec.model.types import Type

_BUILT_IN = {
    "string": Type.TEXT,
    "boolean": Type.BOOLEAN,
    "date": Type.DATE,
    **dict.fromkeys(("number", "double", "decimal", "float"), Type.NUMBER),
    **dict.fromkeys(("integer", "long", "int"), Type.INTEGER),
    **dict.fromkeys(("date and time", "dateTime"), Type.DATETIME),
}


class Item(NamedTuple):
    """What a type says of a value: its own type if rulec has one, and its allowed values."""

    type: Type | None = None
    allowed: tuple[str, ...] = ()
    parts: Element | None = None
    is_list: bool = False


def text_of(element: Element | None, child: str | None = None) -> str:
    found = element.find(child) if element is not None and child else element
    return "" if found is None else (found.findtext("text") or "").strip()


class Items:
    def __init__(self, root: Element) -> None:
        self.defined = {each.get("name"): each for each in root.findall("itemDefinition")}

    def of(self, element: Element | None, *path: str) -> Item:
        """The type of a variable, a column or a definition, or of a component inside it."""
        item = self._resolved(element)
        for name in path:
            parts = [] if item.parts is None else item.parts.findall("itemComponent")
            item = self._resolved(next((part for part in parts if part.get("name") == name), None))
        return item

    def _resolved(self, element: Element | None) -> Item:
        item = Item()
        met: set[str] = set()
        while element is not None:
            limits = (text_of(element, "allowedValues"), text_of(element, "typeConstraint"))
            parts = element if element.find("itemComponent") is not None else item.parts
            is_list = item.is_list or element.get("isCollection") == "true"
            # DMN 1.1 gives the name a prefix, as in feel:string.
            name = (element.get("typeRef") or element.findtext("typeRef") or "").strip()
            name = name if name in self.defined else name.rpartition(":")[2].rpartition("}")[2]
            item = Item(_BUILT_IN.get(name), (*item.allowed, *filter(None, limits)), parts, is_list)
            element = None if item.type or name in met else self.defined.get(name)
            met.add(name)
        return item
