"""The dataclass of a model's parts, which are never changed once they are made.

The type checker holds that, not `frozen=True`, with which making one takes four times as long.
Learning, loading and planning each make tens of thousands.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(*, slots: bool = False, kw_only: bool = False) -> Callable[[_Class], _Class]:
    return dataclass(unsafe_hash=True, slots=slots, kw_only=kw_only)  # type: ignore[return-value]
