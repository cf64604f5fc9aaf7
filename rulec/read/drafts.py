"""A model as it was written, before its names and types are checked. Every reader builds one."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rulec.errors import ManyErrors, Place, RulecError
from rulec.model.types import Value

MAX_ERRORS = 50


class Faults:
    """Gathers a file's errors, one for each place, so that a single run reports them all."""

    def __init__(self) -> None:
        self.errors: dict[object, RulecError] = {}

    def add(self, error: RulecError) -> None:
        self.errors.setdefault(error.place or len(self.errors), error)
        if len(self.errors) >= MAX_ERRORS:
            self.raise_any(RulecError(f"stopped after {MAX_ERRORS} errors", "correct these first"))

    def report(self, problem: str, fix: str, place: Place) -> None:
        self.add(RulecError(problem, fix, place))

    def raise_any(self, *closing: RulecError) -> None:
        errors = [*sorted(self.errors.values(), key=_position), *closing]
        if errors:
            raise errors[0] if len(errors) == 1 else ManyErrors(errors)

    def __enter__(self) -> None:
        """In a `with` block, an error is noted and ends only the block."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, RulecError) or isinstance(error, ManyErrors):
            return False
        self.add(error)
        return True


def _position(error: RulecError) -> tuple[int, int]:
    return (error.place.line or 0, error.place.column or 0) if error.place else (0, 0)


class Name(NamedTuple):
    text: str
    place: Place


class Literal(NamedTuple):
    value: Value | None
    place: Place


class Comparison(NamedTuple):
    """`op` is an operator, `in`, `not in`, or `missing` or `known`, which have no literals."""

    op: str
    literals: tuple[Literal, ...]
    place: Place


# The condition holds if every comparison of any one option does.
Options = tuple[tuple[Comparison, ...], ...]


class ConditionDraft(NamedTuple):
    """Conditions that were written alike share their `options`, and are checked once."""

    name: Name
    output: Name | None
    options: Options
    place: Place
    negated: bool = False


class DomainDraft(NamedTuple):
    listed: tuple[Literal, ...] | None = None
    low: Literal | None = None
    high: Literal | None = None


class OutputDraft(NamedTuple):
    name: Name
    type: Name
    domain: DomainDraft | None = None


class CountsDraft(NamedTuple):
    weights: list[tuple[Literal, Literal]]
    inherited: bool


@dataclass(kw_only=True)
class Statement:
    place: Place
    above: tuple[str, ...] = ()
    beside: str | None = None


@dataclass
class FormatDraft(Statement):
    version: Literal


@dataclass
class InputDraft(Statement):
    name: Name
    type: Name
    trimmed: bool = False
    domain: DomainDraft | None = None
    else_value: Literal | None = None
    required: bool = False
    default: Literal | None = None


@dataclass
class RuleDraft(Statement):
    conditions: list[ConditionDraft]
    outcome: list[Literal]
    name: Name | None = None
    counts: CountsDraft | None = None
    shares: list[tuple[Name, Literal]] = field(default_factory=list)
    is_fallback: bool = False


@dataclass
class DecisionDraft(Statement):
    name: Name
    outputs: list[OutputDraft]
    hit: Name | None = None
    rules: list[RuleDraft] = field(default_factory=list)


@dataclass
class ExampleDraft(Statement):
    row: list[tuple[Name, Literal]]
    gives: list[list[Literal]]
    is_list: bool
    decision: Name | None


@dataclass
class Draft:
    """`unreadable` names the declarations that had an error, whose uses are not faulted again."""

    source: str
    faults: Faults = field(default_factory=Faults)
    format: FormatDraft | None = None
    inputs: list[InputDraft] = field(default_factory=list)
    decisions: list[DecisionDraft] = field(default_factory=list)
    examples: list[ExampleDraft] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    header_comments: tuple[str, ...] = ()
    closing_comments: tuple[str, ...] = ()
