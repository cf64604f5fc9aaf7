"""Declared inputs and outputs, and what a raw value becomes before any rule sees it."""

from dataclasses import field
from functools import cached_property

from rulec.errors import InvalidRow, Place
from rulec.immutable import immutable
from rulec.model.sets import ValueSet, any_known, compared, one_of
from rulec.model.types import Type, Value, literal_text

TRIMMED_CHARACTERS = " \t"


@immutable(kw_only=True)
class Written:
    """Where a part of a model was written and the comments on it; neither carries meaning."""

    place: Place | None = field(default=None, compare=False, repr=False)
    comments_above: tuple[str, ...] = field(default=(), compare=False, repr=False)
    comment_beside: str | None = field(default=None, compare=False, repr=False)


@immutable()
class Domain:
    """The allowed values: `listed` in priority order, or from `low` to `high` inclusive."""

    listed: tuple[Value, ...] | None = None
    low: Value | None = None
    high: Value | None = None

    def values(self, type: Type) -> ValueSet:
        if self.listed is not None:
            return one_of(type, self.listed)
        values = any_known(type)
        if self.low is not None:
            values &= compared(type, ">=", self.low)
        if self.high is not None:
            values &= compared(type, "<=", self.high)
        return values


@immutable()
class Output:
    name: str
    type: Type
    domain: Domain | None = None


@immutable()
class Input(Written):
    name: str
    type: Type
    trimmed: bool = False
    domain: Domain | None = None
    has_else: bool = False
    else_value: Value | None = None  # With `has_else`, None is `else missing`.
    required: bool = False
    default: Value | None = None

    @cached_property
    def allowed(self) -> ValueSet:
        """The known values that pass through unchanged."""
        return self.domain.values(self.type) if self.domain else any_known(self.type)

    @cached_property
    def possible(self) -> ValueSet:
        """Every value that `prepare` can return, and so every value that a rule can meet."""
        return self.allowed.with_missing(not self.required and self.default is None)

    def prepare(self, value: Value | None) -> Value | None:
        """Apply `trimmed`, the domain and its `else`, then `default` or `required`."""
        if isinstance(value, str):
            value = (value.strip(TRIMMED_CHARACTERS) if self.trimmed else value) or None
        if value is not None and value not in self.allowed:
            if not self.has_else:
                raise InvalidRow(
                    self.name,
                    f"{literal_text(value)} is outside the domain of {self.name!r}",
                    "correct the value, or widen the domain or give it an `else`",
                )
            value = self.else_value
        if value is None and self.required:
            raise InvalidRow(self.name, f"{self.name!r} is required but missing", "give it a value")
        return self.default if value is None else value
