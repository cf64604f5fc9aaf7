"""Parsing XML from a file that nobody vouches for."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from rulec.errors import Place, RulecError


def parse_xml(content: bytes, source: str) -> Element:
    """The root, with the namespaces taken off the names of all elements and attributes."""
    try:
        root: Element = fromstring(content)
    except DefusedXmlException:
        problem = "the XML declares entities, which rulec does not expand"
        raise RulecError(problem, "remove the <!DOCTYPE> declaration", Place(source)) from None
    except (ParseError, ValueError, LookupError) as error:
        problem = f"the file is not well-formed XML ({error})"
        raise RulecError(problem, "save it again from its editor", Place(source)) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        for name in [name for name in element.attrib if name.startswith("{")]:
            element.attrib.setdefault(name.rpartition("}")[2], element.attrib.pop(name))
    return root
