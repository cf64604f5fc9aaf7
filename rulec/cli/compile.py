import sys
from pathlib import Path
from typing import Any

import click

from rulec.api.targets import CODE_SUFFIXES, TABLE_FORMATS, TARGETS, compile_model
from rulec.cli.options import (
    decision_option,
    map_option,
    model_argument,
    output_option,
    prefix_option,
)
from rulec.cli.output import deliver, refuse_to_overwrite
from rulec.data.dialect import DEFAULT_DIALECT, DIALECTS
from rulec.errors import RulecError
from rulec.messages import notice
from rulec.read.models import load_model

_TARGET_OF_SUFFIX = CODE_SUFFIXES | {".rules": "rules", ".dmn": "dmn"}


@click.command("compile")
@model_argument
@click.option(
    "--to", type=click.Choice(list(TARGETS)), help="The target; by default, what -o's name says."
)
@output_option
@decision_option
@click.option(
    "--format",
    type=click.Choice(list(TABLE_FORMATS.values())),
    help="Table: by default what -o's name says, or csv.",
)
@click.option("--dialect", metavar="NAME", help=f"SQL: {', '.join(DIALECTS)}.")
@click.option("--table", metavar="NAME", help="SQL: write a SELECT from this [schema.]table.")
@click.option("--view", metavar="NAME", help="SQL: write CREATE VIEW with this name.")
@click.option("--form", metavar="FORM", help="SQL: expression, select, view or dbt.")
@click.option(
    "--column", metavar="NAME", help="SQL: the bare expression for rule, confidence or p_CLASS."
)
@click.option("--proba", is_flag=True, help="SQL: add a column p_CLASS for each class.")
@prefix_option
@map_option
@click.option("--db", metavar="URL", help="SQL: fit the dialect and column types to this database.")
def command(model_path: str, to: str | None, output: str | None, **options: Any) -> None:
    """Turn rules into SQL, a Python module, a rule file, a decision table or DMN."""
    suffix = Path(output or "").suffix.lower()
    to = to or ("table" if suffix in TABLE_FORMATS else _TARGET_OF_SUFFIX.get(suffix))
    if to is None:
        raise RulecError("no target is named", f"add --to with one of {', '.join(TARGETS)}")
    if to == "table":
        options["format"] = options["format"] or TABLE_FORMATS.get(suffix)
    refuse_to_overwrite(output, model_path)
    content = compile_model(load_model(model_path), to, **options)
    if isinstance(content, bytes) and not output and sys.stdout.isatty():
        raise RulecError("a workbook cannot be shown on a terminal", "name a file with -o")
    deliver(content, output)
    if to == "sql" and not options["dialect"] and not options["db"]:
        notice(f"This SQL is for {DEFAULT_DIALECT}; name any other engine with --dialect.")
