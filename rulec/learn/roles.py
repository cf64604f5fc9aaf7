"""What each column of the data is for."""

from dataclasses import dataclass

from rulec.data.source import Source
from rulec.errors import RulecError
from rulec.learn.request import Request
from rulec.model.types import Type


@dataclass(frozen=True)
class Roles:
    """Names here are spelled as the data spells them."""

    target: str
    weight: str | None
    inputs: tuple[str, ...]
    ignored: dict[str, str]
    types: dict[str, Type]
    first: tuple[str, ...]
    asked_for: frozenset[str]  # Named by the user, and so never dropped as identifiers.

    @property
    def used(self) -> list[str]:
        """Every column that must be read."""
        return [*self.inputs, self.target, *([] if self.weight is None else [self.weight])]


def assign_roles(source: Source, target: str, request: Request) -> Roles:
    steering = request.steering
    target = source.find(target)
    weight = None if steering.weight is None else source.find(steering.weight)
    if weight == target:
        raise RulecError(f"{target!r} is both target and weight", "choose another column")
    included = set(map(source.find, steering.include))
    excluded = set(map(source.find, steering.exclude))
    first = tuple(map(source.find, request.method.first))
    types = {source.find(name): type for name, type in steering.type.items()}
    ignored = {}
    for name in source.names:
        if name == weight:
            ignored[name] = "the weight"
        elif name != target and name in excluded:
            ignored[name] = "excluded"
        elif name != target and included and name not in included:
            ignored[name] = "not included"
    for name in first:
        if name == target or name in ignored:
            why = ignored.get(name, "the target")
            raise RulecError(f"--first names {name!r}, which is {why}", "name an input")
    inputs = tuple(sorted(set(source.names) - ignored.keys() - {target}))
    asked_for = frozenset(included.union(first, types))
    if weight is not None:
        types[weight] = Type.NUMBER
    return Roles(target, weight, inputs, ignored, types, first, asked_for)
