import click

from rulec.analyze.explain import Explanation, explain, row_from
from rulec.cli.options import decision_option, json_option, model_argument, output_option
from rulec.cli.output import Exit, deliver, deliver_json, refuse_to_overwrite
from rulec.errors import InvalidRow
from rulec.read.models import load_model

_MOST_SHOWN = 20


@click.command("explain")
@model_argument
@click.argument("values", metavar="INPUT=VALUE...", nargs=-1)
@click.option("--all", "show_all", is_flag=True, help=f"Print over {_MOST_SHOWN} rules that fail.")
@decision_option
@output_option
@json_option
def command(
    model_path: str,
    values: tuple[str, ...],
    show_all: bool,
    decision: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """Say which rule of MODEL answers one row, and why those above it do not.

    An input that is left out or empty is missing. Exits with 1 if the row is invalid.

    \b
    Example:
      rulec explain loans.rules age=17 "home region=north"
    """
    refuse_to_overwrite(output, model_path)
    model = load_model(model_path)
    try:
        explanation = explain(model, row_from(model, values), decision)
    except InvalidRow as error:
        explanation = Explanation.of_invalid(error)
    if as_json:
        deliver_json(explanation.to_json(), output)
    else:
        deliver(explanation.text(None if show_all else _MOST_SHOWN) + "\n", output)
    if not explanation.traces:
        raise SystemExit(Exit.FINDING)
