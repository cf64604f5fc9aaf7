"""rulec predict"""

import sys

import click

from rulec.cli.data_options import data_options
from rulec.cli.options import (
    decision_option,
    map_option,
    model_argument,
    output_option,
    prefix_option,
)
from rulec.cli.output import Exit, refuse_to_overwrite
from rulec.cli.progress import showing_progress
from rulec.data.options import ReadOptions
from rulec.errors import RulecError


@click.command("predict")
@model_argument
@click.argument("data")
@output_option
@click.option(
    "--into", metavar="TABLE", help="With --db, write the scores to this new table there."
)
@click.option("--replace", is_flag=True, help="With --into, replace the table if it exists.")
@click.option("--proba", is_flag=True, help="Add each class's probability, as p_<class>.")
@prefix_option
@decision_option
@map_option
@data_options
def command(
    model_path: str,
    data: str,
    output: str | None,
    into: str | None,
    replace: bool,
    proba: bool,
    prefix: str | None,
    decision: str | None,
    columns: dict[str, str],
    reading: ReadOptions,
) -> None:
    """Write DATA's columns, then each row's prediction, confidence and rule.

    The output is CSV, or what the name after -o says: .tsv, .csv.gz or .parquet. The exit status
    is 1 if a row was invalid and so got no answer.

    \b
    Examples:
      rulec predict golf.rules golf.csv
      rulec predict churn.rules customers.parquet --proba -o scored.parquet
      rulec predict loans.rules applications.xlsx --map income="Annual income"
      rulec predict churn.rules customers --db postgresql://me@host/shop --into churn_scores
    """
    from rulec.data.sources import open_source
    from rulec.plan.results import write_scored
    from rulec.read.models import load_model

    refuse_to_overwrite(output, model_path, data)
    if into is not None and output is not None:
        raise RulecError("--into and -o are two places for the scores", "leave one out")
    if replace and into is None:
        raise RulecError("--replace applies only to --into", "leave it out")
    if into is not None:
        from rulec.warehouse.scoring import score_into

        model = load_model(model_path)
        invalid = score_into(model, data, reading, into, replace, decision, columns, prefix, proba)
        click.echo(f"Wrote the table {into}.", err=True)
    else:
        source = open_source(data, reading)  # First, since swapped arguments show here.
        source.start_reading()
        model = load_model(model_path)
        destination = sys.stdout.buffer if output is None or output == "-" else output
        with showing_progress():
            invalid = write_scored(model, source, destination, decision, columns, prefix, proba)
    if invalid:
        sys.exit(Exit.FINDING)
