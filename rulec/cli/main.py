"""The `rulec` command: finds the subcommand, and turns faults into messages and exit statuses."""

import gc
import io
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from rulec.cli.output import Exit
from rulec.errors import ManyErrors, RulecError, Undecided, suggest
from rulec.messages import log

# Each is `command` in the module of its name, imported only when it runs, to keep start-up short.
COMMANDS = {
    "learn": "Learn rules from a table.",
    "show": "Print rules as text, a tree, a table or a diagram.",
    "predict": "Add each row's answer to a table.",
    "explain": "Say which rule answers one row, and why.",
    "evaluate": "Measure rules against known answers.",
    "compile": "Turn rules into SQL, Python, a decision table or DMN.",
    "verify": "Run the generated code and compare it with the rules.",
    "check": "Find gaps, overlaps, dead rules and failing examples.",
    "diff": "Prove two models equal, or show where they differ.",
    "simplify": "Shrink rules without changing a prediction.",
    "fmt": "Lay out rule files, keeping their comments.",
    "report": "Write one HTML page about a model.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"rulec.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"there is no command {args[0]!r}; {suggest(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler(sys.stderr)
        log.addHandler(handler)
        # Being told to end unwinds as Ctrl-C does, which removes scratch files and tables.
        on_term = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            return super().invoke(ctx)
        except Undecided as error:
            click.echo(f"undecided: {error}", err=True)
            ctx.exit(Exit.UNDECIDED)
        except RulecError as error:
            for each in error.errors if isinstance(error, ManyErrors) else [error]:
                click.echo(f"error: {each}", err=True)
            ctx.exit(Exit.BAD_INPUT)
        except BrokenPipeError:
            raise  # The reader has had enough, as `head` does; click ends quietly.
        except OSError as error:
            click.echo(f"error: {error}", err=True)
            sys.stdout = io.StringIO()  # Or Python would try a full disk again as it exits.
            ctx.exit(Exit.BAD_INPUT)
        except MemoryError:
            click.echo("error: out of memory; use fewer rows or columns", err=True)
            ctx.exit(Exit.BAD_INPUT)
        finally:
            signal.signal(signal.SIGTERM, on_term)
            log.removeHandler(handler)


@click.group("rulec", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rulec")
def main() -> None:
    """Learn readable rules from a table, check them, and compile them to SQL or Python."""


def run() -> None:
    """The entry of a process that is rulec's own, and so may be set up for a short life."""
    gc.set_threshold(1_000_000, 10, 100)  # Imports and models make many objects and few cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on a core we use.
    # Where scipy is installed, numba imports its linear algebra, which no kernel here uses.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    try:
        main(prog_name="rulec")
    finally:
        gc.freeze()  # Spares a last collection at exit.
