"""Laying out a rule file afresh, without changing what it means."""

from collections.abc import Iterable
from pathlib import Path

from rulec.emit.rule_text import print_model
from rulec.errors import ManyErrors, Place, RulecError
from rulec.files import FilePath, write_file
from rulec.garbage import collector_paused
from rulec.read.models import is_rule_file, rule_file_text
from rulec.read.rule_text import draft_rules, parse_rules
from rulec.read.validation.models import validated


@collector_paused()
def format_rules(text: str, source: str = "<text>") -> str:
    """The canonical layout, with every comment. It is proved to parse to the same model."""
    draft = draft_rules(text, source)
    model = validated(draft)
    laid_out = print_model(model, format_line=draft.format is not None)
    if text.count("\r\n") == text.count("\n") > 0:  # As git checks files out on Windows.
        laid_out = laid_out.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        is_faithful = laid_out == text or parse_rules(laid_out, source) == model
    except RulecError:
        is_faithful = False
    if not is_faithful:
        raise RulecError(
            "the new layout would not read back as the same model, so nothing was written",
            "run `rulec check`, and correct any test that cannot hold",
            Place(source),
        )
    return laid_out


def format_files(paths: Iterable[FilePath], *, write: bool = True) -> list[str]:
    """The files whose layout is not canonical. If any has an error, none is written."""
    changed: dict[str, str] = {}
    errors: list[RulecError] = []
    for path in map(str, paths):
        try:
            if (laid_out := _new_layout(path)) is not None:
                changed[path] = laid_out
        except RulecError as error:
            errors += error.errors if isinstance(error, ManyErrors) else [error]
    if errors:
        raise ManyErrors(errors)
    if write:
        for path, laid_out in changed.items():
            write_file(path, laid_out)
    return list(changed)


def _new_layout(path: str) -> str | None:
    if not is_rule_file(path):
        fix = "convert it with `rulec compile --to rules`"
        raise RulecError("only a rule file has a layout", fix, Place(path))
    text = rule_file_text(Path(path))
    laid_out = format_rules(text, path)
    return None if laid_out == text else laid_out
