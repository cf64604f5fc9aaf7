import click

from rulec.analyze.show import FORMATS, model_json, show
from rulec.cli.options import json_option, model_argument, output_option
from rulec.cli.output import deliver, deliver_json, refuse_to_overwrite
from rulec.read.models import load_model


@click.command("show")
@model_argument
@click.option("--format", type=click.Choice(FORMATS), help="How to show it; text by default.")
@click.option("--tree", is_flag=True, help="Short for --format tree.")
@click.option("--table", is_flag=True, help="Short for --format table.")
@click.option("--decision", metavar="NAME", help="Show only this decision.")
@output_option
@json_option
def command(
    model_path: str,
    format: str | None,
    tree: bool,
    table: bool,
    decision: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """Print MODEL as rule text, a tree with cases/errors at its leaves, a table or a diagram.

    \b
    Examples:
      rulec show golf.rules --tree
      rulec show golf.rules --format dot | dot -Tsvg -o golf.svg
    """
    if table and (tree or format not in (None, "table")):
        raise click.UsageError("--table does not go with --tree or another --format")
    refuse_to_overwrite(output, model_path)
    model = load_model(model_path)
    if as_json:
        deliver_json(model_json(model, decision), output)
    else:
        chosen = format or ("tree" if tree else "table" if table else "text")
        deliver(show(model, chosen, decision), output)
