"""From the flat options of a command or call to checked settings. Nothing is ignored in silence."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, get_args

from rulec.data.options import ReadOptions, as_tuple
from rulec.errors import RulecError, suggest
from rulec.learn import options
from rulec.learn.options import ALGORITHMS, Method
from rulec.learn.steering import Placement, Steering, Testing
from rulec.model.types import Type

CHOICES: dict[str, tuple[str, ...]] = {
    "algorithm": tuple(ALGORITHMS),
    "criterion": get_args(options.Criterion),
    "categories": get_args(options.Categories),
    "threshold": get_args(options.Threshold),
    "missing": get_args(options.Missing),
    "prune": get_args(options.Prune),
}


def _whole_from(least: int) -> tuple[Callable[[Any], bool], str]:
    return (lambda n: isinstance(n, Integral) and int(n) >= least), f"a whole number from {least}"


_RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "min_cases": (lambda n: 0 < n < math.inf, "a number above 0"),
    "confidence": (lambda n: 0 < n <= 0.5, "a number above 0 and at most 0.5"),
    "strength": (lambda n: 0 <= n < math.inf, "a number from 0"),
    "holdout": (lambda n: 0 < n < 1, "a fraction between 0 and 1"),
    "max_depth": _whole_from(0),
    "max_rules": _whole_from(1),
    "max_conditions": _whole_from(0),
    "folds": _whole_from(2),
    "threads": _whole_from(1),
    "seed": _whole_from(0),
    "fetch_rows": _whole_from(0),
}
_NAMES: dict[type, set[str]] = {
    group: {each.name for each in fields(group)}
    for group in (Method, Steering, Testing, Placement, ReadOptions)
}
_KNOWN = {"algorithm", "trace"}.union(*_NAMES.values())
_SWITCHES = ("compact", "guards", "balance", "merge_case", "frontier", "in_database")
_TREE_ONLY = (
    *("algorithm", "criterion", "categories", "prune", "confidence", "strength", "guards"),
    *("min_cases", "max_depth", "first", "trace"),
)


@dataclass(frozen=True)
class Request:
    method: Method
    steering: Steering
    testing: Testing
    placement: Placement
    reading: ReadOptions
    trace: Callable[[str], None] | None


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def checked_request(raw: Mapping[str, Any]) -> Request:
    """Sort options by name into their groups. None stands for an option that was not given."""
    given = {name: value for name, value in raw.items() if value is not None}
    for name, value in given.items():
        if name not in _KNOWN:
            raise RulecError(f"there is no option {name!r}", suggest(name, sorted(_KNOWN)))
        given[name] = _checked(name, value)

    def part(group: type) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name in _NAMES[group]}

    if given.get("frontier"):
        given["compact"] = True
    if "fetch_rows" in given and not given.setdefault("in_database", True):
        raise RulecError("--fetch-rows does not go with --no-in-database", "leave one out")
    method = replace(ALGORITHMS[given.get("algorithm", "default")], **part(Method))
    _refuse_conflicts(method, given)
    trace = given.get("trace")
    return Request(
        method,
        Steering(**part(Steering)),
        Testing(**part(Testing)),
        Placement(**part(Placement)),
        ReadOptions(**part(ReadOptions)),
        print if trace is True else trace or None,
    )


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES and value not in CHOICES[name]:
        raise RulecError(f"{flag(name)} cannot be {value!r}", suggest(str(value), CHOICES[name]))
    if name in _RANGES:
        fits, wanted = _RANGES[name]
        if not isinstance(value, Real) or not fits(value):
            raise RulecError(f"{flag(name)} cannot be {value!r}", f"give {wanted}")
    if name in _SWITCHES and value not in (True, False):
        raise RulecError(f"{name} cannot be {value!r}", "give True or False")
    if name in ("include", "exclude", "first"):
        return tuple(map(str, as_tuple(value)))
    if name in ("type", "cost") and not isinstance(value, Mapping):
        example = '{"zip": "text"}' if name == "type" else '{"fraud:fine": 20}'
        raise RulecError(f"{name} cannot be {value!r}", f"give a dict, such as {example}")
    if name == "type":
        return {str(column): _type_named(str(type)) for column, type in value.items()}
    return value


def _type_named(name: str) -> Type:
    if name not in list(Type):
        raise RulecError(f"there is no type {name!r}", suggest(name, map(str, Type)))
    return Type(name)


def _refuse_conflicts(method: Method, given: Mapping[str, Any]) -> None:
    used = {name for name, value in given.items() if value is not False}
    if given.get("algorithm") == "default":
        used.remove("algorithm")

    def refuse(option: str, applies: bool, why: str, fix: str = "") -> None:
        if option in used and not applies:
            raise RulecError(f"{flag(option)} {why}", f"leave it out{fix and ', or ' + fix}")

    for option in _TREE_ONLY:
        refuse(option, not method.compact, "is for trees and does not apply with --compact")
    for option in ("compact", "keep"):
        blends = method.missing == "blend"
        refuse(option, not blends, "does not go with --missing blend", "use --missing route")
    refuse("max_conditions", method.compact, "applies only to compact rules", "add --compact")
    for option, prunings in (
        ("confidence", ("thrifty", "pessimistic")),
        ("strength", ("cost-complexity",)),
    ):
        why = f"applies only to {' or '.join(prunings)} pruning"
        refuse(option, method.prune in prunings, why, f"use --prune {prunings[0]}")
    for option in ("folds", "keep"):
        refuse(option, "frontier" not in used, "does not go with --frontier")
    ways = [name for name in ("test", "holdout", "folds") if name in used]
    if len(ways) > 1:
        refuse(ways[1], False, f"and {flag(ways[0])} are two ways to measure the rules")
