import click

from rulec.analyze.evaluation_text import evaluation_text
from rulec.analyze.recount import recounted
from rulec.api.ruleset import RuleSet
from rulec.cli.data_options import data_options
from rulec.cli.options import (
    answers_option,
    decision_option,
    json_option,
    map_option,
    model_argument,
    output_option,
    weight_option,
)
from rulec.cli.output import deliver, deliver_json, refuse_to_overwrite
from rulec.cli.progress import showing_progress
from rulec.data.options import ReadOptions
from rulec.errors import RulecError
from rulec.read.models import load_model
from rulec.warehouse.evaluation import evaluate_anywhere


@click.command("evaluate")
@model_argument
@click.argument("data")
@answers_option
@weight_option
@click.option(
    "--update", is_flag=True, help="Refresh the `seen` counts in MODEL, or in the -o file."
)
@output_option
@decision_option
@map_option
@data_options
@json_option
def command(
    model_path: str,
    data: str,
    target: str | None,
    weight: str | None,
    update: bool,
    output: str | None,
    decision: str | None,
    columns: dict[str, str],
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Measure MODEL on DATA: error, confusion matrix, and each rule's cover and precision."""
    refuse_to_overwrite(output, data, None if update else model_path)
    if update and output == "-":
        raise RulecError("--update writes a model to a file", "name one with -o, or leave -o out")
    if update and output is None and not model_path.lower().endswith(".rules"):
        raise RulecError(
            f"rewriting {model_path} would lose its layout",
            "name a new file for the result with -o",
        )
    model = load_model(model_path)
    with showing_progress():
        evaluation = evaluate_anywhere(model, data, reading, target, decision, columns, weight)
    if update:
        updated, output = output or model_path, None
        RuleSet(recounted(model, evaluation)).save(updated)
        click.echo(f"Refreshed the counts in {updated}.", err=True)
    if as_json:
        deliver_json(evaluation.to_json(), output)
    else:
        deliver(evaluation_text(evaluation) + "\n", output)
