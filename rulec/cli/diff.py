import click

from rulec.analyze.diff import DEFAULT_LIMIT, diff
from rulec.cli.data_options import data_options
from rulec.cli.options import decision_option, json_option, map_option, output_option
from rulec.cli.output import Exit, deliver, deliver_json, refuse_to_overwrite
from rulec.cli.proof_options import budget_option
from rulec.data.options import ReadOptions
from rulec.read.models import load_model


@click.command("diff")
@click.argument("before_path", metavar="A")
@click.argument("after_path", metavar="B")
@click.option("--data", metavar="DATA", help="Also count the rows of this data that change.")
@click.option("--strict", is_flag=True, help="Compare the rule and the confidence too.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=DEFAULT_LIMIT,
    show_default=True,
    help="List at most this many regions.",
)
@budget_option
@decision_option
@map_option
@data_options
@output_option
@json_option
def command(
    before_path: str,
    after_path: str,
    data: str | None,
    strict: bool,
    limit: int,
    budget: int,
    decision: str | None,
    columns: dict[str, str],
    reading: ReadOptions,
    output: str | None,
    as_json: bool,
) -> None:
    """Prove that models A and B answer every possible row alike, or show where they differ.

    Exits with 1 if they differ, and with 3 if the budget ran out before that was known.

    \b
    Examples:
      rulec diff old.rules new.rules
      rulec diff old.rules edited.xlsx --data customers.csv
    """
    refuse_to_overwrite(output, before_path, after_path, data)
    before, after = load_model(before_path), load_model(after_path)
    result = diff(before, after, decision, strict, limit, budget)
    if data is not None:
        from rulec.analyze.diff_data import data_changes

        result.data = data_changes(before, after, data, reading, decision, columns, strict)
    if as_json:
        deliver_json(result.to_json(), output)
    else:
        deliver(f"{result}\n", output)
    if not result.equal:
        raise SystemExit(Exit.FINDING)
