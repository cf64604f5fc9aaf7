import click

from rulec.analyze.report import report_html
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
from rulec.model.size import size_of
from rulec.read.models import load_model


@click.command("report")
@model_argument
@click.argument("data", required=False)
@answers_option
@weight_option
@output_option
@decision_option
@map_option
@data_options
@json_option
def command(
    model_path: str,
    data: str | None,
    target: str | None,
    weight: str | None,
    output: str | None,
    decision: str | None,
    columns: dict[str, str],
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Write one self-contained HTML page about MODEL, measured on DATA if that is given.

    \b
    Examples:
      rulec report golf.rules -o golf.html
      rulec report churn.rules held-out.csv -o churn.html
    """
    if as_json and output in (None, "-"):
        raise click.UsageError("with --json, name a file for the page with -o")
    if data is None and (target or weight or columns):
        raise click.UsageError("--target, --weight and --map need DATA")
    refuse_to_overwrite(output, model_path, data)
    model, evaluation = load_model(model_path, quiet=True), None
    if data is not None:
        from rulec.warehouse.evaluation import evaluate_anywhere

        with showing_progress():
            evaluation = evaluate_anywhere(model, data, reading, target, decision, columns, weight)
    deliver(report_html(model, evaluation, decision), output)
    if as_json:
        measured = {"rows": evaluation.rows, "error": evaluation.error} if evaluation else {}
        deliver_json({"output": output} | size_of(model)._asdict() | measured)
