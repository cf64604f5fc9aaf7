"""Every target by name, and the options that each takes."""

from collections.abc import Mapping
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from rulec.errors import Place, RulecError, suggest
from rulec.files import FilePath
from rulec.model.decisions import Model

# Each target's module in rulec.emit and its function, imported only when it is used.
TARGETS = {
    "python": ("python", "emit_python"),
    "sql": ("sql", "emit_sql"),
    "rules": ("rule_text", "print_model"),
    "table": ("table", "emit_table"),
    "dmn": ("dmn", "emit_dmn"),
}
CODE_SUFFIXES = {".py": "python", ".sql": "sql"}
TABLE_FORMATS = {".xlsx": "xlsx", ".csv": "csv", ".md": "markdown"}


def compile_model(model: Model, to: str, **options: Any) -> str | bytes:
    """Options that are None, False or empty count as not given."""
    if to not in TARGETS:
        raise RulecError(f"there is no target {to!r}", suggest(to, TARGETS))
    module, function = TARGETS[to]
    emit = getattr(import_module(f"rulec.emit.{module}"), function)
    given = {name: value for name, value in options.items() if value not in (None, False, {})}
    for name in given.keys() - signature(emit).parameters.keys():
        flag = "--map" if name == "columns" else f"--{name.replace('_', '-')}"
        raise RulecError(f"{flag} does not apply to the target {to}", "leave it out")
    if to == "table":
        given.setdefault("format", "csv")
    if to in ("python", "sql"):
        require_sound(model, given.get("decision"))
    content: str | bytes = emit(model, **given)
    return content


def require_sound(model: Model, decision: str | None) -> None:
    """Code stops at the first hit, which is right only if no row can break the hit policy."""
    from rulec.analyze.policies import prove_hit_policies

    prove_hit_policies(model, model.decision(decision))


def saved_form(path: FilePath) -> tuple[str, Mapping[str, str]]:
    """The target and options that a model file's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix in CODE_SUFFIXES:
        raise RulecError(
            f"a model is not saved as {suffix}",
            "save it as a .rules file, then use `rulec compile`",
            Place(str(path)),
        )
    if suffix in TABLE_FORMATS:
        return "table", {"format": TABLE_FORMATS[suffix]}
    return "dmn" if suffix == ".dmn" else "rules", {}
