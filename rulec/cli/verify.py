import sys

import click

from rulec.cli.data_options import data_options
from rulec.cli.options import decision_option, json_option, map_option, model_argument
from rulec.cli.output import Exit, deliver, deliver_json
from rulec.cli.progress import showing_progress
from rulec.data.options import ReadOptions


@click.command("verify")
@model_argument
@click.argument("data", required=False)
@click.option(
    "--dialect",
    "dialects",
    metavar="NAME",
    multiple=True,
    help="An embedded engine: sqlite and duckdb (the default), clickhouse, spark. May be repeated.",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Read only N rows of DATA.")
@decision_option
@map_option
@json_option
@data_options
def command(
    model_path: str,
    data: str | None,
    dialects: tuple[str, ...],
    limit: int | None,
    decision: str | None,
    columns: dict[str, str],
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Run the generated Python and SQL, and compare their answers with the rules'.

    The rows are those of DATA, and rows made at the edges of every rule. With --db the SQL runs
    in that database, which is only read. Exits 1 if any answer differs.
    """
    from rulec.analyze.verify.compare import verify
    from rulec.read.models import load_model

    with showing_progress():
        result = verify(load_model(model_path), data, reading, decision, columns, dialects, limit)
    if as_json:
        deliver_json(result.to_json())
    else:
        deliver(f"{result}\n")
    sys.exit(Exit.FINDING if result.disagreements else Exit.FINE)
