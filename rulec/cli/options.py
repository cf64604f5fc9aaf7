"""Arguments and options that several commands share."""

from collections.abc import Sequence

import click


def pairs(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    """The callback of a repeated NAME=VALUE option."""
    for each in given:
        if "=" not in each:
            raise click.BadParameter(f"write it as {option.metavar}, not {each!r}")
    return {name: value for name, _, value in (each.rpartition("=") for each in given)}


model_argument = click.argument("model_path", metavar="MODEL")
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write here, not to standard output."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
decision_option = click.option(
    "--decision", metavar="NAME", help="The decision that answers, if several could."
)
map_option = click.option(
    "--map",
    "columns",
    metavar="INPUT=COLUMN",
    multiple=True,
    callback=pairs,
    help="Read an input from a column of another name.",
)
prefix_option = click.option("--prefix", help="Put this before the names of the added columns.")
answers_option = click.option(
    "--target", "-t", metavar="COL", help="The known answers; by default the decision's name."
)
weight_option = click.option(
    "--weight", metavar="COL", help="A row counts as many times as this column says."
)
