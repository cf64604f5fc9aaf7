import click

from rulec.analyze.check import check
from rulec.cli.options import json_option, output_option
from rulec.cli.output import Exit, deliver, deliver_json, refuse_to_overwrite
from rulec.cli.proof_options import budget_option
from rulec.read.models import load_model

_MOST_SHOWN = 10


@click.command("check")
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Fail on gaps that need a missing value, too.")
@click.option("--all", "show_all", is_flag=True, help=f"Print over {_MOST_SHOWN} of each kind.")
@budget_option
@output_option
@json_option
def command(
    paths: tuple[str, ...],
    strict: bool,
    show_all: bool,
    budget: int,
    output: str | None,
    as_json: bool,
) -> None:
    """Find every gap, overlap, unreachable rule and failing example in MODEL.

    Exits with 1 if there is a fault, and with 3 if the budget ran out before one was found.

    \b
    Examples:
      rulec check loans.rules
      rulec check --strict prices.xlsx offers.dmn
    """
    refuse_to_overwrite(output, *paths)
    results = {path: check(load_model(path, quiet=True), budget) for path in paths}
    several = len(results) > 1
    if as_json:
        by_path = {path: checked.to_json(strict) for path, checked in results.items()}
        deliver_json(by_path if several else by_path[paths[0]], output)
    else:
        most = None if show_all else _MOST_SHOWN
        texts = (
            (f"{path}\n" if several else "") + checked.text(strict, most) + "\n"
            for path, checked in results.items()
        )
        deliver("\n".join(texts), output)
    if any(checked.faults(strict) for checked in results.values()):
        raise SystemExit(Exit.FINDING)
    if any(checked.undecided for checked in results.values()):
        raise SystemExit(Exit.UNDECIDED)
