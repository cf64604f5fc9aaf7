"""Learn readable rules from a table, and compile them to SQL, Python or a decision table."""

from importlib import import_module
from typing import Any

from rulec.address_space import reserve_little

reserve_little()
# The subpackage shares its name with the function. Loaded later, it would take the name back.
import_module("rulec.learn")

from rulec.api.entries import from_sklearn, learn, load, parse  # noqa: E402
from rulec.api.ruleset import RuleSet  # noqa: E402
from rulec.errors import InvalidRow, RulecError, Undecided  # noqa: E402

__all__ = [
    "InvalidRow",
    "RuleSet",
    "RulecError",
    "Undecided",
    "from_sklearn",
    "learn",
    "load",
    "parse",
]


def __getattr__(name: str) -> Any:
    if name == "RuleClassifier":  # Imported on demand, because scikit-learn is optional.
        return import_module("rulec.api.classifier").RuleClassifier
    if name == "__version__":
        return import_module("importlib.metadata").version("rulec")
    raise AttributeError(f"module 'rulec' has no attribute {name!r}")
