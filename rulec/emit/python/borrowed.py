"""What a generated module takes from elsewhere: rulec's own readers of cells, and imports."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from rulec.model import cells

# Each name that the templates may use, and the module that it is from; None if it is a module.
_IMPORTS: dict[str, str | None] = {
    **dict.fromkeys(("argparse", "csv", "io", "json", "sys")),
    **dict.fromkeys(("Callable", "Iterable", "Iterator", "Mapping"), "collections.abc"),
    **dict.fromkeys(("date", "datetime"), "datetime"),
    **dict.fromkeys(("fsum", "isnan", "prod"), "math"),
    "Any": "typing",
    "Counter": "collections",
    "Path": "pathlib",
    "bisect": "bisect",
    "add": "operator",
    "reduce": "functools",
}
_NAME_OR_NOT = re.compile(
    r''' +|"""(?s:.*?)"""|"(?:[^"\\]++|\\.)*"|'(?:[^'\\]++|\\.)*'|#.*|\.\w+|([^\W\d]\w*)'''
)


class _Definition(NamedTuple):
    name: str
    source: str
    is_constant: bool


def names_in(source: str) -> set[str]:
    """The names that some code uses, found at a small part of the cost of parsing it."""
    return set(_NAME_OR_NOT.findall(source))


def readers_for(used: Set[str]) -> str:
    """The source of all in `rulec.model.cells` that the names lead to, in its order."""
    definitions = {each.name: each for each in _cells()[0]}
    needed: set[str] = set()
    while found := (used & definitions.keys()) - needed:
        needed |= found
        used = {name for each in found for name in _uses(definitions[each])}
    text, after_constant = "", False
    for each in definitions.values():
        if each.name in needed:
            text += ("\n" if after_constant and each.is_constant else "\n\n\n") + each.source
            after_constant = each.is_constant
    return text.lstrip()


def imports_for(used: Set[str]) -> list[str]:
    """The import statements for the names, in isort's order."""
    origins = _IMPORTS | _cells()[1]
    by_module: defaultdict[str | None, list[str]] = defaultdict(list)
    for name in sorted(used & origins.keys(), key=lambda n: (not n.isupper(), n.islower(), n)):
        by_module[origins[name]].append(name)
    whole = [f"import {name}" for name in by_module.pop(None, [])]
    return whole + sorted(f"from {key} import {', '.join(each)}" for key, each in by_module.items())


@cache
def _uses(definition: _Definition) -> set[str]:
    nodes = ast.walk(ast.parse(definition.source))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


@cache
def _cells() -> tuple[list[_Definition], dict[str, str | None]]:
    source = inspect.getsource(cells)
    lines = source.splitlines()
    definitions: list[_Definition] = []
    imports: dict[str, str | None] = {}
    for node in ast.parse(source).body:
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
        while start and lines[start - 1].startswith("#"):
            start -= 1
        text = "\n".join(lines[start : node.end_lineno])
        match node:
            case ast.Import(names):
                imports.update(dict.fromkeys(alias.name for alias in names))
            case ast.ImportFrom(module, names) if module != "__future__":
                imports.update(dict.fromkeys((alias.name for alias in names), module))
            case ast.FunctionDef(name) | ast.ClassDef(name):
                definitions.append(_Definition(name, text, False))
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                definitions.append(_Definition(name, text, True))
    return definitions, imports
