"""The option of the commands that prove something."""

import click

from rulec.analyze.regions.boxes import DEFAULT_BUDGET

budget_option = click.option(
    "--budget",
    metavar="STEPS",
    type=click.IntRange(min=1),
    default=DEFAULT_BUDGET,
    show_default=True,
    help="Give up, with exit status 3, after looking at this many regions.",
)
