import click

from rulec.analyze.simplify import simplify
from rulec.api.ruleset import RuleSet
from rulec.cli.options import json_option, model_argument, output_option
from rulec.cli.output import deliver, deliver_json
from rulec.cli.progress import showing_progress
from rulec.cli.proof_options import budget_option
from rulec.model.size import size_of
from rulec.read.models import load_model


@click.command("simplify")
@model_argument
@budget_option
@output_option
@json_option
def command(model_path: str, budget: int, output: str | None, as_json: bool) -> None:
    """Shrink MODEL without changing one prediction, which is proved before anything is written.

    The rule that fires and its confidence may change. A rule whose counts can no longer be known
    loses its `seen`, which `rulec evaluate --update` restores.

    \b
    Example:
      rulec simplify tree.rules -o short.rules
    """
    model = load_model(model_path, quiet=True)
    with showing_progress():
        smaller = RuleSet(simplify(model, budget))
    before, after = size_of(model)._asdict(), size_of(smaller.model)._asdict()
    to_file = output not in (None, "-")
    if output and to_file:
        smaller.save(output)
    if as_json:
        sizes = after | {"before": before, "after": after, "equal": True}
        deliver_json(sizes if to_file else sizes | {"model": str(smaller)})
        return
    if not to_file:
        deliver(str(smaller))
    changes = ", ".join(f"{what} {before[what]:,} -> {after[what]:,}" for what in before)
    click.echo(f"Proved that no prediction changes: {changes}.", err=True)
