from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from rulec.api.entries import learn
from rulec.api.targets import saved_form
from rulec.cli.data_options import data_options
from rulec.cli.options import json_option, output_option, pairs, weight_option
from rulec.cli.output import deliver, deliver_json, refuse_to_overwrite
from rulec.cli.progress import showing_progress
from rulec.data.options import ReadOptions
from rulec.errors import Place, RulecError
from rulec.learn.request import CHOICES, flag


def _choice(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag(name), type=click.Choice(CHOICES[name]), help=help)


def _columns(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COL", multiple=True, help=f"{help} Repeatable.")


def _refuse_unusable(output: str) -> None:
    """Now, and not after the work."""
    saved_form(output)
    if not Path(output).parent.is_dir():
        problem = "cannot write the file, since its folder does not exist"
        raise RulecError(problem, "create the folder first", Place(output))


@click.command("learn")
@click.argument("data")
@click.option("--target", "-t", metavar="COL", required=True, help="The column to predict.")
@output_option
@click.option("--compact", is_flag=True, help="A short first-hit list, not a tree's paths.")
@click.option("--max-rules", type=int, help="At most this many rules.")
@click.option("--max-conditions", type=int, help="At most this many conditions, with --compact.")
@click.option("--max-depth", type=int, help="At most this many tests on a path.")
@click.option("--min-cases", type=float, help="Two branches of a test must hold this many rows.")
@_columns("--include", "Use only these columns.")
@_columns("--exclude", "Leave this column out.")
@_columns("--first", "Split on these columns first, in this order.")
@click.option(
    "--type", metavar="COL=TYPE", multiple=True, callback=pairs, help="Read a column as this type."
)
@click.option("--merge-case", is_flag=True, help="Take Yes and yes as one value.")
@weight_option
@click.option(
    "--cost",
    metavar="ACTUAL:PREDICTED=N",
    multiple=True,
    callback=pairs,
    help="The cost of one kind of mistake; others cost 1.",
)
@click.option("--balance", is_flag=True, help="Make rare classes count as much as common ones.")
@click.option("--keep", metavar="MODEL", help="Keep these rules on top, and learn the rest.")
@click.option("--test", metavar="DATA", help="Measure the rules on these rows.")
@click.option("--holdout", type=float, metavar="F", help="Set this fraction aside to measure on.")
@click.option("--folds", type=int, metavar="K", help="Measure by stratified cross-validation.")
@click.option("--frontier", is_flag=True, help="Print held-out error against compact rules' size.")
@_choice("algorithm", "A bundle of the options below.")
@_choice("criterion", "How tests are scored.")
@_choice("categories", "How categories form branches.")
@_choice("threshold", "Where a cut between two values is put.")
@_choice("missing", "What is done with missing values.")
@_choice("prune", "How the tree is pruned.")
@click.option("--confidence", type=float, help="Of pessimistic pruning; lower prunes more.")
@click.option("--strength", type=float, help="Of cost-complexity pruning; higher prunes more.")
@click.option("--guards/--no-guards", default=None, help="C4.5's guards against weak tests.")
@click.option("--trace", is_flag=True, help="Show the working, as a textbook would.")
@click.option("--seed", type=int, help="For the options that sample.")
@click.option("--threads", type=int, help="By default, one for each core.")
@click.option(
    "--in-database/--no-in-database",
    default=None,
    help="Count the rows where they are; the default for a file too large for memory.",
)
@click.option(
    "--fetch-rows", type=int, metavar="N", help="Finish in memory once N rows in all are left."
)
@data_options
@json_option
def command(
    data: str, output: str | None, as_json: bool, trace: bool, reading: ReadOptions, **options: Any
) -> None:
    """Learn rules from DATA: a file, - for standard input, or a table or query with --db."""
    refuse_to_overwrite(output, data, options["test"])
    output = None if output == "-" else output
    if output:
        _refuse_unusable(output)
    # Standard output holds one thing: the JSON, or the rules, or else the measurements.
    show = partial(click.echo, err=as_json or output is None)
    given = {name: value for name, value in options.items() if value not in ((), {})}
    with showing_progress():
        rules = learn(data, trace=show if trace else None, **given, **asdict(reading))
    assert rules.summary
    if output:
        rules.save(output)
    if as_json:
        deliver_json(rules.summary.to_json() | ({} if output else {"model": str(rules)}))
    elif not output:
        deliver(str(rules))
    if not as_json and (details := rules.summary.details()):
        show(details + "\n")
    click.echo(f"{rules.summary}" + (f"\nWrote {output}." if output else ""), err=True)
